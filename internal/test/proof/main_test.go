// Package proof holds only tests. They build the muster binary and hold it to its promises from outside.
//
//	go test ./internal/test/proof                                      stores written by earlier versions
//	go test -tags real ./internal/test/proof                           whole runs through the real agent CLIs
//	go test -tags real -run - -bench Levels ./internal/test/proof      calls and bytes for each level
//	go test -tags soak -timeout 0 ./internal/test/proof -kills 1000    SIGKILL at random moments
package proof

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"muster/internal/core/run"
	"muster/internal/test/gittest"
	_ "muster/internal/view/cli" // So that a change to the program voids cached results.
)

// beforeTests is set by the tests that run real CLIs.
var beforeTests = func() {}

func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == agentName {
		exitOn(serveAgent())
		return
	}
	beforeTests()
	bin, err := os.MkdirTemp("", "proof-bin-")
	exitOn(err)
	defer os.RemoveAll(bin)
	exitOn(install(bin))
	gittest.Isolate()
	m.Run()
}

func exitOn(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// install puts muster and the scripted agent first on PATH.
func install(bin string) error {
	build := exec.Command("go", "build", "-buildvcs=false", "-o", bin, "muster/cmd/muster")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("build muster: %w\n%s", err, out)
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if err := os.Symlink(self, filepath.Join(bin, agentName)); err != nil {
		return err
	}
	return os.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
}

// Pinned flags keep these tests independent of triage.
const (
	asFix     = "--type bug_fix --level simple --risk medium --entry bug-fix --autonomy auto"
	asProject = "--type feature --level complex --risk medium --entry new-project"
)

// project is a repository, and the whole environment that muster gets there.
type project struct {
	gittest.Repo
	t   testing.TB
	env []string
}

// newProject has a check that fails while anything in src says BROKEN.
func newProject(t testing.TB, env []string, config string, more gittest.Files) project {
	t.Helper()
	files := gittest.Files{
		"README.md":   "# Notes\n\nA smal notes app.\n",
		"src/app.txt": "version 1\n",
		"check.sh":    "if grep -rq BROKEN src; then echo 'the widget is broken'; exit 1; fi\n",
		"muster.yaml": "checks: [sh check.sh]\n" + config + "\n",
	}
	maps.Copy(files, more)
	return project{Repo: gittest.New(t, files), t: t, env: env}
}

func (p project) command(args ...string) *exec.Cmd {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env = p.Dir, append([]string{"GIT_CONFIG_NOSYSTEM=1"}, p.env...)
	return cmd
}

// exits runs muster, which must end with the code, and returns its stdout.
func (p project) exits(code int, args ...string) []byte {
	p.t.Helper()
	var stderr bytes.Buffer
	cmd := p.command(append([]string{"muster"}, args...)...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if cmd.ProcessState.ExitCode() != code {
		p.t.Fatalf("muster %q: want exit %d, got %v\n%s\n%s", args, code, err, &stderr, out)
	}
	return out
}

func (p project) view(code int, args ...string) run.View {
	p.t.Helper()
	return decode[run.View](p.t, p.exits(code, append(args, "--json")...))
}

func (p project) runs() []run.View {
	p.t.Helper()
	return decode[[]run.View](p.t, p.exits(0, "status", "--json"))
}

func runArgs(request, flags string) []string {
	return append([]string{"run", request}, strings.Fields(flags)...)
}

func (p project) file(v run.View, path string) string {
	p.t.Helper()
	return p.Git("show", v.Branch+":"+path)
}

func decode[T any](t testing.TB, data []byte) (value T) {
	t.Helper()
	if err := json.Unmarshal(data, &value); err != nil {
		t.Fatalf("%v in: %s", err, data)
	}
	return value
}

func wantVerified(t testing.TB, v run.View) {
	t.Helper()
	if v.Status != run.Done || !v.Verified {
		t.Fatalf("run %s is %s and not verified: %s %v", v.ID, v.Status, v.Unverified, v.Error)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
