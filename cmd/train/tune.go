package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"muster/internal/core/triage"
)

const (
	folds = 5

	falseAlarmLimit = 0.035 // Inside the aim of 4%, to leave room for new requests.
	sureAccuracy    = 0.80

	// An offset needs this many requests of its shape and type; the others stay at zero,
	// so that a type which the data happens to lack is not ruled out.
	fewestRows = 5
	shrinkage  = 3.0 // Pulls offsets towards zero.
	noise      = 0.2 // A label that is much less likely than this is probably wrong, and pulls little.
	rounds     = 60
	step       = 0.05
)

// sample is a request's guess and its label.
type sample struct {
	triage.Guess
	want triage.Type
}

// tune fits thresholds on all rows. Its report scores each row by thresholds that were fitted without it.
func tune(routes *triage.Routes, rows []row, seed uint64) (triage.Thresholds, string) {
	samples := make([]sample, len(rows))
	for i, r := range rows {
		samples[i] = sample{routes.Guess(r.Text), r.Type}
	}
	foldOf := rand.New(rand.NewPCG(seed, 0)).Perm(len(rows))
	var heldOut, inSample report
	for fold := range folds {
		var others []sample
		for i, s := range samples {
			if foldOf[i]%folds != fold {
				others = append(others, s)
			}
		}
		tuned := routes.WithThresholds(thresholds(others))
		for i, r := range rows {
			if foldOf[i]%folds == fold {
				heldOut.add(tuned, r)
			}
		}
	}
	t := thresholds(samples)
	for _, r := range rows {
		inSample.add(routes.WithThresholds(t), r)
	}
	return t, fmt.Sprintf("held out, in %d folds:\n%v\nin sample:\n%v", folds, heldOut, inSample.all)
}

// thresholds finds the likeliest offsets, raises those of security to the limit of false alarms, and then sets the sure lead.
func thresholds(samples []sample) triage.Thresholds {
	t := likeliestOffsets(samples)
	score := func() (all tally) {
		for _, s := range samples {
			best, lead := t.Decide(s.Guess)
			certainty := &all.unsure
			if lead >= t.Sure {
				certainty = &all.sure
			}
			all.add(s.want, best, certainty)
		}
		return all
	}
	shift := func(by float64) {
		for _, offsets := range t.Offsets {
			offsets[triage.Security] = round(offsets[triage.Security] + by)
		}
	}
	// A missed security request costs more than a false alarm, so security gets all that its limit allows.
	shift(rounds * step)
	for i := 0; i < 2*rounds && score().falseAlarms.rate() > falseAlarmLimit; i++ {
		shift(-step)
	}
	for t.Sure < rounds*step && score().sure.rate() < sureAccuracy {
		t.Sure = round(t.Sure + step)
	}
	return t
}

// likeliestOffsets is a logistic regression that has only intercepts to fit.
func likeliestOffsets(samples []sample) triage.Thresholds {
	type cell struct {
		shape triage.Shape
		kind  triage.Type
	}
	t := triage.Thresholds{Offsets: map[triage.Shape]map[triage.Type]float64{}}
	seen := map[cell]float64{}
	for _, s := range samples {
		if s.Shape != triage.Order || s.want != triage.Research { // Nothing may help an order pass for a question.
			seen[cell{s.Shape, s.want}]++
		}
		t.Offsets[s.Shape] = map[triage.Type]float64{}
	}
	for range rounds {
		slope := map[cell]float64{}
		for _, s := range samples {
			chances := softmax(t.Adjust(s.Guess))
			right := chances[slices.Index(triage.Types, s.want)]
			pull := right / (right + noise)
			slope[cell{s.Shape, s.want}] += pull
			for i, chance := range chances {
				slope[cell{s.Shape, triage.Types[i]}] -= pull * chance
			}
		}
		for c, count := range seen {
			if offset := t.Offsets[c.shape][c.kind]; count >= fewestRows {
				t.Offsets[c.shape][c.kind] = round(offset + (slope[c]-shrinkage*offset)/count)
			}
		}
	}
	return t
}

func softmax(scores [8]float64) [8]float64 {
	top, total := slices.Max(scores[:]), 0.0
	for i := range scores {
		scores[i] = math.Exp(scores[i] - top)
		total += scores[i]
	}
	for i := range scores {
		scores[i] /= total
	}
	return scores
}

func round(x float64) float64 { return math.Round(x*100) / 100 }
