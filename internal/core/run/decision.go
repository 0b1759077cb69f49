package run

import (
	"slices"
	"strings"
	"time"

	"muster/internal/core/lists"
	"muster/internal/core/result"
)

// Decision is an entry of the repository's decision log.
type Decision struct {
	ID        string    `json:"id"`
	Title     string    `json:"title"`
	Rationale string    `json:"rationale,omitempty"`
	Strategic bool      `json:"strategic,omitempty"`
	Options   []string  `json:"options,omitempty"`
	Source    string    `json:"source,omitempty"`
	Affects   string    `json:"affects,omitempty"`
	Date      time.Time `json:"date,omitzero"`
	Run       string    `json:"run,omitempty"`
	// Replaces is the id of an earlier decision, which no longer stands.
	Replaces string `json:"replaces,omitempty"`
	// Status says why it does not stand, such as "rejected". A run's own log leaves it empty.
	Status string `json:"status,omitempty"`
	// Ask is set when the person answered it.
	Ask string `json:"ask,omitempty"`
	// Conflict is set when the decision is a ruling.
	Conflict *result.Conflict `json:"conflict,omitempty"`
}

// assumedRationale marks an assumption, in stores and in committed logs alike.
const assumedRationale = "The default, as nobody was asked."

// Assumed reports whether the entry is only a default that one run took. It binds no other run.
func (d Decision) Assumed() bool { return strings.Contains(d.Title+d.Rationale, assumedRationale) }

// ReplacedBy returns the id of the decision among all that has taken this one's place, if one has.
func (d Decision) ReplacedBy(all []Decision) string {
	if i := slices.IndexFunc(all, func(other Decision) bool { return d.ID != "" && other.Replaces == d.ID && other.ID != d.ID }); i >= 0 {
		return all[i].ID
	}
	return ""
}

// Fate says why the decision does not stand among all, or nothing if it does.
func (d Decision) Fate(all []Decision) string {
	if by := d.ReplacedBy(all); by != "" {
		return "replaced by " + by
	}
	return d.Status
}

// Standing leaves out the decisions that others have replaced, or that a person has set aside in the log.
func Standing(all []Decision) []Decision {
	replaced := map[string]bool{}
	for _, d := range all {
		if d.Replaces != "" && d.Replaces != d.ID {
			replaced[d.Replaces] = true
		}
	}
	return lists.Filter(all, func(d Decision) bool { return !replaced[d.ID] && d.Status == "" })
}

// Abandoned marks the decisions of the given runs, which were cancelled or failed, as not standing.
func Abandoned(all []Decision, runs []string) []Decision {
	return lists.Map(all, func(d Decision) Decision {
		if slices.Contains(runs, d.Run) {
			d.Status, d.Replaces = "abandoned", ""
		}
		return d
	})
}
