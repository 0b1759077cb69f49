package result

import (
	"reflect"
	"testing"
)

func TestPathsIntoTheWorktreeBecomeRelative(t *testing.T) {
	said := Result{
		Summary:  "See /w/app/src/a.go:4, and /w/app-lib/b.go:1.",
		Files:    []string{"/w/app/src/a.go"},
		Findings: []Finding{{Path: "/w/app/src/a.go:4"}},
		Criteria: []Criterion{{Check: "cd /w/app && /w/app/test.sh /w/app-lib '/w/app/'"}},
		Tasks:    []Task{{Writes: []string{"/w/app/src/**"}, Criteria: []Criterion{{Check: "make -C /w/app"}}}},
	}
	want := Result{
		Summary:  "See src/a.go:4, and /w/app-lib/b.go:1.",
		Files:    []string{"src/a.go"},
		Findings: []Finding{{Path: "src/a.go:4"}},
		Criteria: []Criterion{{Check: "cd . && ./test.sh /w/app-lib './'"}},
		Tasks:    []Task{{Writes: []string{"src/**"}, Criteria: []Criterion{{Check: "make -C ."}}}},
	}
	if got := said.RelativeTo("/w/app"); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}
