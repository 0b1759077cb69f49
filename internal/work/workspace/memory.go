package workspace

import (
	"context"
	"maps"
	"slices"
	"strings"
)

// RemovedLines returns the lines that the latest commits, other than merges, took out of the files
// that match the globs in any letter case. It is "" where the history cannot be read.
func (r *Repo) RemovedLines(ctx context.Context, commit string, globs []string) string {
	// The bound keeps a long history from being walked to its end.
	commits, _ := r.git.output(ctx, "rev-list", "--max-count=500", "--no-merges", "--end-of-options", commit, "--")
	args := []string{"diff-tree", "--stdin", "-r", "--patch", "--unified=0", "--text", "--no-renames", "--no-ext-diff", "--no-textconv", "--"}
	for _, glob := range globs {
		args = append(args, ":(top,icase,glob)"+glob)
	}
	patches, _ := r.git.withStdin(commits).output(ctx, args...)
	var removed strings.Builder
	for line := range strings.Lines(patches) {
		if strings.HasPrefix(line, "@@ ") {
			removed.WriteString("\n")
		} else if strings.HasPrefix(line, "-") && !strings.HasPrefix(line, "--- ") {
			removed.WriteString(line[1:])
		}
	}
	return removed.String()
}

// WithFiles returns a checkpoint on parent that is like work but for these files, of which an empty one is deleted.
// It returns "" if work has them so already.
func (r *Repo) WithFiles(ctx context.Context, work, parent string, files map[string]string) (string, error) {
	old, err := r.Tree(ctx, work)
	if err != nil {
		return "", err
	}
	var edits []edit
	for _, name := range slices.Sorted(maps.Keys(files)) {
		blob, err := r.git.withStdin(files[name]).line(ctx, "hash-object", "-w", "--no-filters", "--stdin")
		if err != nil {
			return "", err
		}
		e := edit{path: name, new: version("100644 " + blob)}
		if files[name] == "" {
			e.old, e.new = e.new, ""
		}
		edits = append(edits, e)
	}
	tree, err := r.editedTree(ctx, old, edits)
	if err != nil || tree == old {
		return "", err
	}
	return r.commitAsMuster(ctx, tree, "Checkpoint of the records", parent)
}
