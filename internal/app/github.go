package app

import (
	"cmp"
	"context"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/core/fail"
	"muster/internal/core/text"
	"muster/internal/core/triage"
	"muster/internal/publish/github"
	"muster/internal/work/workspace"
)

// hub is the checkout's place on GitHub.
type hub struct {
	github.Client
	// Branches are pushed to remote, which is head. Issues and pull requests live
	// in base, which is baseRemote. The two differ for a fork.
	remote, baseRemote string
	head, base         github.Repo
}

func (a *App) gh() github.Client { return github.Client{Dir: a.Dir, Env: workspace.Env(a.Env)} }

// hub finds the repositories for work on baseRef, and asks gh only if the remotes and GH_REPO do not tell.
func (a *App) hub(ctx context.Context, remote, baseRef string) (hub, error) {
	g, err := a.knownHub(ctx, remote, baseRef)
	if missing := a.gh().Installed(); missing != nil || err != nil {
		if missing != nil && err != nil {
			missing = fail.New(fail.MissingTool, "%v\nalso, %v", missing, err)
		}
		return g, cmp.Or(missing, err)
	}
	if g.base == (github.Repo{}) {
		g.base, err = g.Default(ctx)
	}
	// A fork is on the server of its parent, whatever name git reaches that by.
	g.head = cmp.Or(g.head, g.base)
	g.head.Host = g.base.Host
	return g, err
}

// knownHub is what can be told without gh. A repository that cannot is left empty.
func (a *App) knownHub(ctx context.Context, remote, baseRef string) (hub, error) {
	if a.checkout == nil {
		return hub{}, fail.Invalid("%s is not in a git repository, so it has no place on GitHub\ngo to a clone of your project", a.Dir)
	}
	remotes, err := a.checkout.Remotes(ctx, baseRef)
	if err != nil {
		return hub{}, err
	}
	names := slices.Sorted(maps.Keys(remotes.URLs))
	g := hub{Client: a.gh(), remote: cmp.Or(remote, remotes.Push, remotes.Base)}
	if len(names) == 0 {
		return g, fail.Invalid("this repository has no remote\nadd its place on GitHub with: git remote add origin URL")
	}
	if remotes.URLs[g.remote] == "" {
		return g, fail.Invalid("there is no remote %q; there is: %s\nchoose with muster pr --remote NAME, or for good: git config remote.pushDefault NAME", cmp.Or(g.remote, "origin"), strings.Join(names, ", "))
	}
	g.baseRemote = cmp.Or(remotes.Base, g.remote)
	g.head, _ = g.RepoAt(ctx, remotes.URLs[g.remote])
	g.base, _ = g.RepoAt(ctx, remotes.URLs[g.baseRemote])
	if named := a.Getenv("GH_REPO"); named != "" {
		if strings.Count(named, "/") == 1 && !strings.Contains(named, ":") {
			named = g.Host() + "/" + named
		}
		var plain bool
		if g.base, plain = github.ParseRepo(named); !plain {
			g.base, _ = g.RepoAt(ctx, named)
		}
		for _, name := range names {
			if repo, ok := g.RepoAt(ctx, remotes.URLs[name]); ok && repo.Is(g.base) {
				g.baseRemote = name
			}
		}
	} else if g.base == (github.Repo{}) {
		g.base, g.baseRemote = g.head, g.remote
	}
	return g, nil
}

// ownBranch is the branch that the person is on, if any.
func (a *App) ownBranch(ctx context.Context) (branch string) {
	if a.checkout != nil {
		_, branch, _ = a.checkout.Head(ctx)
	}
	return branch
}

// CanPublish says why no pull request could be opened from here, before anything is spent.
func (a *App) CanPublish(ctx context.Context) error {
	g, err := a.hub(ctx, "", a.ownBranch(ctx))
	if err == nil {
		_, err = g.About(ctx, g.base)
	}
	return err
}

// Issue makes a request of an issue. ref is 123, #123, OWNER/NAME#123, a URL,
// or a file that `gh issue view --json` wrote, which needs no login.
func (a *App) Issue(ctx context.Context, ref string) (Request, error) {
	issue, err := a.issue(ctx, ref)
	if err != nil {
		return Request{}, err
	}
	return Request{Text: issue.Request(), Material: issue.Material(), Issue: issue.URL}, nil
}

func (a *App) issue(ctx context.Context, words string) (github.Issue, error) {
	ref, ok := github.ParseIssueRef(words, a.gh().Host())
	if !ok {
		return a.savedIssue(words)
	}
	if ref.Repo == (github.Repo{}) {
		// What muster cannot tell is left to gh, which needs no remote if it has GH_REPO.
		g, _ := a.knownHub(ctx, "", a.ownBranch(ctx))
		ref.Repo = g.base
	}
	return a.gh().Issue(ctx, ref)
}

func (a *App) savedIssue(name string) (github.Issue, error) {
	path := name
	if !filepath.IsAbs(path) {
		path = filepath.Join(a.Dir, name)
	}
	var data []byte
	file, err := os.Open(path)
	if err == nil {
		defer file.Close()
		data, err = io.ReadAll(io.LimitReader(file, triage.MaxRequest+1))
	}
	if err != nil {
		return github.Issue{}, fail.Invalid("--issue %q is neither an issue nor a file that can be read\ngive a number, OWNER/NAME#NUMBER, a URL, or a file from: gh issue view NUMBER --json %s", name, github.IssueFields)
	}
	if len(data) > triage.MaxRequest {
		return github.Issue{}, fail.Invalid("%s is over the limit of %d MB for a request\nsave the issue again, without its comments", name, triage.MaxRequest>>20)
	}
	if err := text.CheckEncoding(data); err != nil {
		return github.Issue{}, fail.Invalid("%s %v\n%s", name, err, text.SaveAsUTF8)
	}
	return github.ParseIssue(name, data)
}
