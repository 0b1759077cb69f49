package eval

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"muster/internal/core/text"
)

// Report compares the arms on the same tasks. Its JSON is what `muster eval --json` prints.
type Report struct {
	Tasks int `json:"tasks"`
	Ranking
	// The rest compares the first configuration with the bare agent.
	Muster Scores `json:"muster"`
	Bare   Scores `json:"bare"`
	// Difference is muster's less the bare agent's, task by task.
	Difference Scores  `json:"difference"`
	OnlyMuster int     `json:"only_muster"`
	OnlyBare   int     `json:"only_bare"`
	P          float64 `json:"p"`
	// Of the runs that muster called Verified, VerifiedWrong failed the hidden tests.
	Verified          int       `json:"verified"`
	VerifiedWrong     int       `json:"verified_wrong"`
	VerifiedWrongRate *Estimate `json:"verified_wrong_rate"`
}

// Scores are a rate and means for one task. CostUSD and Tokens cover the tasks on which both arms reported them.
type Scores struct {
	Passed  int       `json:"passed"`
	Success *Estimate `json:"success"`
	CostUSD *Estimate `json:"cost_usd"`
	Tokens  *Estimate `json:"tokens"`
	Seconds *Estimate `json:"seconds"`
}

// armTrials are an arm's trials, in the order of the tasks.
type armTrials struct {
	name   Arm
	trials []Trial
}

// summarise takes the bare agent last.
func summarise(arms []armTrials) Report {
	ours, bare := standing(arms[0]), standing(arms[len(arms)-1])
	paired := compare(ours, bare)
	r := Report{
		Tasks: len(ours.trials), Ranking: rank(arms), Muster: ours.Scores, Bare: bare.Scores,
		Difference: Scores{Passed: ours.Passed - bare.Passed, Success: paired.Difference},
		OnlyMuster: paired.OnlyFirst, OnlyBare: paired.OnlySecond, P: paired.P,
		Verified: ours.Verified, VerifiedWrong: ours.VerifiedWrong, VerifiedWrongRate: wilson(ours.VerifiedWrong, ours.Verified),
	}
	var cost, tokens, seconds pairs
	for i, m := range ours.trials {
		b := bare.trials[i]
		if m.CostUSD != nil && b.CostUSD != nil {
			cost.add(*m.CostUSD, *b.CostUSD)
		}
		if m.Tokens > 0 && b.Tokens > 0 {
			tokens.add(float64(m.Tokens), float64(b.Tokens))
		}
		seconds.add(m.Seconds, b.Seconds)
	}
	r.Muster.CostUSD, r.Bare.CostUSD, r.Difference.CostUSD = cost.means()
	r.Muster.Tokens, r.Bare.Tokens, r.Difference.Tokens = tokens.means()
	r.Muster.Seconds, r.Bare.Seconds, r.Difference.Seconds = seconds.means()
	return r
}

// pairs holds one measure of both arms.
type pairs struct{ ours, bare, differences []float64 }

func (p *pairs) add(ours, bare float64) {
	p.ours, p.bare, p.differences = append(p.ours, ours), append(p.bare, bare), append(p.differences, ours-bare)
}

func (p *pairs) means() (ours, bare, difference *Estimate) {
	return meanAmount(p.ours), meanAmount(p.bare), mean(p.differences)
}

// String is the report as tables for people.
func (r Report) String() string {
	page := text.Count(r.Tasks, "task") + ", with 95% confidence intervals in brackets\n\n"
	if len(r.Arms) == 2 {
		page += r.headToHead() + "\n"
	}
	return page + r.Ranking.String()
}

func (r Report) headToHead() string {
	var page strings.Builder
	table := tabwriter.NewWriter(&page, 0, 0, 3, ' ', 0)
	row := func(name, format string, scale float64, ours, bare, difference *Estimate) {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", name, ours.show(format, scale), bare.show(format, scale), difference.show("%+"+format[1:], scale))
	}
	fmt.Fprintf(table, "\tmuster\tbare agent\tdifference\npassed\t%d\t%d\t%+d\n", r.Muster.Passed, r.Bare.Passed, r.Difference.Passed)
	row("success, %", "%.0f", 100, r.Muster.Success, r.Bare.Success, r.Difference.Success)
	row("dollars a task", r.dollars(), 1, r.Muster.CostUSD, r.Bare.CostUSD, r.Difference.CostUSD)
	row("tokens a task", "%.0f", 1, r.Muster.Tokens, r.Bare.Tokens, r.Difference.Tokens)
	row("seconds a task", "%.1f", 1, r.Muster.Seconds, r.Bare.Seconds, r.Difference.Seconds)
	_ = table.Flush() // It writes to memory.
	fmt.Fprintf(&page, "\nOnly muster passed %d, and only the bare agent %d: p = %.2g.\n", r.OnlyMuster, r.OnlyBare, r.P)
	if r.Verified == 0 {
		return page.String() + "No run was verified.\n"
	}
	fmt.Fprintf(&page, "Of %s, %d failed the hidden tests: %s.\n", text.Count(r.Verified, "verified run"), r.VerifiedWrong, r.VerifiedWrongRate.show("%.0f%%", 100))
	return page.String()
}

func (e *Estimate) show(format string, scale float64) string {
	switch {
	case e == nil:
		return "not reported"
	case e.Low == nil:
		return fmt.Sprintf(format, e.Value*scale)
	}
	return fmt.Sprintf(format+" ["+format+", "+format+"]", e.Value*scale, *e.Low*scale, *e.High*scale)
}
