package triage

import (
	"slices"
	"strings"
)

// This file keeps small, harmless requests from getting a larger team than they need.

const (
	oneSentence = 20 // The most words of a request that says just one thing.
	placeLength = 5  // The words of a place such as "on the admin settings page", with its preposition.
)

// isHarmless reports whether the request is one sentence, without the least sign of security, money, stored data or deletion.
// It errs towards no, which costs only the agents that the request would get anyway.
func (req *parsedRequest) isHarmless() bool {
	if len(req.words) > oneSentence || req.traceLines > 0 || req.highestRisk != "" {
		return false
	}
	for _, m := range req.matches {
		switch k := m.list.key; {
		case k[0] == "risk", k == listKey{"cues", "delicate"}, k == listKey{"domains", "data"}, k[1] == string(Security) && k[2] != "against":
			return false
		}
	}
	return !slices.ContainsFunc(req.lists[listKey{"cues", "delicate_parts"}].entries, func(part listEntry) bool {
		return slices.ContainsFunc(req.words, func(w word) bool { return strings.Contains(strings.ToLower(w.text), strings.ToLower(part.text)) })
	})
}

// isSlight reports whether a harmless request names a minor thing, such as a label or a test.
// No list holds every risky subject, so the lack of one is not reason enough for a smaller team.
func (req *parsedRequest) isSlight() bool {
	return req.harmless && req.inTitle("size", "slight")+req.inTitle("size", "tiny") != ""
}

// ignorePlaces drops the domains and components that only say where a slight change goes: "add a spinner to the dashboard" builds no dashboard.
func (req *parsedRequest) ignorePlaces() {
	if !req.isSlight() {
		return
	}
	all := slices.Clone(req.matches)
	req.matches = slices.DeleteFunc(req.matches, func(m match) bool {
		sizes := m.list.key[0] == "domains" || m.list.key == listKey{"size", "component"}
		return sizes && slices.ContainsFunc(all, func(place match) bool {
			return place.list.key == listKey{"cues", "place"} && place.to <= m.from && m.to <= place.from+placeLength
		})
	})
}

// isPlain reports whether a small request's team is clear although its type is in doubt.
func (req *parsedRequest) isPlain(e Evidence) bool {
	_, foreign := req.language()
	if e.Doubt == "" || !req.harmless || foreign || e.Vague || e.Scores.Sum() > scoreRanges[Simple][1] {
		return false
	}
	switch t := e.Type.Value; {
	case t == Infrastructure && !e.Guessed: // Whatever is to be done to a pipeline, devops does it.
		return true
	case t == Feature, t == BugFix, t == Refactoring, e.Guessed && (t == Infrastructure || t == Documentation):
		// All of these get the developer. A fix, or a wish for something better, leaves open what to edit.
		return req.isSlight() && req.isDirectOrder() && e.Entry.Value != FixBug && req.inTitle("factors", "clarity", "2") == ""
	}
	return false
}
