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
	"muster/internal/store"
	"muster/internal/test/gittest"
)

var update = flag.Bool("update", false, "write a new fixture beside the old ones")

// listing, in a fixture, is what `muster status --json` printed when it was made.
const listing = ".git/listing.json"

// halfDone is what the author of an interrupted run had written.
const halfDone = "half done"

const secondWins = `{"winner": 2}`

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
		t.Run(filepath.Base(archive), func(t *testing.T) { resumeFixture(t, unpack(t, archive)) })
	}
	if format := newestFormat(unpack(t, archives[len(archives)-1])); format != run.Version {
		t.Errorf("the last fixture has events up to format %d, and muster writes format %d; add one", format, run.Version)
	}
}

func newestFormat(p project) (newest int) {
	stored := store.New(filepath.Join(p.Dir, ".git", "muster"))
	defer stored.Close()
	runs, err := stored.Runs(0)
	must(p.t, err)
	for _, row := range runs {
		events, err := stored.Events(row.ID, 0)
		must(p.t, err)
		for _, event := range events {
			newest = max(newest, event.Version)
		}
	}
	return newest
}

func unpack(t *testing.T, archive string) project {
	files, err := zip.OpenReader(archive)
	must(t, err)
	defer files.Close()
	dir := gittest.TempDir(t)
	must(t, os.CopyFS(dir, files))
	p := project{Repo: gittest.At(t, dir), t: t, env: scriptedEnv(t, gittest.Files{"select.1.json": secondWins})}
	p.Git("read-tree", "HEAD")
	return p
}

func resumeFixture(t *testing.T, p project) {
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
	}
	// A run that comes after another is finished after it.
	slices.SortFunc(stored, func(a, b run.View) int { return a.Created.Compare(b.Created) })
	for _, was := range stored {
		finish(p, was)
	}
	for _, want := range []run.Status{run.Done, run.Waiting, run.Interrupted} {
		if !slices.Contains(statuses, want) {
			t.Errorf("no run is %s", want)
		}
	}
}

func outline(v run.View) string {
	return fmt.Sprint(v.ID, " ", v.Status, " ", v.Title, " ", v.Branch, " ", v.Commit, " ", v.Verified, " ", len(v.Asks), " ", v.After, " ", len(v.Attempts))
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
	if was.After != "" {
		leader := p.view(0, "status", was.After)
		if p.Git("merge-base", leader.Branch, v.Branch) != leader.Commit {
			p.t.Errorf("run %s does not build on run %s", v.ID, leader.ID)
		}
	}
}

const stoppedTitle = "Fix the lost title"

func makeFixture(t *testing.T, archive string) {
	const hang = "echo " + halfDone + ` >src/half.txt; touch "$HOME/hangs"; sleep 600`
	env := scriptedEnv(t, gittest.Files{
		"build.1.sh": "echo BROKEN >src/app.txt", "build.2.sh": "echo mended >src/app.txt",
		"build.2.json": `{"lessons": ["Run check.sh first."], "decisions": [{"title": "Keep notes as text"}]}`,
		"build.3.sh":   "echo one >src/sort.txt", "build.4.sh": "echo other >src/sort.txt", "build.5.sh": "echo next >src/list.txt",
		"build.6.sh": hang, "select.1.json": secondWins,
	})
	p := newProject(t, env, agentConfig+"\nescalate: [{model: large}]", nil)
	retried := p.view(0, runArgs("Fix the crash when a note is saved", asFix)...)
	wantVerified(t, retried)
	p.exits(0, "revise", retried.ID, "Why did it crash?")
	competed := p.view(0, runArgs("Fix the sorting of tags", asFix+" --attempts 2")...)
	wantVerified(t, p.view(0, runArgs("Fix the list of tags", asFix+" --after "+competed.ID)...))
	waiting := p.view(3, runArgs("Build a notes service", asProject+" --autonomy guided")...)
	interruptOnce(p, syscall.SIGINT, func() bool { return slices.ContainsFunc(p.runs(), func(v run.View) bool { return v.Queued }) },
		runArgs("Fix the export of notes", asFix+" --after "+waiting.ID)...)
	interrupt(p, syscall.SIGINT, runArgs(stoppedTitle, asFix)...)
	interrupt(p, syscall.SIGKILL, runArgs("Fix the order of notes", asFix)...)
	interrupt(p, syscall.SIGINT, runArgs("Fix the search for notes", asFix+" --attempts 2")...)
	for slices.ContainsFunc(p.runs(), func(v run.View) bool { return v.Status == run.Running }) {
		time.Sleep(20 * time.Millisecond)
	}
	p.Write(gittest.Files{listing: string(p.exits(0, "status", "--json"))})
	// Worktrees are outside the repository, and the records of them hold this machine's paths.
	p.Sh("cd .git; rm -rf worktrees muster/worktrees logs hooks index")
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
	interruptOnce(p, signal, func() bool { return p.command("sh", "-c", `rm "$HOME/hangs"`).Run() == nil }, args...)
}

func interruptOnce(p project, signal syscall.Signal, reached func() bool, args ...string) {
	cmd := p.command(append([]string{"muster"}, args...)...)
	must(p.t, cmd.Start())
	defer func() {
		must(p.t, cmd.Process.Signal(signal))
		_ = cmd.Wait() // It was made to fail.
	}()
	for range 600 {
		if reached() {
			return
		}
		time.Sleep(100 * time.Millisecond)
	}
	p.t.Fatalf("muster %q never came so far", args)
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
