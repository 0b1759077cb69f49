package step

import (
	"cmp"
	"context"
	"slices"

	"muster/internal/core/convention"
	"muster/internal/core/plan"
	"muster/internal/core/triage"
	"muster/internal/work/workspace"
)

// message is the author's own or, failing that, one in the repository's convention.
// Where the hooks refuse that, it is what the person answered when they were asked.
func (t *try) message(ctx context.Context) string {
	git := t.job.Git
	messages := []string{git.Message, git.Answer}
	// An author who resolves a merge's conflicts names it only if muster's own words are refused.
	if git.Message == "" || git.Also != "" {
		messages = slices.Insert(messages, 0, t.ownMessage(ctx))
	}
	messages = slices.Compact(slices.DeleteFunc(messages, func(message string) bool { return message == "" }))
	work := t.holds
	for len(messages) > 1 && t.refused(ctx, work, messages[0]) {
		messages = messages[1:]
	}
	return messages[0]
}

// refused commits work on trial. Any other trouble is left for the real commit to meet.
func (t *try) refused(ctx context.Context, work, message string) bool {
	before := t.outcome
	defer func() { t.outcome = before }()
	_, err := t.commit(ctx, workspace.Committing{Onto: cmp.Or(t.outcome.Onto, t.job.Git.Onto), Also: t.job.Git.Also, Work: work, Message: message})
	return err == nil && len(t.outcome.Problems) > len(before.Problems)
}

func (t *try) ownMessage(ctx context.Context) string {
	job := t.job
	subject, kind := job.Title, job.Assessment.Type
	switch {
	case job.Git.Also != "":
		subject, kind = "Merge the base into the branch", ""
	case job.Stage.Document != "":
		subject, kind = "Write "+job.Stage.Output, triage.Documentation
	case job.Records != nil:
		subject, kind = "Record decisions, stories and reviews", triage.Documentation
	case job.Stage.Optional && job.Stage.Phase == plan.Delivery:
		subject, kind = "Document the change", triage.Documentation
	}
	examples := convention.Examples{Recent: t.recentSubjects(ctx), Request: job.Request}
	if job.Git.Head != job.Git.Base {
		accepted, _ := t.Repo.Log(ctx, job.Git.Base, job.Git.Head) // Without them, the history serves.
		examples.Accepted = workspace.Messages(accepted)
	}
	return examples.Word(subject, kind)
}

// recentSubjects are read once a run.
func (t *try) recentSubjects(ctx context.Context) []string {
	t.readSubjects.Do(func() { t.subjects = t.Repo.Convention(context.WithoutCancel(ctx), t.job.Git.Base) })
	return t.subjects
}
