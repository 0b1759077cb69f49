package model

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// Example is a text, as words, and the index of its class.
type Example struct {
	Words []string
	Class int
	// Given is what rules already say of each class. The model learns what they miss.
	Given Vector
}

const (
	epochs       = 4
	learningRate = 0.35
	damping      = 0.05 // Keeps a rare feature's first steps small.
	maxFeatures  = slots * 3 / 4
)

// parameter is one feature's weights, and the squares of their gradients so far.
type parameter struct{ weights, squares Vector }

// Train fits a logistic regression by AdaGrad. shuffle returns the order of the examples for one epoch.
func Train(examples []Example, shuffle func(n int) []int) Model {
	kept := commonFeatures(examples)
	parameters := make(map[uint32]*parameter, len(kept))
	for _, feature := range kept {
		parameters[feature] = &parameter{}
	}
	for range epochs {
		for _, i := range shuffle(len(examples)) {
			learn(parameters, examples[i])
		}
	}

	stored := make([]byte, slots*slotSize)
	for _, feature := range kept {
		if at, taken := locate(stored, feature); !taken {
			stored[at], stored[at+1] = tag(feature)
			for class, weight := range parameters[feature].weights {
				stored[at+tagSize+class] = byte(int8(max(-127, min(127, math.Round(weight/weightUnit)))))
			}
		}
	}
	return Model(stored)
}

// commonFeatures returns those seen more than once, commonest first, and no more than fit.
func commonFeatures(examples []Example) []uint32 {
	counts := map[uint32]int{}
	for _, example := range examples {
		features(example.Words, func(feature uint32, _ float64) { counts[feature]++ })
	}
	maps.DeleteFunc(counts, func(_ uint32, count int) bool { return count < 2 })
	common := slices.SortedFunc(maps.Keys(counts), func(a, b uint32) int {
		return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b))
	})
	return common[:min(len(common), maxFeatures)]
}

// learn takes one step down the gradient of one example.
func learn(parameters map[uint32]*parameter, example Example) {
	var active []*parameter
	var values []float64
	scale := features(example.Words, func(feature uint32, value float64) {
		if p := parameters[feature]; p != nil {
			active, values = append(active, p), append(values, value)
		}
	})
	sum := example.Given
	for i, p := range active {
		for class := range sum {
			sum[class] += values[i] * scale * p.weights[class]
		}
	}
	for class, logProbability := range logSoftmax(sum) {
		miss := math.Exp(logProbability)
		if class == example.Class {
			miss--
		}
		for i, p := range active {
			gradient := miss * values[i] * scale
			p.squares[class] += gradient * gradient
			p.weights[class] -= learningRate * gradient / math.Sqrt(p.squares[class]+damping)
		}
	}
}
