package triage

import (
	_ "embed" // For the fitted thresholds.
	"slices"
)

// Shape is the form of a request. The same words mean other things in an order than in a report.
type Shape string

// The shapes. An order may have a body or not.
const (
	Order     Shape = "order"     // "Add a flag"
	statement Shape = "statement" // A title alone: "The flag is ignored"
	topic     Shape = "topic"     // A title alone: "Flags for the importer"
	form      Shape = "form"      // The body is a filled-in issue form.
	letter    Shape = "letter"    // The writer speaks in person, or asks.
	memo      Shape = "memo"      // Any other body.
)

// trust is how far the model counts. It learned mostly from commit subjects, which are orders.
var trust = map[Shape]float64{Order: 1, statement: 0.8, topic: 0.8, form: 0.6, letter: 0.6, memo: 0.6}

// shortestBody is the number of words from which a body changes the shape.
const shortestBody = 8

func (d *reading) hasBody() bool { return len(d.words)-d.title >= shortestBody }

func (d *reading) shape() Shape {
	// "Update button is missing" only begins like an order.
	states := d.firstHit("cues", "clause").from < min(d.firstHit("cues", "subclause").from, d.title)
	switch {
	case d.hasBody() && slices.ContainsFunc(d.hits, func(h hit) bool { return h.list.isOfForm() }):
		return form
	case !states && d.inTitle("cues", "action")+d.inTitle("cues", "imperative") != "":
		return Order
	case d.hasBody() && d.anywhere("cues", "personal") != "":
		return letter
	case d.hasBody():
		return memo
	case states:
		return statement
	}
	return topic
}

// Guess is how the types compare on a request's words, before any threshold.
type Guess struct {
	Shape  Shape
	Scores [8]float64 // In the order of Types, without Unknown.
}

// Thresholds turn a guess into a type. cmd/train fits them.
type Thresholds struct {
	// Offsets are added to the scores.
	Offsets map[Shape]map[Type]float64 `json:"offsets"`
	// Sure is the lead over the runner-up from which a guess is trusted.
	Sure float64 `json:"sure"`
}

//go:embed thresholds.json
var fittedThresholds []byte

// Adjust returns a guess's scores with their offsets.
func (t Thresholds) Adjust(g Guess) [8]float64 {
	offsets := t.Offsets[g.Shape]
	for i := range g.Scores {
		g.Scores[i] += offsets[Types[i]]
	}
	return g.Scores
}

// Decide returns the type that is ahead, and by how much.
func (t Thresholds) Decide(g Guess) (best Type, lead float64) {
	scores := t.Adjust(g)
	top := slices.Index(scores[:], slices.Max(scores[:]))
	lead, scores[top] = scores[top], slices.Min(scores[:])
	return Types[top], lead - slices.Max(scores[:])
}
