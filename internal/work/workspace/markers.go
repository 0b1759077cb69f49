package workspace

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/core/triage"
	"muster/internal/work/paths"
)

// marker is a conflict marker that a file gained, whose label looks like a commit's id.
type marker struct{ file, commit string }

// markerLabel returns what follows a conflict marker. It leaves out the middle one, which also underlines headings.
func markerLabel(line []byte) ([]byte, bool) {
	if !bytes.HasPrefix(line, []byte("<<<<<<<")) && !bytes.HasPrefix(line, []byte(">>>>>>>")) {
		return nil, false
	}
	return bytes.CutPrefix(bytes.TrimLeft(line, string(line[:1])), []byte(" "))
}

// markedCommit returns the id that a marker's label starts with, or "".
func markedCommit(line []byte) string {
	label, ok := markerLabel(line)
	if id := len(label) - len(bytes.TrimLeft(label, "0123456789abcdef")); ok && (id == 40 || id == 64) {
		return string(label[:id])
	}
	return ""
}

// filesWithRealMarkers returns the files whose markers name a commit of this repository. Those of MergeTrees do, and an example in a document does not.
func (r *Repo) filesWithRealMarkers(ctx context.Context, markers []marker) ([]string, error) {
	var commits, files []string
	for _, m := range markers {
		commits = append(commits, m.commit)
	}
	unknown, err := r.Lacks(ctx, commits)
	for _, m := range markers {
		if !slices.Contains(unknown, m.commit) {
			files = append(files, m.file)
		}
	}
	return slices.Compact(files), err
}

// labelConflicts gives the markers that a merge in the worktree left, as by `git stash pop`,
// a commit for their label. That is how Change tells a merge's markers from an example.
func (w *Worktree) labelConflicts(ctx context.Context, changed []string) error {
	var merged []string
	entries, _ := w.git().withIndexFile(w.privateIndex()).fields(ctx, "ls-files", "-z", "--unmerged", "--resolve-undo")
	for _, entry := range entries {
		_, file, _ := strings.Cut(entry, "\t")
		merged = append(merged, file)
	}
	// A rebase or a reset makes the index forget its conflicts. Then markers count in every file but those that may show examples.
	if paths.Exists(filepath.Join(gitDirOf(w.Dir), "ORIG_HEAD")) {
		merged = append(merged, slices.DeleteFunc(slices.Clone(changed), func(file string) bool {
			return triage.IsProse(file) || triage.IsTest(file) || inFolderNamed(file, fixtureFolders)
		})...)
	}
	for _, file := range slices.Compact(merged) {
		name := filepath.Join(w.Dir, file)
		content, ok := readText(name)
		if !ok || !filepath.IsLocal(file) || !paths.Reachable(w.Dir, file) || !bytes.Contains(content, []byte("<<<<<<<")) && !bytes.Contains(content, []byte(">>>>>>>")) {
			continue
		}
		before, _, err := w.repo.ReadFile(ctx, w.state.Commit, file)
		if err != nil {
			return err
		}
		var labelled []byte
		for line := range bytes.Lines(content) {
			if label, ok := markerLabel(line); ok && !bytes.HasPrefix(label, []byte(w.state.Commit)) && !strings.Contains(before, string(line)) {
				line = slices.Concat(line[:len(line)-len(label)], []byte(w.state.Commit+" "), label)
			}
			labelled = append(labelled, line...)
		}
		if err := os.WriteFile(name, labelled, 0o666); err != nil {
			return err
		}
	}
	return nil
}
