package github

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"muster/internal/core/fail"
	"muster/internal/publish"
	"muster/internal/work/proc"
	"muster/internal/work/workspace"
)

// Forge is a checkout's place on GitHub. It implements publish.Forge.
type Forge struct {
	Client
	// Branches are pushed to remote, which is head. Issues and pull requests live
	// in base, which is baseRemote. The two differ for a fork.
	remote, baseRemote string
	head, base         Repo
	// aboutHead and aboutBase are what GitHub says of them.
	aboutHead, aboutBase about
}

// Locate finds the repositories for work on baseRef, which also proves that gh is there and logged in. checkout may be nil.
func (c Client) Locate(ctx context.Context, checkout *workspace.Repo, remote, baseRef string) (Forge, error) {
	f, err := c.locateByRemotes(ctx, checkout, remote, baseRef)
	if missing := c.Installed(); missing != nil && err != nil {
		return f, fail.New(fail.MissingTool, "%v\nalso, %v", missing, err)
	} else if err = cmp.Or(missing, err); err == nil && f.base == (Repo{}) {
		f.base, err = c.Default(ctx)
	}
	if err != nil {
		return f, err
	}
	// A fork is on the server of its parent, whatever name git reaches that by.
	f.head = cmp.Or(f.head, f.base)
	f.head.Host = f.base.Host
	f.aboutBase, err = c.about(ctx, f.base)
	if f.aboutHead = f.aboutBase; err == nil && !f.head.Is(f.base) {
		f.aboutHead, err = c.about(ctx, f.head)
	}
	return f, err
}

// locateByRemotes finds what can be told without gh. A repository that cannot is left empty.
func (c Client) locateByRemotes(ctx context.Context, checkout *workspace.Repo, remote, baseRef string) (Forge, error) {
	if checkout == nil {
		return Forge{}, fail.Invalid("%s is not in a git repository, so it has no place on GitHub\ngo to a clone of your project", c.Dir)
	}
	remotes, err := checkout.Remotes(ctx, baseRef)
	if err != nil {
		return Forge{}, err
	}
	names := slices.Sorted(maps.Keys(remotes.URLs))
	f := Forge{Client: c, remote: cmp.Or(remote, remotes.Push, remotes.Base)}
	if len(names) == 0 {
		return f, fail.Invalid("this repository has no remote\nadd its place on GitHub with: git remote add origin URL")
	}
	if remotes.URLs[f.remote] == "" {
		return f, fail.Invalid("there is no remote %q; there is: %s\nchoose with muster pr --remote NAME, or for good: git config remote.pushDefault NAME", cmp.Or(f.remote, "origin"), strings.Join(names, ", "))
	}
	f.baseRemote = cmp.Or(remotes.Base, f.remote)
	f.head, _ = f.RepoAt(ctx, remotes.URLs[f.remote])
	f.base, _ = f.RepoAt(ctx, remotes.URLs[f.baseRemote])
	if named := proc.Getenv(c.Env, "GH_REPO"); named != "" {
		if strings.Count(named, "/") == 1 && !strings.Contains(named, ":") {
			named = f.Host() + "/" + named
		}
		var plain bool
		if f.base, plain = ParseRepo(named); !plain {
			f.base, _ = f.RepoAt(ctx, named)
		}
		for _, name := range names {
			if repo, ok := f.RepoAt(ctx, remotes.URLs[name]); ok && repo.Is(f.base) {
				f.baseRemote = name
			}
		}
	} else if f.base == (Repo{}) {
		f.base, f.baseRemote = f.head, f.remote
	}
	return f, nil
}

// Project returns what Locate found.
func (f Forge) Project() publish.Project {
	return publish.Project{
		Name: f.base.String(), PushRemote: f.remote, BaseRemote: f.baseRemote, Fork: !f.head.Is(f.base),
		DefaultBranch: f.aboutBase.DefaultBranch, PushDefaultBranch: f.aboutHead.DefaultBranch,
	}
}

// Closes names the issue so that GitHub links it.
func (f Forge) Closes(issue string) string {
	if ref, ok := ParseIssueRef(issue, f.base.Host); ok {
		return "Closes " + ref.From(f.base)
	}
	return ""
}

// ReopenCommand is gh's.
func (f Forge) ReopenCommand(pull publish.Pull) string { return "gh pr reopen " + pull.URL }
