package config

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"muster/internal/core/fail"
	"muster/internal/core/settings"
	"muster/internal/core/yamlfile"
)

// policy holds the limits, from the file that MUSTER_POLICY names, that no setting may exceed. A zero limit is none.
type policy struct {
	usd         float64
	tokens      int64
	parallel    int
	stepTimeout time.Duration
	forbidden   []string
	// sandbox is the loosest that a run may have. If any list of sandboxAllow is set, together they are the most that a run may list.
	sandbox      settings.Sandbox
	sandboxAllow settings.SandboxAllow
}

func (p *policy) keys() field {
	return group(
		key("max", "", group(
			value("usd", "", dollars(), &p.usd),
			value("tokens", "", tokens(), &p.tokens),
			value("parallel", "", count(1000), &p.parallel),
			value("step_timeout", "", duration(), &p.stepTimeout),
		)),
		value("sandbox", "", oneOf(settings.Sandboxes), &p.sandbox),
		key("sandbox_allow", "", sandboxAllowKeys(&p.sandboxAllow)),
		value("forbidden_models", "", list(glob()), &p.forbidden))
}

// readPolicy returns the policy and where each of its keys is. With no policy, both are empty.
func (l *loader) readPolicy() (p policy, at map[string]origin, err error) {
	path := l.env.get("MUSTER_POLICY")
	if path == "" {
		return p, nil, nil
	}
	source, err := readText(path)
	if err != nil {
		return p, nil, fail.Invalid("MUSTER_POLICY: %v", err)
	}
	file, at := origin{name: "policy " + path}, map[string]origin{}
	tree, err := yamlfile.Parse(source)
	if err == nil {
		err = p.keys().read("", tree, func(key string, line int) { at[key] = origin{name: file.name, line: line} })
	}
	if err == nil && len(at) == 0 {
		l.notice("%s is empty, so it limits nothing", file)
	}
	return p, at, file.wrap(err)
}

// RequireSandbox returns a run's settings with the sandbox that this machine's policy requires now, which may be newer than the run.
func RequireSandbox(s settings.Settings, env []string) (settings.Settings, error) {
	l := newLoader("", env, s)
	p, at, err := l.readPolicy()
	l.requireSandbox(p, at)
	return l.settings, err
}

func (l *loader) enforcePolicy() error {
	p, at, err := l.readPolicy()
	if err != nil {
		return err
	}
	s := &l.settings
	applyLimit(l, "budget.usd", dollars(), &s.Budget.USD, p.usd, at["max.usd"])
	applyLimit(l, "budget.tokens", tokens(), &s.Budget.Tokens, p.tokens, at["max.tokens"])
	applyLimit(l, "parallel", count(1000), &s.Parallel, p.parallel, at["max.parallel"])
	applyLimit(l, "timeouts.step", duration(), &s.Timeouts.Step, p.stepTimeout, at["max.step_timeout"])

	l.requireSandbox(p, at)

	models := map[string]string{"model": s.Model}
	for name, role := range s.Roles {
		models["roles."+name+".model"] = role.Model
	}
	for _, key := range slices.Sorted(maps.Keys(models)) {
		if p.forbids(models[key]) {
			return fail.New(fail.PolicyClamp, "%s: %s is %s, which %s forbids; choose another model there, or with --model",
				cmp.Or(l.origins[key].String(), "the run's settings"), key, quote(models[key]), at["forbidden_models"])
		}
	}
	for _, key := range choiceKeys {
		for i, c := range *key.of(s) {
			if p.forbids(c.Model) {
				return fail.New(fail.PolicyClamp, "%s: entry %d of %s has the model %s, which %s forbids; choose another model in the configuration, for a new run",
					cmp.Or(l.origins[key.name].String(), "the run's settings"), i+1, key.name, quote(c.Model), at["forbidden_models"])
			}
		}
	}
	return nil
}

func (l *loader) requireSandbox(p policy, at map[string]origin) {
	s := &l.settings
	if has := cmp.Or(s.Sandbox, settings.CheckoutSandbox); slices.Index(settings.Sandboxes, has) < slices.Index(settings.Sandboxes, p.sandbox) {
		l.notice("sandbox is raised from %s to %s by %s", has, p.sandbox, at["sandbox"])
		s.Sandbox, l.origins["sandbox"] = p.sandbox, at["sandbox"]
	}
	if reflect.ValueOf(p.sandboxAllow).IsZero() {
		return
	}
	keepListed := func(key string, wanted *[]string, most []string) {
		*wanted = slices.DeleteFunc(slices.Clone(*wanted), func(entry string) bool {
			unlisted := !slices.Contains(most, entry)
			if unlisted {
				l.notice("%s loses %s, which the policy does not list", key, quote(entry))
			}
			return unlisted
		})
	}
	keepListed("sandbox_allow.env", &s.SandboxAllow.Env, p.sandboxAllow.Env)
	keepListed("sandbox_allow.hosts", &s.SandboxAllow.Hosts, p.sandboxAllow.Hosts)
	keepListed("sandbox_allow.paths", &s.SandboxAllow.Paths, p.sandboxAllow.Paths)
	keepListed("sandbox_allow.read", &s.SandboxAllow.Read, p.sandboxAllow.Read)
}

func applyLimit[T cmp.Ordered](l *loader, key string, k valueType[T], value *T, limit T, by origin) {
	if limit != *new(T) && *value > limit {
		l.notice("%s is lowered from %s to %s by %s", key, k.show(*value), k.show(limit), by)
		*value, l.origins[key] = limit, by
	}
}

// forbids ignores letter case, and sees through a provider before the name, as in vendor/huge-model.
func (p policy) forbids(model string) bool {
	return model != "" && slices.ContainsFunc(p.forbidden, func(pattern string) bool {
		return strings.EqualFold(pattern, model) || doublestar.MatchUnvalidated("**/"+strings.ToLower(pattern), strings.ToLower(model))
	})
}
