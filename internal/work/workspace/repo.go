// Package workspace is the only caller of git. It reads the user's repository,
// keeps work on private refs, and leases out worktrees. Nothing here but
// Repo.Merge changes the user's files, index, HEAD or stash.
package workspace

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"sync"

	"muster/internal/core/fail"
	"muster/internal/work/paths"
	"muster/internal/work/proc"
)

// ErrNoRepository is what Open returns outside any repository.
var ErrNoRepository = fail.Invalid("this folder is not in a git repository: go to your project, or start one here with: git init")

// Repo is the user's checkout. Its methods may be called side by side.
type Repo struct {
	// Root is the top of the checkout, and CommonDir the .git folder that all its worktrees share.
	Root, CommonDir string

	gitDir, hooksDir string
	git              git
	// strict is set for a worktree in the strict sandbox, whose files may not choose what git fetches.
	strict bool
	// unreachable holds the addresses of submodules that could not be cloned.
	unreachable sync.Map
	answers     answers
}

// Open finds the checkout that dir is in.
func Open(ctx context.Context, dir string) (*Repo, error) {
	g := newGit(dir)
	out, err := g.withHooks().withEnv("LC_ALL=C").line(ctx, "rev-parse", "--path-format=absolute",
		"--show-toplevel", "--git-common-dir", "--git-dir", "--git-path", "hooks")
	dirs := strings.Split(out, "\n")
	switch {
	case strings.Contains(stderrOf(err), "not a git repository"):
		return nil, ErrNoRepository
	case strings.Contains(stderrOf(err), "must be run in a work tree"):
		return nil, fail.Invalid("%s is a bare repository or inside .git, and has no files to work on: run muster in a checkout (git clone makes one)", dir)
	case exitCode(err) != 0:
		return nil, fail.Invalid("git cannot open the repository at %s: %s", dir, stderrOf(err))
	case err != nil:
		return nil, err
	case len(dirs) != 4:
		_, err := Version(ctx)
		return nil, cmp.Or[error](err, fail.Invalid("the path of %q has a line break in it: rename the folder", dir))
	}
	// One of muster's worktrees stands for the checkout, where its run is.
	if checkout := readLine(filepath.Join(dirs[2], checkoutPathFile)); paths.IsFolder(checkout) && !paths.Within(checkout, dirs[0]) {
		return Open(ctx, checkout)
	}
	g.dir = dirs[0]
	return &Repo{Root: dirs[0], CommonDir: dirs[1], gitDir: dirs[2], hooksDir: dirs[3], git: g}, nil
}

// Version returns git's version, with an error if it is too old for muster.
func Version(ctx context.Context) (string, error) {
	out, err := newGit("").line(ctx, "version")
	if err != nil {
		return "", err
	}
	version := strings.TrimPrefix(out, "git version ")
	var major, minor int
	if _, err := fmt.Sscanf(version, "%d.%d", &major, &minor); err == nil && major*1000+minor < 2038 {
		return version, fail.New(fail.MissingTool, "git %s is too old: install git 2.38 or later", version)
	}
	return version, nil
}

// MainRoot is the top of the repository's first checkout, if this is a linked worktree of one, and else Root.
func (r *Repo) MainRoot() string {
	if filepath.Base(r.CommonDir) == ".git" && r.gitDir != r.CommonDir {
		return filepath.Dir(r.CommonDir)
	}
	return r.Root
}

// Protected names what agents and checks must not write to.
func (r *Repo) Protected() proc.Confinement {
	dirs := []string{r.Root, r.CommonDir}
	if main, name := filepath.Split(r.CommonDir); name == ".git" && filepath.Clean(main) != r.Root {
		dirs = append(dirs, filepath.Clean(main))
	}
	confinement := proc.Confinement{ReadOnly: dirs}
	// Even `git status` fails if LFS cannot write to its cache.
	if lfs := filepath.Join(r.CommonDir, "lfs"); paths.Exists(lfs) {
		confinement.Writable = []string{lfs}
	}
	return confinement
}

// Dirty says whether the checkout has staged, unstaged or untracked edits.
func (r *Repo) Dirty(ctx context.Context) (bool, error) {
	out, err := r.git.output(ctx, "status", "--porcelain", "--no-renames", "--untracked-files=normal")
	return out != "", err
}

// Untracked lists what the checkout has outside git, ignored or not. A folder stands for all that is in it.
func (r *Repo) Untracked(ctx context.Context) ([]string, error) {
	entries, err := r.git.fields(ctx, "ls-files", "-z", "--others", "--directory")
	for i, entry := range entries {
		entries[i] = strings.TrimSuffix(entry, "/")
	}
	return entries, err
}

// Head returns where the checkout is. An unborn branch has no commit, and a detached HEAD no branch.
func (r *Repo) Head(ctx context.Context) (commit, branch string, err error) {
	out, err := r.git.line(ctx, "rev-parse", "HEAD", "--symbolic-full-name", "HEAD", "--")
	if lines := strings.Split(out, "\n"); err == nil {
		commit, out = lines[0], lines[1]
	} else if out, err = r.git.line(ctx, "symbolic-ref", "HEAD"); err != nil {
		return "", "", err
	}
	if name, ok := strings.CutPrefix(out, branches); ok {
		branch = name
	}
	return commit, branch, nil
}

// Resolve returns the commit that a branch, a tag or any other revision names.
func (r *Repo) Resolve(ctx context.Context, ref string) (string, error) {
	commit, err := r.git.line(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", ref+"^{commit}")
	if exitCode(err) != 0 || strings.HasPrefix(commit, "^") {
		return "", fail.Invalid("%q is not a commit, branch or tag of this repository: see git branch --all, or fetch it first", ref)
	}
	return commit, err
}

// DefaultBase names the branch that the user's own work most likely started from.
func (r *Repo) DefaultBase(ctx context.Context) (string, error) {
	config, err := readConfig(ctx, r.git)
	if err != nil {
		return "", err
	}
	names := append([]string{cmp.Or(config["init.defaultbranch"], "main")}, mainBranches...)
	candidates := []string{"refs/remotes/origin/HEAD"}
	for _, folder := range []string{"refs/remotes/origin/", branches} {
		for _, name := range names {
			candidates = append(candidates, folder+name)
		}
	}
	existing, err := r.Refs(ctx, candidates...)
	if err != nil {
		return "", err
	}
	for _, ref := range candidates {
		if existing[ref] != "" {
			return r.git.line(ctx, "rev-parse", "--abbrev-ref", ref)
		}
	}
	return "", fail.Invalid("this repository has no main, master, trunk or develop branch to compare with: name one with --base")
}

// With returns the same repository, whose git also gets the variables.
func (r *Repo) With(variables ...string) *Repo {
	return &Repo{Root: r.Root, CommonDir: r.CommonDir, gitDir: r.gitDir, hooksDir: r.hooksDir, git: r.git.withEnv(variables...)}
}

func (r *Repo) index() string { return filepath.Join(r.gitDir, "index") }

// Unignored lists the files of the checkout at root that git tracks or would add. A submodule counts as one.
func Unignored(ctx context.Context, root string) ([]string, error) {
	return newGit(root).fields(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
}
