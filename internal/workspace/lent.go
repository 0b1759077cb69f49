package workspace

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"

	"muster/internal/triage"
)

// lent is a tracked file that an author is shown with the user's uncommitted edits in it.
type lent struct {
	Committed []byte `json:"committed"`
	Shown     []byte `json:"shown"`
}

// takeBack leaves only the author's edits in the files that were lent, and in the new ones that were copied from those.
func (w *Worktree) takeBack(ctx context.Context, added []string) error {
	for _, file := range slices.Sorted(maps.Keys(w.state.Lent)) {
		l := w.state.Lent[file]
		committed, shown := lines(l.Committed), lines(l.Shown)
		private := slices.DeleteFunc(lacking(shown, committed), func(line string) bool { return strings.TrimSpace(line) == "" })
		for _, name := range append([]string{file}, added...) {
			content, ok := readText(filepath.Join(w.Dir, name))
			edited := lines(content)
			copied := triage.IsProse(name) && len(private) > 0 && len(lacking(private, edited)) == 0
			if !ok || w.untouched(name) || blocker(w.Dir, name) != "" || name != file && !copied {
				continue
			}
			merged, dropped, err := w.transplant(ctx, shown, edited, committed)
			if err != nil {
				return err
			}
			if slices.Equal(merged, committed) {
				merged = []string{string(l.Committed)}
			}
			if dropped {
				w.tell("the author reworded lines of " + file + " that you have not committed; those are not on the branch")
			}
			if err := os.WriteFile(filepath.Join(w.Dir, name), []byte(strings.Join(merged, "")), 0o666); err != nil {
				return err
			}
		}
		delete(w.state.Lent, file)
		if err := w.save(); err != nil {
			return err
		}
	}
	return nil
}

// lines splits text so that each line has its end.
func lines(content []byte) []string {
	all := slices.Collect(strings.Lines(string(content)))
	if last := len(all) - 1; last >= 0 && !strings.HasSuffix(all[last], "\n") {
		all[last] += "\n"
	}
	return all
}

// transplant does to onto what turned from into to. Unlike a merge it has no conflicts: a line that
// only from has stays out, even where it was moved or reworded, which dropped reports.
func (w *Worktree) transplant(ctx context.Context, from, to, onto []string) (merged []string, dropped bool, err error) {
	ours, err := w.diffLines(ctx, from, onto)
	if err != nil {
		return nil, false, err
	}
	theirs, err := w.diffLines(ctx, from, to)
	if err != nil {
		return nil, false, err
	}
	var gone []string
	for i, line := range from {
		if ours.removed[i] && theirs.removed[i] {
			gone = append(gone, strings.TrimSpace(line))
		}
	}
	for i := range len(from) + 1 {
		merged = append(merged, ours.added[i]...)
		for _, line := range theirs.added[i] {
			switch {
			case slices.Contains(ours.added[i], line):
			case !slices.Contains(onto, line) && slices.ContainsFunc(gone, func(private string) bool { return resembles(strings.TrimSpace(line), private) }):
				dropped = dropped || !slices.Contains(gone, strings.TrimSpace(line))
			default:
				merged = append(merged, line)
			}
		}
		if i < len(from) && !ours.removed[i] && !theirs.removed[i] {
			merged = append(merged, from[i])
		}
	}
	return merged, dropped, nil
}

func resembles(line, other string) bool {
	const telling, longest = 4, 2000
	if min(len(line), len(other)) < telling {
		return false
	}
	return strings.Contains(line, other) || strings.Contains(other, line) ||
		max(len(line), len(other)) < longest && 2*levenshtein.ComputeDistance(line, other) < len(other)
}

// lineDiff says which lines of a text were removed, and which were added before each.
type lineDiff struct {
	removed map[int]bool
	added   map[int][]string
}

func (w *Worktree) diffLines(ctx context.Context, from, to []string) (lineDiff, error) {
	diff := lineDiff{removed: map[int]bool{}, added: map[int][]string{}}
	dir := filepath.Join(w.slot, "lines")
	defer os.RemoveAll(dir)
	if err := writeFiles(dir, map[string]string{"from": strings.Join(from, ""), "to": strings.Join(to, "")}); err != nil {
		return diff, err
	}
	// Away from any repository, no attribute or filter applies.
	out, err := newGit(dir).with("GIT_DIR="+os.DevNull).setting("core.autocrlf=false").output(ctx,
		"diff", "--no-index", "--no-color", "--no-ext-diff", "--no-textconv", "--text", "--unified=0", "--inter-hunk-context=0", "from", "to")
	if err != nil && exitCode(err) != 1 {
		return diff, err
	}
	for line := range strings.Lines(out) {
		// @@ -START,COUNT +START,COUNT @@
		if header := strings.Fields(line); strings.HasPrefix(line, "@@ ") {
			start, end, err := lineRange(header[1])
			newStart, newEnd, newErr := lineRange(header[2])
			if err := errors.Join(err, newErr); err != nil {
				return diff, fmt.Errorf("read git's diff: %w", err)
			}
			for i := start; i < end; i++ {
				diff.removed[i] = true
			}
			diff.added[start] = to[newStart:newEnd]
		}
	}
	return diff, nil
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
