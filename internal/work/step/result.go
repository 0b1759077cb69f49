package step

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"muster/internal/config"
	"muster/internal/core/plan"
	"muster/internal/core/result"
	"muster/internal/core/run"
	"muster/internal/core/text"
	"muster/internal/work/paths"
	"muster/internal/work/workspace"
)

// acceptResult puts an agent's result into the outcome, unless it breaks a limit that only this step can test.
func (t *try) acceptResult(ctx context.Context, commit string, said *result.Result) (err error) {
	*said = said.RelativeTo(t.tree.Dir)
	var invalid error
	switch job := t.job; {
	case job.Step.Kind == result.Document:
		var content string
		content, _, err = t.Repo.ReadFile(ctx, t.outcome.Work, job.Stage.Output)
		if t.outcome.Text = text.Decode([]byte(content)); len(content) > result.MaxBytes {
			t.outcome.Text, invalid = "", fmt.Errorf("%s is longer than %d KB; make it shorter", job.Stage.Output, result.MaxBytes>>10)
		}
	case job.Step.Kind == result.Build && said.Reroute != nil:
		var diff workspace.Diff
		diff, err = t.Repo.Change(ctx, job.Git.Onto, t.outcome.Work)
		if t.outcome.Change = &diff.Change; len(diff.Files) == 0 {
			t.checkCitations(ctx, commit, said)
		}
	case job.Step.Kind == result.Select:
		invalid = checkWinner(said.Winner, job.Context.Finalists)
	case job.Step.Kind == result.Infer:
		var found run.Found
		if found, invalid = config.Inferred(said.Settings, job.Context.Infer); invalid == nil {
			t.outcome.Found = &found
		}
	case job.Step.Kind == result.ResearchPlan && len(said.DelegationPlans) > job.Context.MaxWorkers:
		invalid = fmt.Errorf("the plan has %d workers, and this round may have at most %d", len(said.DelegationPlans), job.Context.MaxWorkers)
	case job.Step.Kind == result.Answer || job.Step.Kind == result.Review && job.Step.Part == plan.PartAuthor:
		t.checkCitations(ctx, commit, said)
	}
	if invalid != nil {
		t.outcome.Fault = &run.Fault{Class: run.Invalid, Message: invalid.Error()}
	} else if err == nil {
		t.outcome.Result = said
	}
	return err
}

// checkCitations marks each `path:line` that the commit does not have.
func (t *try) checkCitations(ctx context.Context, commit string, said *result.Result) {
	files, counted := t.Repo.Citable(ctx, commit), map[string]int{}
	lines := func(path string) int {
		n, ok := counted[path]
		if !ok {
			content, _, _ := t.Repo.ReadFile(ctx, commit, path)
			for range strings.Lines(content) {
				n++
			}
			counted[path] = n
		}
		return n
	}
	mark := func(prose string) string { return files.MarkCitations(prose, lines, t.isOutsideProject) }
	said.Summary = mark(said.Summary)
	for i, finding := range said.Findings {
		said.Findings[i].Text, said.Findings[i].Path = mark(finding.Text), mark(finding.Path)
	}
}

// isOutsideProject reports whether a path names another file on this machine, such as a library's, whose end may also be a path of the project's.
func (t *try) isOutsideProject(path string) bool {
	return filepath.IsAbs(path) && paths.Exists(path) && !paths.Within(paths.Real(path), paths.Real(t.checkout()))
}
