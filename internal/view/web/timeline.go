package web

import (
	"net/http"
	"time"

	"muster/internal/view/report"
)

// manySpans is where a row for each step gets too long to read, and a task's steps share one.
const manySpans = 60

type track struct {
	Label, Step string
	Took        time.Duration
	Critical    bool
	Bars        []bar
}

// bar is a span, placed in percent.
type bar struct {
	report.Span
	X, Width float64
}

func timeline(_ *http.Request, of subject) (any, error) {
	now := time.Now()
	body := struct {
		report.Timeline
		Ticks  []time.Duration
		Tracks []*track
	}{Timeline: report.TimelineOf(of.view.Steps, now)}
	for quarter := range time.Duration(5) {
		body.Ticks = append(body.Ticks, body.Length*quarter/4)
	}
	var row *track
	for _, span := range body.Spans {
		label := span.ID
		if span.Task != "" && len(body.Spans) > manySpans {
			label = span.Task + " · " + of.title(span.Stage)
		}
		if row == nil || row.Label != label {
			row = &track{Label: label, Step: span.ID}
			body.Tracks = append(body.Tracks, row)
		}
		const thinnest = 0.3
		x := min(percent(span.From, body.Length), 100-thinnest)
		row.Bars = append(row.Bars, bar{span, x, max(percent(span.To-span.From, body.Length), thinnest)})
		row.Took, row.Critical = row.Took+report.Took(span.StepView, now), row.Critical || span.Critical
	}
	return body, nil
}
