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

// linkByProducts makes each stage need the other stages that provide what it requires.
func linkByProducts(stages []Stage) []Stage {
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

// sortStages puts each stage after those it needs.
func sortStages(stages []Stage) ([]Stage, error) {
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
	entered, finished := make([]bool, len(ids)), make([]bool, len(ids))
	var stack []string
	var visit func(i int)
	visit = func(i int) {
		if entered[i] {
			if !finished[i] && cycle == "" {
				cycle = strings.Join(stack[slices.Index(stack, ids[i]):], " -> ") + " -> " + ids[i]
			}
			return
		}
		entered[i], stack = true, append(stack, ids[i])
		for _, need := range needs(i) {
			if j, ok := index[need]; ok {
				visit(j)
			}
		}
		finished[i], stack, sorted = true, stack[:len(stack)-1], append(sorted, i)
	}
	for i := range ids {
		visit(i)
	}
	return sorted, cycle
}

// Upstream returns the stage with the given id, and all that it needs. The stages must be in dependency order.
func Upstream(stages []Stage, id string) []Stage {
	needed := map[string]bool{id: true}
	for _, s := range slices.Backward(stages) {
		if needed[s.ID] {
			for _, need := range s.Needs {
				needed[need] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(stages), func(s Stage) bool { return !needed[s.ID] })
}
