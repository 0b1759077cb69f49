//go:build real

package detect

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// checkout is a small repository on disk.
type checkout struct {
	*testing.T
	dir string
}

func commit(t *testing.T, f files) checkout {
	t.Parallel()
	c := checkout{t, t.TempDir()}
	if err := os.CopyFS(c.dir, f.saved("clean")); err != nil {
		t.Fatal(err)
	}
	c.sh("git init -q && git add -A")
	return c
}

func (c checkout) try(command string) (string, error) {
	cmd := exec.Command("/bin/sh", "-c", command)
	cmd.Dir, cmd.Env = c.dir, append(os.Environ(), "CARGO_TARGET_DIR="+filepath.Join(c.dir, "target"))
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (c checkout) sh(command string) string {
	c.Helper()
	out, err := c.try(command)
	if err != nil {
		c.Fatalf("%s: %v\n%s", command, err, out)
	}
	return out
}

func TestSetUpRunsAgainOnTheSourceAndKeepsWhatIsInstalled(t *testing.T) {
	npm := files{
		".gitignore": "node_modules\nbuilt\n", "source": "1", "lib/package.json": `{"name": "lib", "version": "1.0.0"}`,
		"package.json": `{"scripts": {"prepare": "cp source built", "test": "node -e \"process.exit(+fs.readFileSync('built') - 1)\""}, "dependencies": {"lib": "file:lib"}}`,
	}
	python := files{
		".gitignore": ".venv\nbuilt\n*.egg-info\n__pycache__\n", "source": "1", "a.py": "", "test_a.py": "def test_built():\n    assert open('built').read() == '1'\n",
		"pyproject.toml": "[project]\nname = 'a'\nversion = '1'\n[build-system]\nrequires = ['setuptools']\nbuild-backend = 'setuptools.build_meta'\n[dependency-groups]\ntest = ['pytest']\n",
		"setup.py":       "import setuptools, shutil\nshutil.copy('source', 'built')\nsetuptools.setup(py_modules=['a'])\n",
	}
	for name, p := range map[string]struct {
		files        files
		lock, folder string
	}{
		"npm": {npm, "npm install --package-lock-only", "node_modules"},
		"uv":  {python, "uv lock", ".venv"},
		"pip": {python, "true", ".venv"},
	} {
		t.Run(name, func(t *testing.T) {
			c := commit(t, p.files)
			c.sh(p.lock + " && git add -A")
			found := Checks(os.DirFS(c.dir), Machine{Has: func(program string) bool { return program != "uv" || name == "uv" }})
			if len(found.Setup) != 1 || len(found.Checks) != 1 {
				t.Fatalf("got %+v", found)
			}
			c.sh(found.Setup[0].Run)
			c.sh(found.Checks[0].Run)
			if work := c.sh("git ls-files --others --modified --exclude-standard"); work != "" {
				t.Errorf("git takes this for work: %s", work)
			}
			c.sh("printf 2 >source && touch " + p.folder + "/.mark")
			c.sh(Again(found.Setup[0].Run))
			c.sh("test -f " + p.folder + "/.mark && grep -q 2 built")
			if out, err := c.try(found.Checks[0].Run); err == nil {
				t.Errorf("the check passed on what was built before:\n%s", out)
			}
		})
	}
}

func TestWarmKeepsOnlyThirdPartyCrates(t *testing.T) {
	f := files{
		"Cargo.toml": "[package]\nname = 'mine'\nversion = '0.1.0'\n[dependencies]\nitoa = '1'\nmine-too = { path = 'too' }\n[workspace]\n", "src/lib.rs": "", "tests/mine_it.rs": "",
		"too/Cargo.toml": "[package]\nname = 'mine-too'\nversion = '0.1.0'\n", "too/src/lib.rs": "",
	}
	c := commit(t, f)
	for _, command := range Installs(slices.Sorted(maps.Keys(f)), f.saved("clean")).Warm {
		c.sh(command)
	}
	if left := c.sh("ls target/debug/deps target/debug/.fingerprint"); !strings.Contains(left, "libitoa") || strings.Contains(left, "mine") {
		t.Errorf("left:\n%s", left)
	}
}
