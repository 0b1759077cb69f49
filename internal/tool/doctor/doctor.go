// Package doctor looks at all that a run would depend on, and says how to mend what is wrong.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"muster/internal/app"
	"muster/internal/config"
	"muster/internal/core/lists"
	"muster/internal/core/role"
	"muster/internal/core/settings"
	"muster/internal/core/text"
	"muster/internal/store"
	"muster/internal/work/agent"
	"muster/internal/work/proc"
	"muster/internal/work/workspace"
)

// Finding is one thing that doctor looked at.
type Finding struct {
	// Topic is a word or two, such as "git" or "agent claude".
	Topic string `json:"topic"`
	// Text says what was found.
	Text string `json:"text"`
	// Problem is set when runs would fail. A finding with a Fix and no Problem is a warning.
	Problem bool   `json:"problem,omitempty"`
	Fix     string `json:"fix,omitempty"`
}

// problemOf makes a problem of an error, whose second line is the way out if it has one.
func problemOf(topic string, err error, otherwise string) Finding {
	cause, fix, _ := strings.Cut(err.Error(), "\n")
	return Finding{Topic: topic, Text: cause, Problem: true, Fix: cmp.Or(fix, otherwise)}
}

// Examine looks at all that a run in dir would depend on. It calls no model, and changes nothing.
func Examine(ctx context.Context, dir string, env []string) []Finding {
	version, err := workspace.Version(ctx)
	if err != nil {
		return []Finding{problemOf("git", err, "install git 2.38 or later")}
	}
	findings := []Finding{{Topic: "git", Text: version}}
	a, err := app.Open(ctx, dir, env)
	if err != nil {
		return append(findings, problemOf("repository", err, "see what git says: git status"))
	}
	defer a.Close()
	findings = append(findings, repositoryHealth(ctx, a), storeHealth(a))
	if warning := a.Store.NetworkWarning(); warning != "" {
		findings = append(findings, Finding{Topic: "store", Text: warning, Fix: store.NetworkFix})
	}

	a.Notice = func(notice string) {
		findings = append(findings, Finding{Topic: "configuration", Text: notice})
	}
	p, err := a.Planner(ctx, app.Options{})
	if err != nil {
		return append(findings, problemOf("configuration", err, "mend that line; docs/configuration.md lists every key"))
	}
	runsHere := a.Engines.For(p.Settings.Engine).RunsHere()
	findings = append(findings, Finding{Topic: "configuration", Text: "valid; muster config shows each value"}, confinementHealth(p.Settings.Sandbox, runsHere))
	if p.Settings.Agent == "" {
		p.Settings.Agent, _ = agent.Default(env)
	}
	agents := agentHealth(ctx, a, p.Settings)
	if !runsHere {
		// The workers call the agents, so this machine need not have them.
		for i := range agents {
			agents[i].Problem = false
		}
	}
	findings = slices.Concat(findings, machineHealth(a), agents, checkHealth(ctx, a, p.Settings), roleHealth(a, p.Settings))
	for _, condition := range a.Engines.Health(ctx) {
		finding := Finding{Topic: condition.Topic, Text: condition.Text}
		if condition.Err != nil {
			finding = problemOf(condition.Topic, condition.Err, condition.Fix)
		}
		findings = append(findings, finding)
	}
	return findings
}

func repositoryHealth(ctx context.Context, a *app.App) Finding {
	if a.Checkout == nil {
		return Finding{Topic: "repository", Text: "there is none here, so only questions and brainstorms work", Fix: "go to your project, or run git init"}
	}
	if !a.Checkout.CanCommit(ctx) {
		return Finding{Topic: "repository", Text: "git does not know who you are, so nothing can be committed", Problem: true,
			Fix: `git config --global user.name "Your Name" && git config --global user.email you@example.com`}
	}
	return Finding{Topic: "repository", Text: a.Root()}
}

func confinementHealth(wanted settings.Sandbox, runsHere bool) Finding {
	const topic = "confinement"
	how, err := proc.Confined()
	switch strictErr := proc.TryStrict(); {
	case wanted == settings.StrictSandbox && strictErr != nil && !runsHere:
		return Finding{Topic: topic, Text: "each worker must enforce the strict sandbox, and one on this machine could not", Fix: strictErr.Error()}
	case wanted == settings.StrictSandbox && strictErr != nil:
		return Finding{Topic: topic, Text: "the strict sandbox cannot be enforced, so no run starts", Fix: strictErr.Error(), Problem: true}
	case wanted == settings.StrictSandbox:
		return Finding{Topic: topic, Text: how + " keeps agents, checks and hooks from your files, keys and network (sandbox: strict)"}
	case wanted == settings.NoSandbox:
		return Finding{Topic: topic, Text: "none, so an agent or a check could write into your checkout (sandbox: off)"}
	case err != nil:
		return Finding{Topic: topic, Text: "none, so an agent or a check could write into your checkout", Fix: err.Error()}
	case strictErr != nil:
		return Finding{Topic: topic, Text: how + " keeps your checkout read-only to agents and checks; sandbox: strict would not work here", Fix: strictErr.Error()}
	}
	return Finding{Topic: topic, Text: how + " keeps your checkout read-only to agents and checks; sandbox: strict would also keep your keys and network from them"}
}

func storeHealth(a *app.App) Finding {
	err := a.Store.Check()
	if errors.Is(err, store.ErrNoStore) {
		return Finding{Topic: "store", Text: "no runs yet"}
	}
	total, _ := a.Store.Total()
	if err != nil {
		return problemOf("store", err, "move "+a.Store.Dir()+" aside; the work of runs stays on their branches")
	}
	return Finding{Topic: "store", Text: "sound, with " + text.Count(total, "run")}
}

// agentHealth probes the agents that runs would call, and any others that are installed.
func agentHealth(ctx context.Context, a *app.App, s settings.Settings) []Finding {
	needed := s.NamedAgents()
	names := slices.Sorted(slices.Values(lists.Union(agent.Installed(s.Agents, a.Env), needed...)))
	found := make([][]Finding, len(names))
	var probes sync.WaitGroup
	for i, name := range names {
		probes.Go(func() {
			health := agent.Probe(ctx, name, s.Agents, a.Env)
			finding := agentFinding("agent "+name, health)
			finding.Problem = finding.Problem && slices.Contains(needed, name) && (s.Sandbox != settings.NoSandbox || !health.RunsWithSandboxOff)
			found[i] = []Finding{finding}
			for _, warning := range health.Warnings {
				found[i] = append(found[i], Finding{Topic: finding.Topic, Text: warning.Text, Fix: warning.Fix})
			}
		})
	}
	probes.Wait()
	findings := slices.Concat(found...)
	if _, err := agent.Default(a.Env); err != nil && s.Agent == "" {
		cause, fix, _ := strings.Cut(err.Error(), ": ")
		findings = append(findings, Finding{Topic: "agent", Text: cause, Problem: true, Fix: fix})
	}
	return findings
}

func agentFinding(topic string, health agent.Health) Finding {
	login := "its login shows only when it is called"
	switch {
	case health.Problem != "":
		return problemOf(topic, errors.New(health.Problem), cmp.Or(health.Fix, "mend it under `agents` in your configuration"))
	case health.Subscription:
		login = "on a subscription, so dollars are notional"
	case health.LoggedIn != nil:
		login = "it has a login or a key"
	}
	return Finding{Topic: topic, Text: cmp.Or(health.Version, "found") + "; " + login}
}

func checkHealth(ctx context.Context, a *app.App, s settings.Settings) []Finding {
	if a.Checkout == nil {
		return nil
	}
	findings := []Finding{{Topic: "checks", Text: settings.OneLine(s.Checks)}}
	if len(s.Checks) == 0 {
		findings[0].Text, findings[0].Fix = "none, so no run can be verified", "list yours under `checks` in muster.yaml, which muster init starts"
	}
	if len(s.Setup) > 0 {
		findings = append(findings, Finding{Topic: "set-up", Text: settings.OneLine(s.Setup)})
	}
	for _, gate := range s.NotRun {
		findings = append(findings, Finding{Topic: "checks", Text: "cannot run here: " + gate.String(), Fix: "provide what it needs, or list what can run under `checks` in muster.yaml"})
	}
	for _, c := range slices.Concat(s.Checks, s.Setup) {
		// Only a bare name can be looked up; set-up may make whatever a path names.
		program, _, _ := strings.Cut(strings.TrimSpace(c.Run), " ")
		if program == "" || text.ShellQuote(program) != program || strings.ContainsAny(program, "/=") {
			continue
		}
		if _, err := proc.Output(ctx, proc.Command{Args: []string{"/bin/sh", "-c", `command -v "$0"`, program}, Env: a.Env}); err != nil {
			findings = append(findings, Finding{Topic: "checks", Problem: true, Text: "`" + c.Run + "` cannot run: " + program + " is not on PATH", Fix: "install it, or change that command in muster.yaml"})
		}
	}
	return findings
}

// roleHealth says what every role sees, and what the configuration adds for some.
func roleHealth(a *app.App, s settings.Settings) []Finding {
	var instructions []string
	for _, glob := range agent.InstructionPaths {
		if glob = strings.TrimSuffix(strings.TrimPrefix(glob, "**/"), "/**"); a.Checkout != nil {
			found, _ := doublestar.Glob(os.DirFS(a.Root()), glob)
			instructions = append(instructions, found...)
		}
	}
	web := slices.DeleteFunc(slices.Clone(role.Names()), func(name string) bool { return !role.Web(name) })
	findings := []Finding{{Topic: "roles", Text: fmt.Sprintf(
		"each sees its brief, its agent's own settings, and this project's instructions: %s\nonly an author's edits are kept; web tools go to %s, and to the researcher of an idea",
		cmp.Or(strings.Join(slices.Compact(slices.Sorted(slices.Values(instructions))), ", "), "none"), strings.Join(web, ", "))}}
	for _, name := range slices.Sorted(maps.Keys(s.Roles)) {
		configured := s.Roles[name]
		said := "agent " + cmp.Or(configured.Agent, s.Agent, "none")
		for _, part := range [][2]string{
			{"model", cmp.Or(configured.Model, s.Model)}, {"effort", string(cmp.Or(configured.Effort, s.Effort))}, {"the text of subagent", configured.Use}, {"only the tools", strings.Join(configured.Tools, ", ")},
			{"never", strings.Join(configured.Denied, ", ")}, {"rules:", strings.Join(configured.Rules, " ")},
		} {
			if part[1] != "" {
				said += "; " + part[0] + " " + part[1]
			}
		}
		findings = append(findings, Finding{Topic: "role " + name, Text: said})
	}
	_, problems := config.Subagents(a.Root(), a.Env)
	for _, problem := range problems {
		findings = append(findings, Finding{Topic: "subagents", Text: problem, Fix: "mend that file, if a role is to use it"})
	}
	return findings
}
