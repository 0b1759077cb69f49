package plan

import (
	"slices"
	"strings"

	"muster/internal/core/fail"
)

func ids(stages []Stage) []string {
	all := make([]string, len(stages))
	for i, s := range stages {
		all[i] = s.ID
	}
	return all
}

// link makes each stage need the other stages that provide what it requires.
func link(stages []Stage) []Stage {
	for i := range stages {
		s := &stages[i]
		for _, other := range stages {
			if other.ID != s.ID && slices.ContainsFunc(other.Provides, func(p string) bool { return slices.Contains(s.Requires, p) }) {
				s.Needs = append(s.Needs, other.ID)
			}
		}
	}
	return stages
}

// order puts each stage after those it needs.
func order(stages []Stage) ([]Stage, error) {
	indices, cycle := sortByNeeds(ids(stages), func(i int) []string { return stages[i].Needs })
	if cycle != "" {
		return nil, cycleError(cycle)
	}
	sorted := make([]Stage, len(stages))
	for at, i := range indices {
		sorted[at] = stages[i]
	}
	return sorted, nil
}

func cycleError(cycle string) error {
	return fail.New(fail.PlanCycle, "these steps require each other in a cycle: %s\nremove one of these dependencies from `steps`", cycle)
}

// sortByNeeds returns every index, each after those it needs and otherwise as
// given, and the first cycle that it met. It ignores a need that is no id.
func sortByNeeds(ids []string, needs func(i int) []string) (sorted []int, cycle string) {
	index := make(map[string]int, len(ids))
	for i, id := range slices.Backward(ids) {
		index[id] = i
	}
	entered, left := make([]bool, len(ids)), make([]bool, len(ids))
	var trail []string
	var visit func(i int)
	visit = func(i int) {
		if entered[i] {
			if !left[i] && cycle == "" {
				cycle = strings.Join(trail[slices.Index(trail, ids[i]):], " -> ") + " -> " + ids[i]
			}
			return
		}
		entered[i], trail = true, append(trail, ids[i])
		for _, need := range needs(i) {
			if j, ok := index[need]; ok {
				visit(j)
			}
		}
		left[i], trail, sorted = true, trail[:len(trail)-1], append(sorted, i)
	}
	for i := range ids {
		visit(i)
	}
	return sorted, cycle
}

// upstream returns the stage and all that it needs, of stages in dependency order.
func upstream(stages []Stage, id string) map[string]bool {
	needed := map[string]bool{id: true}
	for _, s := range slices.Backward(stages) {
		if needed[s.ID] {
			for _, need := range s.Needs {
				needed[need] = true
			}
		}
	}
	return needed
}
