package run_test

import (
	"muster/internal/core/fail"
	"muster/internal/core/run"
)

// moveLeader ends the run that this one comes after, or puts that back to work.
func (sim *simulation) moveLeader() {
	l := &sim.leader
	if l.End != nil {
		l.End, l.Work = nil, nil
		return
	}
	l.End = pick(sim, &run.End{Status: run.Done}, &run.End{Status: run.Cancelled}, &run.End{Status: run.Failed, Error: fail.Invalid("too hard")})
	if sim.chance(0.8) {
		l.Work = &run.StartingPoint{BaseRef: "muster/4ab", Base: sim.commit([]string{l.Before.Base}, sim.code("of the leader"))}
	}
}

// followLeader plays the application, and requires that a run starts from the leader's work only if that is done or waived.
func (sim *simulation) followLeader() {
	s, l := sim.state, sim.leader
	if !s.HeldBack() {
		return
	}
	sim.record(s.FollowLeader(l)...)
	done := l.End != nil && l.End.Status == run.Done
	if s.HeldBack() {
		sim.require(!done, "the run is held back, though its leader is done")
		sim.require(len(s.OpenAsks()) == 1 == (l.End != nil), "the run has %d asks about a leader that has ended as %v", len(s.OpenAsks()), l.End)
		return
	}
	sim.require(done || sim.toldToStart != nil, "the run is released, though its leader is not done and nobody said so")
	want := l.Before
	if l.Work != nil && (done || sim.toldToStart.Waive) {
		want = l.Work
	}
	sim.require(s.Base == want.Base && s.Head == want.Base, "the run starts from %s, and not from %s", s.Base, want.Base)
}
