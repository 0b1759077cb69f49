package workspace

import (
	"bufio"
	"context"
)

// LineAfter returns the number that a line of one file has in another, or 0 if it was changed or removed. Both are given as COMMIT:PATH.
func (r *Repo) LineAfter(ctx context.Context, from, to string, line int) (int, error) {
	args := []string{"diff", "--no-ext-diff", "--no-textconv", "--no-color", "--unified=0", "--inter-hunk-context=0", "--end-of-options", from, to, "--"}
	moved, gone := line, false
	err := r.git.stream(ctx, args, func(in *bufio.Reader) error {
		return eachLine(in, func(raw []byte, _ int64) {
			switch h, ok := parseHunkHeader(string(raw)); {
			case !ok:
			case h.end < line:
				moved += (h.newEnd - h.newStart) - (h.end - h.start)
			case h.start < line:
				gone = true
			}
		})
	})
	if gone {
		moved = 0
	}
	return moved, err
}
