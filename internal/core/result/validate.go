package result

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"muster/internal/core/role"
	"muster/internal/core/triage"
)

// maxProblems keeps the message short enough to quote in the next brief.
const maxProblems = 10

// problems collects all that is wrong with a result, so that one more try can mend it.
type problems []string

func (p *problems) add(format string, args ...any) {
	if len(*p) < maxProblems {
		*p = append(*p, fmt.Sprintf(format, args...))
	}
}

// need trims a field of a list's item, which must not be blank.
func (p *problems) need(list string, index int, field string, value *string) {
	if *value = strings.TrimSpace(*value); *value == "" {
		p.add("%s[%d].%s is missing or empty: fill it in, or leave the item out", list, index, field)
	}
}

func (w wire) validate(kind Kind) (Result, error) {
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
		p.stated("criteria", r.Criteria)
	}
	r.Type = choice(&p, "type", r.Type, triage.Types...)
	r.Risk = choice(&p, "risk", r.Risk, triage.Risks...)
	r.Scores = p.scores(w.Scores)
	r.Winner = roleName(r.Winner)
	p.tasks(r.Tasks)
	p.research(kind, &r)
	for i := range r.Questions {
		p.need("questions", i, "text", &r.Questions[i].Text)
	}
	for i := range r.Decisions {
		p.need("decisions", i, "title", &r.Decisions[i].Title)
	}
	for i, c := range w.Conflicts {
		r.Conflicts = append(r.Conflicts, p.conflict(i, c.Topic, positions(c.Positions)))
	}
	r.Files, r.Lessons = filled(r.Files), filled(r.Lessons)
	if len(p) > 0 {
		return Result{}, errors.New(strings.Join(p, "; "))
	}
	return r, nil
}

func (p *problems) stated(list string, criteria []Criterion) {
	for i, c := range criteria {
		p.need(list, i, "text", &c.Text)
		criteria[i] = Criterion{Text: c.Text, Check: strings.TrimSpace(c.Check), Anti: c.Anti}
	}
}

func (p *problems) review(r *Result) {
	if r.Verdict = choice(p, "verdict", r.Verdict, Approve, Reject); r.Verdict == "" {
		p.add("verdict is missing: use one of %s", []Verdict{Approve, Reject})
	}
	for i := range r.Findings {
		f := &r.Findings[i]
		p.need("findings", i, "text", &f.Text)
		f.Severity = choice(p, fmt.Sprintf("findings[%d].severity", i), f.Severity, Blocking, Advisory)
	}
	for i, c := range r.Criteria {
		r.Criteria[i] = Criterion{ID: strings.ToUpper(strings.TrimSpace(c.ID)), OK: c.OK, Evidence: c.Evidence}
	}
}

func (p *problems) scores(sent map[string]*float64) triage.Scores {
	factor := func(name string) int {
		score := sent[name]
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
		p.need("tasks", i, "id", &t.ID)
		p.need("tasks", i, "title", &t.Title)
		p.stated(fmt.Sprintf("tasks[%d].criteria", i), t.Criteria)
		t.Needs, t.Writes = filled(t.Needs), filled(t.Writes)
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
		p.need("delegation_plans", i, "specific_objective", &d.Objective)
		worker, known := role.Canonical(d.WorkerType)
		if !known {
			p.add("delegation_plans[%d].worker_type is %.40q: use researcher-web, researcher-codebase or researcher-library", i, d.WorkerType)
		}
		d.WorkerType, d.Closes = worker, gapIDs(d.Closes)
	}
	r.Answered, r.OpenQuestions, r.Sources = gapIDs(r.Answered), filled(r.OpenQuestions), filled(r.Sources)
}

func (p *problems) conflict(index int, topic string, sent map[string]string) Conflict {
	p.need("conflicts", index, "topic", &topic)
	byRole := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(sent)) {
		byRole[roleName(name)] = sent[name]
	}
	if len(byRole) < 2 {
		p.add("conflicts[%d].positions needs two roles, each with its position as text", index)
	}
	return Conflict{Topic: topic, Positions: byRole}
}

// choice reads one of a few words, however it is spelt: "Bug-Fix" is "bug_fix". It may be empty.
func choice[T ~string](p *problems, field string, sent T, valid ...T) T {
	words := strings.Fields(strings.ReplaceAll(strings.ToLower(string(sent)), "-", " "))
	value := T(strings.Join(words, "_"))
	if value != "" && !slices.Contains(valid, value) {
		p.add("%s is %.40q: use one of %s", field, sent, valid)
	}
	return value
}

// roleName keeps a name that it does not know, since users have roles of their own.
func roleName(sent string) string {
	if name, ok := role.Canonical(sent); ok {
		return name
	}
	return strings.TrimSpace(sent)
}

func gapIDs(sent []string) []string {
	ids := filled(sent)
	for i, id := range ids {
		ids[i] = strings.ToUpper(id)
	}
	return ids
}

// filled trims each text and drops the blank ones.
func filled(sent []string) (kept []string) {
	for _, s := range sent {
		if s = strings.TrimSpace(s); s != "" {
			kept = append(kept, s)
		}
	}
	return kept
}
