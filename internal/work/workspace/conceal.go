package workspace

import "context"

// Conceal has git in the worktree show no change in the tracked files, whatever they hold, until the lease ends.
func (w *Worktree) Conceal(ctx context.Context, files []string) error {
	if len(files) == 0 {
		return nil
	}
	return w.private().givenPaths(files).run(ctx, "update-index", "--assume-unchanged", "-z", "--stdin")
}
