package plan

import (
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"muster/internal/core/lists"
	"muster/internal/core/result"
	"muster/internal/core/text"
	"muster/internal/core/triage"
)

const safeNameAdvice = "use at most 40 letters, digits, single dots, - and _, starting with a letter or digit"

// isSafeName reports whether the name is safe in a path, a ref and a step's id.
func isSafeName(name string) bool {
	const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	return name != "" && len(name) <= 40 && strings.Contains(alphanumeric, name[:1]) &&
		strings.Trim(name, alphanumeric+"._-") == "" && !strings.Contains(name, "..")
}

// CheckSplit returns what makes a split impossible to carry out, in words for the planner.
func CheckSplit(tasks []result.Task, level triage.Level) []string {
	switch {
	case len(tasks) == 0:
		return []string{"The split has no tasks."}
	case len(tasks) == 1 && level == triage.VeryComplex:
		return []string{"Very complex work cannot be one task. Split it into tasks that are each simple."}
	}
	var problems []string
	exists, seen := map[string]bool{}, map[string]bool{}
	for _, task := range tasks {
		exists[task.ID] = true
	}
	for _, task := range tasks {
		// Ids become file names, which some systems compare without case.
		folded := strings.ToLower(task.ID)
		for _, problem := range checkTask(task, seen[folded], exists) {
			problems = append(problems, fmt.Sprintf("Task %q %s.", text.Line(task.ID, 60), problem))
		}
		seen[folded] = true
	}
	const most = 20
	if len(problems) > most {
		problems = append(problems[:most], fmt.Sprintf("There are %d more problems like these.", len(problems)-most))
	}
	if _, cycle := sortTasks(tasks); cycle != "" {
		problems = append(problems, "These tasks need each other in a cycle: "+text.Line(cycle, 1000)+". Remove one of these needs.")
	}
	return problems
}

func checkTask(task result.Task, repeated bool, exists map[string]bool) []string {
	var problems []string
	report := func(wrong bool, problem string) {
		if wrong {
			problems = append(problems, problem)
		}
	}
	report(!isSafeName(task.ID), "has an id that is not a plain name: "+safeNameAdvice)
	report(repeated, "repeats an earlier task's id")
	report(strings.TrimSpace(task.Title) == "", "has no title")
	report(!slices.ContainsFunc(task.Criteria, func(c result.Criterion) bool { return strings.TrimSpace(c.Text) != "" }), "has no criteria")
	for _, need := range task.Needs {
		if !exists[need] {
			report(true, fmt.Sprintf("needs %q, which is no task's id", text.Line(need, 60)))
		}
	}
	for _, pattern := range task.Writes {
		if !validGlob(pattern) {
			report(true, fmt.Sprintf("writes %q, which is not a glob of paths inside the repository", text.Line(pattern, 100)))
		}
	}
	return problems
}

// TaskStages returns a stage like the template for each task of a split that
// CheckSplit accepts, in dependency order. taken says which ids the run has used.
// With retros, each of two or more epics is followed by a retro.
func TaskStages(template Stage, tasks []result.Task, taken func(id string) bool, retros bool) []Stage {
	tasks, _ = sortTasks(tasks)
	index := make(map[string]int, len(tasks))
	for i, task := range tasks {
		index[task.ID] = i
	}
	used := map[string]bool{}
	freeID := func(wanted string, isTask bool) string {
		id := wanted
		for n := 2; ; n++ {
			if _, another := index[id]; !used[id] && !taken(id) && (!another || isTask && id == wanted) {
				used[id] = true
				return id
			}
			id = wanted + "-" + strconv.Itoa(n)
		}
	}

	needs := taskDependencies(tasks, index)
	stages := make([]Stage, len(tasks))
	for i, task := range tasks {
		s := template
		s.ID, s.Loop, s.Title, s.Task, s.Rank = freeID(task.ID, true), Attempt, task.Title, &task, 1
		s.Authors, s.Judges, s.Provides = slices.Clone(s.Authors), slices.Clone(s.Judges), nil
		s.Needs = lists.Map(needs[i], func(j int) string { return stages[j].ID })
		stages[i] = s
	}
	for i := range slices.Backward(stages) {
		for _, j := range needs[i] {
			stages[j].Rank = max(stages[j].Rank, stages[i].Rank+1)
		}
	}
	if retros {
		stages = append(stages, epicRetros(stages, func(id string) string { return freeID(id, false) })...)
	}
	return stages
}

// taskDependencies returns, for tasks in dependency order, the earlier ones that each waits for: those
// it needs, and those whose writes may overlap its own, unless it waits for them through another.
func taskDependencies(tasks []result.Task, index map[string]int) [][]int {
	needs, ancestors, writes := make([][]int, len(tasks)), make([]big.Int, len(tasks)), make([][]glob, len(tasks))
	for i, task := range tasks {
		wait := func(j int) {
			needs[i] = append(needs[i], j)
			ancestors[i].SetBit(ancestors[i].Or(&ancestors[i], &ancestors[j]), j, 1)
		}
		for _, need := range task.Needs {
			if j, ok := index[need]; ok && j < i && !slices.Contains(needs[i], j) {
				wait(j)
			}
		}
		writes[i] = parseGlobs(task.Writes)
		for j := i - 1; j >= 0; j-- {
			if ancestors[i].Bit(j) == 0 && anyOverlap(writes[i], writes[j]) {
				wait(j)
			}
		}
	}
	return needs
}

func epicRetros(tasks []Stage, freeID func(string) string) []Stage {
	var retros []Stage
	index := map[string]int{}
	for _, task := range tasks {
		epic := text.Line(task.Task.Epic, 80)
		if epic == "" {
			continue
		}
		i, ok := index[strings.ToLower(epic)]
		if !ok {
			s := Retro()
			s.ID, s.Title, s.Phase = freeID(RetroStage+"-"+text.Slug(epic, 30)), s.Title+" of "+epic, Implementation
			i, retros = len(retros), append(retros, s)
			index[strings.ToLower(epic)] = i
		}
		retros[i].Needs = append(retros[i].Needs, task.ID)
	}
	if len(retros) < 2 {
		return nil
	}
	return retros
}
