package config

import (
	"encoding/json"
	"net/netip"
	"strings"

	"muster/internal/core/plan"
	"muster/internal/core/settings"
	"muster/internal/core/text"
	"muster/internal/core/triage"
	"muster/internal/core/yamlfile"
)

// keys is every key of muster.yaml, bound to its place in s.
func keys(s *settings.Settings) field {
	return group(
		value("agent", "The agent for every role that names none. Default: the first of claude, codex, gemini, opencode on PATH.",
			textValue(), &s.Agent),
		value("model", "The model for every role that names none. Default: the agent's own.",
			textValue(), &s.Model),
		value("effort", "How hard the model thinks, for every role that does not say. Default: the agent's own setting.",
			oneOf(settings.Efforts), &s.Effort),
		value("fallback", "Agents to move to when a usage limit is reached.",
			list(textValue()), &s.Fallback),
		value("escalate", "Rungs: each rejection moves the author of code up one. Default: it stays as it is.",
			list(choice()), &s.Escalate),
		value("attempts", "Authors who compete for a change: how many, or one entry for each. Default: one author.",
			attempts(), &s.Attempts),
		key("agents", "Agents of your own, by name.",
			namedEntries(textValue(), agentKeys, &s.Agents)),
		key("roles", "What to change about a role, by its name.",
			namedEntries(roleName(), roleKeys, &s.Roles)),
		value("checks", "Shell commands that a change must pass. Default: detected.",
			list(check()), &s.Checks),
		value("setup", "Shell commands that make a new worktree ready. Default: detected.",
			list(check()), &s.Setup),
		value("probe", "Whether to find out that the checks read the changed files.",
			invertedSwitch(), &s.NoProbe),
		value("known_failures", "Whether tests that fail on the base too need your word, once.",
			oneOf([]settings.KnownFailures{settings.AskAboutFailures, settings.AllowFailures}), &s.KnownFailures),
		value("sandbox", "How closely agents and commands are held: not at all, out of your checkout, or away from your keys and the network too.",
			oneOf(settings.Sandboxes), &s.Sandbox),
		key("sandbox_allow", "What the strict sandbox lets through.", sandboxAllowKeys(&s.SandboxAllow)),
		value("autonomy", "How much a run decides without you.",
			oneOf(triage.Autonomies), &s.Autonomy),
		value("approvals", "Gates that ask at every autonomy: a product such as prd or architecture, a phase, or a step of your own.",
			list(textValue()), &s.Approvals),
		value("skip", "Phases and roles to leave out.",
			list(phaseOrRole()), &s.Skip),
		value("style", "The field that you speak from. Default: read from your words.",
			oneOf(triage.Styles), &s.Style),
		value("parallel", "Agents at once.",
			count(1000), &s.Parallel),
		value("check_parallel", "Worktrees that run their checks at once.",
			count(1000), &s.CheckParallel),
		key(machineKey, "Limits for all runs in all repositories. Only your own file can set them.",
			machineKeys(&s.Machine)),
		key("research", "The bounds of the research loop.", group(
			value("rounds", "Rounds at most, counting the first.",
				count(100), &s.Research.Rounds),
			value("confidence", "A worker that is less sure than this leaves a gap.",
				number("a number above 0 and at most 1", 1.0), &s.Research.Confidence),
		)),
		value("artifacts", "The folder that documents are committed in; it may hold {slug}. none keeps them off the branch.",
			artifacts(), &s.Artifacts),
		value("branch", "The name of a run's branch, with {slug}, {id}, {user} and {issue}.",
			branch(), &s.Branch),
		value("notify", "A shell command for when a run waits or ends. It gets $MUSTER_RUN, $MUSTER_STATUS and $MUSTER_MESSAGE.",
			command(), &s.Notify),
		key("engine", "The team engine. Default: runs are local.", group(
			value("temporal", "The Temporal server, as host:port.", textValue(), &s.Engine.Temporal),
			value("namespace", "The Temporal namespace.", textValue(), &s.Engine.Namespace),
			value("queue", "The task queue that workers take from.", textValue(), &s.Engine.Queue),
			value("remote", "The git remote that workers share.", textValue(), &s.Engine.Remote),
		)),
		value("routes", "A file that overrides the built-in words, paths and teams, relative to this one.",
			textValue(), &s.Routes),
		key("budget", "What a run may spend before it asks.", group(
			value("usd", "Dollars.", dollars(), &s.Budget.USD),
			value("tokens", "Tokens.", tokens(), &s.Budget.Tokens),
			value("steps", "Calls of agents.", count(1e9), &s.Budget.Steps),
		)),
		key("timeouts", "How long things may take.", group(
			value("step", "One call of an agent.", duration(), &s.Timeouts.Step),
			value("idle", "An agent's silence.", duration(), &s.Timeouts.Idle),
			value("check", "One check.", duration(), &s.Timeouts.Check),
		)),
		value("infer", "Settings that an agent may fill in when they are absent. Budgets, permissions and autonomy never are.",
			list(oneOf([]string{"checks", "setup"})), &s.Infer),
		key("steps", "Steps of your own, by name.",
			namedEntries(identifier(), stepKeys, &s.Steps)),
	)
}

func agentKeys(a *settings.Agent) field {
	return group(
		value("command", "A program that reads its brief on stdin and writes $MUSTER_RESULT.", arguments(), &a.Command),
		value("acp", "A program that speaks the Agent Client Protocol.", arguments(), &a.ACP),
	).oneKeyOf("command", "acp")
}

func sandboxAllowKeys(a *settings.SandboxAllow) field {
	host := validated(textValue(), func(typed string) (string, string) {
		// A range such as 10.0.0.0/8 would pass for one address with a path.
		_, notRange := netip.ParsePrefix(typed)
		if host, valid := settings.ParseHost(typed); valid && notRange != nil {
			return host.String(), ""
		}
		return "", "is no host; write example.com, *.example.com or localhost:5432"
	})
	variable := validated(textValue(), func(typed string) (string, string) {
		if name := strings.TrimPrefix(typed, "$"); text.Regexp(`^[\w*]+$`).MatchString(name) {
			return name, ""
		}
		return "", "is no name of a variable; write NPM_TOKEN or NPM_*, with no value"
	})
	return group(
		value("env", "Variables to keep, though they look like secrets. * matches any letters.", list(variable), &a.Env),
		value("hosts", "Hosts to reach, as NAME, NAME:PORT or *.DOMAIN.", list(host), &a.Hosts),
		value("paths", "Files and folders to read and write: absolute, from ~, or from the repository's root.", list(textValue()), &a.Paths),
		value("read", "Likewise, only to read.", list(textValue()), &a.Read),
	)
}

func roleKeys(r *settings.Role) field {
	return group(
		value("agent", "The agent that plays this role.", textValue(), &r.Agent),
		value("model", "Its model.", textValue(), &r.Model),
		value("effort", "How hard that thinks.", oneOf(settings.Efforts), &r.Effort),
		value("rules", "Sentences to add to its briefs.", list(textValue()), &r.Rules),
		value("use", "A Claude Code subagent, by its name, whose text, tools, model and effort the role takes.", textValue(), &r.Use),
	)
}

func stepKeys(s *settings.Step) field {
	return group(
		value("run", "A shell command.", command(), &s.Run),
		value("role", "A built-in role, or a Claude Code subagent by its name.", roleName(), &s.Role),
		value("kind", "What the role does. Default: review.", oneOf(plan.UserStepKinds), &s.Kind),
		value("prompt", "What the role is asked in this step.", textValue(), &s.Prompt),
		value("requires", "What must exist first. With none, the step runs only when asked for.", list(textValue()), &s.Requires),
		value("provides", "What exists after it.", list(textValue()), &s.Provides),
	).oneKeyOf("run", "role").checked(func(path string, n yamlfile.Node) error {
		if hasKey(n, "run") && (hasKey(n, "kind") || hasKey(n, "prompt")) {
			return n.Errorf("%s runs a command, so `kind` and `prompt` mean nothing to it; remove them, or use `role`", path)
		}
		return nil
	})
}

// builtInGates are the built-in names that `approvals` may list: a product, or the phase that makes it.
func builtInGates() []string {
	return append([]string{plan.ProductBrief, plan.ProductResearch, plan.ProductPRD, plan.ProductArchitecture,
		plan.ProductTasks, "plan", "split", plan.ProductChange, plan.ProductVerified}, text.Strings(plan.Phases)...)
}

// Schema returns the JSON Schema of muster.yaml.
func Schema() []byte {
	schema := keys(&settings.Settings{}).schema
	schema.Schema, schema.Title = "http://json-schema.org/draft-07/schema#", "muster.yaml"
	schema.Properties["$schema"] = textValue().schema
	data, err := json.MarshalIndent(schema, "", "  ")
	if err != nil {
		panic(err) // The schema is a constant, and a test makes it.
	}
	return append(data, '\n')
}
