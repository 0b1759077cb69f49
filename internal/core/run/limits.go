package run

import (
	"cmp"

	"muster/internal/core/lists"
	"muster/internal/core/text"
)

// Limits says what a run's checks have not shown. Its JSON is part of the public contract.
type Limits struct {
	// Unchecked are the changed files that no check reads, and Undecided those that the probes left open.
	Unchecked []string `json:"unchecked"`
	Undecided []string `json:"undecided"`
	// NotRun are the project's gates that cannot run here, each with the reason.
	NotRun []string `json:"not_run"`
	// KnownFailures are tests that fail on the base too, and were excused.
	KnownFailures []string `json:"known_failures"`
	// Caveats say all that in words, with whatever else the person should know of the work.
	Caveats []string `json:"caveats"`
}

func (s *State) limits() Limits {
	l := Limits{Unchecked: []string{}, Undecided: []string{}, NotRun: []string{}, KnownFailures: []string{}, Caveats: []string{}}
	if reach := s.reach(); reach != nil {
		l.Unchecked, l.Undecided = append(l.Unchecked, reach.Unchecked...), append(l.Undecided, reach.Undecided...)
	}
	for _, p := range s.proofs {
		l.KnownFailures = lists.Union(l.KnownFailures, p.known...)
	}
	var notRun, overruled []string
	for _, ruling := range cmp.Or(s.WholeBranchStory(), &Story{}).Criteria {
		if ruling.NotRun {
			notRun = append(notRun, ruling.ID)
		} else if ruling.Overruled {
			overruled = append(overruled, ruling.ID+" ("+text.Line(ruling.Subject(), titleLength)+")")
		}
	}
	var checked Outcome
	if stage := cmp.Or(s.Retaken(), s.lastStage(func(stage *Stage) bool { return stage.Whole && len(stage.Steps) > 0 })); stage != nil {
		l.NotRun = s.Settings.GatesNotRun()
		for _, check := range lists.Filter(stage.checks(), CheckResult.SetAside) {
			l.NotRun = append(l.NotRun, check.Run+" (it fails here on the base too)")
		}
		checked = stage.checkOutcome()
	}
	say := func(lead string, items []string) {
		if len(items) > 0 {
			l.Caveats = append(l.Caveats, lead+text.List(items, namesShown))
		}
	}
	say("no check reads: ", l.Unchecked)
	say("the probes did not decide whether a check reads: ", l.Undecided)
	say("these tests fail, on the base too, and were excused: ", l.KnownFailures)
	say("these gates of the project cannot run here: ", l.NotRun)
	if checked.WithoutFix == BugNotCaught {
		l.Caveats = append(l.Caveats, BugNotCaught)
	}
	say("a judge found that your later words overrule: ", overruled)
	say("only a judge has ruled on these criteria, since their commands did not run: ", notRun)
	say("the branch adds large or binary files: ", checked.change().Bulky)
	l.Caveats = append(l.Caveats, s.course.reasons...)
	for _, notice := range s.notices {
		l.Caveats = lists.Union(l.Caveats, notice.text)
	}
	return l
}
