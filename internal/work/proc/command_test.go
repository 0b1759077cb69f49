package proc

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestOutputKeepsBothStreamsOfAFailure(t *testing.T) {
	out, err := Output(t.Context(), Command{Args: []string{"sh", "-c", "cat; echo why >&2; exit 3"}, Stdin: strings.NewReader("in")})
	failure, ok := errors.AsType[*Failure](err)
	if string(out) != "in" || !ok || failure.Code != 3 || err.Error() != "sh exited with code 3: why" {
		t.Errorf("got %q, %v", out, err)
	}
}

func TestOutputDoesNotWaitForADaemonThatHoldsItsPipes(t *testing.T) {
	s := newScene(t)
	out, err := Output(t.Context(), Command{Args: s.sh(daemon(sleeper) + afterPids(1) + "echo done").Args, Dir: s.dir})
	left := s.survivors()
	if string(out) != "done\n" || err != nil || len(left) != 1 {
		t.Errorf("got %q, %v, with %v running", out, err, left)
	}
	for _, pid := range left {
		must(syscall.Kill(pid, syscall.SIGKILL))
	}
}

func TestACancelledToolMayCleanUp(t *testing.T) {
	s := newScene(t)
	ctx, cancel := context.WithCancel(t.Context())
	spec := s.sh(`trap 'echo tidy >file; exit 1' TERM; sh -c 'echo started; ` + sleeper + `' & wait`)
	_, err := Output(ctx, Command{Args: spec.Args, Dir: s.dir, Stdout: writerFunc(func(p []byte) (int, error) {
		cancel()
		return len(p), nil
	})})
	if !errors.Is(err, context.Canceled) || s.read("file") != "tidy\n" {
		t.Errorf("got %v and %q", err, s.read("file"))
	}
	s.until("the tool's children to end", func() bool { return len(s.survivors()) == 0 })
}

func TestProgramsAreFoundOnTheChildsPathAndNeverInItsFolder(t *testing.T) {
	s := scene{t, t.TempDir()}
	s.write("bin/tool", "#!/bin/sh\necho the user\\'s\n", 0o700)
	s.write("tool", "#!/bin/sh\necho the repository\\'s\n", 0o700)
	out, err := Output(t.Context(), Command{Args: []string{"tool"}, Dir: s.dir, Env: []string{"PATH=:.:" + s.dir + "/bin"}})
	if string(out) != "the user's\n" {
		t.Errorf("got %q, %v", out, err)
	}
}

func TestPWDNamesTheChildsFolder(t *testing.T) {
	s := newScene(t)
	if exit := s.run(Spec{Args: []string{"printenv", "PWD"}, Dir: s.dir, Env: []string{"PWD=/checkout"}}); exit.Tail != s.dir+"\n" {
		t.Errorf("got %+v", exit)
	}
}

func TestDetachStartsMusterInItsOwnSession(t *testing.T) {
	s := newScene(t)
	log := filepath.Join(s.dir, "logs", "run.log")
	must(Detach([]string{"muster", "exit 6"}, s.dir, nil, log))
	s.until("the log", func() bool { return strings.Contains(s.read("logs/run.log"), "Code:6 ") })
	if info, err := os.Stat(log); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the log is not private: %v, %v", info, err)
	}
}

func TestCtrlCIsLeftToAnInteractiveProgram(t *testing.T) {
	s := newScene(t)
	muster, out := s.self(nil, "interactive", `trap "" INT; echo $$ >>pids; sleep 1; echo finished`)
	s.untilPids(1)
	must(syscall.Kill(-muster.Process.Pid, syscall.SIGINT))
	if err := muster.Wait(); err != nil || out.String() != "finished\n<nil>" {
		t.Errorf("got %q, %v", out, err)
	}
}

func TestFreePortDoesNotRepeatItself(t *testing.T) {
	seen := map[int]bool{}
	for range 1000 {
		port, err := FreePort()
		if err != nil || port == 0 || seen[port] {
			t.Fatalf("got %d, %v after %d ports", port, err, len(seen))
		}
		seen[port] = true
	}
}
