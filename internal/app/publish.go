package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"muster/internal/core/fail"
	"muster/internal/core/run"
	"muster/internal/core/text"
	"muster/internal/publish/github"
	"muster/internal/view/report"
	"muster/internal/work/workspace"
)

// PublishOptions are the flags of `muster pr`.
type PublishOptions struct {
	Remote       string
	Draft, Stack bool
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

// publisher is one run and its place on GitHub.
type publisher struct {
	hub
	handle
	app   *App
	state *run.State
	// owner is the account that holds the pushed branches.
	owner, defaultBranch string
}

func (a *App) publisher(ctx context.Context, h handle, state *run.State, remote string) (p publisher, err error) {
	if remote == "" && state.Published != nil {
		remote = state.Published.Remote
	}
	p = publisher{handle: h, app: a, state: state}
	if p.hub, err = a.hub(ctx, remote, state.Start.BaseRef); err != nil {
		return p, err
	}
	about, err := p.About(ctx, p.base)
	if p.defaultBranch = about.DefaultBranch; err == nil && !p.head.Is(p.base) {
		about, err = p.About(ctx, p.head)
	}
	if p.defaultBranch == "" {
		guess, _ := p.repo.DefaultBase(ctx)
		p.defaultBranch = p.branchOf(guess)
	}
	p.owner = cmp.Or(about.Owner.Login, p.head.Owner)
	if branch := state.Start.Branch; err == nil && slices.Contains([]string{p.branchOf(state.Start.BaseRef), p.defaultBranch, about.DefaultBranch}, branch) {
		err = fail.Invalid("the branch of run %s is %s, which is its base or the default branch, and muster never pushes to those\npush it under another name: git push %s %[2]s:NAME, and put {id} in `branch` in muster.yaml", p.id, branch, p.remote)
	}
	return p, err
}

// branchOf returns the name that a local or a remote-tracking ref has on the remote.
func (g hub) branchOf(ref string) string {
	for _, prefix := range []string{"refs/heads/", "refs/remotes/", g.baseRemote + "/", g.remote + "/"} {
		ref = strings.TrimPrefix(ref, prefix)
	}
	return ref
}

// Publish pushes a run's branch, and opens or updates its pull request. A run that waits gets a draft.
func (a *App) Publish(ctx context.Context, id string, options PublishOptions) (Publication, error) {
	h, state, err := a.load(ctx, id)
	if err != nil {
		return Publication{}, err
	}
	status := state.Status(h.engine.Owned(ctx, id))
	switch {
	case a.Getenv("MUSTER_STEP") != "":
		return Publication{}, fail.Invalid("this is inside a step of a run, which may not push\nleave that to the person")
	case state.Start.Branch == "" || state.Tip == "" && status.Over():
		return Publication{}, fail.Invalid("run %s has no branch to open a pull request from\nsee what it did: muster report %[1]s", id)
	case status == run.Running || status == run.Interrupted:
		return Publication{}, fail.Invalid("run %s is %s, so it is too early for a pull request\nsee what it needs: muster status %[1]s", id, status)
	case status.Over() && status != run.Done && !options.Draft:
		return Publication{}, fail.Invalid("run %s is %s, and its work was not accepted\ngo on with: muster revise %[1]s FEEDBACK, or show it as it is: muster pr %[1]s --draft", id, status)
	}
	p, err := a.publisher(ctx, h, state, options.Remote)
	if err != nil {
		return Publication{}, err
	}
	if options.Stack {
		if err := p.restack(ctx); err != nil {
			return Publication{}, err
		}
	}
	return p.publish(ctx, options.Draft || status != run.Done)
}

func (p publisher) publish(ctx context.Context, draft bool) (Publication, error) {
	done, branch := Publication{Run: p.id}, p.state.Start.Branch
	pull, err := p.openPull(ctx)
	if err != nil {
		return done, err
	}
	commit, err := p.commit(ctx)
	if err != nil {
		return done, err
	}
	base, inherited, err := p.target(ctx)
	if err != nil {
		return done, err
	}
	body := p.body(commit, inherited)
	if err := p.push(ctx, commit); err != nil {
		return done, err
	}
	if err := p.record(ctx, commit, pull.URL); err != nil {
		return done, err
	}
	if done.Stack, err = p.publishLayers(ctx, commit, base, draft); err != nil {
		return done, err
	}
	if n := len(done.Stack); n > 0 {
		base, body = done.Stack[n-1].Branch, "The top of a stack, on "+done.Stack[n-1].URL+". This report is of the whole stack.\n\n"+body
	}
	title := p.state.Title()
	// A lone commit's subject follows the repository's convention, and is what a squash would keep.
	if own, _ := p.repo.Log(ctx, p.state.TipBase, commit); len(own) == 1 && p.state.Tip != "" {
		title = own[0].Subject
	}
	if done.PullRequest, err = p.propose(ctx, pull, branch, commit, github.Proposal{Title: title, Body: body, Base: base, Draft: draft}); err != nil {
		return done, fmt.Errorf("%s is pushed, but %w\nthen try again: muster pr %s", branch, err, p.id)
	}
	return done, p.record(ctx, commit, done.URL)
}

// propose opens a pull request, or updates the one that there is.
func (p publisher) propose(ctx context.Context, pull github.Pull, branch, commit string, proposal github.Proposal) (made PullRequest, err error) {
	proposal.Head, proposal.Title = p.owner+":"+branch, text.Line(proposal.Title, 200)
	created := pull.URL == ""
	if created {
		pull, err = p.Create(ctx, p.base, proposal)
	} else {
		pull, err = p.Update(ctx, p.base, pull, proposal)
	}
	return PullRequest{URL: pull.URL, Branch: branch, Base: cmp.Or(pull.Base.Ref, proposal.Base), Commit: commit, Draft: pull.Draft, Created: created}, err
}

// pull returns a branch's open pull request, or else a closed one of this run's, or none.
// The name may have served other work before.
func (p publisher) pull(ctx context.Context, branch string, ours func(github.Pull) bool) (github.Pull, error) {
	pulls, err := p.Pulls(ctx, p.base, p.owner+":"+branch)
	for _, wanted := range []func(github.Pull) bool{github.Pull.Open, ours} {
		if i := slices.IndexFunc(pulls, wanted); i >= 0 {
			return pulls[i], nil
		}
	}
	return github.Pull{}, err
}

// openPull returns the run's pull request, if it has one, and an error if that is over.
func (p publisher) openPull(ctx context.Context) (github.Pull, error) {
	pull, err := p.pull(ctx, p.state.Start.Branch, func(pull github.Pull) bool {
		return p.state.WasTip(pull.Head.SHA) || p.state.Published != nil && p.state.Published.URL == pull.URL
	})
	switch {
	case err != nil || pull.URL == "" || pull.Open():
		return pull, err
	case pull.MergedAt != "":
		return pull, fail.Invalid("%s is merged already\nfor more, pull your base branch and start a new run: muster run REQUEST", pull.URL)
	}
	return pull, fail.Invalid("%s was closed, so muster leaves it alone\nreopen it with: gh pr reopen %[1]s", pull.URL)
}

// ref names a private ref of the run's that no step can have.
func (p publisher) ref(name string) string { return workspace.RunRefs(p.id) + "@" + name }

// commit returns what to push. GitHub opens no pull request without a commit, so a run with none gets an empty one.
func (p publisher) commit(ctx context.Context) (string, error) {
	if p.state.Tip != "" {
		return cmp.Or(p.personsCommit(ctx, p.state), p.state.Tip), nil
	}
	commit, err := p.repo.Ref(ctx, p.ref("empty"))
	if err != nil || commit != "" {
		return commit, err
	}
	if commit, err = p.repo.Record(ctx, p.state.Base, p.state.Title(), p.state.Base); err != nil {
		return "", err
	}
	return commit, p.repo.SetRef(ctx, p.ref("empty"), commit)
}

// fetch returns where a remote's branch is, or "", and brings that commit here.
func (p publisher) fetch(ctx context.Context, remote, branch string) (string, error) {
	err := p.repo.Fetch(ctx, remote, "+refs/heads/"+branch+":"+p.ref("fetched"))
	if errors.Is(err, workspace.ErrNoRemoteRef) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return p.repo.Ref(ctx, p.ref("fetched"))
}

// target returns the branch to merge into, and the commits from before the run that it lacks.
func (p publisher) target(ctx context.Context) (base string, inherited []workspace.Commit, err error) {
	base = p.branchOf(p.state.Start.BaseRef)
	var at string
	if base != "" && !strings.ContainsAny(base, "~^:*@ ") {
		at, err = p.fetch(ctx, p.baseRemote, base)
	}
	if err == nil && at == "" {
		if base != "" && base != p.defaultBranch {
			p.app.Notice(fmt.Sprintf("%s has no branch %s, so the pull request is against %s", p.baseRemote, base, p.defaultBranch))
		}
		base = p.defaultBranch
		at, err = p.fetch(ctx, p.baseRemote, base)
	}
	if err != nil {
		return "", nil, err
	}
	if at == "" {
		return "", nil, fail.Invalid("%s has no branch %s for a pull request to go into\npush it first: git push %[1]s %[2]s", p.baseRemote, base)
	}
	inherited, err = p.repo.Log(ctx, at, p.state.TipBase)
	return base, inherited, err
}

// body is the short report under what must not be missed, which the person is told too.
func (p publisher) body(commit string, inherited []workspace.Commit) string {
	var parts []string
	if issue, ok := github.ParseIssueRef(p.state.Start.Issue, p.base.Host); ok {
		parts = append(parts, "Closes "+issue.From(p.base))
	}
	warn := func(warning string) {
		p.app.Notice(warning)
		parts = append(parts, "> [!WARNING]\n> "+strings.ToUpper(warning[:1])+warning[1:]+".")
	}
	if len(inherited) > 0 {
		var names []string
		for _, c := range inherited[max(0, len(inherited)-10):] {
			names = append(names, c.ID[:10])
			if c.ID == p.state.Start.Snapshot {
				names[len(names)-1] += " (edits that were uncommitted when the run began)"
			}
		}
		warn(fmt.Sprintf("the pull request also holds %s that the run inherited, and did not judge: %s", text.Count(len(inherited), "commit"), strings.Join(names, ", ")))
	}
	if p.state.Tip != "" && commit != p.state.Tip {
		warn("the branch has commits that the run has not verified; `muster resume " + p.id + "` does that")
	}
	return text.NewMasker(p.Env).Mask(strings.Join(append(parts, report.Short(p.state)), "\n\n"))
}

// push moves the remote's branch to commit, unless that takes someone's branch or loses someone's commit.
func (p publisher) push(ctx context.Context, commit string) error {
	branch := p.state.Start.Branch
	there, err := p.fetch(ctx, p.remote, branch)
	if err != nil || there == commit {
		return err
	}
	if there != "" {
		replaceable, err := p.replaceable(ctx, there, commit)
		if err != nil {
			return err
		}
		ours := replaceable || p.state.Published != nil && p.state.Published.Remote == p.remote || p.holds(ctx, there, p.state.Tip)
		if !ours {
			return p.taken(branch)
		}
		if !replaceable && !p.holds(ctx, commit, there) {
			return fail.New(fail.ToolExec, "%s on %s has commits that yours lacks, and muster never pushes over them\ntake them in, once the run has ended, with: muster revise %s --from-pr", branch, p.remote, p.id)
		}
	}
	if err := p.repo.Push(ctx, p.remote, commit, branch, there); err != nil {
		return fmt.Errorf("%w\nthe branch %s is still here; try again with: muster pr %s (to a fork: --remote NAME)", err, branch, p.id)
	}
	return nil
}

func (p publisher) taken(branch string) error {
	return fail.New(fail.ToolExec, "%s already has a branch %s, which is not this run's, so nothing was pushed to it\npush under another name: git push %[1]s %[3]s:NAME, and put {id} in `branch` in muster.yaml", p.remote, branch, p.state.Start.Branch)
}

// holds reports whether a commit is part of another's history.
func (p publisher) holds(ctx context.Context, history, commit string) bool {
	if commit == "" {
		return false
	}
	held, _ := p.repo.IsAncestor(ctx, commit, history)
	return held
}

// replaceable reports whether all that there has and commit lacks is muster's own, such as an earlier attempt.
func (p publisher) replaceable(ctx context.Context, there, commit string) (bool, error) {
	empty, err := p.repo.Ref(ctx, p.ref("empty"))
	if err != nil || !p.state.WasTip(there) {
		return there == empty || p.placeholder(ctx, there), err
	}
	events, err := p.journal.Events(p.id, 0)
	return !slices.ContainsFunc(events, func(e run.Event) bool {
		return e.Adopted != nil && p.holds(ctx, there, e.Adopted.Head) && !p.holds(ctx, commit, e.Adopted.Head)
	}), err
}

// placeholder reports whether a commit is the empty one that the run's draft was opened with, in whichever clone.
func (p publisher) placeholder(ctx context.Context, commit string) bool {
	if p.state.Published == nil || p.state.Published.Commit != commit {
		return false
	}
	tree, err := p.repo.Tree(ctx, commit)
	return err == nil && slices.ContainsFunc([]string{p.state.Start.Base, p.state.Base}, func(base string) bool {
		baseTree, _ := p.repo.Tree(ctx, base)
		since, _ := p.repo.Log(ctx, base, commit)
		return tree == baseTree && len(since) == 1
	})
}

// record notes the push, from which on `sync` merges, and no longer rebases.
func (p publisher) record(ctx context.Context, commit, url string) error {
	now := run.Publish{Remote: p.remote, Commit: commit, URL: url}
	return p.app.change(context.WithoutCancel(ctx), p.id, func(_ handle, state *run.State) ([]run.Event, error) {
		if state.Published != nil && *state.Published == now {
			return nil, nil
		}
		return []run.Event{{Published: &now}}, nil
	})
}
