package proc

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// testServices leaves a daemon that, once told to, writes more than a pipe holds.
func testServices(s scene, confine *Confinement) {
	var services Services
	var output strings.Builder
	chatty := `echo $$ >>pids; until [ -e go ]; do sleep 0.02; done; seq 100000 && seq 100000 >&2 && echo yes >spoke; exec sleep 600`
	spec := s.sh("sh -c '" + chatty + "' & " + daemon(sleeper) + afterPids(2) + "echo started; exit 3")
	spec.Services, spec.Confine, spec.Stdout = &services, confine, &output

	ctx, cancel := context.WithCancel(s.Context())
	exit, err := Run(ctx, spec)
	cancel()
	if want := (Exit{Code: 3, Tail: "started\n"}); err != nil || exit != want {
		s.Errorf("got %+v, %v", exit, err)
	}
	s.write("go", "", 0o600)
	s.until("the daemon to speak", func() bool { return s.read("spoke") != "" })
	if !services.Running() || len(s.survivors()) != 2 {
		s.Errorf("running: %v, with %v", services.Running(), s.survivors())
	}
	services.Stop()
	if services.Running() || output.String() != "started\n" {
		s.Errorf("running: %v, after %d bytes of output", services.Running(), output.Len())
	}
	s.wantNoSurvivors()
}

func TestServicesLiveUntilTheyAreStopped(t *testing.T) { testServices(newScene(t), nil) }

func TestServicesThatEndAreNoLongerRunning(t *testing.T) {
	s := newScene(t)
	var services Services
	for _, script := range []string{":", "until [ -e go ]; do sleep 0.02; done &"} {
		spec := s.sh(script)
		spec.Services = &services
		if s.run(spec); services.Running() != (script != ":") {
			t.Errorf("%s: running is %v", script, services.Running())
		}
	}
	s.write("go", "", 0o600)
	s.until("the service to end", func() bool { return !services.Running() })
	services.Stop()
}

func TestAStoppedChildLeavesNoServices(t *testing.T) {
	s := newScene(t)
	spec := s.sh(daemon(sleeper) + sleeper)
	spec.Services = &Services{}
	p := s.start(spec)
	s.untilPids(2)
	p.Stop()
	if exit := s.wait(p); !exit.Stopped || spec.Services.Running() {
		t.Errorf("got %+v", exit)
	}
	s.wantNoSurvivors()
}

func TestServicesEndWithMuster(t *testing.T) {
	s := newScene(t)
	muster, out := s.self([]string{"SERVICES=1"}, "muster", daemon(sleeper)+afterPids(1))
	if err := muster.Wait(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	lock, err := os.Open(filepath.Join(s.dir, "lock"))
	must(err)
	defer lock.Close()
	s.until("the lock", func() bool { return syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil })
	s.wantNoSurvivors()
}
