package workspace

import (
	"context"
	"slices"
	"strings"
)

// Untracked lists what the worktree holds beside its commit, ignored or not. A folder that is wholly untracked stands for its files.
func (w *Worktree) Untracked(ctx context.Context) ([]string, error) {
	paths, err := w.git().fields(ctx, "ls-files", "-z", "--others", "--directory")
	for i, path := range paths {
		paths[i] = strings.TrimSuffix(path, "/")
	}
	return paths, err
}

// Restore undoes what a command did to the commit's own files. The files that it added stay.
func (w *Worktree) Restore(ctx context.Context) error {
	found, err := takeSurvey(ctx, w.git())
	edited := slices.DeleteFunc(found.changed, func(file string) bool { return w.untouched(file) || found.submodules[file] != "" })
	if err != nil || len(edited) == 0 {
		return err
	}
	return w.git().givenPaths(edited).run(ctx, "checkout-index", "--force", "-u", "-z", "--stdin")
}
