package agent

import (
	"io"
	"os"
	"path/filepath"
	"slices"

	"muster/internal/core/lists"
	"muster/internal/core/run"
	"muster/internal/core/text"
	"muster/internal/work/sandbox"
)

// enterSandbox gives the turn the confinement of its agent. What it returns ends that.
func (t *turn) enterSandbox() io.Closer {
	if t.Sandbox == nil {
		return io.NopCloser(nil)
	}
	var needs sandbox.Agent
	if t.needs != nil {
		needs = t.needs(t.Call)
	}
	self, _ := os.Executable() // It serves results.
	needs.Command = slices.Concat(needs.Command, t.command, []string{self})
	confine, ways, err := t.Sandbox.ForAgent(needs)
	if err != nil {
		t.fail(run.Blocked, "cannot be put into the sandbox: %v", err)
		return io.NopCloser(nil)
	}
	t.Confine = confine
	return ways
}

// confine fits muster's sandbox, where there is one, to the agent. With readOnly it protects the worktree, which the
// user's own settings for the agent might open. ownSandbox says that the agent sandboxes its commands itself.
func (t *turn) confine(readOnly, ownSandbox bool) {
	if t.Confine == nil {
		return
	}
	c := *t.Confine // It is the caller's.
	if c.OwnSandbox = ownSandbox; readOnly {
		c.ReadOnly = lists.Union(c.ReadOnly, t.Dir)
		c.Writable = lists.Union(lists.Without(c.Writable, t.Dir), filepath.Dir(t.scratch))
	}
	t.Confine = &c
}

// sandboxFailure returns the line with which bubblewrap or Seatbelt says that it could not start, or "".
func sandboxFailure(output string) string {
	return text.Regexp(`(?m)^(bwrap|sandbox-exec|apply-seccomp): .*(namespace|uid map|gid map|setgroups|RTM_NEW|sandbox_apply|not permitted|[Pp]ermission denied).*`).FindString(output)
}

const (
	ownSandboxFails  = "cannot start its own sandbox here, so every command would fail"
	ownSandboxFix    = "allow bubblewrap user namespaces (on Ubuntu by an AppArmor profile, in a container by its seccomp profile), or start muster outside any other sandbox"
	codexSandboxFix  = ownSandboxFix + "; on a machine with nothing to lose, `sandbox: off` lets it run with none"
	claudeSandboxFix = "turn off sandbox.enabled in its settings, or " + ownSandboxFix
)
