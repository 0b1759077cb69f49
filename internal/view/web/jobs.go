package web

import (
	"context"
	"errors"
	"sync"
	"time"

	"muster/internal/app"
	"muster/internal/core/fail"
	"muster/internal/core/lists"
	"muster/internal/core/run"
)

// jobKey names the merges and pushes of one run or, with no run, the merges of all runs into a checkout.
type jobKey struct{ root, run string }

// job is a merge or a push. It belongs to the server, and so outlasts the page that asked for it.
type job struct {
	// Doing is shown while it is Working.
	Doing   string
	Working bool
	// At is when it began, and then when it ended.
	At time.Time
	// Notices are what the command line would have printed on the way.
	Notices []string
	Outcome outcome
	Problem string
	// Conflict is set when the Problem is one that a sync removes.
	Conflict bool
}

// outcome is what a job that has worked comes to.
type outcome struct {
	Summary []string
	// Doubtful is set when the result is not verified, or not all that was asked for.
	Doubtful bool
	Train    app.Train
}

// leftOf counts those of the runs that this job could not merge.
func (j job) leftOf(runs []run.Listed) int {
	return lists.Count(j.Outcome.Train.Left, func(left app.TrainRun) bool {
		return lists.Count(runs, func(v run.Listed) bool { return v.ID == left.Run }) > 0
	})
}

// jobs keeps the last job of each key.
type jobs struct {
	ctx     context.Context
	cancel  context.CancelFunc
	working sync.WaitGroup

	mu    sync.Mutex
	byKey map[jobKey]job
}

func newJobs() *jobs {
	ctx, cancel := context.WithCancel(context.Background())
	return &jobs{ctx: ctx, cancel: cancel, byKey: map[jobKey]job{}}
}

func (all *jobs) stop() {
	all.cancel()
	all.working.Wait()
}

func (all *jobs) last(key jobKey) job {
	all.mu.Lock()
	defer all.mu.Unlock()
	return all.byKey[key]
}

func (all *jobs) update(key jobKey, change func(*job)) {
	all.mu.Lock()
	defer all.mu.Unlock()
	j := all.byKey[key]
	change(&j)
	all.byKey[key] = j
}

// trainsAtWork returns the checkouts into which all runs are being merged.
func (all *jobs) trainsAtWork() (roots []string) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for key, j := range all.byKey {
		if key.run == "" && j.Working {
			roots = append(roots, key.root)
		}
	}
	return roots
}

// quickJob is how long a form waits, so that the page after it shows the end of a job that is quick.
const quickJob = time.Second

// start does the work in a's folder, unless the key's last job is still at it.
func (all *jobs) start(a *app.App, key jobKey, doing string, work func(context.Context, *app.App) (outcome, error)) {
	var taken bool
	all.update(key, func(j *job) {
		if taken = j.Working; !taken {
			*j = job{Doing: doing, Working: true, At: time.Now()}
		}
	})
	if taken {
		return
	}
	done := make(chan struct{})
	all.working.Go(func() {
		defer close(done)
		var result outcome
		own, err := withNotices(all.ctx, a, func(words string) { all.update(key, func(j *job) { j.Notices = append(j.Notices, words) }) })
		if err == nil {
			defer own.Close()
			result, err = work(all.ctx, own)
		}
		all.update(key, func(j *job) {
			if j.Working, j.At = false, time.Now(); err != nil {
				j.Problem, j.Conflict = fail.Reason(err), errors.Is(err, app.ErrConflict)
			} else {
				j.Outcome = result
			}
		})
	})
	select {
	case <-done:
	case <-time.After(quickJob):
	}
}
