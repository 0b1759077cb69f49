package convention

import (
	"testing"

	"muster/internal/core/triage"
)

func TestAMessageFollowsTheRunsOwn(t *testing.T) {
	for accepted, want := range map[string]string{
		"Save once":                         "Write the PRD",
		"Read files as UTF-8":               "Write the PRD",
		"NOTE-7 Save once":                  "NOTE-7 Write the PRD",
		"NOTE-7: save once":                 "NOTE-7: write the PRD",
		"NOTE-7 - Save once":                "NOTE-7 - Write the PRD",
		"[NOTE-7] [ui] Save once":           "[NOTE-7] [ui] Write the PRD",
		"#12 Save once":                     "#12 Write the PRD",
		"Save once (NOTE-7)":                "Write the PRD (NOTE-7)",
		"Save once, as NOTE-7 asks":         "Write the PRD (NOTE-7)",
		"feat(store)!: save once":           "docs(store): write the PRD",
		"fix(NOTE-7): Save once":            "docs(NOTE-7): Write the PRD",
		"NOTE-7 fix: save once [#3]":        "NOTE-7 docs: write the PRD [#3]",
		"fix: NOTE-7 save once":             "docs: NOTE-7 write the PRD",
		"store: save once":                  "store: write the PRD",
		":bug: Save once":                   ":bug: Write the PRD",
		"♻️ Save once":                      "♻️ Write the PRD",
		"Save once\n\nIt was saved twice.":  "Write the PRD",
		"Save once\n\nWhy.\n\nRefs: NOTE-7": "Write the PRD\n\nRefs: NOTE-7",
		"Save\n\nChange-Id: I1\nReviewed-by: B\nBREAKING CHANGE: all\nSigned-off-by: B <b@c>": "Write the PRD\n\nSigned-off-by: A <a@c>",
	} {
		e := Examples{Accepted: []string{"Merge it", accepted}, User: "A <a@c>"}
		if got := e.Word("Write the PRD", triage.Documentation); got != want {
			t.Errorf("after %q: got %q, want %q", accepted, got, want)
		}
	}
}

func TestAFirstMessageFollowsTheHistoryAndTheRequest(t *testing.T) {
	prefixed, plain := []string{"feat(api)!: drop v1", "fix: save once", "Start"}, []string{"Save once", "docs: typo"}
	tickets := []string{"Start", "[NOTE-1] Add notes"}
	for _, c := range []struct {
		subject, request string
		recent           []string
		want             string
	}{
		{"Save notes once", "", prefixed, "fix: save notes once"},
		{"README typo", "", prefixed, "fix: README typo"},
		{"perf: cache it", "", prefixed, "perf: cache it"},
		{"Save notes once", "", plain, "Save notes once"},
		{"Start", "", nil, "Start"},
		{"Save", "Fix saving", tickets, "Save"},
		{"Save", "Fix saving for NOTE-7, please", tickets, "[NOTE-7] Save"},
		{"NOTE-7 Fix saving", "NOTE-7 Fix saving", tickets, "[NOTE-7] Fix saving"},
		{"NOTE-7 Fix saving", "NOTE-7 Fix saving", plain, "NOTE-7 Fix saving"},
		{"Fix NOTE-7 at last", "Fix NOTE-7 at last", tickets, "[NOTE-7] Fix NOTE-7 at last"},
		{"Save", "NOTE-7 Fix saving", plain, "NOTE-7 Save"},
		{"Save", "UTF-8 is misread", plain, "Save"},
	} {
		if got := (Examples{Recent: c.recent, Request: c.request}).Word(c.subject, triage.BugFix); got != c.want {
			t.Errorf("%q for %q after %q: got %q, want %q", c.subject, c.request, c.recent, got, c.want)
		}
	}
}
