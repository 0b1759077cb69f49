// Package workspace is the only caller of git. It reads the user's repository,
// keeps work on private refs, and lends out worktrees. Nothing here but
// Repo.Merge changes the user's files, index, HEAD or stash.
package workspace

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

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
	config           memo[[]setting]
	includes         memo[[]string]
	// unreachable holds the addresses of submodules that could not be cloned.
	unreachable sync.Map
}

// memo remembers the first answer that is not an error.
type memo[T any] struct {
	mu    sync.Mutex
	known bool
	value T
}

func (m *memo[T]) get(find func() (T, error)) (T, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var err error
	if !m.known {
		m.value, err = find()
		m.known = err == nil
	}
	return m.value, err
}

func (m *memo[T]) forget() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.known = false
}

// Open finds the checkout that dir is in.
func Open(ctx context.Context, dir string) (*Repo, error) {
	g := newGit(dir)
	out, err := g.withHooks().with("LC_ALL=C").line(ctx, "rev-parse", "--path-format=absolute",
		"--show-toplevel", "--git-common-dir", "--git-dir", "--git-path", "hooks")
	dirs := strings.Split(out, "\n")
	switch {
	case strings.Contains(said(err), "not a git repository"):
		return nil, ErrNoRepository
	case strings.Contains(said(err), "must be run in a work tree"):
		return nil, fail.Invalid("%s is a bare repository or inside .git, and has no files to work on: run muster in a checkout (git clone makes one)", dir)
	case exitCode(err) != 0:
		return nil, fail.Invalid("git cannot open the repository at %s: %s", dir, said(err))
	case err != nil:
		return nil, err
	case len(dirs) != 4:
		_, err := Version(ctx)
		return nil, cmp.Or[error](err, fail.Invalid("the path of %q has a line break in it: rename the folder", dir))
	}
	// One of muster's worktrees stands for the checkout, where its run is.
	if checkout := readLine(filepath.Join(dirs[2], checkoutNote)); paths.IsFolder(checkout) && !paths.Within(checkout, dirs[0]) {
		return Open(ctx, checkout)
	}
	g.dir = dirs[0]
	return &Repo{Root: dirs[0], CommonDir: dirs[1], gitDir: dirs[2], hooksDir: dirs[3], git: g}, nil
}

// Scratch opens a private repository in dir, for runs outside any, and makes it if need be.
func Scratch(ctx context.Context, dir string) (*Repo, error) {
	if err := os.MkdirAll(filepath.Join(dir, ".git"), 0o700); err != nil {
		return nil, err
	}
	err := locked(ctx, filepath.Join(dir, ".git"), func() error {
		return newGit(dir).run(ctx, "init", "--quiet", "--template=")
	})
	if err != nil {
		return nil, err
	}
	return Open(ctx, dir)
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

// locked runs do while no other muster does so for the same git folder. Git fails
// on a worktree that is half added, so whatever adds, removes or lists them takes turns.
func locked(ctx context.Context, gitDir string, do func() error) error {
	lock := flock.New(filepath.Join(gitDir, "muster-worktrees.flock"))
	if _, err := lock.TryLockContext(ctx, 2*time.Millisecond); err != nil {
		return fmt.Errorf("lock the worktrees of %s: %w", gitDir, err)
	}
	defer lock.Close()
	return do()
}

// User returns the user's name as git has it, or else their login.
func (r *Repo) User(ctx context.Context) string {
	config, _ := r.settings(ctx)
	return cmp.Or(os.Getenv("GIT_AUTHOR_NAME"), config["user.name"], os.Getenv("USER"))
}

// Protected names what agents and checks must not write to.
func (r *Repo) Protected(context.Context) proc.Confinement {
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
	config, err := r.settings(ctx)
	if err != nil {
		return "", err
	}
	names := []string{cmp.Or(config["init.defaultbranch"], "main"), "main", "master", "trunk", "develop"}
	candidates := []string{"refs/remotes/origin/HEAD"}
	for _, folder := range []string{"refs/remotes/origin/", branches} {
		for _, name := range names {
			candidates = append(candidates, folder+name)
		}
	}
	out, err := r.git.output(ctx, append([]string{"for-each-ref", "--format=%(refname)"}, candidates...)...)
	if err != nil {
		return "", err
	}
	for _, ref := range candidates {
		if slices.Contains(strings.Fields(out), ref) {
			return r.git.line(ctx, "rev-parse", "--abbrev-ref", ref)
		}
	}
	return "", fail.Invalid("this repository has no main, master, trunk or develop branch to compare with: name one with --base")
}

// EmptyCommit makes a commit with no files and no parent: the base where the user has no commit yet.
func (r *Repo) EmptyCommit(ctx context.Context) (string, error) {
	tree, err := r.emptyTree(ctx)
	if err != nil {
		return "", err
	}
	return r.standIn(ctx, tree, "Start the history")
}

func (r *Repo) emptyTree(ctx context.Context) (string, error) {
	return r.git.given("").line(ctx, "mktree")
}

// standIn commits what the user has not. It may enter their history, so it bears their name if git knows it.
func (r *Repo) standIn(ctx context.Context, tree, message string, parents ...string) (string, error) {
	if commit, err := r.commitTree(ctx, r.git, tree, message, "--no-gpg-sign", parents...); err == nil {
		return commit, nil
	}
	return r.checkpoint(ctx, tree, message, parents...)
}

// checkpoint makes a commit that needs no identity, key or hook.
func (r *Repo) checkpoint(ctx context.Context, tree, message string, parents ...string) (string, error) {
	return r.commitTree(ctx, r.git.asMuster(), tree, message, "--no-gpg-sign", parents...)
}

func (r *Repo) commitTree(ctx context.Context, g git, tree, message, signing string, parents ...string) (string, error) {
	args := []string{"commit-tree", signing}
	for _, parent := range parents {
		if parent != "" {
			args = append(args, "-p", parent)
		}
	}
	return g.given(message+"\n").line(ctx, append(args, tree)...)
}

// Tree returns a commit's tree.
func (r *Repo) Tree(ctx context.Context, commit string) (string, error) {
	return r.git.line(ctx, "rev-parse", "--verify", "--end-of-options", commit+"^{tree}")
}

// SameFiles says whether two commits hold the same files.
func (r *Repo) SameFiles(ctx context.Context, a, b string) (bool, error) {
	edits, err := diffTrees(ctx, r.git, a, b)
	return len(edits) == 0, err
}

// IsAncestor says whether b is a, or descends from it.
func (r *Repo) IsAncestor(ctx context.Context, a, b string) (bool, error) {
	err := r.git.run(ctx, "merge-base", "--is-ancestor", "--end-of-options", a, b)
	if exitCode(err) == 1 {
		return false, nil
	}
	return err == nil, err
}

// MergeBase returns the latest commit that a and b share, or "" if they share none.
func (r *Repo) MergeBase(ctx context.Context, a, b string) (string, error) {
	base, err := r.git.line(ctx, "merge-base", "--end-of-options", a, b)
	if exitCode(err) == 1 {
		return "", nil
	}
	return base, err
}

// Commit is an entry of the history.
type Commit struct {
	ID, Subject, Message string
	// Author is "Name <address>".
	Author string
}

// Log lists the commits that to has and from lacks, oldest first.
func (r *Repo) Log(ctx context.Context, from, to string) ([]Commit, error) {
	if from != "" {
		to = from + ".." + to
	}
	out, err := r.revList(ctx, to, "%H%x00%s%x00%B%x00%an <%ae>%x00", "--reverse", "--topo-order")
	var commits []Commit
	for f := strings.Split(out, "\x00"); len(f) > 4; f = f[4:] {
		commits = append(commits, Commit{ID: strings.TrimSpace(f[0]), Subject: f[1], Message: strings.TrimSpace(f[2]), Author: f[3]})
	}
	return commits, err
}

// Convention returns the latest subjects, as examples of how this repository words them.
func (r *Repo) Convention(ctx context.Context, commit string) []string {
	subjects, _ := r.revList(ctx, commit, "%s", "--no-merges", "--max-count=8")
	return strings.FieldsFunc(subjects, func(r rune) bool { return r == '\n' })
}

// ReadFile returns a file as a commit has it, and whether it has one.
func (r *Repo) ReadFile(ctx context.Context, commit, path string) (string, bool, error) {
	out, err := r.git.givenPaths([]string{commit + ":" + path}).output(ctx, "cat-file", "-z", "--batch=%(objecttype) %(objectsize)")
	header, content, _ := strings.Cut(out, "\n")
	size, notBlob := strconv.Atoi(strings.TrimPrefix(header, "blob "))
	if err != nil || notBlob != nil {
		return "", false, err
	}
	return content[:size], true, nil
}
