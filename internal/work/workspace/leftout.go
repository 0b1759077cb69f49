package workspace

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/core/text"
	"muster/internal/work/paths"
)

// Work that no checkpoint can hold is put on a ref of its own, and named in a notice.

// Beyond these bounds, files are taken for a tool's output.
const (
	mostFiles = 200
	mostBytes = 1 << 20
)

var (
	// toolFolders hold dependencies and caches wherever they are.
	toolFolders = strings.Fields(`.git node_modules bower_components jspm_packages .yarn .pnpm-store .next .nuxt .output .svelte-kit .angular
		.turbo .vite .astro .docusaurus .nyc_output .venv .tox .nox .eggs .hypothesis .ipynb_checkpoints site-packages htmlcov .gradle .kotlin
		.bundle .dart_tool .terraform .build .stack-work .elixir_ls .husky .idea __pycache__ CMakeFiles Pods DerivedData`)
	// outputFolders hold only what tools make, where they are at the top of a project. Deeper down they may well be source.
	outputFolders = strings.Fields(`_build dist target obj deps vendor coverage log logs cache _site test-results playwright-report storybook-static`)
	projectFiles  = strings.Fields(`package.json go.mod Cargo.toml pyproject.toml setup.py pom.xml build.gradle build.gradle.kts Gemfile
		composer.json mix.exs CMakeLists.txt Makefile conf.py`)
	outputEndings = strings.Fields(`.log .pid .tmp .bak .orig .swp ~ .o .out .map .min.js .min.css .tsbuildinfo .lcov .prof .gcov .gcda .gcno cache
		.pyc .class .lock -lock.json -lock.yaml lcov.info junit.xml .egg-info .dist-info .dSYM .DS_Store`)
	coverageFiles = strings.Fields(`coverage.xml coverage.json coverage.txt coverage.html`)
)

// madeByTools says whether a file or folder in the worktree is well known as a tool's, a cache or a log.
func (w *Worktree) madeByTools(file string, folder bool) bool {
	dir, name := path.Split(file)
	holds := func(dir string, names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return paths.Exists(filepath.Join(w.Dir, dir, name)) })
	}
	stem, _, _ := strings.Cut(name, ".")
	switch {
	case stem != name && slices.ContainsFunc(outputEndings, func(ending string) bool { return strings.HasSuffix(name, ending) }):
		return true
	case !folder:
		return slices.Contains(coverageFiles, name) || name == ".coverage" || strings.HasPrefix(name, ".coverage.") || path.Ext(name) == ".d" ||
			holds(dir, lacking([]string{name + ".in", stem + ".ts", stem + ".tsx", stem + ".scss", stem + ".less", stem + ".pyx"}, []string{name})...)
	case slices.Contains(outputFolders, name):
		beside, _ := os.ReadDir(filepath.Join(w.Dir, dir))
		isProject := func(entry os.DirEntry) bool {
			return slices.Contains(projectFiles, entry.Name()) || strings.HasSuffix(entry.Name(), "proj")
		}
		if dir == "" || slices.ContainsFunc(beside, isProject) {
			return true
		}
	case name == "build" && holds(dir, "build.gradle", "build.gradle.kts"), name == "bin" && holds(dir, "obj/project.assets.json"):
		return true
	}
	return slices.Contains(toolFolders, name) || holds(file, "CACHEDIR.TAG", "pyvenv.cfg", "CMakeCache.txt")
}

// written returns what is beside the commit, ignored or not, but for what tools make. A file that someone may have written by hand
// has its fingerprint, and any other counts only by being there. A folder of many files is one entry, which ends in a slash.
// On its way it opens up the folders that git could not enter.
func (w *Worktree) written(ctx context.Context) (map[string]string, error) {
	const there = "there"
	tops, err := w.Untracked(ctx)
	all := map[string]string{}
	for _, stray := range w.strays() {
		all[stray] = there
	}
	for _, top := range tops {
		if w.belowToolFolder(top) {
			continue
		}
		var files []string
		_ = filepath.WalkDir(filepath.Join(w.Dir, top), func(name string, entry fs.DirEntry, err error) error {
			switch file := name[len(w.Dir)+1:]; {
			case err != nil:
			case w.madeByTools(file, entry.IsDir()):
				if entry.IsDir() {
					return fs.SkipDir
				}
			case entry.IsDir():
				openUp(name)
			case len(files) == 10*mostFiles:
				return fs.SkipAll
			case entry.Type().IsRegular():
				files = append(files, file)
			}
			return nil
		})
		if len(files) > mostFiles {
			all[top+"/"] = fmt.Sprint(len(files), " files")
			continue
		}
		for _, file := range files {
			if name := filepath.Join(w.Dir, file); isHandmade(name) {
				all[file] = fingerprint(name)
			} else if !isProgram(name) {
				all[file] = there
			}
		}
	}
	return all, err
}

// belowToolFolder is for the likes of node_modules with a tracked file in them, whose entries git lists one by one.
func (w *Worktree) belowToolFolder(file string) bool {
	folder := path.Dir(file)
	return folder != "." && (slices.Contains(toolFolders, path.Base(folder)) || w.belowToolFolder(folder))
}

func isProgram(file string) bool {
	f, err := os.Open(file)
	if err != nil {
		return false
	}
	defer f.Close()
	start := make([]byte, 8)
	n, _ := f.Read(start)
	return hasAnyPrefix(start[:n], programStarts)
}

// isHandmade says whether a file is worth a place on a ref.
func isHandmade(file string) bool {
	content, ok := readText(file)
	ok = ok || len(content) > 0 && isAsset(file)
	start := bytes.ToLower(content[:min(len(content), 300)])
	return ok && !bytes.Contains(start, []byte("do not edit")) && !bytes.Contains(start, []byte("@generated")) &&
		!bytes.Contains(content, []byte("# sourceMappingURL="))
}

// readText returns the content of a plain file of text that is not large.
func readText(file string) ([]byte, bool) {
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() || info.Size() > mostBytes {
		return nil, false
	}
	content, err := os.ReadFile(file)
	return content, err == nil && bytes.IndexByte(content, 0) < 0
}

// keepLeftOut saves the files that were written since Entrust, and that the checkpoint lacks.
func (w *Worktree) keepLeftOut(ctx context.Context, files []string, checkpoint, ref string) error {
	if len(files) == 0 {
		return nil
	}
	included, err := w.repo.included(ctx)
	if err != nil {
		return err
	}
	secret := w.secrets(included)
	var ignored, own, outside, kept, secrets []string
	for _, file := range files {
		switch {
		case strings.HasPrefix(file, "../"):
			outside = append(outside, file)
			continue
		case slices.Contains(included, file) || slices.Contains(w.state.Borrowed, file):
			own = append(own, file)
		default:
			ignored = append(ignored, file)
		}
		if secret(file) {
			secrets = append(secrets, file)
		} else if isHandmade(filepath.Join(w.Dir, file)) {
			kept = append(kept, file)
		}
	}
	if len(outside) > 0 {
		w.tell(text.List(outside, maxListed) + " was made outside the repository, so it is not part of the change, and is not kept")
	}
	where, kept, err := w.setFilesAside(ctx, kept, checkpoint, ref+"-ignored")
	fate := func(files []string) string {
		unkept := lacking(files, kept)
		other := lacking(unkept, secrets)
		var parts []string
		if len(unkept) < len(files) {
			parts = append(parts, where)
		}
		if risky := lacking(unkept, other); len(risky) > 0 {
			parts = append(parts, "not kept, as it may hold secrets: "+byFolder(risky))
		}
		if len(other) > 0 {
			parts = append(parts, "not kept, as it seems made by a tool: "+byFolder(other))
		}
		return strings.Join(parts, "; ")
	}
	if len(ignored) > 0 && err == nil {
		w.tell(fmt.Sprintf("git ignores %s, so what was written there was left out of the change (%s); "+
			"an author brings such a file in with: git add --force", byFolder(ignored), fate(ignored)))
	}
	if len(own) > 0 && err == nil {
		w.tell(fmt.Sprintf("the edits of %s are not on the branch, since that is a copy from the checkout which git does not track (%s)", text.List(own, maxListed), fate(own)))
	}
	return err
}

// byFolder names sorted files, with one entry for all that are under the same top folder.
func byFolder(files []string) string {
	const shown = 3
	var entries []string
	for len(files) > 0 {
		top, _, _ := strings.Cut(files[0], "/")
		var names []string
		for _, file := range files {
			name, ok := strings.CutPrefix(file, top+"/")
			if !ok {
				break
			}
			names = append(names, name)
		}
		switch {
		case len(names) <= 1:
			entries = append(entries, files[0])
		case len(names) <= shown:
			entries = append(entries, top+"/{"+text.List(names, maxListed)+"}")
		default:
			entries = append(entries, fmt.Sprintf("%s/{%s and %d more}", top, text.List(names[:shown], maxListed), len(names)-shown))
		}
		files = files[max(1, len(names)):]
	}
	return text.List(entries, maxListed)
}

// setFilesAside commits the files that git will take, on top of a checkpoint. It says where, and which.
func (w *Worktree) setFilesAside(ctx context.Context, files []string, checkpoint, ref string) (where string, kept []string, err error) {
	if len(files) == 0 {
		return "", nil, nil
	}
	tree, err := buildTree(ctx, w.git(), w.index(), func(g git) error {
		refused, err := stageMost(ctx, g, files)
		kept = lacking(files, slices.Collect(maps.Keys(refused)))
		return err
	})
	if err == nil {
		where, err = w.setAside(ctx, tree, checkpoint, ref)
	}
	return where, kept, err
}

// secrets tells the files that no ref may hold, since any ref can be pushed: those that
// .worktreeinclude names, those that share a value with one of them, and those named like keys.
func (w *Worktree) secrets(included []string) func(file string) bool {
	var values [][]byte
	for _, file := range included {
		if w.belowToolFolder(file) || len(values) > 10*mostFiles {
			continue
		}
		content, _ := readText(filepath.Join(w.repo.Root, file))
		for line := range bytes.Lines(content) {
			if value := bytes.Trim(line[bytes.IndexAny(line, "=:")+1:], " \t\r\n\"',"); len(value) >= 6 {
				values = append(values, value)
			}
		}
	}
	keys := matcher([]string{"**/.env*", "**/*.{env,pem,key}", "**/*{secret,credential}*", "**/.{npmrc,netrc,pypirc}"})
	return func(file string) bool {
		content, _ := readText(filepath.Join(w.Dir, file))
		return slices.Contains(included, file) || keys(file) || slices.ContainsFunc(values, func(value []byte) bool { return bytes.Contains(content, value) })
	}
}

// setAside commits a tree to a private ref, and says where. The id is for agents, whose git lacks the ref.
func (w *Worktree) setAside(ctx context.Context, tree, parent, ref string) (string, error) {
	commit, err := w.repo.checkpoint(ctx, tree, "Set aside", parent)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("kept on %s: git show %.12s", ref, commit), w.repo.SetRef(ctx, ref, commit)
}

// keepShelved saves the stash of the private repository, and the branches and detached commits there that its HEAD does not hold.
func (w *Worktree) keepShelved(ctx context.Context, ref string) error {
	// Git keeps a log of each ref that it moves, and muster writes none.
	if !paths.Exists(filepath.Join(w.privateDir(), "logs")) {
		return nil
	}
	// What git cannot list of a repository that was broken is gone already.
	g, shelved := w.private(), map[string]string{}
	stash, _ := g.output(ctx, "rev-list", "--walk-reflogs", "refs/stash", "--")
	for i, commit := range strings.Fields(stash) {
		shelved[fmt.Sprint("stash ", i)] = commit
	}
	listing, _ := g.output(ctx, "for-each-ref", "--format=%(objectname)%09%(refname)", branches)
	tips := map[string]string{}
	for name, commit := range parseRefs(listing) {
		tips["branch "+strings.TrimPrefix(name, branches)] = commit
	}
	moves, _ := g.output(ctx, "log", "--walk-reflogs", "--no-show-signature", "--format=%gs", "HEAD", "--")
	for move := range strings.Lines(moves) {
		// Only a HEAD that was detached is named by its commit. What was amended or reset was given up on purpose.
		from, _, _ := strings.Cut(strings.TrimPrefix(move, "checkout: moving from "), " ")
		if len(from) == len(w.state.Commit) && len(distinctCommits([]string{from})) == 1 {
			if loose, _ := g.line(ctx, "rev-list", "--max-count=1", from, "--not", "--branches", "--"); loose != "" {
				tips["commit "+from[:12]] = from
			}
		}
	}
	made, err := w.repo.Lacks(ctx, slices.Collect(maps.Values(tips)))
	if err != nil {
		return err
	}
	for name, commit := range tips {
		if slices.Contains(made, commit) && g.run(ctx, "merge-base", "--is-ancestor", commit, "HEAD") != nil {
			shelved[name] = commit
		}
	}
	for _, name := range slices.Sorted(maps.Keys(shelved)) {
		tree, err := w.shelvedFiles(ctx, shelved[name], strings.HasPrefix(name, "stash"))
		if exitCode(err) != 0 {
			w.tell(fmt.Sprintf("the worktree's %s is lost, as git cannot read it: %s", name, said(err)))
			continue
		}
		var where string
		if err == nil {
			err = w.bringOver(ctx, tree)
		}
		if err == nil {
			where, err = w.setAside(ctx, tree, w.state.Commit, ref+"-"+component(strings.Replace(name, " ", "-", 1)))
		}
		if err != nil {
			return err
		}
		w.tell(fmt.Sprintf("the worktree's %s was left behind, and is not part of the change (%s)", name, where))
	}
	return nil
}

// shelvedFiles returns a private commit's tree without the files that .worktreeinclude names, and with a stash's untracked ones.
func (w *Worktree) shelvedFiles(ctx context.Context, commit string, stash bool) (string, error) {
	included, err := w.repo.included(ctx)
	if err != nil {
		return "", err
	}
	return buildTree(ctx, w.private(), "", func(g git) error {
		if !stash || g.run(ctx, "read-tree", commit, commit+"^3") != nil {
			if err := g.run(ctx, "read-tree", commit); err != nil {
				return err
			}
		}
		return unstage(ctx, g, included)
	})
}
