//go:build real

package proc

import (
	"os"
	"runtime"
	"testing"

	"muster/internal/core/fail"
)

func confinedScene(t *testing.T) (scene, *Confinement) {
	if _, err := Confined(); err != nil {
		t.Fatal(err)
	}
	s := newScene(t)
	s.write("checkout/file", "kept", 0o600)
	s.write("checkout/work/file", "", 0o600)
	must(os.Symlink("checkout", s.dir+"/link"))
	return s, &Confinement{ReadOnly: []string{s.dir + "/link", s.dir + "/absent", os.DevNull}, Writable: []string{s.dir + "/link/work"}}
}

func TestAConfinedChildWritesAnywhereButTheCheckout(t *testing.T) {
	s, confine := confinedScene(t)
	for script, allowed := range map[string]bool{
		"echo oops >checkout/file": false, "echo oops >link/file": false, "rm checkout/file": false, "mkdir checkout/new": false,
		"mv checkout moved": false, "ln checkout/file hard && echo oops >hard": false,
		"cat checkout/file": true, "touch beside": true, "touch checkout/work/new": true, "echo >/dev/null": true,
	} {
		spec := s.sh(script)
		spec.Confine = confine
		if exit := s.run(spec); (exit.Code == 0) != allowed || s.read("checkout/file") != "kept" {
			t.Errorf("%s: got %+v", script, exit)
		}
	}
}

func TestNothingOutlivesAConfinedChild(t *testing.T) {
	s, confine := confinedScene(t)
	spec := s.sh(`trap 'sleep 0.2; echo tidy' TERM; ` + daemon(stubborn) + `sleep 600 & echo $$ >>pids; wait`)
	spec.Confine = confine
	p := s.start(spec)
	s.untilPids(2)
	p.Stop()
	if exit := s.wait(p); !exit.Stopped || exit.Tail != "tidy\n" {
		t.Errorf("got %+v", exit)
	}
	s.wantNoSurvivors()
}

func TestAConfinedProgramThatCannotStartIsAnError(t *testing.T) {
	s, confine := confinedScene(t)
	if _, err := Start(t.Context(), Spec{Args: []string{"./absent"}, Dir: s.dir, Confine: confine}); err == nil || fail.From(err, "").Code != fail.MissingTool {
		t.Errorf("got %v", err)
	}
}

func TestAChildsOwnSandboxWorks(t *testing.T) {
	s, confine := confinedScene(t)
	confine.OwnSandbox = true
	own := `bwrap --unshare-user --unshare-pid --unshare-net --ro-bind / / --dev /dev --proc /proc --bind "$PWD" "$PWD" `
	if runtime.GOOS == "darwin" {
		own = `sandbox-exec -p '(version 1)(allow default)' `
	}
	spec := s.sh(own + `sh -c 'echo made >inner; echo oops >checkout/file'`)
	spec.Confine = confine
	if exit := s.run(spec); s.read("inner") != "made\n" || sandboxNests() != (s.read("checkout/file") == "kept") {
		t.Errorf("got %+v", exit)
	}
}

func TestAConfinedChildLeavesServices(t *testing.T) { testServices(confinedScene(t)) }
