package step

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"muster/internal/core/convention"
	"muster/internal/core/plan"
	"muster/internal/core/triage"
	"muster/internal/work/workspace"
)

// commitWork turns a checkpoint into a commit for the branch, and describes the
// stage's whole diff. With a problem, the outcome has no commit.
func (t *try) commitWork(ctx context.Context, onto, secondParent, work string) (workspace.Diff, error) {
	since := onto
	if t.job.Stage.Whole {
		since = t.job.Git.Since
	}
	diff, err := t.Repo.Change(ctx, since, cmp.Or(work, onto))
	t.outcome.Change = &diff.Change
	if err != nil || work == "" {
		t.outcome.Commit = onto
		return diff, err
	}
	own := diff
	if since != onto {
		if own, err = t.Repo.Change(ctx, onto, work); err != nil {
			return diff, err
		}
	}
	switch {
	case len(own.Markers) > 0:
		t.problem("Conflict markers are left in: " + strings.Join(own.Markers, ", "))
		return diff, nil
	case len(own.Files) > 0 || secondParent != "":
	case t.job.Stage.Optional || t.job.Steered || t.job.OnFeedback || t.job.Stage.Document != "" || t.job.Stage.Sync != "" || t.outcome.Onto != "":
		t.outcome.Commit = onto
		return diff, nil
	default:
		t.outcome.Change = &own.Change
		t.problem("The work changes nothing: every file is as it was before.")
		return diff, nil
	}
	if err := t.commit(ctx, workspace.CommitOptions{Onto: onto, SecondParent: secondParent, Work: work, Message: t.message(ctx, work)}); err != nil || t.outcome.Commit == "" {
		return diff, err
	}
	if !t.Pool.HasCommitHooks(ctx) {
		return diff, nil
	}
	// A hook may have changed the files.
	return t.Repo.Change(ctx, since, t.outcome.Commit)
}

// commit commits under the person's identity, hooks and signing. A hook's complaint is a problem for the author.
func (t *try) commit(ctx context.Context, c workspace.CommitOptions) (err error) {
	c.Ref, c.Timeout = t.ref(), t.job.Settings.Timeouts.Check
	if !t.Pool.HasCommitHooks(ctx) {
		t.outcome.Commit, err = t.Repo.Commit(ctx, c)
		return err
	}
	if err := t.checkOut(ctx, c.Work); err != nil {
		return err
	}
	c.Branch, c.Env, c.Hold = t.job.Git.Branch, t.tree.env, t.held()
	commit, err := t.tree.Commit(ctx, c)
	if refusal, ok := errors.AsType[*workspace.HookError](err); ok && !t.tree.ready && len(t.job.Settings.Setup) > 0 {
		// Hooks often need what set-up installs.
		if err = t.tree.Switch(ctx, c.Work); err == nil {
			err = t.prepareForCommand(ctx)
		}
		if err != nil {
			return errors.Join(refusal, err)
		}
		commit, err = t.tree.Commit(ctx, c)
	}
	if refusal, ok := errors.AsType[*workspace.HookError](err); ok {
		t.problem("A commit hook refused the work:\n" + refusal.Output)
		return nil
	}
	if err == nil {
		t.outcome.Commit, t.tree.commit, t.tree.ready = commit, commit, false
	}
	return err
}

// message returns the author's commit message or, failing that, one in the repository's convention.
// Where the hooks refuse that, it is what the person answered when they were asked.
func (t *try) message(ctx context.Context, work string) string {
	git := t.job.Git
	messages := []string{git.Message, git.Answer}
	// An author who resolves a merge's conflicts names it only if muster's own words are refused.
	if git.Message == "" || git.SecondParent != "" {
		messages = slices.Insert(messages, 0, t.ownMessage(ctx))
	}
	messages = slices.Compact(slices.DeleteFunc(messages, func(message string) bool { return message == "" }))
	for len(messages) > 1 && t.hooksRefuse(ctx, work, messages[0]) {
		messages = messages[1:]
	}
	return messages[0]
}

// hooksRefuse commits work, only to see whether the hooks refuse it. Any other error is left for the real commit to meet.
func (t *try) hooksRefuse(ctx context.Context, work, message string) bool {
	before := t.outcome
	defer func() { t.outcome = before }()
	err := t.commit(ctx, workspace.CommitOptions{Onto: cmp.Or(t.outcome.Onto, t.job.Git.Onto), SecondParent: t.job.Git.SecondParent, Work: work, Message: message})
	return err == nil && len(t.outcome.Problems) > len(before.Problems)
}

func (t *try) ownMessage(ctx context.Context) string {
	job := t.job
	subject, kind := job.Title, job.Assessment.Type
	switch {
	case job.Git.SecondParent != "":
		subject, kind = "Merge the base into the branch", ""
	case job.Stage.Document != "":
		subject, kind = "Write "+job.Stage.Output, triage.Documentation
	case job.Records != nil:
		subject, kind = "Record decisions, stories and reviews", triage.Documentation
	case job.Stage.Optional && job.Stage.Phase == plan.Delivery:
		subject, kind = "Document the change", triage.Documentation
	}
	examples := convention.Examples{Recent: t.Repo.Convention(ctx, job.Git.Base), Request: job.Request}
	if job.Git.Head != job.Git.Base {
		accepted, _ := t.Repo.Log(ctx, job.Git.Base, job.Git.Head) // Without them, the history serves.
		examples.Accepted = workspace.Messages(accepted)
	}
	return examples.Word(subject, kind)
}
