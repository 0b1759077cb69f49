package workspace

import (
	"context"
	"slices"
	"strconv"
	"strings"
)

// revList prints each commit of a revision or range in a format, with no line end after the last.
func (r *Repo) revList(ctx context.Context, revision, format string, options ...string) (string, error) {
	return r.git.line(ctx, revListArgs(revision, format, options...)...)
}

func revListArgs(revision, format string, options ...string) []string {
	return slices.Concat([]string{"rev-list", "--encoding=UTF-8", "--no-commit-header", "--format=" + format}, options, []string{"--end-of-options", revision, "--"})
}

// Tree returns a commit's tree.
func (r *Repo) Tree(ctx context.Context, commit string) (string, error) {
	return r.ask(ctx, commit, treeArgs(commit)...)
}

func treeArgs(commit string) []string {
	return []string{"rev-parse", "--verify", "--end-of-options", commit + "^{tree}"}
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

// Parent returns a commit's first parent, or "" if it has none.
func (r *Repo) Parent(ctx context.Context, commit string) (string, error) {
	parents, err := r.revList(ctx, commit, "%P", "--max-count=1")
	first, _, _ := strings.Cut(parents, " ")
	return first, err
}

// startsEmpty says whether a history begins with an EmptyCommit, and so may join any other.
func (r *Repo) startsEmpty(ctx context.Context, commit string) bool {
	roots, _ := r.revList(ctx, commit, "%T", "--max-parents=0")
	empty, err := r.emptyTree(ctx)
	return err == nil && roots == empty
}

// Commit is an entry of the history.
type Commit struct{ ID, Subject, Message string }

// Log lists the commits that to has and from lacks, oldest first.
func (r *Repo) Log(ctx context.Context, from, to string) ([]Commit, error) {
	if from != "" {
		to = from + ".." + to
	}
	out, err := r.ask(ctx, to, revListArgs(to, "%H%x00%s%x00%B%x00", "--reverse", "--topo-order")...)
	var commits []Commit
	for f := strings.Split(out, "\x00"); len(f) > 3; f = f[3:] {
		commits = append(commits, Commit{ID: strings.TrimSpace(f[0]), Subject: f[1], Message: strings.TrimSpace(f[2])})
	}
	return commits, err
}

// Parents maps each commit of a history to its parents. At the edge of a shallow clone, a commit has none.
func (r *Repo) Parents(ctx context.Context, commit string) (map[string][]string, error) {
	out, err := r.revList(ctx, commit, "%H %P")
	parents := map[string][]string{}
	for line := range strings.Lines(out) {
		ids := strings.Fields(line)
		parents[ids[0]] = ids[1:]
	}
	return parents, err
}

// IsShallow says whether the repository lacks the start of its history.
func (r *Repo) IsShallow(ctx context.Context) bool {
	answer, _ := r.git.line(ctx, "rev-parse", "--is-shallow-repository")
	return answer == "true"
}

// Messages returns the messages of a Log, the latest first.
func Messages(commits []Commit) (messages []string) {
	for _, commit := range slices.Backward(commits) {
		messages = append(messages, commit.Message)
	}
	return messages
}

// LastMessage returns that of the latest commit in a history that is no merge, or "".
func (r *Repo) LastMessage(ctx context.Context, commit string) string {
	message, _ := r.revList(ctx, commit, "%B", "--no-merges", "--max-count=1")
	return message
}

// Convention returns the subjects of the latest commits, as examples of how this repository words them.
func (r *Repo) Convention(ctx context.Context, commit string) []string {
	subjects, _ := r.ask(ctx, commit, revListArgs(commit, "%s", "--no-merges", "--max-count=8")...)
	return strings.FieldsFunc(subjects, func(r rune) bool { return r == '\n' })
}

// ReadFile returns a file as a commit has it, and whether it has one.
func (r *Repo) ReadFile(ctx context.Context, commit, path string) (string, bool, error) {
	out, err := r.git.withStdinFields([]string{commit + ":" + path}).output(ctx, "cat-file", "-z", "--batch=%(objecttype) %(objectsize)")
	header, content, _ := strings.Cut(out, "\n")
	size, notBlob := strconv.Atoi(strings.TrimPrefix(header, "blob "))
	if err != nil || notBlob != nil {
		return "", false, err
	}
	return content[:size], true, nil
}

// Lacks returns those of the commits that the repository does not have.
func (r *Repo) Lacks(ctx context.Context, commits []string) ([]string, error) {
	if commits = distinctCommits(commits); len(commits) == 0 {
		return nil, nil
	}
	out, err := r.git.withStdin(strings.Join(commits, "\n")+"\n").output(ctx, "cat-file", "--batch-check")
	var missing []string
	for line := range strings.Lines(out) {
		if commit, ok := strings.CutSuffix(line, " missing\n"); ok {
			missing = append(missing, commit)
		}
	}
	return missing, err
}

// distinctCommits drops repeats, and whatever is not a commit's id.
func distinctCommits(commits []string) []string {
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(commits))), func(commit string) bool {
		return commit == "" || strings.Trim(commit, "0123456789abcdef") != ""
	})
}
