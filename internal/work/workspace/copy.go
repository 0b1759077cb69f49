package workspace

import (
	"context"
	"path/filepath"
)

// Seed makes the files in dir a repository with one commit, on the branch main.
func Seed(ctx context.Context, dir, message string) error {
	return setUpScratch(ctx, newGit(dir), filepath.Join(dir, ".git", "hooks"), []string{"init", "--quiet", "--template=", "--initial-branch=main"},
		[]string{"add", "--all", "--force"}, []string{"commit", "--quiet", "--message", message})
}

// Clone makes a scratch copy in dir, at the commit if there is one. It borrows
// this repository's objects, and has no remote through which to change it.
func (r *Repo) Clone(ctx context.Context, dir, commit string) error {
	then := [][]string{{"remote", "remove", "origin"}}
	if commit != "" {
		then = append(then, []string{"checkout", "--quiet", "--detach", commit})
	}
	return setUpScratch(ctx, newGit(dir), filepath.Join(dir, ".git", "hooks"), []string{"clone", "--quiet", "--shared", "--no-checkout", "--template=", "--origin=origin", "--", r.CommonDir, "."}, then...)
}

// CanCommit reports whether git knows whom to name in a commit.
func (r *Repo) CanCommit(ctx context.Context) bool {
	_, err := r.git.output(ctx, "var", "GIT_COMMITTER_IDENT")
	return err == nil
}

// setUpScratch runs git with the arguments in first, then configures the repository so that its commits
// need none of the user's identity, keys or hooks, and then runs git with each of the rest.
func setUpScratch(ctx context.Context, g git, hooksDir string, first []string, rest ...[]string) error {
	commands := [][]string{
		first,
		{"config", "user.name", "muster"},
		{"config", "user.email", "muster@localhost"},
		{"config", "commit.gpgSign", "false"},
		{"config", "core.hooksPath", hooksDir},
	}
	for _, args := range append(commands, rest...) {
		if err := g.run(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}
