package triage

import (
	"cmp"
	_ "embed" // For the built-in routes.
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"muster/internal/core/fail"
	"muster/internal/core/text"
	"muster/internal/core/triage/model"
	"muster/internal/core/yamlfile"
)

//go:embed routes.yaml
var builtInRoutes string

const (
	maxSpellings = 2000    // Bounds what the alternatives of one phrase may multiply to.
	teamsKey     = "teams" // The planner's part of the user's file.
)

// Routes are the words and paths that triage goes by. They are safe for concurrent use.
type Routes struct {
	lists      map[key]*list
	order      []*list // As in the built-in file.
	lexicon    *lexicon
	model      model.Model
	thresholds Thresholds
}

// key is a list's place in the file, such as types, security, words.
type key [3]string

func keyOf(names []string) (k key) {
	copy(k[:], names)
	return k
}

// list holds phrases or, under a key named paths, patterns.
type list struct {
	key      key
	items    []item
	patterns []pattern
}

type item struct {
	text string
	own  bool
}

func (l *list) holdsPaths() bool { return l.key[2] == "paths" }

func (l *list) isOfForm() bool { return l.key[2] == "fields" || l.key[2] == "labels" }

var builtInTree = sync.OnceValues(func() (yamlfile.Node, error) { return yamlfile.Parse(builtInRoutes) })

var builtIn = sync.OnceValues(func() (*Routes, error) { return load("") })

// ParseRoutes returns the built-in routes, overlaid with the user's YAML text.
func ParseRoutes(override string) (*Routes, error) {
	if override == "" {
		return builtIn()
	}
	return load(text.Decode([]byte(override)))
}

// WithModel returns routes that consult another model, for training and measuring.
func (r *Routes) WithModel(m model.Model) *Routes {
	other := *r
	other.model = m
	return &other
}

// WithThresholds returns routes that decide by other thresholds, for fitting them.
func (r *Routes) WithThresholds(t Thresholds) *Routes {
	other := *r
	other.thresholds = t
	return &other
}

func load(override string) (*Routes, error) {
	r := &Routes{lists: map[key]*list{}, lexicon: &lexicon{}, model: model.Shipped()}
	if err := json.Unmarshal(fittedThresholds, &r.thresholds); err != nil {
		return nil, fmt.Errorf("the built-in thresholds: %w", err)
	}
	root, err := builtInTree()
	if err = cmp.Or(err, r.addLists(root, nil)); err != nil {
		return nil, fmt.Errorf("the built-in routes: %w", err)
	}
	if root, err = yamlfile.Parse(override); err == nil {
		err = r.overlay(root, nil)
	}
	if err != nil {
		return nil, fail.Invalid("%v", err)
	}
	var id int32
	known := r.lists[key{"files", "known", "paths"}]
	for _, l := range r.order {
		for _, it := range l.items {
			if id++; !l.holdsPaths() {
				r.lexicon.add(it.text, phrase{l, id, it.own})
				continue
			}
			l.patterns = append(l.patterns, newPattern(it.text))
			if it.own && l.key[0] != "files" {
				known.patterns = append(known.patterns, newPattern(it.text)) // What the user calls a path is one.
			}
		}
	}
	return r, nil
}

// addLists makes a list of each value below a node of the built-in file. at is the node's place in the file.
func (r *Routes) addLists(node yamlfile.Node, at []string) error {
	if node.Kind != yamlfile.Map {
		l := &list{key: keyOf(at)}
		r.lists[l.key], r.order = l, append(r.order, l)
		return l.merge(node, false)
	}
	for _, child := range node.Items {
		if err := r.addLists(child, append(at, child.Key)); err != nil {
			return err
		}
	}
	return nil
}

// overlay merges the user's file, which may only use the keys of the built-in one.
func (r *Routes) overlay(node yamlfile.Node, at []string) error {
	if l := r.lists[keyOf(at)]; l != nil {
		return l.merge(node, true)
	}
	valid := r.keysUnder(at)
	if node.Kind != yamlfile.Map && node.Kind != yamlfile.Null {
		return mistake(node, at, "expected one of the keys "+strings.Join(valid, ", "))
	}
	for _, child := range node.Items {
		if !slices.Contains(valid, child.Key) {
			return child.Errorf("unknown key %q; %s", strings.Join(append(at, child.Key), "."), yamlfile.Choices(child.Key, valid))
		}
		if child.Key == teamsKey {
			continue
		}
		if err := r.overlay(child, append(at, child.Key)); err != nil {
			return err
		}
	}
	return nil
}

func (r *Routes) keysUnder(at []string) []string {
	var names []string
	for _, l := range r.order {
		if slices.Equal(l.key[:len(at)], at) {
			names = append(names, l.key[len(at)])
		}
	}
	if len(at) == 0 {
		names = append(names, teamsKey)
	}
	return slices.Compact(names)
}

// merge adds the entries of a YAML list, or of a text with commas between them.
func (l *list) merge(node yamlfile.Node, fromUser bool) error {
	if node.Kind == yamlfile.Map {
		return mistake(node, l.key[:], "expected a list of words or patterns")
	}
	for _, value := range node.Items {
		if err := l.merge(value, fromUser); err != nil {
			return err
		}
	}
	for entry := range strings.SplitSeq(node.Text, ",") {
		if problem := l.apply(strings.Join(strings.Fields(entry), " "), fromUser); problem != "" {
			return mistake(node, l.key[:], problem)
		}
	}
	return nil
}

// apply adds an entry, or with ! removes one, and returns what is wrong with it.
func (l *list) apply(entry string, fromUser bool) (problem string) {
	unwanted, removes := strings.CutPrefix(entry, "!")
	switch {
	case entry == "":
	case entry == "!*":
		l.items = nil
	case removes:
		before := len(l.items)
		l.items = slices.DeleteFunc(l.items, func(it item) bool { return strings.EqualFold(it.text, unwanted) })
		if len(l.items) == before {
			return "cannot remove " + quote(unwanted) + ", which is not in the list"
		}
	case l.holdsPaths() && !doublestar.ValidatePattern(entry):
		return quote(entry) + " is not a path pattern: close each [, and write each {a,b} as two patterns"
	case !l.holdsPaths() && !isPhrase(entry):
		return quote(entry) + " is not a phrase: it needs a word at each end, and few alternatives"
	default:
		l.items = append(l.items, item{entry, fromUser})
	}
	return ""
}

func isPhrase(entry string) bool {
	spellings := 1
	for part := range strings.FieldsSeq(entry) {
		if spellings *= 1 + strings.Count(part, "|"); spellings > maxSpellings {
			return false
		}
	}
	words, _ := appendWords(nil, entry, false)
	return len(words) > 0 && strings.Trim(strings.TrimPrefix(entry, "^"), "* ") == strings.TrimPrefix(entry, "^")
}

func mistake(node yamlfile.Node, at []string, problem string) error {
	place := strings.TrimRight(strings.Join(at, "."), ".")
	if place != "" {
		problem = place + ": " + problem
	}
	return node.Errorf("%s", problem)
}

func quote(s string) string { return `"` + s + `"` }
