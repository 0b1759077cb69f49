package workspace

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/work/paths"
)

// A version is a file's mode and object id, or "" where there is no file.
type version string

const gitlink = "160000"

func (v version) isSubmodule() bool { return strings.HasPrefix(string(v), gitlink) }

// fileStatus is how the files in a folder differ from an index.
type fileStatus struct {
	// changed holds the tracked files that were edited or deleted, or are in conflict.
	changed   []string
	untracked []string
	// nested holds the untracked folders whose files git has not looked at, as it never does in a repository.
	nested    []string
	conflicts bool
	// submodules maps paths to the commits that they are pinned at.
	submodules map[string]string
	folders    map[string]bool
	// hidesEdits is set if the index tells git not to look at some file.
	hidesEdits bool
}

func (s fileStatus) onlyTracked() bool { return len(s.untracked)+len(s.nested) == 0 }

// listFiles compares g's folder with its index, and leaves out what git ignores.
func listFiles(ctx context.Context, g git, options ...string) (fileStatus, error) {
	return compareWithIndex(ctx, g, append([]string{"--exclude-standard"}, options...)...)
}

// compareWithIndex passes options on to git ls-files.
func compareWithIndex(ctx context.Context, g git, options ...string) (fileStatus, error) {
	out, err := g.output(ctx, append([]string{"ls-files", "-z", "-v", "--stage", "--modified", "--others"}, options...)...)
	s := fileStatus{submodules: map[string]string{}, folders: map[string]bool{}}
	for entry := range strings.FieldsFuncSeq(out, func(r rune) bool { return r == 0 }) {
		if file, ok := strings.CutPrefix(entry, "? "); ok {
			if folder, ok := strings.CutSuffix(file, "/"); ok {
				s.nested = append(s.nested, folder)
			} else {
				s.untracked = append(s.untracked, file)
			}
			continue
		}
		// TAG MODE ID STAGE<tab>PATH, with the tag in lower case if the file is assumed to be unchanged.
		about, file, _ := strings.Cut(entry, "\t")
		tag := strings.ToUpper(about[:1])
		s.hidesEdits = s.hidesEdits || tag != about[:1] || tag == "S"
		switch {
		case tag == "C" || tag == "M":
			s.changed = append(s.changed, file)
			s.conflicts = s.conflicts || tag == "M"
		case tag == "H" && version(about[2:]).isSubmodule():
			s.submodules[file] = strings.Fields(about)[2]
		}
		for folder := path.Dir(file); folder != "." && !s.folders[folder]; folder = path.Dir(folder) {
			s.folders[folder] = true
		}
	}
	s.changed = slices.Compact(s.changed)
	return s, err
}

// includeIgnored returns the options that make listFiles list the ignored files that the globs name. An ignored folder
// is entered only if a glob spells it out, so **/AGENTS.md finds nothing among dependencies.
func includeIgnored(globs []string) []string {
	if len(globs) == 0 {
		return nil
	}
	var options []string
	for _, glob := range globs {
		parts := strings.Split(path.Clean(glob), "/")
		for i := range parts {
			if parts[i] != "**" || i == len(parts)-1 {
				options = append(options, "--exclude=!/"+strings.Join(parts[:i+1], "/"))
			}
		}
	}
	return append(options, "--exclude=node_modules/")
}

// stage makes the index hold the files as they are on disk.
func stage(ctx context.Context, g git, files []string) error {
	var reachable, cutOff []string
	for _, file := range files {
		if paths.Reachable(g.dir, file) {
			reachable = append(reachable, file)
		} else {
			cutOff = append(cutOff, file)
		}
	}
	if err := unstage(ctx, g, cutOff); err != nil || len(reachable) == 0 {
		return err
	}
	return g.withStdinFields(reachable).run(ctx, "update-index", "--add", "--remove", "--replace", "-z", "--stdin")
}

// stageSkippingRefused is stage for files of which git may refuse some, as for their encoding or a filter that fails. It returns why, by file.
func stageSkippingRefused(ctx context.Context, g git, files []string) (map[string]string, error) {
	refused := map[string]string{}
	switch err := stage(ctx, g, files); {
	case exitCode(err) == 0 || ctx.Err() != nil:
		return refused, err
	case len(files) == 1:
		// An index that cannot be written is no fault of the file's.
		if g.run(ctx, "update-index", "--force-write-index") != nil {
			return refused, err
		}
		refused[files[0]], _, _ = strings.Cut(stderrOf(err), "\n")
		return refused, nil
	}
	for half := range slices.Chunk(files, (len(files)+1)/2) {
		more, err := stageSkippingRefused(ctx, g, half)
		if maps.Copy(refused, more); err != nil {
			return refused, err
		}
	}
	return refused, nil
}

// unstage takes files out of the index, whatever is on disk.
func unstage(ctx context.Context, g git, files []string) error {
	if len(files) == 0 {
		return nil
	}
	return g.withStdinFields(files).run(ctx, "update-index", "--force-remove", "-z", "--stdin")
}

// withTempIndex calls do with a throw-away copy of the index file original, or with an empty index if there is no such file.
func withTempIndex(g git, original string, do func(git) error) error {
	dir, err := os.MkdirTemp("", "muster-index-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	index := filepath.Join(paths.Real(dir), "index")
	if err := copyFile(original, index); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return do(g.withIndexFile(index))
}

// buildTree returns the tree of a temporary index, as fill leaves it. original is as for withTempIndex.
func buildTree(ctx context.Context, g git, original string, fill func(git) error) (tree string, err error) {
	err = withTempIndex(g, original, func(g git) error {
		if err = fill(g); err == nil {
			tree, err = g.line(ctx, "write-tree")
		}
		return err
	})
	return tree, err
}

// edit is how one file differs between two trees.
type edit struct {
	path     string
	old, new version
}

func diffTrees(ctx context.Context, g git, from, to string) ([]edit, error) {
	if from == to {
		return nil, nil
	}
	fields, err := g.fields(ctx, "diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", "--end-of-options", from, to, "--")
	var edits []edit
	for ; len(fields) >= 2; fields = fields[2:] {
		// :MODE MODE ID ID STATUS
		about := strings.Fields(fields[0][1:])
		e := edit{path: fields[1]}
		if about[4] != "A" {
			e.old = version(about[0] + " " + about[2])
		}
		if about[4] != "D" {
			e.new = version(about[1] + " " + about[3])
		}
		edits = append(edits, e)
	}
	return edits, err
}

// checkOutFiles makes files on disk as a tree has them, and removes those that it lacks. No index changes.
func checkOutFiles(ctx context.Context, g git, tree string, edits []edit) error {
	var present []string
	for _, e := range edits {
		if e.new != "" {
			present = append(present, e.path)
		} else if err := removeFile(g.dir, e.path); err != nil {
			return err
		}
	}
	if len(present) == 0 {
		return nil
	}
	return withTempIndex(g, "", func(g git) error {
		return g.withEnv("GIT_LITERAL_PATHSPECS=1").withStdinFields(present).
			run(ctx, "checkout", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul", tree)
	})
}

// editedTree returns a tree with the edits made to it.
func (r *Repo) editedTree(ctx context.Context, tree string, edits []edit) (string, error) {
	if len(edits) == 0 {
		return tree, nil
	}
	return buildTree(ctx, r.git, "", func(g git) error {
		return cmp.Or(g.run(ctx, "read-tree", tree), g.withStdin(indexInfo(edits)).run(ctx, "update-index", "-z", "--index-info"))
	})
}

// indexInfo formats edits for git update-index -z --index-info, to which mode 0 means a removal.
func indexInfo(edits []edit) string {
	var info strings.Builder
	for _, e := range edits {
		entry := string(e.new)
		if entry == "" {
			entry = "0 " + e.old.object()
		}
		info.WriteString(entry + "\t" + e.path + "\x00")
	}
	return info.String()
}

func (v version) object() string {
	_, id, _ := strings.Cut(string(v), " ")
	return id
}
