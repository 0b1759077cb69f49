package workspace

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// The functions in this file make commits in the user's repository, with no worktree.

// SigningError is a commit that git cannot put the user's name or signature to. Only the user can fix that.
type SigningError struct{ Output, Fix string }

func (e *SigningError) Error() string {
	return fmt.Sprintf("git cannot commit in your name:\n%s\n%s", e.Output, e.Fix)
}

func (r *Repo) commitTree(ctx context.Context, g git, tree, message, signing string, parents ...string) (string, error) {
	args := []string{"commit-tree", signing}
	for _, parent := range parents {
		if parent != "" {
			args = append(args, "-p", parent)
		}
	}
	commit, err := g.withStdin(message+"\n").line(ctx, append(args, tree)...)
	if err == nil && isID(tree) {
		r.answers.put(treeArgs(commit), tree)
	}
	return commit, err
}

// commitAsMuster makes a commit that needs no identity, key or hook.
func (r *Repo) commitAsMuster(ctx context.Context, tree, message string, parents ...string) (string, error) {
	return r.commitTree(ctx, r.git.asMuster(), tree, message, "--no-gpg-sign", parents...)
}

// commitUnsigned commits on the user's behalf, with no signature or hook. The commit may enter their history, so it bears their name if git knows it.
func (r *Repo) commitUnsigned(ctx context.Context, tree, message string, parents ...string) (string, error) {
	if commit, err := r.commitTree(ctx, r.git, tree, message, "--no-gpg-sign", parents...); err == nil {
		return commit, nil
	}
	return r.commitAsMuster(ctx, tree, message, parents...)
}

// commitAsUser commits with no hooks.
func (r *Repo) commitAsUser(ctx context.Context, g git, tree, message string, timeout time.Duration, parents ...string) (string, error) {
	signing, bounded := "--no-gpg-sign", ctx
	if r.signs(ctx) {
		var cancel context.CancelFunc
		bounded, cancel = context.WithTimeout(ctx, cmp.Or(timeout, 10*time.Minute))
		defer cancel()
		signing = "--gpg-sign"
	}
	commit, err := r.commitTree(bounded, g, tree, message, signing, parents...)
	if err != nil && ctx.Err() == nil {
		err = r.commitError(ctx, cmp.Or(stderrOf(err), err.Error()))
	}
	return commit, err
}

func (r *Repo) signs(ctx context.Context) bool {
	config, _ := readConfig(ctx, r.git)
	return !slices.Contains([]string{"", "false", "no", "off", "0"}, strings.ToLower(config["commit.gpgsign"]))
}

// commitError says why git, and not a hook, could not commit, and how to fix that.
func (r *Repo) commitError(ctx context.Context, output string) error {
	for _, role := range []string{"GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"} {
		if exitCode(r.git.run(ctx, "var", role)) != 0 {
			return &SigningError{Output: "it does not know who you are",
				Fix: `tell it with: git config --global user.name "Your Name" && git config --global user.email you@example.com`}
		}
	}
	if r.signs(ctx) {
		return &SigningError{Output: output,
			Fix: "unlock or set up your signing key, or stop signing in this repository with: git config commit.gpgSign false"}
	}
	return fmt.Errorf("git cannot commit: %s", output)
}

// EmptyCommit makes a commit with no files and no parent: the base where the user has no commit yet.
func (r *Repo) EmptyCommit(ctx context.Context) (string, error) {
	tree, err := r.emptyTree(ctx)
	if err != nil {
		return "", err
	}
	return r.commitUnsigned(ctx, tree, "Start the history")
}

func (r *Repo) emptyTree(ctx context.Context) (string, error) {
	return r.git.withStdin("").line(ctx, "mktree")
}

// CommitWithoutHooks commits work's files as the user, with no hooks. It is for files that the hooks have seen already.
func (r *Repo) CommitWithoutHooks(ctx context.Context, work, message string, parents ...string) (string, error) {
	return r.commitAsUser(ctx, r.git, work+"^{tree}", message, 0, parents...)
}

// Reword makes a Snapshot or an EmptyCommit again, with the first of the messages that the user's hooks accept.
func (r *Repo) Reword(ctx context.Context, commit Commit, parent string, messages []string) (string, error) {
	message, err := r.acceptedMessage(ctx, "message", messages)
	if err != nil || message == commit.Message {
		return commit.ID, err
	}
	tree, err := r.Tree(ctx, commit.ID)
	if err != nil {
		return "", err
	}
	return r.commitUnsigned(ctx, tree, message, parent)
}

// Patched returns a commit like work, but where each file that the patch touches is as the patch leaves it on base.
func (r *Repo) Patched(ctx context.Context, base, work, patch string) (string, error) {
	if strings.TrimSpace(patch) == "" {
		return work, nil
	}
	patched, err := buildTree(ctx, r.git, "", func(g git) error {
		return cmp.Or(g.run(ctx, "read-tree", base), g.withStdin(strings.TrimSuffix(patch, "\n")+"\n").run(ctx, "apply", "--cached", "--whitespace=nowarn"))
	})
	if err != nil {
		return "", err
	}
	edits, err := diffTrees(ctx, r.git, base, patched)
	if err != nil {
		return "", err
	}
	tree, err := r.editedTree(ctx, work+"^{tree}", edits)
	if err != nil {
		return "", err
	}
	return r.commitAsMuster(ctx, tree, "Apply a patch", work)
}

// Parcel returns a commit that holds just the files, whose names must need no quoting.
// The commits in parents are its parents, so whoever fetches it gets those too.
func (r *Repo) Parcel(ctx context.Context, files map[string][]byte, parents []string) (string, error) {
	const scratch = privateRefs + "parcel"
	var script strings.Builder
	fmt.Fprintf(&script, "commit %s\nmark :1\ncommitter muster <muster@localhost> now\ndata 7\nmuster\n", scratch)
	for _, commit := range distinctCommits(parents) {
		fmt.Fprintf(&script, "merge %s\n", commit)
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprintf(&script, "M 100644 inline %s\ndata %d\n%s\n", name, len(files[name]), files[name])
	}
	// The reset keeps the ref from being written.
	fmt.Fprintf(&script, "\nget-mark :1\nreset %s\n", scratch)
	return r.git.withStdin(script.String()).line(ctx, "fast-import", "--quiet", "--date-format=now")
}
