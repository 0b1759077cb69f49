package triage

import (
	"cmp"
	_ "embed" // For the built-in routes.
	"encoding/json"
	"fmt"
	"sync"

	"muster/internal/core/fail"
	"muster/internal/core/text"
	"muster/internal/core/yamlfile"
)

//go:embed routes.yaml
var builtInRoutes string

const (
	maxSpellings = 2000    // Bounds what the alternatives of one phrase may multiply to.
	teamsKey     = "teams" // The part of the user's file that package plan reads.
)

// Routes are the lists of phrases and path patterns in routes.yaml, with what the user added. They are safe for concurrent use.
type Routes struct {
	lists      map[listKey]*list
	order      []*list // As in the built-in file.
	phrases    *phraseTrie
	thresholds Thresholds
}

// listKey is a list's place in the routes file, such as types, security, words.
type listKey [3]string

func keyOf(names []string) (k listKey) {
	copy(k[:], names)
	return k
}

// list holds phrases or, under a key named paths, patterns.
type list struct {
	key      listKey
	entries  []listEntry
	patterns []pattern
}

type listEntry struct {
	text     string
	fromUser bool
}

func (l *list) holdsPaths() bool { return l.key[2] == "paths" }

func (l *list) matchesIssueForm() bool { return l.key[2] == "fields" || l.key[2] == "labels" }

var builtInTree = sync.OnceValues(func() (yamlfile.Node, error) { return yamlfile.Parse(builtInRoutes) })

var builtIn = sync.OnceValues(func() (*Routes, error) { return load("") })

// ParseRoutes returns the built-in routes, overlaid with the user's YAML text.
func ParseRoutes(override string) (*Routes, error) {
	if override == "" {
		return builtIn()
	}
	return load(text.Decode([]byte(override)))
}

// WithThresholds returns routes that decide by other thresholds, for fitting them.
func (r *Routes) WithThresholds(t Thresholds) *Routes {
	other := *r
	other.thresholds = t
	return &other
}

func load(override string) (*Routes, error) {
	r := &Routes{lists: map[listKey]*list{}, phrases: &phraseTrie{}}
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
	known := r.lists[listKey{"files", "known", "paths"}]
	for _, l := range r.order {
		for _, it := range l.entries {
			if id++; !l.holdsPaths() {
				r.phrases.add(it.text, phrase{l, id, it.fromUser})
				continue
			}
			l.patterns = append(l.patterns, newPattern(it.text))
			if it.fromUser && l.key[0] != "files" {
				known.patterns = append(known.patterns, newPattern(it.text)) // A request that names such a path means a file, even a new one.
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

func quote(s string) string { return `"` + s + `"` }
