package proof

import (
	"archive/zip"
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"muster/internal/core/run"
	"muster/internal/test/gittest"
)

var update = flag.Bool("update", false, "write a new fixture beside the old ones")

// listing, in a fixture, is what `muster status --json` printed when it was made.
const listing = ".git/listing.json"

// halfDone is what the author of an interrupted run had written.
const halfDone = "half done"

// TestFixtures opens the stores in testdata, each a repository as some version of muster left it.
// Never edit one. Before a release, and when the stored format grows, add another:
//
//	go test ./internal/test/proof -run Fixtures -update
func TestFixtures(t *testing.T) {
	archives, err := filepath.Glob("testdata/store-*.zip")
	must(t, err)
	if *update {
		archives = append(archives, fmt.Sprintf("testdata/store-%d.zip", len(archives)+1))
		makeFixture(t, archives[len(archives)-1])
	}
	if len(archives) == 0 {
		t.Fatal("there is no fixture")
	}
	for _, archive := range archives {
		t.Run(filepath.Base(archive), func(t *testing.T) { resumeFixture(t, archive) })
	}
}

func resumeFixture(t *testing.T, archive string) {
	files, err := zip.OpenReader(archive)
	must(t, err)
	defer files.Close()
	dir := gittest.TempDir(t)
	must(t, os.CopyFS(dir, files))
	p := project{Repo: gittest.At(t, dir), t: t, env: scriptedEnv(t, nil)}
	p.Git("read-tree", "HEAD")

	stored, listed := decode[[]run.View](t, []byte(p.Read(listing))), p.runs()
	if len(listed) != len(stored) {
		t.Fatalf("want %d runs, got %d", len(stored), len(listed))
	}
	var statuses []run.Status
	for i, was := range stored {
		statuses = append(statuses, was.Status)
		for _, now := range []run.View{listed[i], p.view(0, "status", was.ID)} {
			// Format 1 left a call that was cut short out of its count.
			if cutShort := now.Calls - was.Calls; outline(now) != outline(was) || cutShort != 0 && (cutShort != 1 || was.Status != run.Interrupted) {
				t.Errorf("the run was\n%s with %d calls, and now reads as\n%s with %d", outline(was), was.Calls, outline(now), now.Calls)
			}
		}
		if report := p.exits(0, "report", was.ID); !bytes.Contains(report, []byte(was.Title)) {
			t.Errorf("the report lacks %q:\n%s", was.Title, report)
		}
		finish(p, was)
	}
	for _, want := range []run.Status{run.Done, run.Waiting, run.Interrupted} {
		if !slices.Contains(statuses, want) {
			t.Errorf("no run is %s", want)
		}
	}
}

func outline(v run.View) string {
	return fmt.Sprint(v.ID, " ", v.Status, " ", v.Title, " ", v.Branch, " ", v.Commit, " ", v.Verified, " ", len(v.Asks))
}

// finish drives a stored run to its end, approving its gates.
func finish(p project, was run.View) {
	command := "resume"
	if was.Status == run.Waiting {
		command = "approve"
	}
	for gates := 0; gates < 10; gates++ {
		cmd := p.command("muster", command, was.ID)
		if _ = cmd.Run(); cmd.ProcessState.ExitCode() != 3 {
			break
		}
		command = "approve"
	}
	v := p.view(0, "resume", was.ID)
	wantVerified(p.t, v)
	for _, old := range was.Steps {
		same := func(step run.StepView) bool { return step.ID == old.ID && step.Ended.Equal(old.Ended) }
		if old.Status == run.Done && !slices.ContainsFunc(v.Steps, same) {
			p.t.Errorf("%s of run %s had finished, and is gone or ran again", old.ID, was.ID)
		}
	}
	if was.Title == stoppedTitle && p.file(v, "src/half.txt") != halfDone {
		p.t.Error("the interrupted author's edit is lost")
	}
}

const stoppedTitle = "Fix the lost title"

func makeFixture(t *testing.T, archive string) {
	const hang = "echo " + halfDone + ` >src/half.txt; touch "$HOME/hangs"; sleep 600`
	env := scriptedEnv(t, gittest.Files{
		"build.1.sh": "echo BROKEN >src/app.txt", "build.2.sh": "echo mended >src/app.txt",
		"build.2.json": `{"lessons": ["Run check.sh first."], "decisions": [{"title": "Keep notes as text"}]}`,
		"build.3.sh":   hang,
	})
	p := newProject(t, env, agentConfig, nil)
	wantVerified(t, p.view(0, runArgs("Fix the crash when a note is saved", asFix)...))
	p.view(3, runArgs("Build a notes service", asProject+" --autonomy guided")...)
	interrupt(p, syscall.SIGINT, runArgs(stoppedTitle, asFix)...)
	interrupt(p, syscall.SIGKILL, runArgs("Fix the order of notes", asFix)...)
	for slices.ContainsFunc(p.runs(), func(v run.View) bool { return v.Status == run.Running }) {
		time.Sleep(20 * time.Millisecond)
	}
	p.Write(gittest.Files{listing: string(p.exits(0, "status", "--json"))})
	// Worktrees are outside the repository, and git's records of them hold this machine's paths.
	p.Sh("cd .git; rm -rf worktrees logs hooks index")
	wantNothingOfThisMachine(p)

	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	must(t, errors.Join(w.AddFS(os.DirFS(p.Dir)), w.Close()))
	file, err := os.OpenFile(archive, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	must(t, err)
	_, err = packed.WriteTo(file)
	must(t, errors.Join(err, file.Close()))
}

// interrupt starts muster, and signals it once an agent has made the file $HOME/hangs.
func interrupt(p project, signal syscall.Signal, args ...string) {
	cmd := p.command(append([]string{"muster"}, args...)...)
	must(p.t, cmd.Start())
	out, err := p.command("sh", "-c", `for n in $(seq 600); do rm "$HOME/hangs" && exit; sleep 0.1; done; exit 1`).CombinedOutput()
	must(p.t, cmd.Process.Signal(signal))
	_ = cmd.Wait() // It was made to fail.
	if err != nil {
		p.t.Fatalf("the author never began: %s", out)
	}
}

func wantNothingOfThisMachine(p project) {
	host, err := os.Hostname()
	must(p.t, err)
	telltales := []string{p.t.Name(), filepath.Clean(os.TempDir()) + "/", "@" + host, os.Getenv("HOME") + "/"}
	contents := map[string]string{"git's objects": p.Git("cat-file", "--batch-all-objects", "--batch")}
	must(p.t, fs.WalkDir(os.DirFS(p.Dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			contents[path] = p.Read(path)
		}
		return err
	}))
	for path, content := range contents {
		for _, telltale := range telltales {
			if strings.Contains(content, telltale) {
				p.t.Fatalf("%s holds %q", path, telltale)
			}
		}
	}
}
