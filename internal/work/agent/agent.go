// Package agent has a coding agent carry out one step: claude, codex, a server
// of the Agent Client Protocol, or any program that writes a result file.
package agent

import (
	"context"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"muster/internal/core/fail"
	"muster/internal/core/result"
	"muster/internal/core/run"
	"muster/internal/core/settings"
	"muster/internal/core/text"
	"muster/internal/work/proc"
	"muster/internal/work/sandbox"
)

// Access is what an agent may do in its worktree.
type Access int

// From no tools at all to editing files and running commands.
const (
	None Access = iota
	Read
	// Run adds any command to reading, for a worktree that is thrown away. Editing and MCP tools stay a reader's.
	Run
	Write
)

// Call is one step's work for an agent.
type Call struct {
	Kind   result.Kind
	Access Access
	Web    bool
	// Tools and Denied are a subagent file's, in Claude Code's names. They can only take rights away.
	Tools, Denied []string

	// FollowUp is sent instead of Brief when Conversation can be resumed.
	Brief, FollowUp string
	Conversation    run.Conversation
	Model           string
	Effort          settings.Effort
	BudgetUSD       float64

	// Dir is the worktree, and Tmp a writable folder outside it.
	Dir, Tmp string
	// Env is the agent's whole environment.
	Env []string
	// Checkout is the root of the user's own checkout.
	Checkout string
	// Original is the user's own where Checkout is only a scratch copy, which lacks its untracked files.
	Original string

	Timeout, Idle time.Duration
	Confine       *proc.Confinement
	// Sandbox is set in a strict one, and then makes the agent's Confine.
	Sandbox *sandbox.Box
	// SandboxOff lets an agent whose own sandbox cannot start run with none.
	SandboxOff bool
	// Hold are locked files that stay open until all the agent's processes have ended.
	Hold []*os.File

	// Log gets a transcript in plain text, in whole lines, with keys masked. It may be nil.
	Log io.Writer
	// Began is told of the conversation as soon as that has an id. It may be nil.
	Began func(run.Conversation)
}

// Reply holds a Result or a Fault, or after cancellation neither.
type Reply struct {
	Result *result.Result
	Fault  *run.Fault
	Usage  run.Usage
	// Conversation is empty when there is none worth resuming.
	Conversation run.Conversation
	// Refused lists what the agent tried and was not allowed to do, as far as it tells.
	Refused []string
	// Hindrance names a policy behind those refusals, which would meet another try too.
	Hindrance string
}

// InstructionPaths are the files that agents read as instructions or settings, as globs from the repository's root.
var InstructionPaths = []string{
	"**/CLAUDE.md", "**/CLAUDE.local.md", "**/.claude/**", ".mcp.json",
	"**/AGENTS.md", "**/AGENTS.override.md", ".agents/**", ".codex/**",
	"**/GEMINI.md", ".gemini/**",
	"opencode.json", "opencode.jsonc", ".opencode/**",
}

// Agent is how muster drives one agent's program. It carries out calls, any number at once.
type Agent struct {
	name    string
	command []string
	// runTurn starts the agent's process, gives it the prompt, and notes in the turn what comes of it.
	runTurn func(context.Context, *turn)
	// reopen and account are nil for an agent that cannot show a conversation, or tell of its login.
	reopen  func(id, dir string) []string
	account func(ctx context.Context, a Agent, env []string) (loggedIn *bool, subscription bool)
	// obstacles, if set, adds what this machine or a company's policy keeps the agent from doing.
	obstacles func(ctx context.Context, a Agent, env []string, h *Health)
	// needs is nil for an agent of which muster knows no login or endpoint.
	needs func(Call) sandbox.Agent
	// install and login are what the user runs to get a built-in agent going.
	install, login string
	// oldest is the oldest version that is known to hand back a result, and sound the oldest in which nothing was found missing.
	oldest, sound string
}

// builtIn lists the agents that need no configuration, in order of preference.
var builtIn = []Agent{
	{name: "claude", command: []string{"claude"}, runTurn: runClaude, needs: claudeNeeds, reopen: claudeReopen, oldest: "2.1.200", sound: claudeKeepsAttachments, obstacles: claudeObstacles,
		install: "npm install -g @anthropic-ai/claude-code", login: "claude auth login", account: claudeAccount},
	{name: "codex", command: []string{"codex"}, runTurn: runCodex, needs: codexNeeds, reopen: codexReopen, oldest: "0.145.0", sound: "0.160.0", obstacles: codexObstacles,
		install: "npm install -g @openai/codex", login: "codex login", account: codexAccount},
	{name: "gemini", command: []string{"gemini"}, runTurn: runGemini, needs: geminiNeeds, reopen: reopenACP("gemini", "--resume"), oldest: "0.40.0", sound: "0.72.0", obstacles: geminiObstacles,
		install: "npm install -g @google/gemini-cli", login: "gemini", account: geminiAccount},
	{name: "opencode", command: []string{"opencode"}, runTurn: runOpencode, needs: opencodeNeeds, reopen: reopenACP("opencode", "--session"), oldest: "1.15.0", sound: "1.18.33",
		install: "npm install -g opencode-ai", login: "opencode auth login"},
}

// byName returns the built-in agents and the user's own. The user's replace the built-in ones.
func byName(own map[string]settings.Agent) map[string]Agent {
	known := map[string]Agent{}
	for _, a := range builtIn {
		known[a.name] = a
	}
	for name, given := range own {
		known[name] = Agent{name: name, command: given.Command, runTurn: runCommand}
		if len(given.ACP) > 0 {
			known[name] = Agent{name: name, command: given.ACP, runTurn: runACP}
		}
	}
	return known
}

// Names lists the built-in agents and the user's own, whether or not they are installed here.
func Names(own map[string]settings.Agent) []string { return slices.Sorted(maps.Keys(byName(own))) }

// Installed lists those of them that Find finds.
func Installed(own map[string]settings.Agent, env []string) []string {
	return slices.DeleteFunc(Names(own), func(name string) bool {
		_, missing := Find(name, own, env)
		return missing != nil
	})
}

// Find returns the agent of that name: one of the user's own, or else a built-in one.
func Find(name string, own map[string]settings.Agent, env []string) (Agent, error) {
	a, ok := byName(own)[name]
	if !ok || len(a.command) == 0 {
		names := Names(own)
		hint := "use one of " + strings.Join(names, ", ")
		if near := text.Nearest(name, names); near != "" && near != name {
			hint = "use " + near
		}
		return a, fail.New(fail.MissingTool, "there is no agent %q: %s, or give its command under `agents` in muster.yaml", name, hint)
	}
	program, ok := lookPath(a.command[0], env)
	switch {
	case !ok && a.install != "":
		return a, fail.New(fail.MissingTool, "the agent %s is not on PATH: install it with `%s`, or choose another with --agent", name, a.install)
	case !ok:
		return a, fail.New(fail.MissingTool, "the agent %s runs %q, which is missing or not executable: install it, or mend `agents` in your configuration", name, a.command[0])
	}
	a.command = append([]string{program}, a.command[1:]...)
	return a, nil
}

// Default names the first built-in agent that is installed.
func Default(env []string) (string, error) {
	var names []string
	for _, a := range builtIn {
		if _, ok := lookPath(a.command[0], env); ok {
			return a.name, nil
		}
		names = append(names, a.name)
	}
	return "", fail.New(fail.MissingTool, "no agent is on PATH (looked for %s): install one, as with `%s`, or name your own under `agents` in muster.yaml; `muster demo` needs none",
		strings.Join(names, ", "), builtIn[0].install)
}

// Reopen returns the command that opens a conversation for a person, to be run in dir, or nil if there is none.
func Reopen(c run.Conversation, dir string) []string {
	for _, a := range builtIn {
		if a.name == c.Agent && c.ID != "" && a.reopen != nil {
			return a.reopen(c.ID, dir)
		}
	}
	return nil
}

// lookPath searches env's PATH, and never muster's own. A relative path is left to be found in the checkout.
func lookPath(program string, env []string) (string, bool) {
	if isRelative(program) {
		return program, true
	}
	path, err := proc.LookPath(program, "", []string{"PATH=" + proc.Getenv(env, "PATH")})
	return path, err == nil
}

func isRelative(program string) bool {
	return strings.Contains(program, "/") && !filepath.IsAbs(program)
}
