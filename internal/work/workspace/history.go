package workspace

import (
	"context"
	"slices"
)

// revList prints each commit of a revision or range in a format, with no line end after the last.
func (r *Repo) revList(ctx context.Context, revision, format string, options ...string) (string, error) {
	return r.git.line(ctx, slices.Concat([]string{"rev-list", "--encoding=UTF-8", "--no-commit-header", "--format=" + format}, options, []string{"--end-of-options", revision, "--"})...)
}
