package triage

import (
	"cmp"
	"math"
	"path"
	"regexp"
	"slices"
	"strings"

	"muster/internal/core/lists"
	"muster/internal/core/text"
)

// This file deals with what people have written already: plans, specifications and briefs that a request says to work from.

// maxInputs bounds the inputs that one request names.
const maxInputs = 10

// IsInputFile reports whether a file is of a kind that can describe work.
func IsInputFile(name string) bool {
	return IsProse(name) || slices.Contains([]string{".txt", ".mdx", ".json", ".yaml", ".yml", ".feature"}, strings.ToLower(path.Ext(name)))
}

// MayHoldSecrets reports whether a file's path sets the highest risk. Such a file is never read as an input.
func (r *Routes) MayHoldSecrets(name string) bool {
	return r.pathRisk([]string{name}).Value == Critical
}

// setInputsApart moves, from the paths that the request is about, those that it says to work from.
func (req *parsedRequest) setInputsApart() {
	cue, written := -1, false
	for i, w := range req.words[:req.thoughtEnd()] {
		cued := req.matchEndingAt(i, "input")
		switch {
		case cued:
			cue = i
		case w.startsSentence && w.stem != fileStem || req.matchEndingAt(i, "output"):
			cue, written = -1, req.matchEndingAt(i, "output")
		}
		at := slices.Index(req.paths, w.text)
		if w.stem != fileStem || at < 0 || len(req.inputs) == maxInputs || req.MayHoldSecrets(w.text) {
			continue
		}
		name := w.text
		describesWork := req.describesWork(name) && (IsInputFile(name) || path.Ext(name) == "" && strings.Contains(name, "/"))
		manual := req.isManual(name)
		pointedAt := req.matchEndingAt(i, "source") || i > 1 && len(req.inputs) > 0 && req.words[i-2].stem == fileStem ||
			!written && req.inTitle("cues", "source_anywhere") != ""
		if cued && IsInputFile(name) || cue >= 0 && (describesWork || IsProse(name) && !manual) || describesWork && pointedAt && req.anywhere("cues", "source_unless") == "" {
			req.inputs, req.paths = append(req.inputs, name), slices.Delete(req.paths, at, at+1)
			if at < req.titlePaths {
				req.titlePaths--
			}
		}
	}
}

// isManual reports whether a file describes the product or its conventions, and not some work.
func (r *Routes) isManual(name string) bool {
	return r.lists[listKey{"files", "manuals", "paths"}].matchPath(name) != "" && !r.describesWork(name)
}

func (r *Routes) describesWork(name string) bool {
	return r.lists[listKey{"files", "plans", "paths"}].matchPath(name) != ""
}

// matchEndingAt reports whether a phrase of the cue comes just before words[i].
func (req *parsedRequest) matchEndingAt(i int, cue string) bool {
	return slices.ContainsFunc(req.matches, func(m match) bool { return m.to == i && m.list.key == listKey{"cues", cue} })
}

// Input is a document that describes the work.
type Input struct {
	Path, Text string
	// MayHaveTasks is false for a PRD or an architecture, whose lists are not the order of work.
	MayHaveTasks bool
}

// taskLine matches what looks like a task in any tool's format: an open tick box, a numbered heading, or a titled entry of a data file.
var taskLine = regexp.MustCompile(`(?im)^\s*(?:(?:[-*+]|\d+[.)])\s+\[ \]|(?:#+|\*\*)\s*(?:task|story|step|phase)\s+\w{0,2}\d|-?\s*"?title"?\s*:)|[{,]\s*"title"\s*:`)

var (
	listLine     = regexp.MustCompile(`(?m)^\s*(?:[-*+]|\d+[.)])\s`)
	numberedLine = regexp.MustCompile(`(?m)^\d+[.)]\s+[^\[\s]`)
	taskID       = regexp.MustCompile(`^[Tt]\d+$`)
)

// The least that makes a document a plan with tasks, moderate work, and complex work.
const (
	planTasks                    = 3
	moderateWords, moderateItems = 100, 4
	complexWords, complexItems   = 500, 15
)

// WithInputs lets the size of the documents count. A plan with tasks is to be split as it is, with no new documents.
func (r *Routes) WithInputs(a Assessment, inputs []Input, p Preferences) Assessment {
	inputs = lists.Filter(inputs, func(input Input) bool { return !r.isManual(input.Path) })
	if len(inputs) == 0 || !a.Entry.ChangesCode() || a.Evidence.Part {
		return a
	}
	e := &a.Evidence
	e.Vague, e.Requirements, e.Doubt, e.Scores = false, true, "", cmp.Or(e.Scores, a.Scores)
	var words, items, tasks int
	for _, input := range inputs {
		body := text.WithoutFrontMatter(input.Text)
		words, items = words+len(strings.Fields(body)), items+len(listLine.FindAllStringIndex(body, complexItems))
		if input.MayHaveTasks {
			tasks += len(taskLine.FindAllStringIndex(body, planTasks))
		}
		if input.MayHaveTasks && isNamedAsPlan(input.Path) {
			tasks += len(numberedLine.FindAllStringIndex(body, planTasks))
		}
		e.WordRisk = higher(e.WordRisk, r.parse(body, nil).wordRisk(math.MaxInt))
	}
	names := text.List(lists.Map(inputs, func(input Input) string { return input.Path }), 3)
	switch {
	case tasks >= planTasks:
		e.raise("the tasks in "+names, Scores{3, 2, 2, 2, 2})
		e.Skip = lists.Union(e.Skip, Documents, "architect", "strategist", "research")
	case words >= complexWords || items >= complexItems:
		e.raise("the size of "+names, Scores{3, 2, 2, 2, 2})
	case words >= moderateWords || items >= moderateItems:
		e.raise("the size of "+names, Scores{2, 2, 1, 2, 1})
	}
	return r.derive(a, p)
}

// isNamedAsPlan reports whether a file's name or folder says that its numbered lines are tasks.
func isNamedAsPlan(name string) bool {
	return path.Base(path.Dir(name)) == "plans" ||
		slices.ContainsFunc(text.Words(path.Base(name)), func(w string) bool { return w == "plan" || w == "tasks" || w == "todo" })
}

// ToBuild returns the assessment for building what a run has written up. The documents size it, and not the words that began the run.
func (r *Routes) ToBuild(a Assessment, written []Input, p Preferences) Assessment {
	a.Evidence.Scores, a.Evidence.Cues, a.Evidence.Talk = lowestScores, nil, false
	a.Evidence.raise("the entry "+string(a.Entry), entryScores[a.Entry])
	return r.WithInputs(a, written, p)
}
