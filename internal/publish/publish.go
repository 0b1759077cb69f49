package publish

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"muster/internal/core/fail"
	"muster/internal/core/run"
	"muster/internal/core/text"
	"muster/internal/core/watch"
	"muster/internal/view/report"
	"muster/internal/work/workspace"
)

// Options are the flags of `muster pr`.
type Options struct {
	Remote       string
	Draft, Stack bool
	// Shown, if set, is the only commit that may be pushed.
	Shown string
}

// Publication is a run's pull request.
type Publication struct {
	Run string `json:"run"`
	PullRequest
	// Stack holds those beneath it, lowest first.
	Stack []PullRequest `json:"stack,omitempty"`
}

// PullRequest is one that muster opened or updated.
type PullRequest struct {
	URL     string `json:"url"`
	Branch  string `json:"branch"`
	Base    string `json:"base"`
	Commit  string `json:"commit"`
	Draft   bool   `json:"draft"`
	Created bool   `json:"created"`
}

func (p PullRequest) String() string {
	did, what := "updated", "the pull request"
	if p.Created {
		did = "opened"
	}
	if p.Draft {
		what = "the draft pull request"
	}
	return fmt.Sprintf("%s %s of %s into %s", did, what, p.Branch, p.Base)
}

// Run is what publishing needs of a run.
type Run struct {
	State  *run.State
	Branch run.Branch
	// BaseRef is the branch that the work is for.
	BaseRef string
	Repo    *workspace.Repo
	Masker  *text.Masker
	Notice  func(string)
	// Change stores the events that the core makes of the run as it then stands, and returns the run.
	Change func(context.Context, func(*run.State) ([]run.Event, error)) (*run.State, error)
	// UpdateBranch moves the run's branch to its tip.
	UpdateBranch func(context.Context, *run.State) error
}

// Publisher is one run and its place on a forge.
type Publisher struct {
	Run
	id      string
	forge   Forge
	project Project
	// access remembers, by a comment's key, what its author might do when it was first read.
	access map[string]watch.Access
}

// New refuses a run whose branch must never be pushed.
func New(ctx context.Context, forge Forge, r Run) (*Publisher, error) {
	p, start := &Publisher{Run: r, id: r.State.Start.ID, forge: forge, project: forge.Project(), access: map[string]watch.Access{}}, r.State.Start
	if p.project.DefaultBranch == "" {
		guess, _ := p.Repo.DefaultBase(ctx)
		p.project.DefaultBranch = p.branchOf(guess)
	}
	if slices.Contains([]string{p.branchOf(start.BaseRef), p.project.DefaultBranch, p.project.PushDefaultBranch}, start.Branch) {
		return nil, fail.Invalid("the branch of run %s is %s, which is its base or the default branch, and muster never pushes to those\npush it under another name: git push %s %[2]s:NAME, and put {id} in `branch` in muster.yaml", p.id, start.Branch, p.project.PushRemote)
	}
	return p, nil
}

// branchOf returns the name that a local or a remote-tracking ref has on the remote.
func (p *Publisher) branchOf(ref string) string {
	for _, prefix := range []string{"refs/heads/", "refs/remotes/", p.project.BaseRemote + "/", p.project.PushRemote + "/"} {
		ref = strings.TrimPrefix(ref, prefix)
	}
	return ref
}

// Publish pushes the run's branch, and opens or updates its pull request.
func (p *Publisher) Publish(ctx context.Context, options Options) (Publication, error) {
	done, branch, draft := Publication{Run: p.id}, p.State.Start.Branch, options.Draft
	if options.Stack {
		if err := p.restack(ctx); err != nil {
			return done, err
		}
	}
	pull, err := p.openPull(ctx)
	if err != nil {
		return done, err
	}
	commit, err := p.commit(ctx)
	if err != nil {
		return done, err
	}
	if options.Shown != "" && options.Shown != commit {
		return done, run.NotShown(p.id, commit)
	}
	base, inherited, err := p.target(ctx)
	if err != nil {
		return done, err
	}
	body := p.body(commit, inherited)
	if err := p.push(ctx, commit); err != nil {
		return done, err
	}
	if err := p.notePush(ctx, commit, pull.URL); err != nil {
		return done, err
	}
	if done.Stack, err = p.publishLayers(ctx, commit, base, draft); err != nil {
		return done, err
	}
	if n := len(done.Stack); n > 0 {
		base, body = done.Stack[n-1].Branch, "The top of a stack, on "+done.Stack[n-1].URL+". This report is of the whole stack.\n\n"+body
	}
	title := p.State.Title()
	// A lone commit's subject follows the repository's convention, and is what a squash would keep.
	if own, _ := p.Repo.Log(ctx, p.State.TipBase, commit); len(own) == 1 && p.State.Tip != "" {
		title = own[0].Subject
	}
	if done.PullRequest, err = p.propose(ctx, pull, commit, Proposal{Branch: branch, Title: title, Body: body, Base: base, Draft: draft}); err != nil {
		return done, fmt.Errorf("%s is pushed, but %w\nthen try again: muster pr %s", branch, err, p.id)
	}
	return done, p.notePush(ctx, commit, done.URL)
}

// propose opens a pull request, or updates the one that there is.
func (p *Publisher) propose(ctx context.Context, pull Pull, commit string, proposal Proposal) (made PullRequest, err error) {
	proposal.Title = text.Line(proposal.Title, 200)
	created := pull.State == NoPull
	if created {
		pull, err = p.forge.Create(ctx, proposal)
		// Another clone, such as a team's worker, may have tried at the same time.
		if _, passing := errors.AsType[*Unavailable](err); err != nil && !passing {
			if opened, _ := p.pull(ctx, proposal.Branch, isOpen); isOpen(opened) {
				pull, err = opened, nil
			}
		}
	} else {
		pull, err = p.forge.Update(ctx, pull, proposal)
	}
	return PullRequest{URL: pull.URL, Branch: proposal.Branch, Base: cmp.Or(pull.Base, proposal.Base), Commit: commit, Draft: pull.Draft, Created: created}, err
}

func isOpen(pull Pull) bool { return pull.State == Open }

// pull returns a branch's open pull request, or else a closed one of this run's, or none.
// The name may have served other work before.
func (p *Publisher) pull(ctx context.Context, branch string, ours func(Pull) bool) (Pull, error) {
	pulls, err := p.forge.Pulls(ctx, branch)
	for _, wanted := range []func(Pull) bool{isOpen, ours} {
		if i := slices.IndexFunc(pulls, wanted); i >= 0 {
			return pulls[i], nil
		}
	}
	return Pull{}, err
}

// ownPull returns the run's pull request, if it has one. If that is merged, the run remembers.
func (p *Publisher) ownPull(ctx context.Context) (Pull, error) {
	pull, err := p.pull(ctx, p.State.Start.Branch, func(pull Pull) bool {
		return p.State.WasTip(pull.Commit) || p.State.Published != nil && p.State.Published.URL == pull.URL
	})
	if err == nil && pull.State == Merged {
		err = p.record(ctx, func(state *run.State) []run.Event { return state.SawMerge(pull.Commit) })
	}
	return pull, err
}

// openPull returns the run's pull request, if it has one, and an error if that is over.
func (p *Publisher) openPull(ctx context.Context) (Pull, error) {
	pull, err := p.ownPull(ctx)
	switch {
	case err != nil || pull.State == NoPull || pull.State == Open:
		return pull, err
	case pull.State == Merged:
		return pull, fail.Invalid("%s is merged already\nfor more, pull your base branch and start a new run: muster run REQUEST", pull.URL)
	}
	return pull, fail.Invalid("%s was closed, so muster leaves it alone\nreopen it with: %s", pull.URL, p.forge.ReopenCommand(pull))
}

// ref names a private ref of the run's that no step can have.
func (p *Publisher) ref(name string) string { return workspace.RunRefs(p.id) + "@" + name }

// commit returns what to push. A forge opens no pull request without a commit, so a run with none gets an empty one.
func (p *Publisher) commit(ctx context.Context) (string, error) {
	if p.State.Tip != "" {
		return p.State.BranchCommit(p.Branch), nil
	}
	commit, err := p.Repo.Ref(ctx, p.ref("empty"))
	if err != nil || commit != "" {
		return commit, err
	}
	if commit, err = p.Repo.CommitWithoutHooks(ctx, p.State.Base, p.State.Title(), p.State.Base); err != nil {
		return "", err
	}
	return commit, p.Repo.SetRef(ctx, p.ref("empty"), commit)
}

// fetch returns where a remote's branch is, or "", and brings that commit here.
func (p *Publisher) fetch(ctx context.Context, remote, branch string) (string, error) {
	// Each has a ref of its own, since a watch may be fetching another at this moment.
	ref := p.ref(fmt.Sprintf("fetched-%.6x", sha256.Sum256([]byte(remote+" "+branch))))
	err := p.Repo.Fetch(ctx, remote, "+refs/heads/"+branch+":"+ref)
	if errors.Is(err, workspace.ErrNoRemoteRef) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return p.Repo.Ref(ctx, ref)
}

// target returns the branch to merge into, and the commits from before the run that it lacks.
func (p *Publisher) target(ctx context.Context) (base string, inherited []workspace.Commit, err error) {
	base = p.branchOf(p.BaseRef)
	var at string
	if base != "" && !strings.ContainsAny(base, "~^:*@ ") {
		at, err = p.fetch(ctx, p.project.BaseRemote, base)
	}
	if err == nil && at == "" {
		if base != "" && base != p.project.DefaultBranch {
			p.Notice(fmt.Sprintf("%s has no branch %s, so the pull request is against %s", p.project.BaseRemote, base, p.project.DefaultBranch))
		}
		base = p.project.DefaultBranch
		at, err = p.fetch(ctx, p.project.BaseRemote, base)
	}
	if err != nil {
		return "", nil, err
	}
	if at == "" {
		return "", nil, fail.Invalid("%s has no branch %s for a pull request to go into\npush it first: git push %[1]s %[2]s", p.project.BaseRemote, base)
	}
	inherited, err = p.Repo.Log(ctx, at, p.State.TipBase)
	return base, inherited, err
}

// body is the short report under what must not be missed, which the person is told too.
func (p *Publisher) body(commit string, inherited []workspace.Commit) string {
	var parts []string
	if closes := p.forge.Closes(p.State.Start.Issue); closes != "" {
		parts = append(parts, closes)
	}
	warn := func(warning string) {
		p.Notice(warning)
		parts = append(parts, "> [!WARNING]\n> "+strings.ToUpper(warning[:1])+warning[1:]+".")
	}
	if len(inherited) > 0 {
		var names []string
		for _, c := range inherited[max(0, len(inherited)-10):] {
			names = append(names, c.ID[:10])
			if c.ID == p.State.Start.Snapshot {
				names[len(names)-1] += " (edits that were uncommitted when the run began)"
			}
		}
		warn(fmt.Sprintf("the pull request also holds %s that the run inherited, and did not judge: %s", text.Count(len(inherited), "commit"), strings.Join(names, ", ")))
	}
	if p.State.Tip != "" && commit != p.State.Tip {
		warn("the branch has commits that the run has not verified; `muster resume " + p.id + "` does that")
	}
	return p.Masker.Mask(strings.Join(append(parts, report.Short(p.State.WithBranch(p.Branch))), "\n\n"))
}
