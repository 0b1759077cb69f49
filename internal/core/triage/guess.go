package triage

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"muster/internal/core/triage/model"
)

// A type's score is the model's log-probability plus these weights.
const (
	strongWeight  = 4.0
	wordWeight    = 1.3
	weakWeight    = 0.4
	fieldWeight   = 2.0
	labelWeight   = 8.0
	againstWeight = -3.0
	ownFactor     = 5.0 // The user's own words outweigh what was learned elsewhere.
	bugFormFactor = 0.5 // The bug form is often the only one, and so is filled in for anything.
	repeatFactor  = 0.7 // Each further phrase of one list tells less.

	pathWeight     = 3.0
	questionWeight = 7.0
	traceWeight    = 3.0
	unspokenWeight = -1.0
	entryWeight    = 4.0

	givenShare = 0.6  // Training takes this much of the phrases as given, so that a word does not count twice.
	modelFloor = -4.0 // The model has seen few real requests, so it may not rule a type out.
	unlearned  = -3.5 // The start of a type that it has never seen.
)

// Guess weighs a request as the first look does, for fitting thresholds.
func (r *Routes) Guess(request string) Guess {
	d := r.read(request, nil)
	guess, _ := d.weigh(d.entry().Value)
	return guess
}

// Example returns a request as the model learns from it. Its Class is -1 for a type that is not learned.
func (r *Routes) Example(request string, t Type) model.Example {
	d := r.split(request, nil)
	d.findPhrases()
	example := model.Example{Words: stems(d.words), Class: t.class()}
	for _, s := range d.phraseSignals() {
		// An opening "fix" or "add" says more of a request than of a commit, so training must not cancel it.
		verb := s.hit.to == 1 && (s.of == BugFix || s.of == Feature)
		if class := s.of.class(); class >= 0 && !verb {
			example.Given[class] += givenShare * s.weight
		}
	}
	return example
}

func (t Type) class() int { return slices.Index(model.Classes[:], string(t)) }

// signal is one piece of evidence for a type.
type signal struct {
	of     Type
	weight float64
	hit    hit    // The words, or else
	what   string // a description.
}

func (d *reading) weigh(entry Entry) (Guess, []signal) {
	g := Guess{Shape: d.shape()}
	learned := d.model.Predict(stems(d.words[:d.title]))
	for i, t := range Types[:len(g.Scores)] {
		g.Scores[i] = unlearned
		if class := t.class(); class >= 0 {
			g.Scores[i] = max(learned[class], modelFloor)
		}
		g.Scores[i] = trust[g.Shape] * g.Scores[i]
	}
	signals := append(d.phraseSignals(), d.shapeSignals(entry)...)
	doubt := func(t Type, weight float64) {
		if !slices.ContainsFunc(signals, func(s signal) bool { return s.of == t && s.weight > 0 }) {
			signals = append(signals, signal{of: t, weight: weight})
		}
	}
	// Some types need a phrase or a path to speak for them. The model takes the mere manner of an advisory for
	// security. As its commits lost their prefix, it has met "fix" and "add" too often in those about docs and pipelines.
	doubt(Security, 2*unspokenWeight)
	doubt(Research, 2*unspokenWeight)
	if entry == FixBug || entry == AddFeature {
		doubt(Documentation, unspokenWeight)
		doubt(Infrastructure, unspokenWeight)
	}
	for _, s := range signals {
		g.Scores[slices.Index(Types, s.of)] += s.weight
	}
	return g, signals
}

var tierWeights = map[string]float64{"strong": strongWeight, "words": wordWeight, "weak": weakWeight, "fields": fieldWeight, "labels": labelWeight, "against": againstWeight}

// bodyFactors say how far a phrase counts in a body. Every kind of issue mentions errors, builds
// and docs there; only a wish, a call for help or a threat is telling.
var bodyFactors = map[Type]float64{Security: 0.7, Feature: 0.7, Research: 0.9}

func (d *reading) phraseSignals() []signal {
	var signals []signal
	for _, h := range d.hits {
		if h.list.key[0] != "types" || slices.ContainsFunc(signals, func(s signal) bool { return s.hit.id == h.id }) {
			continue
		}
		tier := h.list.key[2]
		weight := tierWeights[tier]
		if h.own && tier != "weak" {
			weight *= ownFactor
		}
		if h.from >= d.title && !h.list.isOfForm() {
			if d.words[h.from].pasted {
				continue
			}
			weight *= cmp.Or(bodyFactors[Type(h.list.key[1])], 0.3)
		}
		if h.list.isOfForm() && Type(h.list.key[1]) == BugFix {
			weight *= bugFormFactor
		}
		for _, s := range signals {
			if s.hit.list == h.list && !h.own {
				weight *= repeatFactor
			}
		}
		signals = append(signals, signal{of: Type(h.list.key[1]), weight: weight, hit: h})
	}
	// A weak word needs a second signal, and a word inside a phrase against its type counts for nothing.
	for i, s := range signals {
		seconds := func(other signal) bool { return other.of == s.of && other.weight > 0 && other.hit.from != s.hit.from }
		cancels := func(other signal) bool {
			return other.of == s.of && other.weight < 0 && s.weight > 0 && other.hit.from <= s.hit.from && s.hit.from < other.hit.to
		}
		if slices.ContainsFunc(signals, cancels) || s.hit.list.key[2] == "weak" && !slices.ContainsFunc(signals, seconds) && d.pathOfType(s.of, d.paths) == "" {
			signals[i].weight = 0
		}
	}
	return signals
}

// shapeSignals come from the request's paths and form, rather than from single phrases.
func (d *reading) shapeSignals(entry Entry) []signal {
	var signals []signal
	if len(d.paths) > 0 {
		for _, t := range Types[:len(Types)-1] {
			if name := d.pathOfType(t, d.paths[:d.titled]); name != "" {
				signals = append(signals, signal{of: t, weight: pathWeight, what: name})
			} else if name := d.pathOfType(t, d.paths[d.titled:]); name != "" {
				signals = append(signals, signal{of: t, weight: weakWeight, what: name})
			}
		}
	}
	if d.titled > 0 && d.pathOfType(Documentation, d.paths) == "" && d.inTitle("size", "tiny") == "" {
		signals = append(signals, signal{of: Documentation, weight: -wordWeight}) // The object is code.
	}
	if d.title > 2 && strings.HasSuffix(d.words[0].text, "ing") && entry == "" {
		signals = append(signals, signal{of: Research, weight: weakWeight, what: "a topic, not an order"})
	}
	if d.frames > 0 {
		weight := traceWeight
		if d.hasBody() {
			weight = weakWeight // People paste traces when they ask for help, too.
		}
		signals = append(signals, signal{of: BugFix, weight: weight, what: "a stack trace"})
	}
	switch {
	case entry == Question:
		signals = append(signals, signal{of: Research, weight: questionWeight, what: "a question, with no action asked for"})
	case entry != "" && !entry.ChangesCode():
		signals = append(signals, signal{of: entry.usualType(), weight: questionWeight, what: "the entry " + string(entry)})
	case entry == NewProject || entry == Debug:
		signals = append(signals, signal{of: entry.usualType(), weight: entryWeight, what: "the entry " + string(entry)})
	case d.inTitle("cues", "action") != "":
		signals = append(signals, signal{of: Research, weight: againstWeight})
	}
	return signals
}

// guessType returns the type, and what leaves it in doubt, if anything does.
func (d *reading) guessType(entry Entry) (found Finding[Type], doubt string) {
	guess, signals := d.weigh(entry)
	best, lead := d.thresholds.Decide(guess)
	ruled := slices.ContainsFunc(signals, func(s signal) bool { return s.weight > 0 })
	known, foreign := d.language()
	if !ruled && (known == 0 || foreign) {
		return Finding[Type]{Unknown, "no word or path gives a hint"}, "the words give no hint of the type"
	}

	signals = slices.DeleteFunc(signals, func(s signal) bool { return s.of != best || s.weight <= 0 })
	slices.SortStableFunc(signals, func(a, b signal) int { return cmp.Compare(b.weight, a.weight) })
	var because []string
	for _, s := range signals[:min(len(signals), 3)] {
		if s.what == "" {
			s.what = d.quote(s.hit)
		}
		because = append(because, s.what)
	}
	if w := d.weightiest(best); w != "" && !strings.Contains(strings.Join(because, " "), w) {
		because = append(because, quote(w)+" (learned)")
	}
	if len(because) == 0 {
		because = []string{"the wording as a whole (learned)"}
	}

	switch {
	case foreign:
		doubt = "the request does not seem to be in English"
	case lead < d.thresholds.Sure:
		doubt = "no type is clearly ahead"
	case len(signals) == 0:
		doubt = "only the learned model speaks for the type"
	}
	return Finding[Type]{best, strings.Join(slices.Compact(because), ", ")}, doubt
}

// weightiest returns the word of the title that the model most ties to a type, or "".
func (d *reading) weightiest(t Type) (text string) {
	class, most := t.class(), 1.0
	for _, w := range d.words[:d.title] {
		if class >= 0 && len(w.text) > 3 && w.stem != address && d.model.Weight(w.stem, class) > most {
			text, most = w.text, d.model.Weight(w.stem, class)
		}
	}
	return text
}

// language counts the title's known words, and reports whether it is in another language than English.
func (d *reading) language() (known int, foreign bool) {
	total, accented, borrowed := 0, 0, 0
	for _, w := range d.words[:d.title] {
		if w.isMark() || w.stem == number {
			continue
		}
		total++
		if d.model.Knows(w.stem) || d.lexicon.opens(w.stem) {
			known++
		} else if strings.ContainsFunc(w.text, func(r rune) bool { return r > unicode.MaxASCII && unicode.IsLetter(r) }) {
			accented++
		}
	}
	for _, h := range d.hits {
		if h.from < d.title && h.list.key == (key{"cues", "foreign"}) {
			borrowed++
		}
	}
	known -= borrowed
	return known, borrowed+accented >= 2 && 3*known < 2*total || borrowed+accented == 1 && 2*known <= total || total >= 4 && 4*known <= total
}
