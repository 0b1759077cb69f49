package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"muster/internal/core/fail"
	"muster/internal/core/lists"
	"muster/internal/core/text"
	"muster/internal/core/watch"
	"muster/internal/engine"
	"muster/internal/publish"
	"muster/internal/store"
	"muster/internal/work/workspace"
)

// WatchOptions are the flags of `muster pr --watch`, and how it is shown.
type WatchOptions struct {
	publish.Options
	// Grace is how long CI may take to report a push. Timeout, if set, ends the waiting, but never a round.
	Grace   time.Duration
	Timeout *time.Duration
	// Say is given each thing that the watch does, and Working is called for as long as the run is at work.
	Say     func(string)
	Working func() (done func())
}

// Watched is how a watch has ended.
type Watched struct {
	publish.Publication
	Outcome watch.Outcome `json:"outcome"`
	Message string        `json:"message"`
	Rounds  int           `json:"rounds"`
	Replies int           `json:"replies"`
	// Ignored names those whose words were left out, since they are not known to have write access.
	Ignored []string `json:"ignored"`
}

// How long the forge may be out of reach: before it has ever answered, in graces, and after that.
const firstAnswerGraces, longestOutage = 2, time.Hour

// watcher is one watch. All that must outlive it is in the run's log.
type watcher struct {
	*App
	options   WatchOptions
	id        string
	began     time.Time
	result    Watched
	publisher *publish.Publisher

	// pushAsked is as in watch.Facts. pushCut is set while a push has yet to reach the pull request's body.
	pushAsked, pushCut bool
	// refused holds the keys of the replies that the forge would not take.
	refused []string
	// head was first seen at headSeen, and checks names all that have been reported on any commit.
	head     string
	headSeen time.Time
	checks   []string
	// step is the latest, and has been the same since stepSince.
	step      watch.Step
	stepSince time.Time
	// outage and limited are how long it has waited, since the last good look, for the network and for rate limits.
	outage, limited time.Duration
}

// Watch publishes a run, and sees its pull request through, as watch.Next decides. It never merges.
func (a *App) Watch(ctx context.Context, id string, options WatchOptions) (Watched, error) {
	r, err := a.load(ctx, id)
	if err = cmp.Or(a.mayPush(), err); err == nil && r.Published == nil && (r.End != nil || r.Start.Branch == "") {
		_, err = r.MayPublish(false, options.Draft)
	}
	if err != nil {
		return Watched{}, err
	}
	lock, err := a.Store.Lock("watch of " + r.id)
	if errors.Is(err, store.ErrLocked) {
		err = fail.Invalid("another process is watching the pull request of run %s\nleave it to that one, or stop that first", r.id)
	}
	if err != nil {
		return Watched{}, err
	}
	defer lock.Release()
	w := &watcher{App: a, options: options, id: r.id, began: time.Now(), pushAsked: !r.InWatchedRound()}
	w.result = Watched{Publication: publish.Publication{Run: r.id}, Ignored: []string{}}
	if r.InWatchedRound() {
		w.result.Rounds = 1
	}
	for w.result.Outcome == "" {
		pause, failure := w.advance(ctx)
		if failure == nil {
			w.outage, w.limited = 0, 0
		} else if pause = w.backOff(failure); pause == 0 || ctx.Err() != nil {
			return w.result, cmp.Or(ctx.Err(), failure)
		} else {
			options.Say(fmt.Sprintf("%s; trying again in %v", text.Line(failure.Error(), 200), pause))
		}
		if err := w.sleep(ctx, pause, failure != nil); err != nil {
			return w.result, err
		}
	}
	return w.result, nil
}

// backOff returns how long to wait after a failure, or 0 if waiting will not mend it.
func (w *watcher) backOff(err error) (pause time.Duration) {
	forge, unavailable := errors.AsType[*publish.Unavailable](err)
	bearable := longestOutage
	if w.publisher == nil {
		bearable = firstAnswerGraces * w.options.Grace
	}
	switch {
	case unavailable && forge.RateLimited:
		// A limit that is met again at once doubles the wait, as GitHub asks.
		pause = max(forge.Wait, min(w.limited, longestOutage/4))
		w.limited += pause
		return pause
	case w.outage >= bearable:
		return 0
	case unavailable:
		pause = forge.Wait
	case !errors.Is(err, workspace.ErrUnreachable) && !errors.Is(err, workspace.ErrStale):
		return 0
	}
	pause = max(pause, watch.Pause(4*w.outage, w.options.Grace))
	w.outage += pause
	return pause
}

// sleep ends the watch if the person's timeout comes first.
func (w *watcher) sleep(ctx context.Context, pause time.Duration, failing bool) error {
	if pause > 0 && w.options.Timeout != nil {
		if left := *w.options.Timeout - time.Since(w.began); left <= pause {
			pause, w.result.Outcome, w.result.Message = left, watch.TimedOut, "timed out, "+w.step.Why
			if failing {
				w.result.Message = "timed out, waiting for GitHub"
			}
		}
	}
	return engine.Sleep(ctx, pause)
}

// advance looks once, does what that calls for, and returns how long to wait. After an error it is safe to call again.
func (w *watcher) advance(ctx context.Context) (pause time.Duration, err error) {
	sight, facts, err := w.look(ctx)
	if err != nil {
		return 0, err
	}
	step := watch.Next(facts)
	if step.Action.ChangesBranch() && sight.Pull.State == publish.Open {
		if open, err := w.publisher.StillOpen(ctx); !open {
			return 0, err
		}
	}
	if step != w.step {
		if w.step, w.stepSince = step, time.Now(); step.Why != "" && step.Action != watch.Stop {
			w.options.Say(step.Why)
		}
	}
	switch step.Action {
	case watch.Wait:
		pause = watch.Pause(time.Since(w.stepSince), w.options.Grace)
	case watch.Drive:
		_, err = w.finish(ctx)
	case watch.TakeIn:
		err = w.takeIn(ctx, sight)
	case watch.Revise:
		err = w.round(ctx, sight, facts.Work)
	case watch.Push:
		err = w.push(ctx, sight)
	case watch.Reply:
		err = w.reply(ctx, sight)
	case watch.Stop:
		w.result.Outcome, w.result.Message = step.Outcome, step.Why
	}
	return pause, err
}

func (w *watcher) look(ctx context.Context) (sight publish.Sight, facts watch.Facts, err error) {
	r, err := w.load(ctx, w.id)
	if err == nil && w.publisher == nil {
		w.publisher, err = w.App.publisher(ctx, r.State, w.options.Remote)
	}
	if err != nil {
		return sight, facts, err
	}
	status, p := r.Status(r.owned(ctx)), w.publisher
	p.State = r.State
	if p.Branch, err = w.branchFacts(ctx, r.State); err != nil {
		return sight, facts, err
	}
	if sight, err = p.Look(ctx); err != nil {
		return sight, facts, err
	}
	pull, work := sight.Pull, sight.Feedback.Sift(r.Handled, false)
	p.SayIgnored(work)
	for _, comment := range work.Ignored {
		w.result.Ignored = lists.Union(w.result.Ignored, cmp.Or(comment.Author, "someone"))
	}
	if pull.State != publish.NoPull {
		w.result.PullRequest = publish.PullRequest{
			URL: pull.URL, Branch: r.Start.Branch, Base: pull.Base, Commit: cmp.Or(sight.Head, pull.Commit), Draft: pull.Draft, Created: w.result.Created,
		}
	} else if w.result.URL != "" {
		return sight, facts, &publish.Unavailable{Cause: fail.New(fail.ToolExec, "GitHub does not list %s\ncheck that it is still there", w.result.URL)}
	}
	if sight.Head != w.head || w.headSeen.IsZero() {
		w.head, w.headSeen, w.stepSince = sight.Head, time.Now(), time.Now()
	}
	reported := lists.Map(sight.Feedback.Checks, func(check watch.Check) string { return check.Name })
	w.checks = lists.Union(w.checks, slices.Concat(sight.Feedback.Named(watch.Passed), sight.Feedback.Named(watch.Failed))...)
	return sight, watch.Facts{
		Merged: pull.State == publish.Merged, Closed: pull.State == publish.Closed,
		Run: status, PushAsked: w.pushAsked, OwesPush: r.OwesPush() || w.pushCut || pull.State == publish.NoPull, LostProof: r.LostProof(p.Branch),
		OthersPushed: sight.OthersPushed, RepliesDue: len(w.repliesDue()) > 0,
		Feedback: sight.Feedback, Work: work, ChecksExpected: sight.HasCI || len(lists.Without(w.checks, reported...)) > 0,
		Reviewers: pull.Reviewers, BaseMoved: sight.MovedBase != "", Conflicts: sight.Conflicts,
		Rounds: w.result.Rounds, SincePush: time.Since(w.headSeen), Grace: w.options.Grace,
	}, nil
}
