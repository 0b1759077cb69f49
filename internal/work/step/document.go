package step

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"muster/internal/core/document"
	"muster/internal/core/fail"
	"muster/internal/core/lists"
	"muster/internal/core/plan"
	"muster/internal/core/records"
	"muster/internal/core/result"
	"muster/internal/core/run"
	"muster/internal/core/text"
	"muster/internal/work/workspace"
)

// checkDocument is the machine's part of a document's gate. It commits the document, so that the person can read it on the branch.
func (t *try) checkDocument(ctx context.Context) error {
	git, stage := t.job.Git, t.job.Stage
	work := cmp.Or(git.Work, git.Onto)
	known, err := t.documentContext(ctx)
	if err != nil {
		return err
	}
	if !strings.HasPrefix(stage.Output, plan.StoreOnly+"/") {
		withRecords, err := t.addRecords(ctx, work)
		if err != nil {
			return err
		}
		if _, err := t.commitWork(ctx, git.Onto, "", withRecords); err != nil {
			return err
		}
	}
	written := t.reader(ctx, work)(stage.Output)
	if !slices.Contains(t.job.Context.Documents, run.Document{Product: stage.Document, Path: stage.Output, Text: written}) && len(written) <= result.MaxBytes {
		t.outcome.Text = written
	}
	t.outcome.Problems = append(t.outcome.Problems, document.Check(stage.Document, written, known)...)
	return nil
}

// documentContext returns what a document is checked against: its previous version, the PRD, and the ids of the decisions.
func (t *try) documentContext(ctx context.Context) (document.Known, error) {
	base := t.reader(ctx, t.job.Git.Base)
	known := document.Known{Previous: base(t.job.Stage.Output)}
	for _, written := range t.job.Context.Documents {
		if written.Product == plan.ProductPRD && t.job.Stage.Document != plan.ProductPRD {
			known.PRD = written.Text
		}
	}
	job := t.job
	memory, err := t.recall(ctx, &job)
	for _, decision := range slices.Concat(memory.Decisions, t.job.Context.Decisions) {
		known.Decisions = append(known.Decisions, decision.ID)
	}
	return known, err
}

// reader returns a way to read files as a commit has them. A missing file is empty.
func (t *try) reader(ctx context.Context, commit string) func(path string) string {
	return func(path string) string {
		content, _, _ := t.Repo.ReadFile(ctx, commit, path)
		return text.Decode([]byte(content))
	}
}

// addRecords returns a checkpoint of work with the job's records written into it.
func (t *try) addRecords(ctx context.Context, work string) (string, error) {
	if t.job.Records == nil {
		return work, nil
	}
	before, err := t.recordFiles(ctx, work)
	if err != nil {
		return "", err
	}
	learned, err := t.learned()
	if err != nil {
		return "", err
	}
	wanted := *t.job.Records
	wanted.Lessons = learned.NotDropped(wanted.Lessons)
	return t.checkpointFiles(ctx, work, records.Render(wanted, before))
}

// checkpointFiles returns a checkpoint of work with the files written into it.
func (t *try) checkpointFiles(ctx context.Context, work string, files map[string]string) (string, error) {
	if len(files) == 0 {
		return work, nil
	}
	if err := t.checkOut(ctx, work); err != nil {
		return "", err
	}
	if err := t.writeFiles(files); err != nil {
		return "", err
	}
	keep := workspace.Keep{Parent: t.job.Git.Onto, Ref: t.ref()}
	keep.Only = lists.Map(slices.Sorted(maps.Keys(files)), text.EscapeGlob)
	checkpoint, err := t.tree.Checkpoint(ctx, keep)
	t.tree.commit = checkpoint
	return checkpoint, err
}

// commitRecords closes a run that wrote documents with a commit of muster's own records.
func (t *try) commitRecords(ctx context.Context) error {
	onto := t.job.Git.Onto
	work, err := t.addRecords(ctx, onto)
	if err != nil {
		return err
	}
	t.job.Stage.Optional = true
	if _, err := t.commitWork(ctx, onto, "", work); err != nil || len(t.outcome.Problems) == 0 {
		return err
	}
	// No agent wrote these files, so none can be sent to fix them.
	return fail.New(fail.ToolExec, "%s\nIf it is the message that is refused, give one", strings.Join(t.outcome.Problems, "\n")).
		Advise(": muster answer %s MESSAGE", t.job.Run)
}
