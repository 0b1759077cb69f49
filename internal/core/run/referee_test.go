package run_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"muster/internal/core/plan"
	"muster/internal/core/result"
	"muster/internal/core/run"
	"muster/internal/core/settings"
	"muster/internal/core/triage"
)

var (
	epoch  = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	routes = sync.OnceValue(func() *triage.Routes {
		builtIn, _ := triage.ParseRoutes("")
		return builtIn
	})
)

// referee keeps books of its own on a run, and holds every event against the promises.
type referee struct {
	t     *testing.T
	log   []run.Event
	state *run.State

	// contents stands in for git: a commit holds a set of edits.
	contents map[string][]string
	serial   int

	finished map[string]bool
	// faults and rejections count since the person last spoke.
	faults, lostWorkers, rejections map[string]int
	// work is each stage's latest checkpoint, and verdicts what was said of each version of the code.
	work     map[string]string
	verdicts map[string]map[string]bool
	// unmet holds the criteria that each judge last failed or left out, on each version of the code.
	unmet map[[2]string][]run.Criterion
	// red marks passes whose checks failed with no waiver.
	red    map[string]bool
	waived bool
	landed []string
	// checked holds each check's last result on each set of files, and reached whether the checks read each version of the code.
	checked  map[string]run.CheckResult
	reached  map[string]bool
	accepted []run.KnownFailure
	route    routeBooks
	contest  attemptBooks
	// stopped marks the stages that a reroute has ended unjudged.
	stopped map[string]bool
	// heldBack is set until a run that comes after another is released, and toldToStart is the person's word to do so.
	heldBack    bool
	toldToStart *run.Reply
}

func newReferee(t *testing.T) *referee {
	return &referee{
		t: t, state: run.Fold(nil), contents: map[string][]string{}, finished: map[string]bool{},
		faults: map[string]int{}, lostWorkers: map[string]int{}, rejections: map[string]int{}, work: map[string]string{}, verdicts: map[string]map[string]bool{}, red: map[string]bool{},
		unmet: map[[2]string][]run.Criterion{}, checked: map[string]run.CheckResult{}, reached: map[string]bool{}, stopped: map[string]bool{},
		contest: attemptBooks{attempts: map[attemptKey]*attemptRecord{}, picked: map[string]int{}, rungs: map[string]int{}},
	}
}

// foul ends a simulated run that has broken a promise.
type foul string

func (r *referee) fail(format string, args ...any) { panic(foul(fmt.Sprintf(format, args...))) }

func (r *referee) require(holds bool, format string, args ...any) {
	if !holds {
		r.fail(format, args...)
	}
}

func (r *referee) unique(name string) string {
	r.serial++
	return fmt.Sprint(name, " ", r.serial)
}

func (r *referee) code(name string) string { return r.unique("code " + name) }

func (r *referee) commit(parents []string, edit string) string {
	var edits []string
	for _, parent := range parents {
		edits = append(edits, r.contents[parent]...)
	}
	if edit != "" {
		edits = append(edits, edit)
	}
	slices.Sort(edits)
	id := r.unique("commit")
	r.contents[id] = slices.Compact(edits)
	return id
}

// codeOf leaves out documents and records.
func (r *referee) codeOf(commit string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(r.contents[commit]), func(edit string) bool { return !strings.HasPrefix(edit, "code") }), ",")
}

func (r *referee) holds(commit, other string) bool {
	return !slices.ContainsFunc(r.contents[other], func(edit string) bool { return !slices.Contains(r.contents[commit], edit) })
}

func (r *referee) see(e run.Event) {
	if *seed != 0 {
		r.t.Log(describe(e))
	}
	s := r.state
	r.seeRoute(e)
	switch {
	case e.Started != nil, e.Released != nil:
		r.heldBack = e.Started != nil && e.Started.After != ""
	case e.Added != nil:
		for _, step := range e.Added.Steps {
			r.require(s.Step(step.ID) == nil, "step %s is added twice", step.ID)
		}
		r.require(len(e.Added.Steps) <= 10 && (len(e.Added.Steps) <= 3 || e.Added.Steps[0].Part != plan.PartWorker || s.Stage(e.Added.Steps[0].Stage).Round() == 1), "too many workers")
	case e.Began != nil:
		r.begins(s.Step(e.Began.Step))
	case e.Finished != nil && s.Step(e.Finished.Step).Status == run.Running:
		r.finishes(s.Step(e.Finished.Step), *e.Finished)
	case e.Pass != nil:
		r.passes(s.Stage(e.Pass.Stage), *e.Pass)
	case e.Asked != nil:
		r.require(e.Asked.Kind != run.AskFault || r.faults[e.Asked.Step] >= 3, "%s asks after %d faults", e.Asked.Step, r.faults[e.Asked.Step])
		r.require(count(s.OpenAsks(), func(a *run.Ask) bool { return a.Step == e.Asked.Step && a.Kind == run.AskQuestion }) < 5 || e.Asked.Kind != run.AskQuestion, "more than five questions at once")
	case e.Rerouted != nil:
		r.stopped[e.Rerouted.Stops] = true
	case e.Replied != nil:
		r.replies(*e.Replied)
	case e.Adopted != nil:
		clear(r.work)
		clear(r.red)
		// The person may drop a task that had landed.
		r.landed = slices.DeleteFunc(r.landed, func(commit string) bool { return e.Adopted.Head != "" && !r.holds(e.Adopted.Head, commit) })
	case e.Accepted != nil && s.Stage(e.Accepted.ID).Task != nil:
		r.landed = append(r.landed, s.Stage(e.Accepted.ID).Commit)
	case e.Ended != nil:
		r.ends(*e.Ended)
	}
	r.log = append(r.log, e)
	s.Apply(e)
	r.seeAttempts(e)
	if e.Planned != nil {
		r.checkGraph()
	}
	if e.Began != nil && e.Began.Agent != "" {
		r.checkShares()
	}
}

func count[T any](items []T, matches func(T) bool) (n int) {
	for _, item := range items {
		if matches(item) {
			n++
		}
	}
	return n
}

func passKey(step *run.Step) string { return fmt.Sprint(step.Stage, "#", step.Pass) }

func (r *referee) begins(step *run.Step) {
	s := r.state
	stage := s.Stage(step.Stage)
	r.require(!r.heldBack, "%s begins before the run is released", step.ID)
	r.require(!r.finished[step.ID] && step.Status == run.Pending, "%s runs again", step.ID)
	r.require(r.faults[step.ID] < 3, "%s has a fourth try", step.ID)
	r.require(s.Spent.USD == nil || *s.Spent.USD < s.Settings.Budget.USD, "%s starts past the budget", step.ID)
	r.require(step.Role == "" || s.Spent.Calls < s.Settings.Budget.Steps, "%s is one call too many", step.ID)
	r.require(step.Role == "" || count(s.Running(), func(o *run.Step) bool { return o.Role != "" }) < s.Settings.Parallel, "%s has no slot", step.ID)
	r.require(step.Kind != result.Merge || count(s.Running(), func(o *run.Step) bool { return o.Kind == result.Merge }) == 0, "two merges at once")
	r.require(step.Part != plan.PartJudge || !r.red[passKey(step)], "%s is paid for though a check failed", step.ID)
	r.require(stage.Loop != plan.Research || stage.Round() <= s.Settings.Research.Rounds, "%s is in a round too many", step.ID)
	if stage.Pass.Number == 1 {
		for _, need := range stage.Needs {
			r.require(s.Stage(need) == nil || s.Stage(need).Status.Over() || s.Stage(need).Pass.Number > 1, "%s starts before %s has passed", step.ID, need)
		}
	}
	if work := r.work[stage.ID]; work != "" && step.Kind.Writes() {
		r.require(r.holds(cmp.Or(stage.Commit, stage.Work), work), "%s does not go on from its work", step.ID)
	}
}

func (r *referee) checkShares() {
	s := r.state
	promised := *cmp.Or(s.Spent.USD, new(0.0))
	for _, step := range s.Running() {
		if step.Role != "" {
			promised += s.Job(step.ID).BudgetUSD
		}
	}
	r.require(promised < s.Settings.Budget.USD+0.001, "the agents at work may bring the spend to $%.2f of $%.2f", promised, s.Settings.Budget.USD)
}

func (r *referee) finishes(step *run.Step, o run.Outcome) {
	job := r.state.Job(step.ID)
	if step.Attempt > 0 {
		r.attemptFinishes(job, o)
		o.Checks = nil // They say nothing of the stage's work.
	} else if o.Work != "" {
		r.work[step.Stage] = o.Work
	}
	switch {
	case o.WorkerLost:
		if r.lostWorkers[step.ID]++; r.lostWorkers[step.ID] == 3 {
			r.faults[step.ID] = 3
		}
	case o.Interrupted:
	case o.Fault == nil:
		r.finished[step.ID] = true
	case o.Fault.Class == run.Login || o.Fault.Class == run.Blocked:
		r.faults[step.ID] = 3
	case o.Fault.Class != run.UsageLimit && o.Fault.Class != run.Offline && o.Fault.Class != run.ShareSpent:
		r.faults[step.ID]++
	}
	for _, check := range o.Checks {
		r.checked[r.filesAndCheck(o.Commit, check.Run)] = check
		r.red[passKey(step)] = r.red[passKey(step)] || check.Status == run.CheckFailed && !onlyOld(check) && !slices.Contains(job.Excused, check.Run) && !r.waived
	}
	if o.Reach != nil {
		// Two stages may probe the same code side by side.
		code := r.codeOf(cmp.Or(job.Git.Commit, job.Git.Onto))
		r.reached[code] = r.reached[code] || len(o.Reach.Read) > 0
	}
	if review := o.Result; review != nil && step.Part == plan.PartJudge && job.Stage.Checked {
		approved := !slices.ContainsFunc(review.Findings, func(f result.Finding) bool { return f.Severity != result.Advisory }) &&
			(review.Verdict == result.Approve || len(review.Findings) > 0)
		judged := cmp.Or(job.Git.Commit, job.Git.Work, job.Git.Onto)
		r.note(judged, step.Role, approved)
		r.unmet[[2]string{r.codeOf(judged), step.Role}] = slices.DeleteFunc(slices.Clone(job.Context.Criteria), func(asked run.Criterion) bool {
			return slices.ContainsFunc(review.Criteria, func(c result.Criterion) bool { return c.ID == asked.ID && c.OK })
		})
	}
}

func (r *referee) filesAndCheck(commit, check string) string {
	return fmt.Sprint(r.contents[commit], check)
}

func onlyOld(check run.CheckResult) bool { return check.OnlyTests && check.Tests[0].Old }

func (r *referee) note(commit, who string, ok bool) {
	code := r.codeOf(commit)
	if r.verdicts[code] == nil {
		r.verdicts[code] = map[string]bool{}
	}
	r.verdicts[code][who] = ok
}

func (r *referee) passes(stage *run.Stage, pass run.Pass) {
	if stage.Status == run.Done {
		delete(r.work, stage.ID)
	}
	if stage.Status != run.Running {
		delete(r.rejections, stage.ID+string(run.Rejected))
		delete(r.rejections, stage.ID+string(run.Conflicted))
	}
	if pass.Redo == nil || pass.Redo.Cause != run.Rejected && pass.Redo.Cause != run.Conflicted {
		return
	}
	key, bound := stage.ID+string(pass.Redo.Cause), 2
	if pass.Redo.LostRace {
		// Each loss is to work that has landed, the person's too.
		key, bound = stage.ID+"race", len(r.state.Stages)+len(r.state.Adopted)
	}
	if stage.JudgeFirst && stage.Checked && pass.Redo.Cause == run.Rejected {
		bound++
	}
	r.rejections[key]++
	r.require(r.rejections[key] <= bound, "%s is sent back %d times", stage.ID, r.rejections[key])
}

func (r *referee) replies(reply run.Reply) {
	for _, ask := range r.state.OpenAsks() {
		if ask.ID == reply.Ask && ask.Kind == run.AskFault {
			asker := r.state.Step(ask.Step)
			for _, step := range r.state.Stage(asker.Stage).Steps {
				if step == asker || step.Attempt > 0 && asker.Attempt > 0 {
					r.faults[step.ID], r.lostWorkers[step.ID] = 0, 0
				}
			}
		}
		if ask.ID == reply.Ask && ask.Kind == run.AskAfter && reply.Action != run.Reject {
			r.toldToStart = &reply
		}
		if ask.ID == reply.Ask && reply.Known {
			r.accepted = append(r.accepted, ask.Known...)
		} else if ask.ID == reply.Ask && ask.Kind == run.AskRejection && reply.Action == run.Approve {
			r.require(reply.Waive, "a rejection is approved with no waiver")
			r.waived = true
			clear(r.red)
		}
	}
}

func (r *referee) ends(end run.End) {
	s := r.state
	r.require(len(s.Running()) == 0, "the run ends with a step at work")
	if end.Status != run.Done {
		r.require(!end.Verified, "a run that is %s is verified", end.Status)
		return
	}
	r.require(len(s.OpenAsks()) == 0 || s.Ending(), "the run is done with an ask open")
	for _, commit := range r.landed {
		r.require(r.keeps(r.contents[commit]), "a merged task is not on the branch")
	}
	r.require(s.Tip == "" || s.Tip == s.Head, "the branch is not at the accepted work")
	for _, f := range s.Findings() {
		by := s.Step(f.Step)
		r.require(!f.IsOpen() || !f.Blocks() || f.Requested || by.Part != plan.PartJudge || s.Stage(by.Stage).Status != run.Done || r.stopped[by.Stage], "%s blocks, and is open though %s has passed", f.ID, by.Stage)
	}
	if !end.Verified {
		return
	}
	for _, ruling := range s.WholeBranchStory().Criteria {
		r.require(!ruling.Told || ruling.OK != nil || ruling.Overruled, "verified, but no judge has ruled on what the person said in %s", ruling.ID)
	}
	verdicts := r.verdicts[r.codeOf(s.Head)]
	r.require(len(s.Settings.Checks) > 0, "verified with no check")
	for _, check := range s.Settings.Checks {
		ran := r.checked[r.filesAndCheck(s.Head, check.Run)]
		r.require(ran.Passed() || onlyOld(ran), "verified, but %s has not passed on the branch's last commit", check.Run)
		if !ran.Passed() {
			accepted := s.Settings.KnownFailures == settings.AllowFailures || slices.Contains(r.accepted, run.KnownFailure{Check: check.Run, Test: ran.Tests[0].Name})
			r.require(accepted, "verified, but nobody accepted the failure of %s", check.Run)
			r.require(len(verdicts) > 0, "verified with a known failure, and no judge")
		}
	}
	r.require(r.reached[r.codeOf(s.Head)], "verified, but no check is known to read the code")
	for _, stage := range s.Stages {
		for _, judge := range stage.Judges {
			// Another judge may find a criterion overruled while this one is at work.
			approved := verdicts[judge] && !slices.ContainsFunc(r.unmet[[2]string{r.codeOf(s.Head), judge}], func(c run.Criterion) bool {
				return !slices.ContainsFunc(s.WholeBranchStory().Criteria, func(ruling run.Ruling) bool { return ruling.ID == c.ID && ruling.Overruled })
			})
			r.require(!stage.Whole || stage.Status != run.Done || approved, "verified, but %s of %s has not approved the branch's code", judge, stage.ID)
		}
	}
}

// reload replaces the state with the fold of the log as it would be stored.
func (r *referee) reload() {
	encoded, err := run.Encode(r.log)
	r.require(err == nil, "encode: %v", err)
	decoded, err := run.Decode(encoded)
	r.require(err == nil, "decode: %v", err)
	before, _ := json.Marshal(r.state.View(false))
	r.state = run.Fold(decoded)
	after, _ := json.Marshal(r.state.View(false))
	r.require(reflect.DeepEqual(before, after), "the stored log folds to another run:\n%s\n%s", before, after)
	r.checkView()
}

func (r *referee) checkView() {
	view, seen := r.state.View(false), map[string]bool{}
	for _, stage := range r.state.Stages {
		for _, step := range stage.Steps {
			r.require(r.state.Step(step.ID) == step, "two steps are called %s", step.ID)
		}
	}
	for _, step := range view.Steps {
		r.require(!seen[step.ID], "the view has %s twice", step.ID)
		for _, need := range step.Needs {
			r.require(seen[need], "the view has %s before %s, which it needs", step.ID, need)
		}
		seen[step.ID] = true
	}
	r.require(len(view.Next) > 0, "no next command")
}
