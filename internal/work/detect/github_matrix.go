package detect

import (
	"cmp"
	"maps"
	"slices"
	"strings"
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
	all = slices.DeleteFunc(all, func(l combination) bool {
		c := w.resolver("", l, nil)
		return match(otherMachine, c.fill(strings.Join(d.get("runs-on").strings(), " "))) || c.fill(d.str("continue-on-error")) == "true"
	})
	slices.SortStableFunc(all, func(a, b combination) int {
		return cmp.Or(a.count(unusualValue)-b.count(unusualValue), b.count(`^(stable|lts.*)$`)-a.count(`^(stable|lts.*)$`), compareVersions(b.versions(), a.versions()))
	})
	var tasks []string
	var groups [][]combination
	for _, l := range all {
		task := l.task()
		if i := slices.Index(tasks, task); i < 0 {
			tasks, groups = append(tasks, task), append(groups, []combination{l})
		} else if l.count(unusualValue) == groups[i][0].count(unusualValue) {
			groups[i] = append(groups[i], l)
		}
	}
	return groups
}

func (l combination) count(pattern string) (n int) {
	for _, value := range l {
		if match(pattern, value) {
			n++
		}
	}
	return n
}

func (l combination) versions() (all string) {
	for _, key := range slices.Sorted(maps.Keys(l)) {
		if match(`^\d+\.|^\d\d+$`, l[key]) {
			all += l[key] + " "
		}
	}
	return all
}

// task joins the values that say what the job does, as opposed to where it does it.
func (l combination) task() (task string) {
	for _, key := range slices.Sorted(maps.Keys(l)) {
		if purpose := kindOfName(l[key]); match(taskKey, key) || purpose >= kindLint && purpose < kindTest && !strings.HasSuffix(key, "name") {
			task += l[key] + " "
		}
	}
	return task
}

func (l combination) with(key string, value *data) combination {
	more := combination{}
	if maps.Copy(more, l); value.names() == nil {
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
		for _, l := range all {
			for _, value := range matrix.get(key).list() {
				if len(more) < maxCombinations && !match(otherMachine, value.str()) {
					more = append(more, l.with(key, value))
				}
			}
		}
		all, axes[key] = more, true
	}
	agrees := func(l combination, entry *data) bool {
		return !slices.ContainsFunc(entry.names(), func(key string) bool { return axes[key] && entry.str(key) != l[key] })
	}
	for _, entry := range matrix.get("exclude").list() {
		all = slices.DeleteFunc(all, func(l combination) bool { return agrees(l, entry) })
	}
	if len(axes) == 0 && matrix.get("include") != nil {
		all = nil
	}
	product := len(all)
	for _, entry := range matrix.get("include").list() {
		merged := false
		for i, l := range all[:product] {
			if agrees(l, entry) {
				all[i], merged = l.with("", entry), true
			}
		}
		if !merged {
			all = append(all, combination{}.with("", entry))
		}
	}
	// What an expression puts in the matrix is not known.
	for _, l := range all {
		for key, value := range l {
			l[key] = resolver(func(string) string { return unknown }).fill(value)
		}
	}
	return all
}
