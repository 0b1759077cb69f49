package records

import (
	"cmp"
	"fmt"
	"slices"

	"muster/internal/core/document"
	"muster/internal/core/run"
	"muster/internal/core/text"
)

// Numbered is a log and a clone's own decisions, with one id for each decision.
// Clones number their decisions apart, so the log's ids stand, and the others give way.
type Numbered struct {
	// Logged and Own are in the order given. A decision that is in both has the same id in both.
	Logged, Own []run.Decision
	// Unlogged are those of Own that the log lacks.
	Unlogged []run.Decision
	// Highest is the highest number among them all.
	Highest int
}

// All returns each decision once.
func (n Numbered) All() []run.Decision { return slices.Concat(n.Logged, n.Unlogged) }

// Number gives the next free id to each of own whose id the log has for another decision. So it does where
// a merge has left two in the log with one id, unless a person wrote both. Replaces follows.
func Number(log, own []run.Decision) Numbered {
	n := Numbered{Logged: slices.Clone(log), Own: slices.Clone(own)}
	inLog, taken := match(log, own), map[string]bool{}
	last, used := 0, map[int]bool{}
	for i, d := range slices.Concat(log, own) {
		number := document.DecisionNumber(d.ID)
		n.Highest, used[number] = max(n.Highest, number), true
		if i < len(log) {
			last = n.Highest
		}
	}
	// The lowest free number above the log's stays the same while the clone goes on deciding.
	next := func() string {
		for used[last] || last == 0 {
			last++
		}
		n.Highest, used[last] = max(n.Highest, last), true
		return fmt.Sprintf("D-%03d", last)
	}
	ownID := map[int]string{}
	for i, at := range inLog {
		ownID[at] = own[i].ID
	}
	claimed := map[string]bool{}
	for _, d := range log {
		taken[d.ID], claimed[d.ID] = true, claimed[d.ID] || d.Run == ""
	}
	// An entry replaces the nearest one above it that has the id.
	above := map[string]string{}
	for at, d := range log {
		e := &n.Logged[at]
		if d.Run != "" && d.ID != "" && claimed[d.ID] {
			if e.ID = ownID[at]; e.ID == "" || taken[e.ID] {
				e.ID = next()
			}
		}
		e.Replaces = cmp.Or(above[d.Replaces], d.Replaces)
		taken[e.ID], claimed[d.ID], above[d.ID] = true, true, e.ID
	}
	moved := map[string]string{}
	for i, d := range own {
		if at, ok := inLog[i]; ok {
			n.Own[i].ID = n.Logged[at].ID
		} else if taken[d.ID] && document.DecisionNumber(d.ID) > 0 {
			n.Own[i].ID = next()
		}
		moved[d.ID] = n.Own[i].ID
	}
	for i := range n.Own {
		d := &n.Own[i]
		d.Replaces = cmp.Or(moved[d.Replaces], d.Replaces)
		if at, ok := inLog[i]; ok {
			n.Logged[at] = asLogged(*d, n.Logged[at])
		} else {
			n.Unlogged = append(n.Unlogged, *d)
		}
	}
	return n
}

// asLogged is a run's whole decision, with what a person may have changed in its entry.
func asLogged(d, entry run.Decision) run.Decision {
	if wording(d) != wording(entry) {
		d.Title, d.Rationale = entry.Title, entry.Rationale
	}
	d.Status, d.Replaces = entry.Status, cmp.Or(entry.Replaces, d.Replaces)
	return d
}

func wording(d run.Decision) string { return text.Gist(d.Title + " " + d.Rationale) }

// match maps the index of each of own that the log has to its index there. An entry may have been renumbered or reworded.
func match(log, own []run.Decision) map[int]int {
	title := func(d run.Decision) string { return text.Gist(d.Title) }
	inLog, matched := map[int]int{}, map[int]bool{}
	for _, rule := range []struct {
		key  func(run.Decision) string
		fits func(entry, d run.Decision) bool
	}{
		{func(d run.Decision) string { return d.ID + " " + wording(d) }, func(_, _ run.Decision) bool { return true }},
		{title, func(entry, d run.Decision) bool { return entry.ID == d.ID && (entry.Run == "" || entry.Run == d.Run) }},
		{title, func(entry, d run.Decision) bool { return entry.Run != "" && entry.Run == d.Run }},
		{func(d run.Decision) string { return d.ID }, func(entry, d run.Decision) bool { return entry.Run != "" && entry.Run == d.Run }},
	} {
		withKey := map[string][]int{}
		for at, entry := range log {
			key := rule.key(entry)
			withKey[key] = append(withKey[key], at)
		}
		for i, d := range own {
			for _, at := range withKey[rule.key(d)] {
				if _, done := inLog[i]; !done && !matched[at] && rule.fits(log[at], d) {
					inLog[i], matched[at] = at, true
				}
			}
		}
	}
	return inLog
}
