package triage

import "slices"

// Shape is the form of a request. The same words mean other things in an order than in a report.
type Shape string

// The shapes. An order may have a body or not.
const (
	Order     Shape = "order"     // "Add a flag"
	statement Shape = "statement" // A title alone: "The flag is ignored"
	topic     Shape = "topic"     // A title alone: "Flags for the importer"
	issueForm Shape = "form"      // The body is a filled-in issue form.
	personal  Shape = "letter"    // The writer speaks in person, or asks.
	otherBody Shape = "memo"      // Any other body.
)

// shortestBody is the number of words from which a body changes the shape.
const shortestBody = 8

func (req *parsedRequest) hasBody() bool { return len(req.words)-req.titleEnd >= shortestBody }

func (req *parsedRequest) shape() Shape {
	// "Update button is missing" only begins like an order.
	isStatement := req.firstMatch("cues", "clause").from < min(req.firstMatch("cues", "subclause").from, req.titleEnd)
	switch {
	case req.hasBody() && slices.ContainsFunc(req.matches, func(m match) bool { return m.list.matchesIssueForm() }):
		return issueForm
	case !isStatement && (req.hasAction(req.titleEnd) || req.inTitle("cues", "imperative") != ""):
		return Order
	case req.hasBody() && req.anywhere("cues", "personal") != "":
		return personal
	case req.hasBody():
		return otherBody
	case isStatement:
		return statement
	}
	return topic
}
