package triage

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"

	"muster/internal/core/lists"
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
	userFactor    = 5.0 // The user's own words outweigh what was learned elsewhere.
	bugFormFactor = 0.5 // The bug form is often the only one, and so is filled in for anything.
	repeatFactor  = 0.7 // Each further phrase of one list tells less.

	pathWeight     = 3.0
	questionWeight = 7.0
	traceWeight    = 3.0
	noSignalWeight = -1.0
	entryWeight    = 4.0

	plainSupport = 2.2 // Two words, a path or a strong phrase. With less, a type that is in doubt is only a guess.

	phraseShare    = 0.6  // The model is trained on top of this share of the phrases' weights, so that a word does not count twice.
	modelFloor     = -4.0 // The model has seen few real requests, so it may not rule a type out.
	unlearnedScore = -3.5 // Stands in for the model's score of a type that it was not trained on.
)

// Guess scores the types for a request as Assess does. cmd/train fits the thresholds to these scores.
func (r *Routes) Guess(request string) Guess {
	req := r.parse(request, nil)
	guess, _ := req.scoreTypes(req.entry().Value)
	return guess
}

// Example returns a request as the model learns from it. Its Class is -1 for a type that is not learned.
func (r *Routes) Example(request string, t Type) model.Example {
	req := r.split(request, nil)
	req.findPhrases()
	example := model.Example{Words: stems(req.words), Class: t.class()}
	for _, s := range req.phraseSignals() {
		// An opening "fix" or "add" says more of a request than of a commit, so training must not cancel it.
		verb := s.match.to == 1 && (s.kind == BugFix || s.kind == Feature)
		if class := s.kind.class(); class >= 0 && !verb {
			example.Given[class] += phraseShare * s.weight
		}
	}
	return example
}

// class returns the type's index in model.Classes, or -1.
func (t Type) class() int { return slices.Index(model.Classes[:], string(t)) }

// signal is one piece of evidence for a type.
type signal struct {
	kind        Type
	weight      float64
	match       match  // The words that were found, if a phrase gave the signal.
	description string // What was found, if no phrase did.
}

// scoreTypes adds up, for each type, the model's prediction and the signals, which it also returns.
func (req *parsedRequest) scoreTypes(entry Entry) (Guess, []signal) {
	g := Guess{Shape: req.shape()}
	learned := model.Shipped.Predict(stems(req.words[:req.titleEnd]))
	for i, t := range Types[:len(g.Scores)] {
		g.Scores[i] = unlearnedScore
		if class := t.class(); class >= 0 {
			g.Scores[i] = max(learned[class], modelFloor)
		}
		g.Scores[i] = modelWeights[g.Shape] * g.Scores[i]
	}
	signals := append(req.phraseSignals(), req.shapeSignals(entry)...)
	needsSignal := func(t Type, weight float64) {
		if !slices.ContainsFunc(signals, func(s signal) bool { return s.kind == t && s.weight > 0 }) {
			signals = append(signals, signal{kind: t, weight: weight})
		}
	}
	// The model guesses some types too readily, so these lose points unless a phrase or a path supports them.
	// It takes any text in the style of an advisory for security, and its training commits, whose
	// prefixes were removed, often say "fix" and "add" about documentation and pipelines.
	needsSignal(Security, 2*noSignalWeight)
	needsSignal(Research, 2*noSignalWeight)
	if entry == FixBug || entry == AddFeature {
		needsSignal(Documentation, noSignalWeight)
		needsSignal(Infrastructure, noSignalWeight)
	}
	for _, s := range signals {
		g.Scores[slices.Index(Types, s.kind)] += s.weight
	}
	return g, signals
}

var tierWeights = map[string]float64{"strong": strongWeight, "words": wordWeight, "weak": weakWeight, "fields": fieldWeight, "labels": labelWeight, "against": againstWeight}

// bodyFactors say how far a phrase counts in a body. Every kind of issue mentions errors, builds
// and docs there; only a wish, a call for help or a threat is telling.
var bodyFactors = map[Type]float64{Security: 0.7, Feature: 0.7, Research: 0.9}

// phraseSignals returns a signal for each phrase under `types` in the routes that the request holds.
func (req *parsedRequest) phraseSignals() []signal {
	var signals []signal
	for _, m := range req.matches {
		if m.list.key[0] != "types" || slices.ContainsFunc(signals, func(s signal) bool { return s.match.id == m.id }) {
			continue
		}
		tier := m.list.key[2]
		weight := tierWeights[tier]
		if m.fromUser && tier != "weak" {
			weight *= userFactor
		}
		if m.from >= req.titleEnd && !m.list.matchesIssueForm() {
			if req.words[m.from].pasted {
				continue
			}
			weight *= cmp.Or(bodyFactors[Type(m.list.key[1])], 0.3)
		}
		if m.list.matchesIssueForm() && Type(m.list.key[1]) == BugFix {
			weight *= bugFormFactor
		}
		for _, s := range signals {
			if s.match.list == m.list && !m.fromUser {
				weight *= repeatFactor
			}
		}
		signals = append(signals, signal{kind: Type(m.list.key[1]), weight: weight, match: m})
	}
	// A weak word needs a second signal, and a word inside a phrase against its type counts for nothing.
	for i, s := range signals {
		supports := func(other signal) bool {
			return other.kind == s.kind && other.weight > 0 && other.match.from != s.match.from
		}
		cancels := func(other signal) bool {
			return other.kind == s.kind && other.weight < 0 && s.weight > 0 && other.match.from <= s.match.from && s.match.from < other.match.to
		}
		if slices.ContainsFunc(signals, cancels) || s.match.list.key[2] == "weak" && !slices.ContainsFunc(signals, supports) && req.pathOfType(s.kind, req.paths) == "" {
			signals[i].weight = 0
		}
	}
	return signals
}

// shapeSignals come from the request's paths and form, rather than from single phrases.
func (req *parsedRequest) shapeSignals(entry Entry) []signal {
	var signals []signal
	if len(req.paths) > 0 {
		for _, t := range Types[:len(Types)-1] {
			if name := req.pathOfType(t, req.paths[:req.titlePaths]); name != "" {
				signals = append(signals, signal{kind: t, weight: pathWeight, description: name})
			} else if name := req.pathOfType(t, req.paths[req.titlePaths:]); name != "" {
				signals = append(signals, signal{kind: t, weight: weakWeight, description: name})
			}
		}
	}
	if len(req.inputs) > 0 && entry.ChangesCode() && entry != "" {
		signals = append(signals, signal{kind: entry.usualType(), weight: questionWeight, description: "the work is described in " + req.inputs[0]})
	}
	if req.titlePaths > 0 && req.pathOfType(Documentation, req.paths) == "" && req.inTitle("size", "tiny") == "" {
		signals = append(signals, signal{kind: Documentation, weight: -wordWeight}) // The title names a file of code.
	}
	if req.titleEnd > 2 && strings.HasSuffix(req.words[0].text, "ing") && entry == "" {
		signals = append(signals, signal{kind: Research, weight: weakWeight, description: "a topic, not an order"})
	}
	if req.traceLines > 0 {
		weight := traceWeight
		if req.hasBody() {
			weight = weakWeight // People paste traces when they ask for help, too.
		}
		signals = append(signals, signal{kind: BugFix, weight: weight, description: "a stack trace"})
	}
	// Where little is at stake, the form alone says whether a change is wanted: a question about the README is no job for the writer.
	form := 1.0
	if req.harmless || req.forbidsChange() != "" {
		form = 2
	}
	switch {
	case entry == Question:
		signals = append(signals, signal{kind: Research, weight: form * questionWeight, description: "a question, with no action asked for"})
	case entry != "" && !entry.ChangesCode():
		signals = append(signals, signal{kind: entry.usualType(), weight: questionWeight, description: "the entry " + string(entry)})
	case entry == NewProject || entry == Debug:
		signals = append(signals, signal{kind: entry.usualType(), weight: entryWeight, description: "the entry " + string(entry)})
	case req.asksForAction():
		signals = append(signals, signal{kind: Research, weight: form * againstWeight})
	}
	return signals
}

// guessType sets the type, what leaves it in doubt, and whether it is only a guess.
func (req *parsedRequest) guessType(e *Evidence) {
	guess, signals := req.scoreTypes(e.Entry.Value)
	best, lead := req.thresholds.Decide(guess)
	hasSignal := slices.ContainsFunc(signals, func(s signal) bool { return s.weight > 0 })
	known, foreign := req.language()
	ordered := e.Order || req.harmless && guess.Shape == Order
	if !hasSignal && (known == 0 || foreign || !ordered && req.strongestWord(best) == "") {
		e.Type, e.Doubt = Finding[Type]{Unknown, "no word or path gives a hint"}, "the words give no hint of the type"
		return
	}

	signals = slices.DeleteFunc(signals, func(s signal) bool { return s.kind != best || s.weight <= 0 })
	slices.SortStableFunc(signals, func(a, b signal) int { return cmp.Compare(b.weight, a.weight) })
	var because []string
	var support float64
	for _, s := range signals[:min(len(signals), 3)] {
		if s.description == "" {
			s.description = req.quote(s.match)
		}
		because, support = append(because, s.description), support+s.weight
	}
	if w := req.strongestWord(best); w != "" && !strings.Contains(strings.Join(because, " "), w) {
		because = append(because, quote(w)+" (learned)")
	}
	if len(because) == 0 {
		because = []string{"the wording as a whole (learned)"}
	}

	switch {
	case foreign:
		e.Doubt = "the request does not seem to be in English"
	case lead < req.thresholds.Sure:
		e.Doubt = "no type is clearly ahead"
	case len(signals) == 0:
		e.Doubt = "only the learned model speaks for the type"
	}
	e.Type = Finding[Type]{best, strings.Join(slices.Compact(because), ", ")}
	e.Guessed = support < wordWeight || e.Doubt != "" && support < plainSupport
}

// strongestWord returns the word of the title that the model most ties to a type, or "".
func (req *parsedRequest) strongestWord(t Type) (text string) {
	class, most := t.class(), 1.0
	for _, w := range req.words[:req.titleEnd] {
		if class >= 0 && len(w.text) > 3 && w.stem != linkStem && model.Shipped.Weight(w.stem, class) > most {
			text, most = w.text, model.Shipped.Weight(w.stem, class)
		}
	}
	return text
}

// language counts the title's known words, and reports whether it is in another language than English.
func (req *parsedRequest) language() (known int, foreign bool) {
	total, accented := 0, 0
	for _, w := range req.words[:req.titleEnd] {
		if w.isMark() || w.stem == numberStem {
			continue
		}
		total++
		if model.Shipped.Knows(w.stem) || req.phrases.startsPhrase(w.stem) {
			known++
		} else if strings.ContainsFunc(w.text, func(r rune) bool { return r > unicode.MaxASCII && unicode.IsLetter(r) }) {
			accented++
		}
	}
	foreignWords := lists.Count(req.matches, func(m match) bool { return m.from < req.titleEnd && m.list.key == listKey{"cues", "foreign"} })
	known -= foreignWords
	return known, foreignWords+accented >= 2 && 3*known < 2*total || foreignWords+accented == 1 && 2*known <= total || total >= 4 && 4*known <= total
}

// stems returns words as the model reads them: with a path's extension, which says more than its name.
func stems(words []word) []string {
	return lists.Map(words, func(w word) string {
		if w.stem == fileStem {
			return strings.ToLower(cmp.Or(path.Ext(w.text), w.text))
		}
		return w.stem
	})
}

// modelWeights say how far the model counts for each shape. It learned mostly from commit subjects, which are orders.
var modelWeights = map[Shape]float64{Order: 1, statement: 0.8, topic: 0.8, issueForm: 0.6, personal: 0.6, otherBody: 0.6}
