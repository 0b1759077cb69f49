package workspace

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/work/paths"
)

// Beyond these bounds, files are taken for a tool's output.
const (
	maxKeptFiles = 200
	maxTextSize  = 1 << 20
)

var (
	// toolFolders hold dependencies and caches wherever they are.
	toolFolders = strings.Fields(`.git node_modules bower_components jspm_packages .yarn .pnpm-store .next .nuxt .output .svelte-kit .angular
		.turbo .vite .astro .docusaurus .nyc_output .venv .tox .nox .eggs .hypothesis .ipynb_checkpoints site-packages htmlcov .gradle .kotlin
		.bundle .dart_tool .terraform .build .stack-work .elixir_ls .husky .idea __pycache__ CMakeFiles Pods DerivedData`)
	// outputFolders hold only what tools make, where they are at the top of a project. Deeper down they may well be source.
	outputFolders = strings.Fields(`_build dist target obj coverage _site test-results playwright-report storybook-static`)
	projectFiles  = strings.Fields(`package.json go.mod Cargo.toml pyproject.toml setup.py pom.xml build.gradle build.gradle.kts Gemfile
		composer.json mix.exs CMakeLists.txt Makefile conf.py`)
	outputEndings = strings.Fields(`.log .pid .tmp .bak .orig .swp ~ .o .out .map .min.js .min.css .tsbuildinfo .lcov .prof .gcov .gcda .gcno cache
		.pyc .class .lock -lock.json -lock.yaml lcov.info junit.xml .egg-info .dist-info .dSYM .DS_Store`)
	coverageFiles = strings.Fields(`coverage.xml coverage.json coverage.txt coverage.html`)
)

// madeByTools says whether a file or folder in the worktree is well known as a tool's, a cache or a log.
func (w *Worktree) madeByTools(file string, folder bool) bool {
	dir, name := path.Split(file)
	contains := func(dir string, names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return paths.Exists(filepath.Join(w.Dir, dir, name)) })
	}
	stem, _, _ := strings.Cut(name, ".")
	switch {
	case stem != name && slices.ContainsFunc(outputEndings, func(ending string) bool { return strings.HasSuffix(name, ending) }):
		return true
	case !folder:
		return slices.Contains(coverageFiles, name) || name == ".coverage" || strings.HasPrefix(name, ".coverage.") || path.Ext(name) == ".d" ||
			contains(dir, subtract([]string{name + ".in", stem + ".ts", stem + ".tsx", stem + ".scss", stem + ".less", stem + ".pyx"}, []string{name})...)
	case slices.Contains(outputFolders, name):
		beside, _ := os.ReadDir(filepath.Join(w.Dir, dir))
		isProject := func(entry os.DirEntry) bool {
			return slices.Contains(projectFiles, entry.Name()) || strings.HasSuffix(entry.Name(), "proj")
		}
		if dir == "" || slices.ContainsFunc(beside, isProject) {
			return true
		}
	case name == "build" && contains(dir, "build.gradle", "build.gradle.kts"), name == "bin" && contains(dir, "obj/project.assets.json"),
		name == "vendor" && contains(dir, "composer.json", "Gemfile", "go.mod"), name == "deps" && contains(dir, "mix.exs"):
		return true
	}
	return slices.Contains(toolFolders, name) || contains(file, "CACHEDIR.TAG", "pyvenv.cfg", "CMakeCache.txt")
}

// scanUntracked maps the untracked files, ignored or not, to values that tell whether an author has written them since.
// What tools are known to make is left out. A file that may be written by hand has its fingerprint, and any other counts only
// by being there. A folder of many files is one entry, which ends in a slash. Folders that git could not enter are made readable.
func (w *Worktree) scanUntracked(ctx context.Context) (map[string]string, error) {
	const exists = "there"
	tops, err := w.Untracked(ctx)
	all := map[string]string{}
	for _, outside := range w.filesOutside() {
		all[outside] = exists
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
				makeReadable(name)
			case len(files) == 10*maxKeptFiles:
				return fs.SkipAll
			case entry.Type().IsRegular():
				files = append(files, file)
			}
			return nil
		})
		if len(files) > maxKeptFiles {
			all[top+"/"] = fmt.Sprint(len(files), " files")
			continue
		}
		for _, file := range files {
			if name := filepath.Join(w.Dir, file); isHandWritten(name) {
				all[file] = fingerprint(name)
			} else if !isCompiledProgram(name) {
				all[file] = exists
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

func isCompiledProgram(file string) bool {
	f, err := os.Open(file)
	if err != nil {
		return false
	}
	defer f.Close()
	start := make([]byte, 8)
	n, _ := f.Read(start)
	return hasAnyPrefix(start[:n], programMagic)
}

// isHandWritten says whether a file is small text or an asset, and not marked as generated.
func isHandWritten(file string) bool {
	content, ok := readText(file)
	ok = ok || len(content) > 0 && isAsset(file)
	start := bytes.ToLower(content[:min(len(content), 300)])
	return ok && !bytes.Contains(start, []byte("do not edit")) && !bytes.Contains(start, []byte("@generated")) &&
		!bytes.Contains(content, []byte("# sourceMappingURL="))
}
