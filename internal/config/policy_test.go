package config

import (
	"strings"
	"testing"

	"muster/internal/core/fail"
	"muster/internal/core/settings"
)

func TestAPolicyLowersEveryLayerAndRaisesNone(t *testing.T) {
	loaded := files{"policy.yaml": "max:\n  usd: 1\n  tokens: 1e9\n  parallel: 2\n  step_timeout: 5m"}.load(t, Flags{BudgetUSD: 50}, "MUSTER_PARALLEL=8")
	shows(t, loaded, "budget.usd", "1", "policy.yaml line 2")
	shows(t, loaded, "budget.tokens", "20000000", "default")
	shows(t, loaded, "parallel", "2", "policy.yaml line 4")
	shows(t, loaded, "timeouts.step", "5m", "policy.yaml line 5")
	equal(t, len(loaded.Notices), 3)
	mentions(t, strings.Join(loaded.Notices, "\n"), "from 50 to 1", "from 45m to 5m")
}

func TestAForbiddenModelIsRefusedWhereverItComesFrom(t *testing.T) {
	const policy = "forbidden_models: [huge, 'giant-*']"
	for source, f := range map[string]files{
		"muster.yaml line 1": {"muster.yaml": "roles: {qa: {model: HUGE}}"},
		"config.yaml line 1": {userFile: "model: vendor/giant-2"},
		"swarm.yaml line 1":  {"swarm.yaml": "defaults: {model: huge}"},
		"a.md":               {"muster.yaml": "steps: {s: {role: a}}", ".claude/agents/a.md": "---\nname: a\nmodel: huge\n---\n"},
	} {
		f["policy.yaml"] = policy
		_, err := f.try(t, Flags{})
		refused(t, err, fail.PolicyClamp, source, "policy.yaml line 1")
		f.load(t, Flags{Model: "not-huge"})
	}
	_, err := files{"policy.yaml": policy}.try(t, Flags{Model: "huge"})
	refused(t, err, fail.PolicyClamp, "--model: ")
}

func TestAMissingOrBadPolicyStopsEverything(t *testing.T) {
	_, err := files{}.try(t, Flags{}, "MUSTER_POLICY=missing.yaml")
	refused(t, err, fail.ParamValidation, "MUSTER_POLICY", "missing.yaml")
	for policy, want := range map[string]string{"max: {ussd: 1}": `"usd"`, "max: {usd: 0}": "above 0", "- a": "keys with values"} {
		_, err = files{"policy.yaml": policy}.try(t, Flags{})
		refused(t, err, fail.ParamValidation, "policy.yaml line 1", want)
	}
}

func TestOverride(t *testing.T) {
	_, env := files{"policy.yaml": "max: {usd: 30}\nforbidden_models: [huge]"}.write(t)
	stored := settings.Defaults()
	stored.Roles = map[string]settings.Role{"qa": {Model: "huge"}}
	got, notices, err := Override(stored, append(env, "MUSTER_PARALLEL=9"), Flags{BudgetUSD: 50, Model: "small"})
	want := settings.Defaults()
	want.Budget.USD, want.Model, want.Roles = 30, "small", map[string]settings.Role{"qa": {}}
	equal(t, err, nil)
	equal(t, got, want)
	equal(t, len(notices), 1)
	_, _, err = Override(stored, env, Flags{})
	refused(t, err, fail.PolicyClamp, "roles.qa.model")
}

func TestAnEmptyPolicyGetsANotice(t *testing.T) {
	for _, policy := range []string{"", "# max: {usd: 1}\n", "max:\n"} {
		mentions(t, strings.Join(files{"policy.yaml": policy}.load(t, Flags{}).Notices, "\n"), "policy.yaml is empty")
	}
}

func TestAPolicyRequiresASandboxAndBoundsWhatItLetsThrough(t *testing.T) {
	f := files{"policy.yaml": "sandbox: strict\nsandbox_allow: {hosts: [a.invalid], paths: []}", "muster.yaml": "sandbox_allow: {hosts: [A.invalid, b.invalid], paths: [/], env: [X]}"}
	loaded := f.load(t, Flags{Sandbox: settings.NoSandbox})
	equal(t, loaded.Settings.Sandbox, settings.StrictSandbox)
	equal(t, loaded.Settings.SandboxAllow, settings.SandboxAllow{Hosts: []string{"a.invalid"}, Paths: []string{}, Env: []string{}})
	equal(t, len(loaded.Notices), 4)

	_, err := files{"muster.yaml": "sandbox_allow: {env: [TOKEN=made-up]}"}.try(t, Flags{})
	refused(t, err, fail.ParamValidation, "line 1", "with no value")
	_, err = files{"muster.yaml": "sandbox_allow: {hosts: [10.0.0.0/8]}"}.try(t, Flags{})
	refused(t, err, fail.ParamValidation, "line 1", "is no host")
}
