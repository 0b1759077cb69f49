// Package gittest makes real scratch repositories for tests.
package gittest

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Files maps paths to contents. A file that starts with #! is made executable.
type Files map[string]string

// Repo is a checkout, or any folder in which to run git.
type Repo struct {
	Dir string
	t   testing.TB
}

// Isolate hides the machine's git settings from this process and its children. Call it in TestMain.
func Isolate() {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "GIT_") || name == "EMAIL" {
			os.Unsetenv(name)
		}
	}
	os.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	os.Setenv("GIT_CONFIG_NOSYSTEM", "1")
}

// New makes a repository on the branch trunk, with an identity. If there are files, they are its first commit.
func New(t testing.TB, files Files, initOptions ...string) Repo {
	t.Helper()
	r := At(t, TempDir(t))
	r.Git(append([]string{"init", "--quiet", "--template=", "--initial-branch=trunk"}, initOptions...)...)
	config := ".git/config"
	if r.Read(config) == "" {
		config = "config"
	}
	r.Write(Files{config: r.Read(config) + "[user]\nname = Test\nemail = test@example.com\n[maintenance]\nauto = false\n"})
	if len(files) > 0 {
		r.Commit("Start", files)
	}
	return r
}

// At wraps a folder that exists.
func At(t testing.TB, dir string) Repo { return Repo{Dir: dir, t: t} }

// TempDir is t.TempDir with its links resolved, as git reports it.
func TempDir(t testing.TB) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

// Git runs git, which must succeed, and returns its output without the last line end.
func (r Repo) Git(args ...string) string {
	r.t.Helper()
	return r.run("git", args...)
}

// Sh runs a shell script, which must succeed.
func (r Repo) Sh(script string) string {
	r.t.Helper()
	return r.run("sh", "-ec", script)
}

func (r Repo) run(program string, args ...string) string {
	r.t.Helper()
	var stderr strings.Builder
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stderr, cmd.Env = r.Dir, &stderr, append(os.Environ(), "GIT_OPTIONAL_LOCKS=0")
	out, err := cmd.Output()
	if err != nil {
		r.t.Fatalf("%s %q: %v\n%s%s", program, args, err, out, &stderr)
	}
	return strings.TrimSuffix(string(out), "\n")
}

// Write writes files, and the folders that they need.
func (r Repo) Write(files Files) {
	r.t.Helper()
	for name, content := range files {
		file, mode := filepath.Join(r.Dir, name), fs.FileMode(0o644)
		if strings.HasPrefix(content, "#!") {
			mode = 0o755
		}
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			r.t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(content), mode); err != nil {
			r.t.Fatal(err)
		}
	}
}

// Read returns a file's content, or "" if there is none.
func (r Repo) Read(name string) string {
	data, _ := os.ReadFile(filepath.Join(r.Dir, name))
	return string(data)
}

// Commit writes the files, commits all that has changed, and returns the commit.
func (r Repo) Commit(message string, files Files) string {
	r.t.Helper()
	r.Write(files)
	r.Git("add", "--all")
	r.Git("commit", "--quiet", "--allow-empty", "--no-verify", "--no-gpg-sign", "--message", message)
	return r.Head()
}

// Head returns the commit that is checked out.
func (r Repo) Head() string {
	r.t.Helper()
	return r.Git("rev-parse", "HEAD")
}

// State describes all that a run must leave alone: the files, the index to the byte,
// HEAD and its branch, the stash, and the configuration.
func (r Repo) State() string {
	r.t.Helper()
	var state strings.Builder
	err := filepath.WalkDir(r.Dir, func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == ".git" && entry.IsDir():
			return fs.SkipDir
		}
		data, _ := os.ReadFile(file)
		fmt.Fprintf(&state, "%s %v %q\n", file, entry.Type(), data)
		return nil
	})
	if err != nil {
		r.t.Fatal(err)
	}
	return state.String() + r.Sh(`
		for name in index HEAD config FETCH_HEAD MERGE_HEAD; do
			file=$(git rev-parse --git-path $name)
			if test -f "$file"; then cksum "$file"; fi
		done
		git rev-parse --quiet --verify HEAD || true
		git stash list`)
}
