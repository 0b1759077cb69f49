package environ

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"muster/internal/work/proc"
)

// world is a checkout named app, a worktree of it, and a home folder. In its texts, @ is the folder of all three.
type world struct {
	*testing.T
	root string
	env  []string
}

func newWorld(t *testing.T, checkout string) *world {
	t.Parallel()
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	w := &world{T: t, root: root, env: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + root + "/home", "GIT_CONFIG_NOSYSTEM=1"}}
	w.sh(`program() { mkdir -p "$(dirname "$1")"; printf '#!/bin/sh\n%s\n' "$2" >"$1"; chmod +x "$1"; }
		mkdir home app; ln -s app link; cd app; git init -q
		` + checkout + `
		cd @/app; git add -A; git checkout-index -a --prefix=@/tree/; mkdir -p @/tree`)
	return w
}

func (w *world) fill(s string) string { return strings.ReplaceAll(s, "@", w.root) }

func (w *world) set(variables ...string) {
	for _, variable := range variables {
		w.env = append(w.env, w.fill(strings.ReplaceAll(variable, "$PATH", parse(w.env)["PATH"])))
	}
}

func (w *world) run(dir string, env []string, script string) string {
	w.Helper()
	out, err := proc.Output(w.Context(), proc.Command{Args: []string{"/bin/sh", "-ec", w.fill(script)}, Dir: dir, Env: env})
	if err != nil {
		w.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(strings.ReplaceAll(string(out), w.root, "@"))
}

func (w *world) sh(script string) string {
	w.Helper()
	return w.run(w.root, w.env, script)
}

func (w *world) in(python bool) (env, notices []string) {
	w.Helper()
	env, notices, err := Read(w.Context(), w.root+"/app", w.env).In(w.Context(), w.root+"/tree", w.root+"/scratch", python)
	if err != nil {
		w.Fatal(err)
	}
	return env, notices
}

// want runs a script in the worktree.
func (w *world) want(env []string, script, want string) {
	w.Helper()
	if got := w.run(w.root+"/tree", env, script); got != want {
		w.Errorf("%s: got %q, want %q", script, got, want)
	}
}

// wantValues takes variables as they are set, and their values in the worktree. Empty means unchanged.
func (w *world) wantValues(cases map[string]string) {
	w.Helper()
	for variable := range cases {
		w.set(variable)
	}
	env, _ := w.in(false)
	for variable, want := range cases {
		name, value, _ := strings.Cut(variable, "=")
		if want == "" {
			want = value
		}
		w.want(env, `printf %s "${`+name+`:-unset}"`, want)
	}
}

func TestVariablesNameTheWorktree(t *testing.T) {
	w := newWorld(t, `mkdir -p src "../app copy/bin" ../app2 state/tools env/conda-meta; touch src/a go.work; printf 'go.work\nstate\n' >.gitignore
		ln -s app/src ../deep; ln -s /usr outward; ln -s loop ../loop`)
	w.wantValues(map[string]string{
		"A=@/app":                           "@/tree",
		"B=@/app/:/usr/lib::@/link/src:src": "@/tree/:/usr/lib::@/tree/src:src",
		"C=-I@/app/src -modfile=@/deep/a --require '@/app/new/file'": "-I@/tree/src -modfile=@/tree/src/a --require '@/tree/new/file'",
		"D=sqlite:///@/app/new.db?mode=rw":                           "sqlite:///@/tree/new.db?mode=rw",
		`E={"root":"@/app2/../app/outward/bin"}`:                     `{"root":"@/tree/outward/bin"}`,

		"F=@/app2:@/app copy/bin:@/app/../app2:/other@/app:@/loop/x": "",
		"G=@/app/.git/hooks":       "",
		"H=@/app/state/tools":      "",
		"MUSTER_HOME=@/app/state":  "",
		"CODEX_HOME=@/app/src":     "",
		"CONDA_PREFIX=@/app/env":   "",
		"GOWORK=@/app/go.work":     "unset",
		"CARGO_TARGET_DIR=@/built": "unset",
		"MIX_BUILD_ROOT=../built":  "unset",
		"MIX_DEPS_PATH=deps":       "",

		"UV_PROJECT_ENVIRONMENT=@/app/.venv":  "@/tree/.venv",
		"POETRY_VIRTUALENVS_IN_PROJECT=false": "true",
	})
}

func TestACheckoutThatIsHomeKeepsThePersonsThings(t *testing.T) {
	w := newWorld(t, `mkdir -p .cargo go src; touch .cargo/config.toml go/file src/a; echo go >.gitignore`)
	w.wantValues(map[string]string{
		"HOME=@/app": "", "CARGO_HOME=@/app/.cargo": "", "GOPATH=@/app/go": "", "PYTHONPATH=@/app:@/app/src": "@/tree:@/tree/src",
	})
}

func TestCargosSharedTargetStaysOut(t *testing.T) {
	w := newWorld(t, `mkdir ../home/.cargo; printf '[build]\ntarget-dir = "/shared"\n' >../home/.cargo/config.toml`)
	env, _ := w.in(false)
	w.want(env, "echo $CARGO_BUILD_TARGET_DIR", "@/tree/target")
}

func TestIgnoredFilesAreCopiedUnlessTheyAreCode(t *testing.T) {
	w := newWorld(t, `mkdir -p private/jdk; echo secret >private/key; touch private/app.jar deleted; echo private >.gitignore`)
	w.sh("rm tree/deleted")
	w.set("KEY=@/app/private/key", "CLASSPATH=@/app/private/app.jar", "JAVA_HOME=@/app/private/jdk", "GONE=@/app/deleted")
	env, notices := w.in(false)
	w.want(env, `cat "$KEY"; echo edit >"$KEY"; cat @/app/private/key; echo $CLASSPATH $JAVA_HOME $GONE`,
		"secret\nsecret\n@/tree/private/app.jar @/tree/private/jdk @/tree/deleted")
	if len(notices) != 2 || !strings.HasPrefix(notices[1], "JAVA_HOME names private/jdk") {
		t.Errorf("got %q", notices)
	}
}

func TestOnlyOtherPeoplesProgramsComeFromTheCheckout(t *testing.T) {
	w := newWorld(t, `printf 'out\nnode_modules\n' >.gitignore
		for name in scripts/edited scripts/deleted out/linter out/rebuilt out/app out/server node_modules/.bin/runner cli/linked cli/unlinked
		do program $name 'echo checkout'; done
		mkdir -p cmd/server ../home/bin; touch cmd/server/main.go
		program out/compiled 'echo checkout # @/app/main.go'; program out/stub 'echo checkout # ../Gemfile'; ln -s ../cli/linked out/synonym
		ln -s @/link/cli ../home/package; ln -s ../package/linked ../package/unlinked @/app/out/linter ../home/bin`)
	w.sh(`cd tree; rm scripts/deleted cli/unlinked; printf '#!/bin/sh\necho worktree "$*"\n' | tee scripts/edited >cli/linked`)
	w.set("PATH=@/app/scripts:@/app/out:@/app/node_modules/.bin:@/home/bin:$PATH")
	env, notices := w.in(false)
	w.sh("mkdir tree/out; cp -p tree/cli/linked tree/out/rebuilt")
	w.want(env, "edited; linked a; rebuilt b; linter", "worktree \nworktree a\nworktree b\ncheckout")
	w.want(env, "for name in deleted unlinked app server runner compiled stub synonym; do if $name; then echo $name; fi; done", "")
	if len(notices) != 1 || !strings.HasSuffix(notices[0], ": out/linter, out/rebuilt") {
		t.Errorf("got %q", notices)
	}
}

func TestVenvsAreFoundAndStamped(t *testing.T) {
	w := newWorld(t, `for venv in .venv api/env tools/env unused ../outside; do mkdir -p $venv/bin $venv/lib/python3/site-packages; touch $venv/pyvenv.cfg; done; mkdir venv`)
	w.set("VIRTUAL_ENV=@/link/api/env", "PATH=@/app/tools/env/bin:@/outside/bin:$PATH")
	c := Read(t.Context(), w.root+"/app", w.env)
	paths, first := c.Venvs()
	if !slices.Equal(paths, []string{".venv", "api/env", "tools/env"}) {
		t.Errorf("got %q", paths)
	}
	w.sh("mkdir app/.venv/lib/python3/site-packages/__pycache__")
	_, used := c.Venvs()
	w.sh("cd app/.venv/lib/python3/site-packages; mkdir a-1.dist-info; touch a-1.dist-info/RECORD")
	if _, installed := c.Venvs(); used != first || installed == first {
		t.Errorf("stamps: %s, after use %s, after an install %s", first, used, installed)
	}
}

func BenchmarkRead(b *testing.B) {
	root := b.TempDir()
	for b.Loop() {
		Read(b.Context(), root, os.Environ())
	}
}
