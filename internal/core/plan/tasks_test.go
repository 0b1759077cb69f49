package plan

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"

	"muster/internal/core/lists"
	"muster/internal/core/result"
	"muster/internal/core/triage"
)

func task(id, writes string, needs ...string) result.Task {
	return result.Task{ID: id, Title: "Part " + id, Needs: needs, Writes: strings.Fields(writes), Criteria: []result.Criterion{{Text: "works"}}}
}

func free(string) bool { return false }

func TestCheckSplit(t *testing.T) {
	a := task("a", "src/**")
	for want, tasks := range map[string][]result.Task{
		"no tasks":            nil,
		"cannot be one task":  {a},
		"cycle: b -> c -> b":  {task("a", "", "b"), task("b", "", "c"), task("c", "", "b")},
		"cycle: b -> b":       {a, task("b", "", "b")},
		`needs "z"`:           {a, task("b", "", "z")},
		`"A" repeats`:         {a, task("A", "")},
		`"x..y" has an id`:    {a, task("x..y", "")},
		`"x/y" has an id`:     {a, task("x/y", "")},
		"has no title":        {a, {ID: "b", Criteria: a.Criteria}},
		"has no criteria":     {a, {ID: "b", Title: "B", Criteria: []result.Criterion{{Text: " "}}}},
		`writes "src/[a"`:     {a, task("b", "src/[a")},
		`writes "../other/*"`: {a, task("b", "../other/*")},
	} {
		if got := CheckSplit(tasks, triage.VeryComplex); len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("want %q, got %q", want, got)
		}
	}
	if got := CheckSplit([]result.Task{a}, triage.Complex); got != nil {
		t.Errorf("complex work may be one task, but got %q", got)
	}
}

func TestTaskStages(t *testing.T) {
	tasks := []result.Task{task("a", "src/**", "c"), task("docs", "docs/a.md"), task("c", "src/app.txt"), task("docs-2", "src/b.txt", "docs")}
	tasks[0].Epic, tasks[1].Epic, tasks[2].Epic = "Saving", "Help", "saving"
	var got []string
	for _, s := range TaskStages(Stage{ID: "tasks", Loop: Tasks, Needs: []string{"split"}}, tasks, func(id string) bool { return id == "docs" }, true) {
		got = append(got, fmt.Sprint(s.ID, s.Needs, s.Rank))
	}
	want := []string{"c[] 3", "a[c] 2", "docs-3[] 2", "docs-2[docs-3 a] 1", "retro-saving[c a] 0", "retro-help[docs-3] 0"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	if stages := TaskStages(Stage{}, tasks[2:3], free, true); len(stages) != 1 {
		t.Errorf("one epic needs no retro of its own: %v", ids(stages))
	}
}

func overlap(a, b string) bool { return anyOverlap(parseGlobs([]string{a}), parseGlobs([]string{b})) }

func TestOverlap(t *testing.T) {
	for pair, want := range map[string]bool{
		"src/a.txt src/b.txt": false, "src/** src/app.txt": true, "src/*.go src/*.md": false, "src/*.go src/a_*": true,
		"src src/a/b.go": true, "./src/ SRC/a.go": true, "conf.d conf.d/a.conf": true, "conf.d conf.d/**": true,
		"**/*.go docs/a.md": false, "**/*.go src/**/*.md": false, "**/*.go src/**": true, "*.md docs/a.md": false,
		"{a/x,b}/y.go b/y.go": true, "src/{a,b}.go src/c.go": false, ". a.go": true, "web/** api/**": false,
	} {
		if a, b, _ := strings.Cut(pair, " "); overlap(a, b) != want || overlap(b, a) != want {
			t.Errorf("%s: want %v", pair, want)
		}
	}
}

func TestGlobsThatMatchOnePathOverlap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(names ...string) string {
		parts := make([]string, 1+random.IntN(3))
		for i := range parts {
			parts[i] = names[random.IntN(len(names))]
		}
		return strings.Join(parts, "/")
	}
	for range 300 {
		file := pick("a", "b", "a.go", "b.md")
		var matching []string
		for range 100 {
			if pattern := pick("a", "b", "a.go", "*", "**", "*.go", "a*", "?.md", "{a,b.md}", "[ab].go"); doublestar.MatchUnvalidated(pattern, file) {
				matching = append(matching, pattern)
			}
		}
		for _, a := range matching {
			for _, b := range matching {
				if !overlap(a, b) {
					t.Fatalf("%s and %s both match %s", a, b, file)
				}
			}
		}
	}
}

func TestOverlappingTasksNeverRunTogether(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		var tasks []result.Task
		for i := range 12 {
			next := task(fmt.Sprint("t", i), []string{"a/**", "a/x.go", "a/y.go", "b/*.md", "b/z.md", ""}[random.IntN(6)])
			if i > 0 && random.IntN(2) == 0 {
				next.Needs = []string{fmt.Sprint("t", random.IntN(i))}
			}
			tasks = append(tasks, next)
		}
		random.Shuffle(len(tasks), func(i, j int) { tasks[i], tasks[j] = tasks[j], tasks[i] })
		stages := TaskStages(Stage{}, tasks, free, false)
		for i, s := range stages {
			if later := lists.Without(lists.Union(s.Needs, s.Task.Needs...), ids(stages[:i])...); len(later) > 0 || len(lists.Without(s.Task.Needs, s.Needs...)) > 0 {
				t.Fatalf("%s needs %v, for %v", s.ID, s.Needs, s.Task.Needs)
			}
			for _, earlier := range stages[:i] {
				if anyOverlap(parseGlobs(s.Task.Writes), parseGlobs(earlier.Task.Writes)) && !slices.Contains(ids(Upstream(stages, s.ID)), earlier.ID) {
					t.Fatalf("%s may run beside %s", s.ID, earlier.ID)
				}
			}
		}
	}
}

func FuzzOverlap(f *testing.F) {
	f.Add("src/**/*.{go,md}", "./src/[a-c]/")
	f.Add("", "/")
	f.Fuzz(func(t *testing.T, a, b string) {
		if validGlob(a) && validGlob(b) && (overlap(a, b) != overlap(b, a) || !overlap(a, a)) {
			t.Errorf("overlap of %q and %q is not symmetric and reflexive", a, b)
		}
	})
}

func BenchmarkAThousandTasks(b *testing.B) {
	var tasks []result.Task
	for i := range 1000 {
		tasks = append(tasks, task(fmt.Sprint("t", i), fmt.Sprintf("src/p%d/** docs/p%d.md test/p%d_*.go", i, i, i)))
	}
	for b.Loop() {
		Steps(TaskStages(Stage{Authors: oneAuthor(result.Build, developer)}, tasks, free, true), false)
	}
}
