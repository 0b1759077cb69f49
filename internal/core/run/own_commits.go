package run

import (
	"cmp"
	"slices"

	"muster/internal/core/fail"
	"muster/internal/core/lists"
)

// This file knows which commits are the run's own, so that a view shows no others.

// noteCommits remembers what a try left, since its step keeps only the last outcome.
func (s *State) noteCommits(o Outcome) {
	for _, id := range []string{o.Work, o.Commit} {
		if id != "" && s.madeBy[id] == "" {
			s.madeBy[id] = o.Step
		}
	}
}

// MadeBy returns the step that first left the commit, if one did.
func (s *State) MadeBy(commit string) string { return s.madeBy[commit] }

func (s *State) owns(commit string) bool {
	own := slices.Concat([]string{s.Start.Base, s.Base, s.Head, s.TipBase}, s.tips)
	for _, stage := range s.Stages {
		own = append(own, stage.Onto, stage.Work, stage.Commit, stage.About)
		for _, step := range stage.Steps {
			own = append(own, step.saw)
			for _, try := range step.tries {
				own = append(own, try.base, try.found)
			}
		}
	}
	return commit != "" && (slices.Contains(own, commit) || s.MadeBy(commit) != "")
}

// OwnSpan returns the span if the run made or started from both of its commits. An end that is left out is that of the run's whole diff.
func (s *State) OwnSpan(span Span) (Span, error) {
	for _, commit := range []string{span.From, span.To} {
		if commit != "" && !s.owns(commit) {
			return Span{}, fail.Invalid("%.64q is not the full id of a commit of run %s\nopen the change from the page of its step or attempt", commit, s.Start.ID)
		}
	}
	from, to := s.DiffRange("")
	return Span{cmp.Or(span.From, from), cmp.Or(span.To, to)}, nil
}

// Saw returns the commit that a step's latest try was given.
func (s *State) Saw(step string) string { return s.steps[step].saw }

// FindingsOn returns the findings to show beside a commit: all with the run's latest work, and otherwise those that were raised on it.
func (s *State) FindingsOn(commit string) []Finding {
	_, latest := s.DiffRange("")
	return lists.Filter(s.Findings(), func(f Finding) bool { return commit == latest || s.Saw(f.Step) == commit })
}

// CitedCommit returns the commit whose files the run's answer and documents speak of.
func (s *State) CitedCommit() string {
	if stage := s.lastStage(func(stage *Stage) bool { return stage.Status == Done && stage.About != "" && !s.stale(stage) }); stage != nil {
		return stage.About
	}
	_, latest := s.DiffRange("")
	return latest
}
