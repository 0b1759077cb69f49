package workspace

import (
	"bufio"
	"cmp"
	"context"
	"strconv"

	"muster/internal/core/text"
)

// LineAfter returns the number that a line of one file has in another, or 0 if it was changed or removed. Both are given as COMMIT:PATH.
func (r *Repo) LineAfter(ctx context.Context, from, to string, line int) (int, error) {
	args := []string{"diff", "--no-ext-diff", "--no-textconv", "--no-color", "--unified=0", "--inter-hunk-context=0", "--end-of-options", from, to, "--"}
	number := func(digits []byte) int {
		n, _ := strconv.Atoi(cmp.Or(string(digits), "1"))
		return n
	}
	moved, gone := line, false
	err := r.git.stream(ctx, args, func(in *bufio.Reader) error {
		return eachLine(in, func(raw []byte, _ int64) {
			hunk := text.Regexp(`^@@ -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))? @@`).FindSubmatch(raw)
			if hunk == nil {
				return
			}
			// A hunk that removes nothing names the line before it.
			switch first, removed, added := number(hunk[1]), number(hunk[2]), number(hunk[3]); {
			case first+max(removed, 1) <= line:
				moved += added - removed
			case first <= line && removed > 0:
				gone = true
			}
		})
	})
	if gone {
		moved = 0
	}
	return moved, err
}
