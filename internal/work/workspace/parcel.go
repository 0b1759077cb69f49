package workspace

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Parcel returns a commit that holds just the files, whose names are plain words.
// Whoever fetches it also gets the commits that it carries, which are its parents.
func (r *Repo) Parcel(ctx context.Context, files map[string][]byte, carries []string) (string, error) {
	const scratch = private + "parcel"
	var script strings.Builder
	fmt.Fprintf(&script, "commit %s\nmark :1\ncommitter muster <muster@localhost> now\ndata 7\nmuster\n", scratch)
	for _, commit := range distinctCommits(carries) {
		fmt.Fprintf(&script, "merge %s\n", commit)
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprintf(&script, "M 100644 inline %s\ndata %d\n%s\n", name, len(files[name]), files[name])
	}
	// The reset keeps the ref from being written.
	fmt.Fprintf(&script, "\nget-mark :1\nreset %s\n", scratch)
	return r.git.given(script.String()).line(ctx, "fast-import", "--quiet", "--date-format=now")
}

// Lacks returns those of the commits that the repository does not have.
func (r *Repo) Lacks(ctx context.Context, commits []string) ([]string, error) {
	if commits = distinctCommits(commits); len(commits) == 0 {
		return nil, nil
	}
	out, err := r.git.given(strings.Join(commits, "\n")+"\n").output(ctx, "cat-file", "--batch-check")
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

// Author returns the name and address under which the user commits, or nothing if git knows none.
func (r *Repo) Author(ctx context.Context) (name, email string) {
	ident, _ := r.git.line(ctx, "var", "GIT_AUTHOR_IDENT")
	name, rest, _ := strings.Cut(ident, " <")
	email, _, _ = strings.Cut(rest, ">")
	return name, email
}

// With returns the same repository, whose git also gets the variables.
func (r *Repo) With(variables ...string) *Repo {
	return &Repo{Root: r.Root, CommonDir: r.CommonDir, gitDir: r.gitDir, hooksDir: r.hooksDir, git: r.git.with(variables...)}
}
