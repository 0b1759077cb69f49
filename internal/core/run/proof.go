package run

import (
	"slices"

	"muster/internal/core/fail"
	"muster/internal/core/lists"
	"muster/internal/core/plan"
	"muster/internal/core/triage"
)

// proof is what one stage established about the whole branch. It is void once the code changes.
type proof struct {
	// commit is what the checks ran on.
	commit string
	judges []string
	// checked is set when a check ran, and waived when anything failed but the known tests.
	checked, waived bool
	known           []string
	reach           *Reach
}

func (s *State) proof(stage *Stage) proof {
	p := proof{commit: s.Head, judges: stage.judges(), waived: stage.Waived()}
	for _, check := range stage.checks() {
		p.checked = p.checked || check.Status != CheckSkipped
		if check.OnlyOldFailures() && len(s.unaccepted(check)) == 0 {
			p.known = lists.Union(p.known, names(check.Tests)...)
		} else if check.Status == CheckFailed {
			p.waived = true
		}
	}
	for _, step := range stage.current(plan.PartProbe) {
		p.reach = step.Outcome.Reach
	}
	return p
}

// judges returns the roles that judge the present pass.
func (st *Stage) judges() []string {
	return lists.Map(st.current(plan.PartJudge), func(step *Step) string { return step.Role })
}

// probes reports whether the pass is to find out which of its files the checks read. Each version of the code is probed once.
func (s *State) probes(stage *Stage) bool {
	if len(stage.current(plan.PartProbe)) > 0 {
		return true
	}
	changesSource := len(stage.checkOutcome().change().Sources) > 0
	return stage.Whole && !s.Settings.NoProbe && changesSource && (stage.changed() || s.reach() == nil) &&
		slices.ContainsFunc(stage.checks(), func(check CheckResult) bool { return check.Passed() || check.OnlyOldFailures() })
}

// reach returns what the probe found out about the code as it is now, or nil.
func (s *State) reach() *Reach {
	for _, p := range slices.Backward(s.proofs) {
		if p.reach != nil {
			return p.reach
		}
	}
	return nil
}

// readsNoSource reports whether no check reads any changed source file or, where only tests changed, any of those.
func (r *Reach) readsNoSource() bool {
	if r == nil || len(r.Unchecked) == 0 {
		return false
	}
	isSource := func(file string) bool { return !triage.IsTest(file) }
	others := slices.Concat(r.Read, r.Undecided)
	return len(others) == 0 || slices.ContainsFunc(r.Unchecked, isSource) && !slices.ContainsFunc(others, isSource)
}

// owesRecheck reports whether a branch that would be verified has gained a commit, of documents or records, that no check has seen.
func (s *State) owesRecheck() bool {
	return s.unverified() == "" && s.proofs[len(s.proofs)-1].commit != s.Head
}

// voidProofs is for when the code has changed.
func (s *State) voidProofs() { s.proofs, s.changedAt, s.course.standingEnd = nil, s.Events, nil }

// commandsOnCode returns the user's commands that have run on some version of the run's code.
func (s *State) commandsOnCode(among []*Stage) []*Stage {
	return lists.Filter(among, func(stage *Stage) bool {
		return stage.Command != "" && stage.Status == Done && slices.ContainsFunc(s.ancestors(stage), func(other *Stage) bool { return other.Whole })
	})
}

// staleCommands returns the commands whose product was made from code that has changed since.
func (s *State) staleCommands() []*Stage {
	return lists.Filter(s.commandsOnCode(s.Stages), func(stage *Stage) bool { return stage.freshAt < s.changedAt })
}

// rebuilds returns the commands to repeat before a stage's judges see new code, as one of them looks at their product.
func (s *State) rebuilds(stage *Stage) []plan.Stage {
	if !stage.Whole || len(s.Settings.Steps) == 0 {
		return nil
	}
	var inputs []*Stage
	for _, judge := range s.Stages {
		if judge.Whole && plan.IsOwn(judge.ID, s.Settings) && (judge == stage || judge.Status == Done) {
			inputs = append(inputs, s.ancestors(judge)...)
		}
	}
	var commands []plan.Stage
	for _, command := range s.commandsOnCode(s.Stages) {
		if slices.Contains(inputs, command) && !command.Gate && (stage.changed() || command.freshAt < s.changedAt) {
			commands = append(commands, command.Stage)
		}
	}
	return commands
}

// Waived reports whether the stage was accepted over an objection.
func (st *Stage) Waived() bool { return st.Status == Done && st.objectedTo() }

func (st *Stage) objectedTo() bool {
	return slices.ContainsFunc(st.OwnSteps(), func(step *Step) bool { return st.inPass(step) && len(step.objections) > 0 })
}

// proven reports whether the checks, and every judge of the whole, have seen the code that the branch holds.
func (s *State) proven() bool {
	judged := lists.FlatMap(s.proofs, func(p proof) []string { return p.judges })
	owed := func(stage *Stage) bool {
		return stage.Whole && slices.ContainsFunc(stage.Judges, func(judge string) bool { return !slices.Contains(judged, judge) })
	}
	return len(s.proofs) > 0 && !s.hasStage(owed)
}

// unverified says why the branch is not verified, or nothing if it is.
func (s *State) unverified() string {
	mainSuite, notRun := s.Settings.SuiteNotRun()
	switch {
	case s.branchMoved:
		return s.changedSince()
	case s.lastWhole() == nil:
		return "no code was checked"
	case !s.proven():
		return "the checks and judges have not passed the branch as it is"
	case slices.ContainsFunc(s.proofs, func(p proof) bool { return p.waived }),
		s.hasStage(func(stage *Stage) bool { return !stage.Whole && stage.Waived() }):
		return "a failure was waived"
	case notRun:
		return "the main suite cannot run here: " + mainSuite.String() + "; provide what it needs, or list what can run under `checks` in muster.yaml" + string(s.verifyAdvice())
	case s.reach().readsNoSource():
		return "no check reads the source files that changed; add one that does under `checks` in muster.yaml, or set `probe: false`" + string(s.verifyAdvice())
	case slices.ContainsFunc(s.proofs, func(p proof) bool { return p.checked }):
		return ""
	case len(s.Settings.Checks) > 0:
		return "no check applies to the files that changed"
	}
	return "no check was found or configured; list yours under `checks` in muster.yaml"
}

const verifyAgain = "; verify it again with: muster resume "

func (s *State) changedSince() string {
	return "the branch has changed since" + verifyAgain + s.Start.ID
}

// verifyAdvice ends those reasons for not being verified that resuming can remove.
func (s *State) verifyAdvice() fail.Advice {
	if s.branchMoved {
		return fail.Advice(verifyAgain + s.Start.ID)
	}
	return fail.Advice(", then: muster resume " + s.Start.ID)
}

// endedUnverified says why a run that has ended is not verified, or nothing if it is. What was stored at its end stands.
func (s *State) endedUnverified() string {
	if s.End.Verified {
		return ""
	}
	why := s.unverified()
	if why == "" && s.End.Status == Done {
		return "it was not verified by the rules of the muster that ran it"
	}
	return why
}
