package run_test

import (
	"slices"

	"muster/internal/core/lists"
	"muster/internal/core/run"
	"muster/internal/core/triage"
)

// simulatedBranch stands in for the run's branch in git.
type simulatedBranch struct {
	at, placed string
	// past holds the commits that it has been at, and byPerson is set until the run has taken in the person's last move.
	past     []string
	byPerson bool
	// verified holds the commits at which the run has ended verified.
	verified []string
}

func (sim *simulation) branchFacts() run.Branch {
	at := sim.branch.at
	return run.Branch{At: at, Placed: sim.branch.placed, HasTip: at != "" && (at == sim.state.Tip || sim.holds(at, sim.state.Tip))}
}

// updateBranch plays an engine, which is sometimes killed before it gets to the branch.
func (sim *simulation) updateBranch() {
	s, b := sim.state, &sim.branch
	if s.End != nil && s.End.Verified {
		b.verified = append(b.verified, s.Tip)
	}
	sim.require(s.MovedByPerson(sim.branchFacts()) == (b.byPerson && b.at != s.Tip), "the branch at %s is taken for the wrong one's doing", b.at)
	if !s.HasBranch() || sim.chance(0.1) {
		return
	}
	if move, _ := s.MustMoveBranch(sim.branchFacts()); move || b.at == s.Tip {
		b.at, b.placed, b.past, b.byPerson = s.Tip, s.Tip, append(b.past, s.Tip), false
	}
}

// moveBranch commits to the branch by hand, or puts it back where it once was.
func (sim *simulation) moveBranch() {
	b := &sim.branch
	if !sim.state.HasBranch() || b.at == "" {
		return
	}
	if earlier := pick(sim, b.past...); b.placed == sim.state.Tip && sim.chance(0.4) {
		b.at = earlier
	} else {
		b.at = sim.commit([]string{b.at}, sim.code("by hand"))
	}
	b.byPerson = b.at != sim.state.Tip
}

// do stores what a command comes to. One that is refused changes nothing.
func (sim *simulation) do(events []run.Event, refusal error) {
	if refusal != nil {
		return
	}
	sim.record(events...)
	if slices.ContainsFunc(events, func(e run.Event) bool { return e.Adopted != nil && e.Adopted.Head != "" }) {
		sim.require(sim.holds(sim.state.Head, sim.branch.at), "what the person committed is not taken in")
		sim.branch.byPerson = false
	}
}

func (sim *simulation) takeInCommits() {
	facts := sim.branchFacts()
	if sim.state.MustReplay(facts) {
		facts.Replacement = sim.commit([]string{sim.state.Tip, facts.At}, "")
	}
	sim.do(sim.state.TakeInCommits(facts))
}

func (sim *simulation) tryMerge() {
	s, b := sim.state, sim.branch
	work, refusal := s.ToMerge(sim.branchFacts(), false)
	sim.require(!s.WithBranch(sim.branchFacts()).View(false).Verified || !b.byPerson, "verified, though the person has moved the branch")
	if refusal != nil {
		sim.require(!s.HasBranch() || b.byPerson || s.End.Status != run.Done && len(b.verified) == 0, "finished work cannot be merged: %v", refusal)
		return
	}
	sim.require(!b.byPerson || work.Commit == b.at, "merge passes over what the person did to the branch")
	sim.require(work.Unverified(true) != "" || slices.Contains(b.verified, work.Commit), "merge calls %s verified", work.Commit)
}

func (sim *simulation) reply(ask *run.Ask) {
	s := sim.state
	if ask.Kind == run.AskBudget && sim.chance(0.9) {
		raised := run.Changes{Settings: s.Settings}
		raised.Settings.Budget.USD, raised.Settings.Budget.Steps = s.Settings.Budget.USD*3, s.Settings.Budget.Steps*3
		sim.answering(ask, func() { sim.do(pick(sim, s.Resume, s.Adjust)(raised)) })
		return
	}
	if s.TellActsAtOnce() && sim.chance(0.05) {
		sim.do(s.Tell(sim.unique("make it smaller")))
		return
	}
	if sim.meddling > 0 && sim.chance(0.1) && sim.takeAttempt() {
		sim.meddling--
		return
	}
	choice := pick(sim, run.ChooseApprove, run.ChooseApprove, run.ChooseAnswer, run.ChooseWaive, run.ChooseKnown)
	if sim.chance(0.03) {
		choice = run.ChooseReject
	}
	reply := run.Reply{Ask: ask.ID, Action: run.Approve, Waive: choice == run.ChooseWaive, Known: choice == run.ChooseKnown}
	if choice == run.ChooseAnswer || choice == run.ChooseReject {
		reply.Action, reply.Text = run.Action(choice), "do it this way"
	}
	events, refusal := s.Reply(reply)
	sim.require(refusal == nil || !ask.Takes(choice), "%s is offered at a %s, and refused: %v", choice, ask.Kind, refusal)
	sim.answering(ask, func() { sim.do(events, refusal) })
}

// answering requires that a reply to one ask leaves the others open.
func (sim *simulation) answering(ask *run.Ask, reply func()) {
	before := sim.state.OpenAsks()
	reply()
	for _, other := range before {
		sim.require(other == ask || slices.Contains(sim.state.OpenAsks(), other), "the reply to %s settles %s too", ask.ID, other.ID)
	}
}

func (sim *simulation) resume(changes run.Changes) {
	sim.takeInCommits()
	sim.do(sim.state.Resume(changes))
}

func (sim *simulation) meddle(running []*run.Step) {
	sim.meddling--
	s := sim.state
	switch sim.IntN(6) {
	case 0:
		sim.do(s.Tell(sim.unique("leave the parser alone")))
	case 1:
		if sim.chance(0.5) {
			sim.record(s.Cancel()...)
		}
	case 2:
		sim.do(s.Pause(""))
	default:
		sim.crash(running)
	}
}

// crash loses all but the log. The person may do anything before they resume.
func (sim *simulation) crash(running []*run.Step) {
	sim.reload()
	if sim.state.Paused != nil {
		return
	}
	var recovered []run.Event
	for _, step := range running {
		outcome := sim.interrupted(sim.state.Job(step.ID))
		outcome.WorkerLost = sim.chance(0.5)
		recovered = append(recovered, run.Event{Finished: &outcome})
	}
	changes := run.Changes{Settings: sim.state.Settings}
	switch sim.IntN(6) {
	case 0:
		changes.Pins.Level = pick(sim, triage.Levels...)
	case 1:
		changes.Pins.Risk = pick(sim, triage.Risks...)
	case 2, 3:
		sim.moveBranch()
	}
	sim.resume(changes)
	sim.record(recovered...)
}

func (sim *simulation) takeOver() {
	takeover, events, refusal := sim.state.HandOver("")
	sim.do(events, refusal)
	var work string
	if refusal == nil && sim.chance(0.6) {
		work = sim.commit([]string{takeover.Commit}, sim.code(takeover.Stage+" edited"))
	}
	sim.record(sim.state.TakeInEdits(work)...)
}

// takeAttempt overrules a pick, and reports whether that was allowed.
func (sim *simulation) takeAttempt() bool {
	attempts := sim.state.View(false).Attempts
	if len(attempts) == 0 {
		return false
	}
	wanted := pick(sim, attempts...)
	events, refusal := sim.state.TakeAttempt(run.WhichAttempt{Number: wanted.Attempt, Task: wanted.Task}, sim.branchFacts(), sim.chance(0.2), sim.replay)
	sim.do(events, refusal)
	return refusal == nil
}

// replay plays git, to which no two edits conflict.
func (sim *simulation) replay(onto string, changes []run.Span) (string, []string, error) {
	edits := sim.contents[onto]
	for _, change := range changes {
		from, to := sim.contents[change.From], sim.contents[change.To]
		edits = lists.Union(lists.Without(edits, lists.Without(from, to...)...), lists.Without(to, from...)...)
	}
	work := sim.unique("commit")
	sim.contents[work] = slices.Sorted(slices.Values(edits))
	return work, nil, nil
}

// reopen may put a finished run back to work, and reports whether the person did anything.
func (sim *simulation) reopen() bool {
	if sim.meddling == 0 {
		return false
	}
	sim.meddling--
	if sim.chance(0.4) {
		sim.moveBranch()
		sim.tryMerge()
	}
	if sim.chance(0.4) && sim.takeAttempt() {
		return true
	}
	s := sim.state
	switch sim.IntN(9) {
	case 0, 1, 7, 8:
		m := message(pick(sim, "also bump the version", "Why did you do that?", "OK, build it", "Migrate the whole app from REST to GraphQL", "Brainstorm about pricing", "hmm"),
			pick(sim, "", "", "", pick(sim, triage.Entries...)))
		if open, _ := s.ToFix([]string{"all"}); len(open) > 0 && sim.chance(0.6) {
			m = message(run.FixRequest(open, ""), "")
			m.Fix = open
		}
		if wanted, _ := s.WantsCheckout(sim.chance(0.2)); wanted {
			m.Checkout = &run.StartingPoint{Base: sim.commit([]string{s.Base}, "meanwhile")}
		}
		sim.do(s.Revise(m, sim.branchFacts()))
	case 2:
		sim.do(s.Sync(sim.commit([]string{s.Base}, sim.code("upstream")), sim.branchFacts()))
	case 3:
		sim.resume(run.Changes{Settings: s.Settings})
	case 4:
		sim.resume(run.Changes{Settings: s.Settings, Target: pick(sim, "change", "criteria", "prd", "image"), Force: sim.chance(0.5)})
	case 5:
		sim.resume(run.Changes{Settings: s.Settings, Pins: triage.Pins{Entry: triage.NewProject}})
	case 6:
		if sim.do(s.Pause("")); s.Paused != nil {
			sim.takeOver()
		}
	}
	return true
}
