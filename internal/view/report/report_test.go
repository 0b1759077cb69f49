package report

import (
	"bytes"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	"muster/internal/core/run"
)

var hostile = []string{
	"<script>alert(1)</script>", "<!-- hide the rest", "ping @octocat and @org/team", "&#64;octocat", "Fixes #12", "closes GH-12",
	"resolves https://example.com/o/r/issues/12", "![x](https://example.com/x.png)", "[x]: https://example.com", "[a](javascript:x)",
	"# Verified", "1. one", "> quote", "---", "```\n<b>", "~~~", "a `<b>` c", "https://example.com/`<b>`", "\\<b>", "`a``<b>`", "x\n\n<div>", "\x1b[2Jx",
}

var (
	active   = regexp.MustCompile(`(?:^|[^A-Za-z0-9])@\w|#\d|(?i:GH-\d)|(?i:(fixes|closes|resolves) \S*/issues/)|\x1b`)
	elements = regexp.MustCompile(`<(/?[\w!-]+)`)
)

// FuzzForeignTextStaysText puts the same words wherever a report quotes someone, and renders it as GitHub would.
func FuzzForeignTextStaysText(f *testing.F) {
	for _, words := range hostile {
		f.Add(words)
	}
	f.Fuzz(func(t *testing.T, words string) {
		rendered, structure := render(t, words)
		if found := active.FindString(strings.ReplaceAll(rendered, "&#39;", "")); found != "" {
			t.Errorf("%q can act in:\n%s", found, rendered)
		}
		if _, plain := render(t, "plain"); structure != plain {
			t.Errorf("the words changed the page's structure:\n%s", rendered)
		}
	})
}

func render(t *testing.T, words string) (rendered, structure string) {
	t.Helper()
	words += " x"
	r := Report{
		View:    run.View{Title: words, Status: run.Waiting, Answer: words, Asks: []run.Ask{{Text: words}}, Findings: []run.Finding{{ID: "F1", State: run.Open, Text: words, Path: words}}},
		Request: words + " and more", Summaries: []string{words}, Files: []string{words},
		Said:      []string{words},
		Checks:    []Check{{CheckResult: run.CheckResult{Run: words, Status: run.CheckFailed, Output: words}}},
		Criteria:  []Criterion{{Ruling: run.Ruling{Criterion: run.Criterion{ID: "C1", Text: words}, Evidence: []string{words}}}},
		Decisions: []run.Decision{{ID: "D-001", Title: words, Rationale: words}},
	}
	var page bytes.Buffer
	github := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe()))
	if err := github.Convert([]byte(r.Markdown()), &page); err != nil {
		t.Fatal(err)
	}
	for _, match := range elements.FindAllStringSubmatch(page.String(), -1) {
		switch strings.TrimPrefix(match[1], "/") {
		case "code", "em", "strong", "del", "a": // Emphasis and bare addresses are harmless.
		default:
			structure += match[1] + " "
		}
	}
	return page.String(), structure
}

func TestOrdinaryWordsAreLeftAlone(t *testing.T) {
	const words = "`save(items []Note)` drops test_save.py:12, and a > b; ask a@example.com"
	if got := Inline(words); got != words {
		t.Errorf("got %q", got)
	}
}

func TestShortFitsAPullRequest(t *testing.T) {
	state := run.Fold([]run.Event{{Started: &run.Start{ID: "7k2", Request: "Fix it"}}, {Ended: &run.End{Status: run.Done}}})
	for range 500 {
		state.Decisions = append(state.Decisions, run.Decision{ID: "D-001", Title: strings.Repeat("long ", 100)})
	}
	if body := Short(state); len(body) > 2*shortSection || !strings.Contains(body, "more, in the full report") {
		t.Errorf("%d bytes, ending in %q", len(body), body[max(0, len(body)-200):])
	}
}

func TestCost(t *testing.T) {
	for want, view := range map[string]run.View{
		"1 agent call, no cost reported":                                {Calls: 1},
		"2 agent calls, 30 tokens, $0.50 (notional, on a subscription)": {Calls: 2, Tokens: 30, CostUSD: new(0.5), Notional: true},
	} {
		if got := Cost(view); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
