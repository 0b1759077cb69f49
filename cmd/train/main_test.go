package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"muster/internal/core/triage"
	"muster/internal/core/triage/model"
)

func write(t *testing.T, content string) string {
	t.Helper()
	name := filepath.Join(t.TempDir(), "data.jsonl")
	if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return name
}

func TestFitLearnsAndRepeats(t *testing.T) {
	var data strings.Builder
	words := []string{"plum", "fig", "kiwi", "pear", "melon", "lemon", "mango"}
	for i := range 700 {
		fmt.Fprintf(&data, "{\"text\": \"the %s\", \"type\": %q}\r\n\r\n", words[i%7], model.Classes[i%7])
	}
	input := write(t, "\ufeff"+data.String())
	fitted := func() model.Model {
		output := filepath.Join(t.TempDir(), "weights.bin")
		if err := run(&strings.Builder{}, []string{"fit", input}, 7, output); err != nil {
			t.Fatal(err)
		}
		stored, err := os.ReadFile(output)
		if err != nil {
			t.Fatal(err)
		}
		return model.Model(stored)
	}
	m := fitted()
	if m != fitted() || len(m) != len(model.Shipped) || len(m) > 1_000_000 {
		t.Errorf("two fits differ, or %d bytes is the wrong size", len(m))
	}
	for class, word := range words {
		if p := m.Predict([]string{"the", word}); slices.Index(p[:], slices.Max(p[:])) != class || !m.Knows(word) || m.Knows(word+"x") {
			t.Errorf("%s: %v", word, p)
		}
	}
}

func TestThresholdsFollowTheLabels(t *testing.T) {
	guess := func(shape triage.Shape, ahead triage.Type, by float64) triage.Guess {
		g := triage.Guess{Shape: shape}
		g.Scores[slices.Index(triage.Types, ahead)] = by
		return g
	}
	var samples []sample
	for range 100 {
		samples = append(samples,
			sample{guess("memo", triage.Feature, 0.5), triage.BugFix},
			sample{guess("topic", triage.Feature, 0.5), triage.Feature},
			sample{guess(triage.Order, triage.Feature, 0.5), triage.Research})
	}
	fitted := thresholds(samples)
	for shape, want := range map[triage.Shape]triage.Type{"memo": triage.BugFix, "topic": triage.Feature, triage.Order: triage.Feature} {
		if got, _ := fitted.Decide(guess(shape, triage.Feature, 0.5)); got != want {
			t.Errorf("%s: got %s, want %s, by %+v", shape, got, want, fitted)
		}
	}
}

func TestTuneHoldsRowsOut(t *testing.T) {
	// The built-in model narrowly misses this type. There are just enough rows for an offset: with any of them held out, there is none.
	input := write(t, strings.Repeat(`{"text": "Handle a plum", "type": "feature"}`+"\n", fewestRows))
	rows, err := readRows(input)
	if err != nil {
		t.Fatal(err)
	}
	routes, err := triage.ParseRoutes("")
	if err != nil {
		t.Fatal(err)
	}
	_, figures := tune(routes, rows, 1)
	heldOut, inSample, _ := strings.Cut(figures, "in sample")
	if !strings.Contains(heldOut, "accuracy                 0.000") || !strings.Contains(inSample, "accuracy                 1.000") {
		t.Error(figures)
	}
}

func TestMeasureCountsMisses(t *testing.T) {
	input := write(t, `{"text": "Fix the XSS in the form", "type": "security"}
{"text": "Fix the typo in README.md", "type": "security"}
{"text": "Why is it slow?", "type": "bug_fix"}`)
	var report strings.Builder
	if err := run(&report, []string{"measure", input}, 1, ""); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"accuracy 0.333 (1 of 3)", "recall 0.500 (1 of 2)", "alarms 0.000 (0 of 1)", "research 0.333 (1 of 3)"} {
		if !strings.Contains(strings.Join(strings.Fields(report.String()), " "), want) {
			t.Errorf("no %q in\n%s", want, &report)
		}
	}
}

func TestBadDataIsRefused(t *testing.T) {
	for content, want := range map[string]string{
		"":                                   "holds no requests",
		"\n{":                                "line 2",
		`{"text": "a", "type": "bug"}`:       `the type "bug"`,
		`{"text": "a", "type": "strategic"}`: "does not learn the type strategic",
	} {
		err := run(&strings.Builder{}, []string{"fit", write(t, content)}, 1, filepath.Join(t.TempDir(), "weights.bin"))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", content, err, want)
		}
	}
}
