package workspace

import (
	"bytes"
	"context"
	"slices"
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

// leftByMerges returns the files of the markers that name a commit of this repository, as those of MergeTrees do, and no example does.
func (r *Repo) leftByMerges(ctx context.Context, markers []marker) ([]string, error) {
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
