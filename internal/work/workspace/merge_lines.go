package workspace

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// lines splits text so that each line has its end.
func lines(content []byte) []string {
	all := slices.Collect(strings.Lines(string(content)))
	if last := len(all) - 1; last >= 0 && !strings.HasSuffix(all[last], "\n") {
		all[last] += "\n"
	}
	return all
}

// mergeLines applies to onto the edits that turned from into to. Unlike git's merge, it accepts edits of
// neighbouring lines, and fails only where both sides replace a line with something different.
func (w *Worktree) mergeLines(ctx context.Context, from, to, onto []string) (merged []string, clean bool, err error) {
	ours, err := w.diffLines(ctx, from, onto)
	if err != nil {
		return nil, false, err
	}
	theirs, err := w.diffLines(ctx, from, to)
	if err != nil {
		return nil, false, err
	}
	for i := range len(from) + 1 {
		if merged = append(merged, ours.added[i]...); !slices.Equal(ours.added[i], theirs.added[i]) {
			merged = append(merged, theirs.added[i]...)
		}
		ourNew, weRemoved := ours.replaced[i]
		theirNew, theyRemoved := theirs.replaced[i]
		if weRemoved && theyRemoved && !slices.Equal(ourNew, theirNew) {
			return nil, false, nil
		}
		if i < len(from) && !weRemoved && !theyRemoved {
			merged = append(merged, from[i])
		}
	}
	return merged, true, nil
}

// lineDiff says what took the place of each line of a text that was removed, and which lines were added before each.
type lineDiff struct{ replaced, added map[int][]string }

func (w *Worktree) diffLines(ctx context.Context, from, to []string) (lineDiff, error) {
	diff := lineDiff{replaced: map[int][]string{}, added: map[int][]string{}}
	dir := filepath.Join(w.slot, "lines")
	defer os.RemoveAll(dir)
	if err := writeFiles(dir, map[string]string{"from": strings.Join(from, ""), "to": strings.Join(to, "")}); err != nil {
		return diff, err
	}
	// Away from any repository, no attribute or filter applies.
	out, err := newGit(dir).withEnv("GIT_DIR="+os.DevNull).withConfig("core.autocrlf=false").output(ctx,
		"diff", "--no-index", "--no-color", "--no-ext-diff", "--no-textconv", "--text", "--unified=0", "--inter-hunk-context=0", "from", "to")
	if err != nil && exitCode(err) != 1 {
		return diff, err
	}
	for line := range strings.Lines(out) {
		if !strings.HasPrefix(line, "@@ ") {
			continue
		}
		h, ok := parseHunkHeader(line)
		if !ok {
			return diff, fmt.Errorf("read git's diff: %q is no hunk's header", line)
		}
		for i := h.start; i < h.end; i++ {
			diff.replaced[i] = to[h.newStart:h.newEnd]
		}
		diff.added[h.start] = to[h.newStart:h.newEnd]
	}
	return diff, nil
}

// hunkHeader says that the lines from index start up to end became those from newStart up to newEnd.
type hunkHeader struct{ start, end, newStart, newEnd int }

// parseHunkHeader reads "@@ -START,COUNT +START,COUNT @@".
func parseHunkHeader(line string) (h hunkHeader, ok bool) {
	if !strings.HasPrefix(line, "@@ ") {
		return h, false
	}
	header := strings.Fields(line)
	var err, newErr error
	h.start, h.end, err = lineRange(header[1])
	h.newStart, h.newEnd, newErr = lineRange(header[2])
	return h, err == nil && newErr == nil
}

// lineRange turns one side of a hunk's header into indexes.
func lineRange(side string) (start, end int, err error) {
	first, count, counted := strings.Cut(side[1:], ",")
	n := 1
	if start, err = strconv.Atoi(first); err == nil && counted {
		n, err = strconv.Atoi(count)
	}
	if n > 0 {
		start--
	}
	return start, start + n, err
}
