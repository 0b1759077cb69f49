package triage

import (
	_ "embed" // For the fitted thresholds.
	"slices"
)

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
