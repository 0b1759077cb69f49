package detect

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"muster/internal/core/lists"
	"muster/internal/core/text"
)

// combination is one choice of values from a job's matrix, by dotted key.
type combination map[string]string

// combinations returns, for each task in a job's matrix, the combinations that suit this machine, the best first.
func (w workflow) combinations(d *data) [][]combination {
	matrix := d.get("strategy", "matrix")
	all := expandMatrix(matrix)
	if matrix.str() != "" {
		all = []combination{nil}
	}
	all = slices.DeleteFunc(all, func(choice combination) bool {
		resolve := w.resolver("", choice, nil)
		return match(otherMachine, resolve.fill(strings.Join(d.get("runs-on").strings(), " "))) || resolve.fill(d.str("continue-on-error")) == "true"
	})
	slices.SortStableFunc(all, func(a, b combination) int {
		return cmp.Or(a.count(unusualValue)-b.count(unusualValue), b.count(`^(stable|lts.*)$`)-a.count(`^(stable|lts.*)$`), compareVersions(b.versions(), a.versions()))
	})
	var tasks []string
	var groups [][]combination
	for _, choice := range all {
		task := choice.task()
		if i := slices.Index(tasks, task); i < 0 {
			tasks, groups = append(tasks, task), append(groups, []combination{choice})
		} else if choice.count(unusualValue) == groups[i][0].count(unusualValue) {
			groups[i] = append(groups[i], choice)
		}
	}
	return groups
}

func (choice combination) count(pattern string) int {
	return lists.Count(slices.Collect(maps.Values(choice)), text.Regexp(pattern).MatchString)
}

func (choice combination) versions() (all string) {
	for _, key := range slices.Sorted(maps.Keys(choice)) {
		if match(`^\d+\.|^\d\d+$`, choice[key]) {
			all += choice[key] + " "
		}
	}
	return all
}

// task joins the values that say what the job does, as opposed to where it does it.
func (choice combination) task() (task string) {
	for _, key := range slices.Sorted(maps.Keys(choice)) {
		if purpose := kindOfName(choice[key]); match(taskKey, key) || purpose >= kindLint && purpose < kindTest && !strings.HasSuffix(key, "name") {
			task += choice[key] + " "
		}
	}
	return task
}

func (choice combination) with(key string, value *data) combination {
	more := combination{}
	if maps.Copy(more, choice); value.names() == nil {
		more[key] = cmp.Or(strings.Join(value.strings(), " "), value.str())
	}
	for _, inner := range value.names() {
		if len(more) < maxCombinations && strings.Count(key, ".") < maxDepth {
			more = more.with(strings.TrimPrefix(key+"."+inner, "."), value.get(inner))
		}
	}
	return more
}

func expandMatrix(matrix *data) []combination {
	all, axes := []combination{{}}, map[string]bool{}
	for _, key := range matrix.names() {
		if oneOf(key, "include exclude") {
			continue
		}
		var more []combination
		for _, choice := range all {
			for _, value := range matrix.get(key).list() {
				if len(more) < maxCombinations && !match(otherMachine, value.str()) {
					more = append(more, choice.with(key, value))
				}
			}
		}
		all, axes[key] = more, true
	}
	agrees := func(choice combination, entry *data) bool {
		return every(entry.names(), func(key string) bool { return !axes[key] || entry.str(key) == choice[key] })
	}
	for _, entry := range matrix.get("exclude").list() {
		all = slices.DeleteFunc(all, func(choice combination) bool { return agrees(choice, entry) })
	}
	if len(axes) == 0 && matrix.get("include") != nil {
		all = nil
	}
	product := len(all)
	for _, entry := range matrix.get("include").list() {
		merged := false
		for i, choice := range all[:product] {
			if agrees(choice, entry) {
				all[i], merged = choice.with("", entry), true
			}
		}
		if !merged {
			all = append(all, combination{}.with("", entry))
		}
	}
	// What an expression puts in the matrix is not known.
	for _, choice := range all {
		for key, value := range choice {
			choice[key] = resolver(func(string) string { return unknown }).fill(value)
		}
	}
	return all
}
