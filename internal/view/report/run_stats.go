package report

import (
	"cmp"
	"slices"

	"muster/internal/core/lists"
	"muster/internal/core/result"
	"muster/internal/core/run"
	"muster/internal/core/triage"
)

// Stats is how the runs that wrote code or documents have fared. Its JSON is what `muster stats --json` prints.
type Stats struct {
	// Groups has one for each agent, model and level that occur together.
	Groups  []Group `json:"groups"`
	ByAgent []Group `json:"by_agent"`
	ByModel []Group `json:"by_model"`
	ByLevel []Group `json:"by_level"`
	Total   Group   `json:"total"`
	// LeftOut counts the runs that are at work, or had no author.
	LeftOut int `json:"left_out"`
}

// GroupKey is what the runs of a group share. An empty field stands for any.
type GroupKey struct {
	Agent string       `json:"agent,omitempty"`
	Model string       `json:"model,omitempty"`
	Level triage.Level `json:"level,omitempty"`
}

// Group sums up runs. A figure that cannot be worked out is nil.
type Group struct {
	GroupKey
	Runs int `json:"runs"`
	// FirstTries and FirstTryPassed are a Tally's Judged and Passed, for the run's authors.
	FirstTries     int      `json:"first_tries"`
	FirstTryPassed int      `json:"first_try_passed"`
	FirstTryRate   *float64 `json:"first_try_rate"`
	Verified       int      `json:"verified"`
	Merged         int      `json:"merged"`
	// CostUSD is what the Priced runs cost, verified or not. USDPerVerified divides it among those of them that are.
	Priced         int      `json:"priced"`
	CostUSD        *float64 `json:"cost_usd"`
	USDPerVerified *float64 `json:"usd_per_verified"`

	pricedVerified int
}

// StatsOf sums the runs up.
func StatsOf(views []run.View) Stats {
	none := []Group{}
	s := Stats{Groups: none, ByAgent: none, ByModel: none, ByLevel: none}
	for _, view := range views {
		s.add(view)
	}
	return s
}

// add counts a run for the agent and model of its first author, or of the attempt chosen there, and each first try for its own.
func (s *Stats) add(view run.View) {
	authors := authorsOf(view)
	if len(authors) == 0 || view.Status == run.Running {
		s.LeftOut++
		return
	}
	groupsOf := func(agent, model string) []*Group {
		return s.groupsOf(GroupKey{agent, cmp.Or(model, "default"), view.Level})
	}
	verdicts := firstVerdicts(view.Steps)
	for _, step := range authors {
		if v := verdicts[workOf(step)]; v.judges(step) {
			for _, group := range groupsOf(step.Agent, step.Model) {
				group.addTry(!v.rejected)
			}
		}
	}
	first := slices.MinFunc(authors, func(a, b run.StepView) int { return a.Began.Compare(b.Began) })
	for _, attempt := range view.Attempts {
		if attempt.Chosen && attempt.Stage == first.Stage {
			first.Agent, first.Model = attempt.Agent, attempt.Model
		}
	}
	for _, group := range groupsOf(first.Agent, first.Model) {
		group.add(view)
	}
}

// authorsOf returns the steps that wrote a run's code or, if none did, its documents.
func authorsOf(view run.View) []run.StepView {
	authors := lists.Filter(view.Steps, func(step run.StepView) bool {
		return (step.Kind == result.Build || step.Kind == result.Document) && !step.Began.IsZero()
	})
	if ofCode := lists.Filter(authors, func(step run.StepView) bool { return step.Kind == result.Build && step.Role != "writer" }); len(ofCode) > 0 {
		return ofCode
	}
	return authors
}

func (s *Stats) groupsOf(key GroupKey) []*Group {
	return []*Group{
		&s.Total, groupFor(&s.Groups, key), groupFor(&s.ByAgent, GroupKey{Agent: key.Agent}),
		groupFor(&s.ByModel, GroupKey{Model: key.Model}), groupFor(&s.ByLevel, GroupKey{Level: key.Level}),
	}
}

// groupFor finds the group, or makes it in its place.
func groupFor(groups *[]Group, key GroupKey) *Group {
	i, found := slices.BinarySearchFunc(*groups, key, func(g Group, key GroupKey) int {
		return cmp.Or(cmp.Compare(g.Agent, key.Agent), cmp.Compare(g.Model, key.Model), slices.Index(triage.Levels, g.Level)-slices.Index(triage.Levels, key.Level))
	})
	if !found {
		*groups = slices.Insert(*groups, i, Group{GroupKey: key})
	}
	return &(*groups)[i]
}

func (g *Group) addTry(passed bool) {
	if g.FirstTries++; passed {
		g.FirstTryPassed++
	}
	g.FirstTryRate = new(float64(g.FirstTryPassed) / float64(g.FirstTries))
}

func (g *Group) add(view run.View) {
	count := func(n *int, yes bool) {
		if yes {
			*n++
		}
	}
	g.Runs++
	count(&g.Verified, view.Verified)
	count(&g.Merged, view.Merged)
	if view.CostUSD != nil {
		g.Priced, g.CostUSD = g.Priced+1, new(*cmp.Or(g.CostUSD, new(0.0))+*view.CostUSD)
		count(&g.pricedVerified, view.Verified)
	}
	if g.pricedVerified > 0 {
		g.USDPerVerified = new(*g.CostUSD / float64(g.pricedVerified))
	}
}
