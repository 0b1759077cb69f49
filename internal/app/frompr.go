package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"muster/internal/core/fail"
	"muster/internal/core/text"
	"muster/internal/publish/github"
	"muster/internal/work/workspace"
)

// addressReview is the feedback, in muster's words: what others wrote is only ever material.
const addressReview = "Each review comment and failing check that is quoted from the pull request is dealt with: by a change, or with the reason why none is needed."

// ReviseFromPR reopens a finished run with its pull request's new commits, unresolved
// threads and failing checks, and the person's feedback. It reports false if there is none of these.
func (a *App) ReviseFromPR(ctx context.Context, id, feedback string) (anything bool, err error) {
	if err := cmp.Or(a.outsideStep(), a.idle(ctx, id)); err != nil {
		return false, err
	}
	h, state, err := a.load(ctx, id)
	if err != nil {
		return false, err
	}
	if _, err := state.Revise(addressReview, ""); err != nil {
		return false, err
	}
	none := fail.Invalid("run %s has no pull request\nopen one with: muster pr %[1]s", id)
	if state.Start.Branch == "" || state.Tip == "" {
		return false, none
	}
	p, err := a.publisher(ctx, h, state, "")
	if err != nil {
		return false, err
	}
	pull, err := p.openPull(ctx)
	if err != nil {
		return false, err
	}
	if pull.URL == "" || state.Published == nil && !state.WasTip(pull.Head.SHA) {
		return false, none
	}
	quoted, err := p.feedback(ctx, pull)
	if err != nil {
		return false, err
	}
	if err := p.takeCommits(ctx); err != nil {
		return false, err
	}
	switch {
	case quoted != "":
		// It takes the place of the run's material, and the issue is still wanted.
		material := strings.TrimSpace(state.Start.Material + "\n\n" + quoted)
		return true, a.Revise(ctx, id, strings.TrimSpace(feedback+"\n"+addressReview), material)
	case strings.TrimSpace(feedback) != "":
		return true, a.Revise(ctx, id, feedback, "")
	case h.personsCommit(ctx, state) != "":
		return true, a.change(ctx, id, a.adoptEdits(ctx), a.adoptCommits(ctx))
	}
	return false, nil
}

// feedback quotes what is open on the pull request, and on those beneath it in a stack.
func (p publisher) feedback(ctx context.Context, top github.Pull) (string, error) {
	layers, err := p.layers(ctx, p.state.Tip)
	if err != nil {
		return "", err
	}
	pulls := []github.Pull{top}
	for _, l := range layers {
		pull, err := p.pull(ctx, l.branch, github.Pull.Open)
		if err != nil {
			return "", err
		}
		pulls = append(pulls, pull)
	}
	var quoted []string
	for _, pull := range slices.DeleteFunc(pulls, func(pull github.Pull) bool { return !pull.Open() }) {
		f, err := p.Feedback(ctx, p.base, pull)
		if err != nil {
			return "", err
		}
		if all := slices.Concat(f.Reviews, f.Threads, f.Checks); len(all) > 0 {
			quoted = append(append(quoted, "From the pull request "+pull.URL+":"), all...)
			p.app.Notice(fmt.Sprintf("%s: %s, %s, %s", pull.URL, text.Count(len(f.Threads), "unresolved thread"),
				text.Count(len(f.Reviews), "review"), text.Count(len(f.Checks), "failing check")))
		}
	}
	return text.NewMasker(p.Env).Mask(text.Plain(strings.Join(quoted, "\n\n"))), nil
}

// takeCommits brings what others pushed into the run's branch.
func (p publisher) takeCommits(ctx context.Context) error {
	branch := p.state.Start.Branch
	here := cmp.Or(p.personsCommit(ctx, p.state), p.state.Tip)
	there, err := p.fetch(ctx, p.remote, branch)
	if err != nil || there == "" || p.holds(ctx, here, there) {
		return err
	}
	if replaceable, err := p.replaceable(ctx, there, here); err != nil || replaceable {
		return err
	}
	// If all of ours had been pushed, theirs is what they made of it, even by a rebase.
	allPushed := p.state.Published != nil && p.state.Published.Commit == here
	if !allPushed && !p.holds(ctx, there, here) {
		merged, conflicts, err := p.repo.MergeTrees(ctx, here, there)
		if err != nil {
			return err
		}
		if conflicts != nil {
			return fail.New(fail.ToolExec, "the commits on %s conflict with the run's newer work in %s; nothing was changed\nmerge them by hand, switch back, and try again: git switch %s && git pull --no-rebase %[1]s %[3]s", p.remote, strings.Join(conflicts, ", "), branch)
		}
		if there, err = p.repo.Record(ctx, merged, fmt.Sprintf("Merge branch '%s' of %s", branch, p.remote), here, there); err != nil {
			return err
		}
	}
	p.app.Notice("taking in what others pushed to " + branch)
	at, err := p.repo.Ref(ctx, "refs/heads/"+branch)
	if err != nil {
		return err
	}
	return p.move(ctx, at, there)
}

// move puts the run's branch at another commit.
func (p publisher) move(ctx context.Context, from, to string) error {
	err := p.repo.MoveBranch(ctx, p.state.Start.Branch, from, to)
	if errors.Is(err, workspace.ErrCheckedOut) {
		return fail.Invalid("%s has to move, but it is checked out, and muster never changes a checkout\nswitch to another branch there, and try again", p.state.Start.Branch)
	}
	return err
}
