package app

import (
	"context"

	"muster/internal/core/fail"
	"muster/internal/core/run"
	"muster/internal/publish"
	"muster/internal/publish/github"
)

// forge returns where work on baseRef is published.
func (a *App) forge(ctx context.Context, remote, baseRef string) (publish.Forge, error) {
	return github.NewClient(a.Dir, a.Env).Locate(ctx, a.Checkout, remote, baseRef)
}

// CanPublish says why no pull request could be opened from here, before anything is spent.
func (a *App) CanPublish(ctx context.Context) error {
	_, branch, _ := a.Base(ctx, "")
	_, err := a.forge(ctx, "", branch)
	return err
}

// Issue makes a request of an issue. ref is 123, #123, OWNER/NAME#123, a URL,
// or a file that `gh issue view --json` wrote, which needs no login.
func (a *App) Issue(ctx context.Context, ref string) (Request, error) {
	issue, err := github.NewClient(a.Dir, a.Env).ReadIssue(ctx, a.Checkout, ref)
	return issueRequest(issue), err
}

func (a *App) publisher(ctx context.Context, state *run.State, remote string) (*publish.Publisher, error) {
	if remote == "" && state.Published != nil {
		remote = state.Published.Remote
	}
	baseRef := a.baseRef(ctx, state)
	forge, err := a.forge(ctx, remote, baseRef)
	if err != nil {
		return nil, err
	}
	branch, err := a.branchFacts(ctx, state)
	if err != nil {
		return nil, err
	}
	return publish.New(ctx, forge, publish.Run{
		State: state, Branch: branch, BaseRef: baseRef, Repo: a.Repo, Masker: a.Masker(), Notice: a.Notice, UpdateBranch: a.UpdateBranch,
		Change: func(ctx context.Context, ask func(*run.State) ([]run.Event, error)) (*run.State, error) {
			return a.change(ctx, state.Start.ID, func(r loaded) ([]run.Event, error) { return ask(r.State) })
		},
	})
}

func (a *App) mayPush() error {
	if a.Getenv("MUSTER_STEP") != "" {
		return fail.Invalid("this is inside a step of a run, which may not push\nleave that to the person")
	}
	return nil
}

// Publish pushes a run's branch, and opens or updates its pull request. A run that waits gets a draft.
func (a *App) Publish(ctx context.Context, id string, options publish.Options) (publish.Publication, error) {
	if err := a.mayPush(); err != nil {
		return publish.Publication{}, err
	}
	id, err := a.Engines.Find(ctx, id)
	if err != nil {
		return publish.Publication{}, err
	}
	// A run with --pr and a watch of it both push once it is done. The second must see what the first did.
	lock, err := a.awaitLock(ctx, id+"-publishing", "waiting for another push of run "+id+" to end")
	if err != nil {
		return publish.Publication{}, err
	}
	defer lock.Release()
	r, err := a.load(ctx, id)
	if err == nil {
		options.Draft, err = r.MayPublish(r.owned(ctx), options.Draft)
	}
	if err != nil {
		return publish.Publication{}, err
	}
	publisher, err := a.publisher(ctx, r.State, options.Remote)
	if err != nil {
		return publish.Publication{}, err
	}
	return publisher.Publish(ctx, options)
}

// ReviseFromPR reopens a finished run with its pull request's new commits,
// comments and failing checks, and the person's feedback. It reports false if there is none of these.
func (a *App) ReviseFromPR(ctx context.Context, id string, said Message) (anything bool, err error) {
	r, err := a.loadToRevise(ctx, id)
	if err != nil {
		return false, err
	}
	if !r.HasBranch() {
		return false, publish.NoPullRequest(id)
	}
	publisher, err := a.publisher(ctx, r.State, "")
	if err != nil {
		return false, err
	}
	news, err := publisher.Revision(ctx, said.Text)
	switch {
	case err != nil:
		return false, err
	case news.Feedback != "" || said.Fix != nil:
		said.Text = news.Feedback
		_, err = a.change(ctx, id, a.revise(ctx, said, news), takeUp(news.Round))
	case news.Pushed != "" || r.MovedByPerson(publisher.Branch):
		_, err = a.change(ctx, id, a.takeInEdits(ctx), a.takeInCommits(ctx, news.Pushed))
	default:
		return false, nil
	}
	return true, err
}

// takeUp is the command that notes what the one before it has reopened the run for.
func takeUp(round run.Round) command {
	return func(r loaded) ([]run.Event, error) { return r.TakeUp(round), nil }
}
