package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"muster/internal/core/triage"
)

// share counts how often something held.
type share struct{ held, of int }

func (s *share) add(held bool) {
	s.of++
	if held {
		s.held++
	}
}

func (s share) rate() float64 { return float64(s.held) / float64(max(s.of, 1)) }

func (s share) String() string { return fmt.Sprintf("%.3f (%d of %d)", s.rate(), s.held, s.of) }

// tally holds the figures that say how well triage guesses types.
type tally struct{ right, sure, plain, unsure, recall, falseAlarms, toResearch share }

// add counts one request. certainty is the tally's share for sure, plain or unsure looks.
func (t *tally) add(want, got triage.Type, certainty *share) {
	t.right.add(got == want)
	certainty.add(got == want)
	if want == triage.Security {
		t.recall.add(got == want)
	} else {
		t.falseAlarms.add(got == triage.Security)
	}
	if want != triage.Research {
		t.toResearch.add(got == triage.Research)
	}
}

func (t tally) String() string {
	return fmt.Sprintf(`accuracy                 %v
  when sure              %v
  when plain             %v
  when unsure            %v
security recall          %v
false security alarms    %v
others sent to research  %v
`, t.right, t.sure, t.plain, t.unsure, t.recall, t.falseAlarms, t.toResearch)
}

// report is a tally, and what the requests of each source and type were taken for.
type report struct {
	all     tally
	takenAs map[string]map[triage.Type]int
}

func (p *report) add(routes *triage.Routes, r row) {
	a := routes.Assess(r.Text, nil, triage.Pins{}, triage.Preferences{})
	certainty := &p.all.sure
	if a.Unsure {
		certainty = &p.all.unsure
	} else if a.Evidence.Plain {
		certainty = &p.all.plain
	}
	p.all.add(r.Type, a.Type, certainty)
	if p.takenAs == nil {
		p.takenAs = map[string]map[triage.Type]int{}
	}
	group := fmt.Sprintf("%-18s %s", r.Source, r.Type)
	if p.takenAs[group] == nil {
		p.takenAs[group] = map[triage.Type]int{}
	}
	p.takenAs[group][a.Type]++
}

func (p report) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%v%-34s", p.all, "source and label, taken for")
	for _, t := range triage.Types {
		fmt.Fprintf(&b, " %5.5s", t)
	}
	for _, group := range slices.Sorted(maps.Keys(p.takenAs)) {
		fmt.Fprintf(&b, "\n%-34s", group)
		for _, t := range triage.Types {
			fmt.Fprintf(&b, " %5d", p.takenAs[group][t])
		}
	}
	return b.String() + "\n"
}
