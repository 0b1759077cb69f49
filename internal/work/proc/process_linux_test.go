package proc

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func TestSupervisorsStartAfterTheBinaryWasReplaced(t *testing.T) {
	s := scene{t, t.TempDir()}
	binary := filepath.Join(s.dir, "muster")
	must(exec.Command("cp", self(), binary).Run())
	cmd := exec.Command(binary, "muster", "exit 5")
	cmd.Dir, cmd.Env = s.dir, append(os.Environ(), "REPLACE=1")
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "Code:5 ") {
		t.Errorf("got %s, %v", out, err)
	}
}

func TestASupervisorRunsBeforeTheLargePackagesStart(t *testing.T) {
	cmd := exec.Command(self(), "/bin/sh", "sh", "-c", ":")
	cmd.Args[0], cmd.Env = "muster-supervisor", []string{"GODEBUG=inittrace=1"}
	control, open, err := os.Pipe()
	must(err)
	defer closeAll(control, open)
	status, err := os.Create(filepath.Join(t.TempDir(), "status"))
	must(err)
	defer closeAll(status)
	cmd.ExtraFiles = []*os.File{control, status}
	trace, err := cmd.CombinedOutput()
	// Every large library needs package unicode.
	if err != nil || !strings.Contains(string(trace), "init os @") || strings.Contains(string(trace), "init unicode @") {
		t.Errorf("got %v after:\n%s", err, trace)
	}
}

func TestAFloodOfOutputTakesNoMemory(t *testing.T) {
	s := scene{t, t.TempDir()}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	exit := s.run(s.sh("head -c 1000000000 /dev/zero; echo the end"))
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 5e6 || !strings.HasSuffix(exit.Tail, "the end\n") {
		t.Errorf("allocated %d bytes; code %d", allocated, exit.Code)
	}
}

func TestChildrenRunUnconfinedWhereBubblewrapMayNotRun(t *testing.T) {
	s := scene{t, t.TempDir()}
	s.write("bin/bwrap", "#!/bin/sh\necho no namespaces >&2; exit 1\n", 0o700)
	muster, out := s.self([]string{"CONFINE=.", "PATH=" + s.dir + "/bin:" + os.Getenv("PATH")}, "muster", "exit 5")
	if err := muster.Wait(); err != nil || !strings.Contains(out.String(), "Code:5 ") || !strings.Contains(out.String(), "no namespaces") {
		t.Errorf("got %s, %v", out, err)
	}
}
