package proc

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"muster/internal/core/fail"
)

func TestAChildGetsItsInputFolderAndEnvironment(t *testing.T) {
	s := newScene(t)
	var stdout, stderr strings.Builder
	spec := s.sh(`wc -c | tr -d ' '; echo "$A,${GOMAXPROCS-unset},${HOME-unset}" >&2; echo here >file; exit 7`)
	spec.Env, spec.Stdin = []string{"PATH=" + os.Getenv("PATH"), "A=old", "A=b=c"}, strings.NewReader(strings.Repeat("x", 1e6))
	spec.Stdout, spec.Stderr = &stdout, &stderr
	exit := s.run(spec)
	if exit.Code != 7 || stdout.String() != "1000000\n" || stderr.String() != "b=c,unset,unset\n" || s.read("file") != "here\n" {
		t.Errorf("got %+v, stdout %q, stderr %q", exit, &stdout, &stderr)
	}
}

func TestHowAChildEnds(t *testing.T) {
	const short = 200 * time.Millisecond
	for name, c := range map[string]struct {
		script        string
		timeout, idle time.Duration
		want          Exit
	}{
		"both outputs keep their order": {script: "echo a; echo b >&2; echo c", want: Exit{Tail: "a\nb\nc\n"}},
		"by a signal":                   {script: "kill -KILL $$", want: Exit{Code: 137}},
		"by killing its own group":      {script: "kill -KILL 0", want: Exit{Code: 137}},
		"with no file of muster's":      {script: "for n in 3 4 5; do (: >&$n) 2>/dev/null && echo $n; done; :"},
		"too slow":                      {script: sleeper, timeout: short, want: Exit{Code: 143, TimedOut: true}},
		"silent":                        {script: sleeper, idle: short, want: Exit{Code: 143, Silent: true}},
		"frozen":                        {script: "kill -STOP $$", idle: short, want: Exit{Code: 143, Silent: true}},
		"with its supervisor frozen":    {script: "sleep 0.1; kill -STOP $PPID; " + sleeper, idle: time.Second, want: Exit{Code: 143, Silent: true}},
		"in time, though its leftovers are not": {
			script: daemon(stubborn) + afterPids(1), timeout: 1900 * time.Millisecond,
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			spec := s.sh(c.script)
			spec.Timeout, spec.Idle = c.timeout, c.idle
			if got := s.run(spec); got != c.want {
				t.Errorf("got %+v, want %+v", got, c.want)
			}
			s.wantNoSurvivors()
		})
	}
}

func TestOutputOnEitherStreamIsASignOfLife(t *testing.T) {
	for _, stream := range []string{"1", "2"} {
		t.Run(stream, func(t *testing.T) {
			s := newScene(t)
			spec := s.sh("for i in $(seq 25); do echo . >&" + stream + "; sleep 0.1; done")
			spec.Idle, spec.Stdout = 2*time.Second, io.Discard
			if exit := s.run(spec); exit.Silent || exit.Code != 0 {
				t.Errorf("got %+v", exit)
			}
		})
	}
}

func TestABusyChildIsNotSilent(t *testing.T) {
	s := newScene(t)
	spec := s.sh("sleep 1; " + sleeper)
	spec.Idle = 500 * time.Millisecond
	p := s.start(spec)
	p.Busy(true)
	s.untilPids(1)
	p.Busy(false)
	if exit := s.wait(p); !exit.Silent {
		t.Errorf("got %+v", exit)
	}
}

func TestNothingOutlivesAChildAndNoStrangerIsTouched(t *testing.T) {
	s := newScene(t)
	stranger := exec.Command("sleep", "600")
	must(stranger.Start())
	s.write("odd) S 1 1 (", "#!/bin/sh\necho $$ >>pids\nwhile :; do sleep 1; done\n", 0o700)
	exit := s.run(s.sh(daemon(sleeper) + daemon(stubborn) + daemon(`exec ./odd*`) + "sh -c '" + sleeper + "' & " + afterPids(4)))
	if exit.Code != 0 || exit.Stopped {
		t.Errorf("got %+v", exit)
	}
	s.wantNoSurvivors()
	must(stranger.Process.Signal(syscall.SIGUSR1))
	if _ = stranger.Wait(); exitCode(stranger.ProcessState) != 128+int(syscall.SIGUSR1) {
		t.Errorf("the stranger ended by %v", stranger.ProcessState)
	}
}

func TestAStoppedChildMayCleanUp(t *testing.T) {
	s := newScene(t)
	p := s.start(s.sh(`trap 'sleep 0.2 && echo tidy; exit 3' TERM; ` + daemon(sleeper) + `sleep 600 & echo $$ >>pids; wait`))
	s.untilPids(2)
	p.StopAfter(time.Millisecond)
	if exit, want := s.wait(p), (Exit{Code: 3, Stopped: true, Tail: "tidy\n"}); exit != want {
		t.Errorf("got %+v, want %+v", exit, want)
	}
	s.wantNoSurvivors()
}

func TestCancellingEndsAChildThatKeepsForking(t *testing.T) {
	s := newScene(t)
	ctx, cancel := context.WithCancel(t.Context())
	p, err := Start(ctx, s.sh(`trap "" TERM; while :; do `+daemon(stubborn)+`sleep 0.1; done`))
	must(err)
	s.untilPids(2)
	cancel()
	if exit, err := p.Wait(); !exit.Stopped || exit.Code != 137 || !errors.Is(err, context.Canceled) {
		t.Errorf("got %+v, %v", exit, err)
	}
	s.wantNoSurvivors()
}

func TestAKilledMustersLockLastsUntilItsChildrenAreGone(t *testing.T) {
	s := newScene(t)
	muster, _ := s.self(nil, "muster", daemon(stubborn)+sleeper)
	s.untilPids(2)
	must(syscall.Kill(-muster.Process.Pid, syscall.SIGKILL))
	_ = muster.Wait()
	lock, err := os.Open(filepath.Join(s.dir, "lock"))
	must(err)
	defer lock.Close()
	s.until("the lock", func() bool { return syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil })
	s.wantNoSurvivors()
}

func TestAKilledSupervisorTakesItsChildsGroupAlong(t *testing.T) {
	s := newScene(t)
	p := s.start(s.sh("sh -c '" + sleeper + "' & " + sleeper))
	s.untilPids(2)
	must(p.cmd.Process.Kill())
	if exit := s.wait(p); exit.Code != 137 {
		t.Errorf("got %+v", exit)
	}
	s.until("the group to end", func() bool { return len(s.survivors()) == 0 })
}

func TestCtrlCReachesMusterAlone(t *testing.T) {
	s := newScene(t)
	muster, out := s.self(nil, "muster", "echo $$ >>pids; "+afterPids(2))
	s.untilPids(1)
	must(syscall.Kill(-muster.Process.Pid, syscall.SIGINT))
	time.Sleep(100 * time.Millisecond)
	s.write("pids", "\n\n", 0o600)
	if err := muster.Wait(); err != nil || !strings.Contains(out.String(), "Code:0 ") {
		t.Errorf("got %s, %v", out, err)
	}
}

func TestTimeThatMusterIsStoppedDoesNotCount(t *testing.T) {
	s := newScene(t)
	muster, out := s.self([]string{"TIMEOUT=2s"}, "muster", "echo $$ >>pids; "+afterPids(2))
	s.untilPids(1)
	time.Sleep(100 * time.Millisecond)
	must(muster.Process.Signal(syscall.SIGSTOP))
	time.Sleep(2500 * time.Millisecond)
	must(muster.Process.Signal(syscall.SIGCONT))
	time.Sleep(200 * time.Millisecond)
	s.write("pids", "\n\n", 0o600)
	if err := muster.Wait(); err != nil || !strings.Contains(out.String(), "Code:0 TimedOut:false Silent:false") {
		t.Errorf("got %s, %v", out, err)
	}
}

func TestInputThatNeverEndsDoesNotHangWait(t *testing.T) {
	s := newScene(t)
	input, feed := io.Pipe()
	spec := s.sh("exit 4")
	spec.Stdin = input
	exit := s.run(spec)
	if _, err := feed.Write([]byte("late")); exit.Code != 4 || !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %+v, and %v from a late write", exit, err)
	}
}

type writerFunc func([]byte) (int, error)

func (w writerFunc) Write(p []byte) (int, error) { return w(p) }

func TestASlowWriterLosesNothingAndABrokenOneStopsNothing(t *testing.T) {
	s := newScene(t)
	total := 0
	spec := s.sh("head -c 300000 /dev/zero >&2 && head -c 300000 /dev/zero")
	spec.Stderr = writerFunc(func([]byte) (int, error) { return 0, syscall.ENOSPC })
	spec.Stdout = writerFunc(func(p []byte) (int, error) {
		time.Sleep(30 * time.Millisecond)
		total += len(p)
		return len(p), nil
	})
	if exit := s.run(spec); exit.Code != 0 || total != 300000 || len(exit.Tail) != tailSize {
		t.Errorf("got code %d, %d bytes and a tail of %d", exit.Code, total, len(exit.Tail))
	}
}

func TestAProgramThatCannotStartIsNamedWithTheCause(t *testing.T) {
	s := newScene(t)
	s.write("plain", "#!/bin/sh\n", 0o600)
	s.write("orphaned", "#!/no/such/shell\n", 0o700)
	s.write("windows", "#!/bin/sh\r\necho\r\n", 0o700)
	for program, cause := range map[string]string{
		"no-such-agent": "not on PATH", "./absent": "does not exist", "./plain": "chmod +x", "./orphaned": "#!", "./windows": "#!",
	} {
		_, err := Start(t.Context(), Spec{Args: []string{program}, Dir: s.dir})
		if err == nil || fail.From(err, "").Code != fail.MissingTool ||
			!strings.Contains(err.Error(), program) || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v", program, err)
		}
	}
	for cause, spec := range map[string]Spec{"empty": {}, "folder is missing": {Args: []string{"sh"}, Dir: s.dir + "/gone"}} {
		if _, err := Start(t.Context(), spec); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}

func BenchmarkStart(b *testing.B) {
	args := []string{"sh", "-c", ":"}
	b.Run("bare", func(b *testing.B) {
		for b.Loop() {
			must(exec.Command(args[0], args[1:]...).Run())
		}
	})
	for name, confine := range map[string]*Confinement{"supervised": nil, "confined": {ReadOnly: []string{b.TempDir()}}} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, err := Run(b.Context(), Spec{Args: args, Confine: confine})
				must(err)
			}
		})
	}
}
