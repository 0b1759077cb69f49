package agent

import (
	"context"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/BurntSushi/toml"

	"muster/internal/work/paths"
	"muster/internal/work/proc"
)

// These look for what would stop a run, before one is started. They see a company's policy only where it is a file.

func claudeObstacles(ctx context.Context, _ Agent, env []string, h *Health) {
	users := readClaudeSettings(env, "")
	if users.ManagedRulesOnly {
		h.Warnings = append(h.Warnings, Warning{"claude " + claudeManagedRulesOnly, policyFix})
	}
	if policy := claudePolicyFolder() + "/managed-mcp.json"; paths.Exists(policy) {
		h.Warnings = append(h.Warnings, Warning{Text: "claude has only the MCP servers in " + policy})
	}
	// Without these two programs, claude runs its commands unsandboxed.
	_, hasSocat := lookPath("socat", env)
	if bwrap, found := lookPath("bwrap", env); found && hasSocat && users.Sandbox.Enabled {
		_, exit := Agent{command: []string{bwrap}}.queryIn(ctx, proc.Spec{Env: env}, "--dev-bind", "/", "/", "--unshare-user", "--unshare-net", "/bin/sh", "-c", ":")
		if cause := sandboxFailure(exit.Tail); cause != "" {
			h.Problem, h.Fix = "claude "+ownSandboxFails+" ("+cause+")", claudeSandboxFix
		}
	}
}

func codexObstacles(ctx context.Context, a Agent, env []string, h *Health) {
	const policy = "/etc/codex/requirements.toml"
	var allowed struct {
		Approvals []string `toml:"allowed_approval_policies"`
		Sandboxes []string `toml:"allowed_sandbox_modes"`
	}
	_, _ = toml.DecodeFile(policy, &allowed) // Most machines have none.
	// codex falls back to the first that is allowed.
	asks := len(allowed.Approvals) > 0 && !slices.Contains(allowed.Approvals, "never")
	switch {
	case asks && allowed.Approvals[0] == "untrusted":
		h.Problem, h.Fix = "codex "+codexNeedsApproval+" in "+policy, policyFix
	case len(allowed.Sandboxes) > 0 && !slices.Contains(allowed.Sandboxes, codexWorkspace):
		h.Problem, h.Fix = "codex "+codexMayNotWrite+" in "+policy, policyFix
	case asks:
		h.Warnings = append(h.Warnings, Warning{"codex may ask for approvals, by " + policy + ", and in a run each is refused", policyFix})
	}
	if cause := codexSandboxFailure(ctx, a, codexReadOnly, proc.Spec{Env: env}); cause != "" {
		h.Problem, h.Fix, h.RunsWithSandboxOff = "codex "+ownSandboxFails+" ("+cause+")", codexSandboxFix, h.Problem == ""
	}
}

func geminiObstacles(_ context.Context, _ Agent, _ []string, h *Health) {
	folder := "/etc/gemini-cli/policies"
	if runtime.GOOS == "darwin" {
		folder = "/Library/Application Support/GeminiCli/policies"
	}
	if files, _ := filepath.Glob(folder + "/*.toml"); len(files) > 0 {
		h.Warnings = append(h.Warnings, Warning{Text: "the rules in " + folder + " outrank muster's: a tool that they allow is open to every role"})
	}
}
