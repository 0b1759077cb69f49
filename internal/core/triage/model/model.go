// Package model is a small linear classifier over hashed words, word pairs and
// letter groups. Its weights are used straight from their stored form, so
// loading one costs nothing.
package model

import (
	_ "embed" // For the shipped weights.
	"math"
)

// Classes are the labels that a model tells apart.
var Classes = [...]string{"security", "infrastructure", "bug_fix", "feature", "documentation", "refactoring", "research"}

// Vector holds one number for each of Classes.
type Vector [len(Classes)]float64

// The stored form is a hash table with open addressing.
// A slot holds two bytes of its feature's hash, and a signed byte for each class.
const (
	slots    = 1 << 16
	tagSize  = 2
	slotSize = tagSize + len(Classes)

	weightUnit = 1.0 / 16

	gramLength = 4
	gramValue  = 0.35 // A word has many letter groups; together they should weigh about as much as it does.
)

// Model is a trained classifier in its stored form.
type Model string

// Shipped is the model that is built in.
//
//go:embed weights.bin
var Shipped Model

// Knows reports whether the word was in the training text more than once.
func (m Model) Knows(word string) bool {
	_, found := locate(m, hash(wordSeed, word))
	return found
}

// locate returns the offset of a feature's slot, or else of the empty one where it belongs.
func locate[Table ~string | []byte](table Table, feature uint32) (at int, found bool) {
	high, low := tag(feature)
	for slot := feature; ; slot++ {
		at = int(slot%slots) * slotSize
		if table[at] == 0 || table[at] == high && table[at+1] == low {
			return at, table[at] != 0
		}
	}
}

// tag never begins with zero, which marks an empty slot.
func tag(feature uint32) (high, low byte) { return max(1, byte(feature>>24)), byte(feature >> 16) }

// Predict returns the log-probability of each class.
func (m Model) Predict(words []string) Vector {
	var sum Vector
	scale := weightUnit * features(words, func(feature uint32, value float64) {
		at, _ := locate(m, feature) // An empty slot weighs nothing.
		for class := range sum {
			sum[class] += value * float64(int8(m[at+tagSize+class]))
		}
	})
	for class := range sum {
		sum[class] *= scale
	}
	return logSoftmax(sum)
}

// Weight returns how much a word by itself speaks for a class.
func (m Model) Weight(word string, class int) float64 {
	at, _ := locate(m, hash(wordSeed, word))
	return float64(int8(m[at+tagSize+class])) * weightUnit
}

// Seeds keep the kinds of feature apart.
const (
	wordSeed uint32 = 2166136261 + iota
	gramSeed
	edgeSeed
)

// features visits every feature of words, and returns the factor that gives them unit length.
func features(words []string, visit func(feature uint32, value float64)) float64 {
	squares := 0.0
	emit := func(h uint32, value float64) {
		visit(h, value)
		squares += value * value
	}
	previous := edgeSeed
	for _, word := range words {
		h := hash(wordSeed, word)
		emit(h, 1)
		emit(hash(previous, word), 0.7)
		previous = h
		for i := 0; i+gramLength <= len(word); i++ {
			emit(hash(gramSeed, word[i:i+gramLength]), gramValue)
		}
	}
	emit(hash(previous, ""), 0.7)
	return 1 / math.Sqrt(squares)
}

// hash is FNV-1a with a seed, and a last step that spreads the high bits down.
func hash(seed uint32, s string) uint32 {
	h := seed * 0x9e3779b1
	for i := range len(s) {
		h = (h ^ uint32(s[i])) * 16777619
	}
	return h ^ h>>15
}

func logSoftmax(v Vector) Vector {
	total := 0.0
	for _, x := range v {
		total += math.Exp(x)
	}
	logTotal := math.Log(total)
	for class := range v {
		v[class] -= logTotal
	}
	return v
}
