package triage

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"muster/internal/core/yamlfile"
)

// overlay merges a node of the user's file, which may only use the keys of the built-in one. at is the node's place in the file.
func (r *Routes) overlay(node yamlfile.Node, at []string) error {
	if l := r.lists[keyOf(at)]; l != nil {
		return l.merge(node, true)
	}
	valid := r.keysUnder(at)
	if node.Kind != yamlfile.Map && node.Kind != yamlfile.Null {
		return errorAt(node, at, "expected one of the keys "+strings.Join(valid, ", "))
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
		return errorAt(node, l.key[:], "expected a list of words or patterns")
	}
	for _, value := range node.Items {
		if err := l.merge(value, fromUser); err != nil {
			return err
		}
	}
	for entry := range strings.SplitSeq(node.Text, ",") {
		if problem := l.apply(strings.Join(strings.Fields(entry), " "), fromUser); problem != "" {
			return errorAt(node, l.key[:], problem)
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
		l.entries = nil
	case removes:
		before := len(l.entries)
		l.entries = slices.DeleteFunc(l.entries, func(it listEntry) bool { return strings.EqualFold(it.text, unwanted) })
		if len(l.entries) == before {
			return "cannot remove " + quote(unwanted) + ", which is not in the list"
		}
	case l.holdsPaths() && !doublestar.ValidatePattern(entry):
		return quote(entry) + " is not a path pattern: close each [, and write each {a,b} as two patterns"
	case !l.holdsPaths() && !isPhrase(entry):
		return quote(entry) + " is not a phrase: it needs a word at each end, and few alternatives"
	default:
		l.entries = append(l.entries, listEntry{entry, fromUser})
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

func errorAt(node yamlfile.Node, at []string, problem string) error {
	place := strings.TrimRight(strings.Join(at, "."), ".")
	if place != "" {
		problem = place + ": " + problem
	}
	return node.Errorf("%s", problem)
}
