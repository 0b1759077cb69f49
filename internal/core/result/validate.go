package result

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"muster/internal/core/lists"
	"muster/internal/core/role"
	"muster/internal/core/text"
	"muster/internal/core/triage"
)

// maxProblems keeps the message short enough to quote in the next brief.
const maxProblems = 10

// problems collects all that is wrong with a result, so that one more try can fix it.
type problems []string

func (p *problems) add(format string, args ...any) {
	if len(*p) < maxProblems {
		*p = append(*p, fmt.Sprintf(format, args...))
	}
}

// require trims a field of a list's item, which must not be blank.
func (p *problems) require(list string, index int, field string, value *string) {
	if *value = strings.TrimSpace(*value); *value == "" {
		p.add("%s[%d].%s is missing or empty: fill it in, or leave the item out", list, index, field)
	}
}

func (w rawResult) validate(kind Kind) (Result, error) {
	var p problems
	r := w.Result
	if r.Summary = strings.TrimSpace(r.Summary); r.Summary == "" {
		p.add("summary is missing or empty: say what you did or found")
	}
	if r.CostUSD != nil && *r.CostUSD < 0 {
		p.add("cost_usd is %v: give 0 or more, or leave it out", *r.CostUSD)
	}
	if kind == Review {
		p.review(&r)
	} else {
		p.statedCriteria("criteria", r.Criteria)
	}
	r.Type = parseChoice(&p, "type", r.Type, triage.Types...)
	r.Risk = parseChoice(&p, "risk", r.Risk, triage.Risks...)
	r.Scores = p.scores(w.Scores)
	r.Reroute, r.Skip = p.reroute(r.Reroute), nonBlank(r.Skip)
	r.Winner = roleName(r.Winner)
	if kind == Select {
		r.Winner = strings.TrimLeft(strings.TrimPrefix(strings.ToLower(r.Winner), "attempt"), " #")
		if _, err := strconv.Atoi(r.Winner); err != nil {
			p.add("winner is %.40q: give the number of one of the attempts", r.Winner)
		}
	}
	p.tasks(r.Tasks)
	p.research(kind, &r)
	for i := range r.Questions {
		p.require("questions", i, "text", &r.Questions[i].Text)
	}
	for i := range r.Decisions {
		p.require("decisions", i, "title", &r.Decisions[i].Title)
	}
	for i, c := range w.Conflicts {
		r.Conflicts = append(r.Conflicts, p.conflict(i, c.Topic, positions(c.Positions)))
	}
	r.Files, r.Lessons = nonBlank(r.Files), nonBlank(r.Lessons)
	if len(p) > 0 {
		return Result{}, errors.New(strings.Join(p, "; "))
	}
	return r, nil
}

func (p *problems) statedCriteria(list string, criteria []Criterion) {
	for i, c := range criteria {
		p.require(list, i, "text", &c.Text)
		criteria[i] = Criterion{Text: c.Text, Check: strings.TrimSpace(c.Check), Anti: c.Anti}
	}
}

// reroute drops an empty one, as an agent that fills in every field sends.
func (p *problems) reroute(r *Reroute) *Reroute {
	if r == nil {
		return nil
	}
	r.Entry = parseChoice(p, "reroute.entry", r.Entry, triage.Entries...)
	r.Type = parseChoice(p, "reroute.type", r.Type, triage.Types...)
	r.Level = parseChoice(p, "reroute.level", r.Level, triage.Levels...)
	r.Why = strings.TrimSpace(r.Why)
	switch {
	case *r == Reroute{}:
		return nil
	case r.Entry == "" && r.Type == "" && r.Level == "":
		p.add("reroute names no entry, type or level: give one, or leave reroute out")
	case r.Why == "":
		p.add("reroute.why is missing or empty: say what you found, for the person to read")
	}
	return r
}

func (p *problems) review(r *Result) {
	if r.Verdict = parseChoice(p, "verdict", r.Verdict, Approve, Reject); r.Verdict == "" {
		p.add("verdict is missing: use one of %s", []Verdict{Approve, Reject})
	}
	for i := range r.Findings {
		f := &r.Findings[i]
		p.require("findings", i, "text", &f.Text)
		f.Severity = parseChoice(p, fmt.Sprintf("findings[%d].severity", i), f.Severity, Blocking, Advisory)
	}
	for i, c := range r.Criteria {
		r.Criteria[i] = Criterion{ID: strings.ToUpper(strings.TrimSpace(c.ID)), OK: c.OK, Evidence: c.Evidence, Overruled: c.Overruled}
	}
	r.Fixed = upperIDs(r.Fixed)
}

func (p *problems) scores(raw map[string]*float64) triage.Scores {
	factor := func(name string) int {
		score := raw[name]
		if score == nil {
			return 0
		}
		if !slices.Contains([]float64{1, 2, 3}, *score) {
			p.add("scores.%s is %v: use 1, 2 or 3, or leave it out", name, *score)
		}
		return int(*score)
	}
	return triage.Scores{
		Scope: factor("scope"), Clarity: factor("clarity"), Risk: factor("risk"),
		Codebase: factor("codebase"), Dependencies: factor("dependencies"),
	}
}

// tasks checks each task's form. Whether they make a sound plan is judged later, with a retry.
func (p *problems) tasks(tasks []Task) {
	for i := range tasks {
		t := &tasks[i]
		p.require("tasks", i, "id", &t.ID)
		p.require("tasks", i, "title", &t.Title)
		p.statedCriteria(fmt.Sprintf("tasks[%d].criteria", i), t.Criteria)
		t.Needs, t.Writes = nonBlank(t.Needs), nonBlank(t.Writes)
	}
}

func (p *problems) research(kind Kind, r *Result) {
	switch c := r.Confidence; {
	case c == nil && kind == Research:
		p.add("confidence is missing: give a number from 0 to 1")
	case c != nil && (*c < 0 || *c > 1):
		p.add("confidence is %v: give a number from 0 to 1", *c)
	}
	if n := len(r.DelegationPlans); kind == ResearchPlan && (n == 0 || n > MaxWorkers) {
		p.add("delegation_plans has %d workers: plan from 1 to %d", n, MaxWorkers)
	}
	for i := range r.DelegationPlans {
		d := &r.DelegationPlans[i]
		p.require("delegation_plans", i, "specific_objective", &d.Objective)
		worker, known := role.Canonical(d.WorkerType)
		if !known {
			p.add("delegation_plans[%d].worker_type is %.40q: use researcher-web, researcher-codebase or researcher-library", i, d.WorkerType)
		}
		d.WorkerType, d.Closes = worker, upperIDs(d.Closes)
	}
	r.Answered, r.OpenQuestions, r.Sources = upperIDs(r.Answered), nonBlank(r.OpenQuestions), nonBlank(r.Sources)
}

func (p *problems) conflict(index int, topic string, raw map[string]string) Conflict {
	p.require("conflicts", index, "topic", &topic)
	byRole := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(raw)) {
		byRole[roleName(name)] = raw[name]
	}
	if len(byRole) < 2 {
		p.add("conflicts[%d].positions needs two roles, each with its position as text", index)
	}
	return Conflict{Topic: topic, Positions: byRole}
}

// parseChoice reads one of a few words, however it is spelt: "Bug-Fix" is "bug_fix". It may be empty.
func parseChoice[T ~string](p *problems, field string, raw T, valid ...T) T {
	if i := slices.IndexFunc(valid, func(value T) bool { return slices.Equal(text.Words(string(value)), text.Words(string(raw))) }); i >= 0 {
		return valid[i]
	}
	if strings.TrimSpace(string(raw)) != "" {
		p.add("%s is %.40q: use one of %s", field, raw, valid)
	}
	return T(strings.TrimSpace(string(raw)))
}

// roleName keeps a name that it does not know, since users have roles of their own.
func roleName(raw string) string {
	if name, ok := role.Canonical(raw); ok {
		return name
	}
	return strings.TrimSpace(raw)
}

func upperIDs(raw []string) []string { return lists.Map(nonBlank(raw), strings.ToUpper) }

// nonBlank trims each text and drops the blank ones.
func nonBlank(raw []string) []string {
	return lists.Filter(lists.Map(raw, strings.TrimSpace), func(s string) bool { return s != "" })
}
