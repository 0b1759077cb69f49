package plan

import (
	"slices"
	"strings"

	"muster/internal/core/fail"
	"muster/internal/core/lists"
	"muster/internal/core/result"
)

func ids(stages []Stage) []string {
	return lists.Map(stages, func(s Stage) string { return s.ID })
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

func sortStages(stages []Stage) (sorted []Stage, cycle string) {
	return sortByNeeds(stages, func(s Stage) (string, []string) { return s.ID, s.Needs })
}

func sortTasks(tasks []result.Task) (sorted []result.Task, cycle string) {
	return sortByNeeds(tasks, func(t result.Task) (string, []string) { return t.ID, t.Needs })
}

func cycleError(cycle string) error {
	return fail.New(fail.PlanCycle, "these steps require each other in a cycle: %s\nremove one of these dependencies from `steps`", cycle)
}

// sortByNeeds returns every item, each after those it needs and otherwise in the given
// order, and the first cycle that it met. It ignores a need that is no item's id.
func sortByNeeds[T any](items []T, describe func(T) (id string, needs []string)) (sorted []T, cycle string) {
	index := make(map[string]int, len(items))
	for i, item := range slices.Backward(items) {
		id, _ := describe(item)
		index[id] = i
	}
	entered, finished := make([]bool, len(items)), make([]bool, len(items))
	var stack []string
	var visit func(i int)
	visit = func(i int) {
		id, needs := describe(items[i])
		if entered[i] {
			if !finished[i] && cycle == "" {
				cycle = strings.Join(stack[slices.Index(stack, id):], " -> ") + " -> " + id
			}
			return
		}
		entered[i], stack = true, append(stack, id)
		for _, need := range needs {
			if j, ok := index[need]; ok {
				visit(j)
			}
		}
		finished[i], stack, sorted = true, stack[:len(stack)-1], append(sorted, items[i])
	}
	for i := range items {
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
	return lists.Filter(stages, func(s Stage) bool { return needed[s.ID] })
}
