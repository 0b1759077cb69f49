package run

import (
	"fmt"
	"slices"
	"strings"

	"muster/internal/core/lists"
	"muster/internal/core/plan"
	"muster/internal/core/result"
	"muster/internal/core/settings"
	"muster/internal/core/text"
)

// Answer returns what the run has to say, in Markdown. Most changes have a branch instead.
func (s *State) Answer() string {
	stage := s.lastStage(func(stage *Stage) bool {
		return stage.Status == Done && (stage.Has(result.Answer) || stage.Has(result.Review)) && !s.stale(stage)
	})
	documents := s.Documents()
	switch {
	case stage != nil && stage.About != "" && s.hasWork():
		return stage.outputs()[0].result().Summary
	case stage != nil && stage.Has(result.Answer):
		return paragraphs(stage.outputs()[0].result().Summary, s.gapsLeft())
	case s.Start.Review && s.End != nil:
		return s.reviewAnswer()
	case stage != nil:
		return paragraphs(s.auditAnswer(stage), s.gapsLeft())
	case len(documents) > 0 && s.Settings.Artifacts == settings.NoArtifacts && s.lastWhole() == nil:
		return documents[len(documents)-1].Text
	}
	return ""
}

// stale reports whether the person has spoken, or the work has moved on, since the stage answered. A delivery's summary outlives a sync.
func (s *State) stale(stage *Stage) bool {
	return stage.passedAt <= s.course.messageAt || stage.Phase != plan.Delivery && !s.Start.Review && stage.passedAt < max(s.authoredAt, s.changedAt)
}

// gapsLeft lists what the latest research could not find out.
func (s *State) gapsLeft() string {
	research := s.lastStage(func(stage *Stage) bool { return stage.Loop == plan.Research })
	if research == nil {
		return ""
	}
	gaps := lists.Unique(lists.Map(s.gapsLeftBy(research), func(gap Gap) string { return gap.Text }))
	if len(gaps) == 0 {
		return ""
	}
	return "## Still unknown\n\n" + bullets(gaps)
}

// auditAnswer ranks the findings, each with the command that would make it a run.
func (s *State) auditAnswer(stage *Stage) string {
	parts := lists.Map(stage.outputs(), func(step *Step) string { return step.result().Summary })
	findings := lists.Filter(OpenFindings(s.Findings()), func(f Finding) bool { return s.steps[f.Step].Stage == stage.ID })
	if len(findings) == 0 {
		return paragraphs(append(parts, "No findings.")...)
	}
	parts = append(parts, "## Findings")
	for i, f := range findings {
		described := strings.Join(strings.Fields(text.Plain(f.describe())), " ")
		parts = append(parts, fmt.Sprintf("%d. **%s**: %s (%s)\n\n       muster run %s", i+1, f.Severity, described, f.ID, text.ShellQuote("Fix: "+described)))
	}
	return paragraphs(parts...)
}

// reviewAnswer words what the checks and judges made of the person's own work.
func (s *State) reviewAnswer() string {
	stage := s.lastWhole()
	var blocking, summaries []string
	for _, step := range stage.Steps {
		blocking = append(blocking, step.objections...)
		if step.Role != "" && step.Status == Done {
			summaries = append(summaries, step.Role+": "+step.result().Summary)
		}
	}
	verdict := "Approved."
	if len(blocking) > 0 {
		verdict = "Rejected."
	} else if s.End.Status != Done {
		return ""
	}
	return paragraphs(slices.Concat([]string{verdict, section("Blocking", blocking), section("Advisory", s.advisories(stage))}, summaries)...)
}
