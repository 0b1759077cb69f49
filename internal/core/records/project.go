package records

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"muster/internal/core/lists"
	"muster/internal/core/plan"
	"muster/internal/core/yamlfile"
)

// project.yaml is edited line by line, since no YAML library writes back a person's layout.
// Muster sets `phase` and `status`, and keeps one-line items in the lists below.
const (
	activeWork   = "active_work"
	finishedWork = "finished_work"
	knownIssues  = "known_issues"
)

func (w writer) updateProject(old string) string {
	p := &projectFile{text: old}
	if !p.parse() {
		return old
	}
	if w.Phase != "" {
		p.set("phase", string(w.Phase))
	}
	p.set("status", w.status())
	work := fmt.Sprintf("%s (run %s)", oneLine(w.Title), oneLine(w.Run))
	if w.Finished {
		p.remove(activeWork, work)
		p.add(finishedWork, work)
	} else {
		p.remove(finishedWork, work)
		p.add(activeWork, work)
	}
	ours := fmt.Sprintf(" (run %s)", oneLine(w.Run))
	issues := lists.Map(w.Issues, func(issue string) string { return oneLine(issue) + ours })
	for _, listed := range p.root.Get(knownIssues).Items {
		if strings.HasSuffix(listed.Text, ours) && !slices.Contains(issues, listed.Text) {
			p.remove(knownIssues, listed.Text)
		}
	}
	p.add(knownIssues, issues...)
	return p.text
}

// status is "complete" only once something was built, so that a later run still uses a finished plan's documents.
func (w writer) status() string {
	switch {
	case !w.Finished:
		return "in-progress"
	case w.Phase == plan.Implementation || w.Phase == plan.Delivery:
		return "complete"
	}
	return "planned"
}

// rejoinProject makes in their project file the edits that ours has, if those are all of the kind that muster makes.
func (w writer) rejoinProject(s Sides) {
	base, ours, theirs := &projectFile{text: s.Base.text(ProjectPath)}, &projectFile{text: s.Ours.text(ProjectPath)}, &projectFile{text: s.Theirs.text(ProjectPath)}
	if !base.parse() || !ours.parse() || !theirs.parse() {
		return
	}
	replayed := *base
	replayed.replay(base.root, ours.root)
	if !replayed.sameLines(ours) {
		return
	}
	theirs.replay(base.root, ours.root)
	file := w.spelt(ProjectPath)
	w.files[file] = s.Theirs.Read(file)
	w.edit(file, func(string) string { return theirs.text })
}

// replay makes the edits to muster's own keys that turned one version into another.
func (p *projectFile) replay(from, to yamlfile.Node) {
	for _, key := range []string{"phase", "status"} {
		if value := to.Get(key).Text; value != from.Get(key).Text {
			p.set(key, value)
		}
	}
	for _, key := range []string{activeWork, finishedWork, knownIssues} {
		textOf := func(n yamlfile.Node) string { return n.Text }
		before, after := lists.Map(from.Get(key).Items, textOf), lists.Map(to.Get(key).Items, textOf)
		for _, item := range lists.Without(before, after...) {
			p.remove(key, item)
		}
		p.add(key, lists.Without(after, before...)...)
	}
}

// sameLines reports whether two files have the same lines, in any order. A list that was emptied counts as none.
func (p *projectFile) sameLines(other *projectFile) bool {
	sorted := func(lines []string) []string {
		return slices.Sorted(slices.Values(lists.Without(lines, activeWork+":", finishedWork+":", knownIssues+":")))
	}
	return slices.Equal(sorted(p.lines), sorted(other.lines))
}

type projectFile struct {
	text  string
	lines []string
	root  yamlfile.Node
}

// ProjectMistake says why muster can neither read nor update a project file with this text, if so.
func ProjectMistake(text string) error {
	_, err := parseProject(text)
	return err
}

func parseProject(text string) (yamlfile.Node, error) {
	root, err := yamlfile.Parse(text)
	if err == nil && root.Kind != yamlfile.Map && root.Kind != yamlfile.Null {
		err = root.Errorf("it holds %s, and not %s", root.Kind, yamlfile.Map)
	}
	return root, err
}

func (p *projectFile) parse() bool {
	root, err := parseProject(p.text)
	p.root, p.lines = root, nil
	for line := range strings.Lines(p.text) {
		p.lines = append(p.lines, strings.TrimSuffix(line, "\n"))
	}
	return err == nil
}

// splice puts lines in place of those from one index up to another, but only if the
// file then reads as before, except that the key's value is as wanted.
func (p *projectFile) splice(key string, wanted yamlfile.Node, from, to int, lines ...string) {
	if to > len(p.lines) {
		return
	}
	next := projectFile{text: strings.Join(slices.Concat(p.lines[:from], lines, p.lines[to:]), "\n") + "\n"}
	others := func(root yamlfile.Node) []yamlfile.Node {
		return slices.DeleteFunc(slices.Clone(root.Items), func(n yamlfile.Node) bool { return n.Key == key })
	}
	wanted.Key = key
	if next.parse() && sameNode(next.root.Get(key), wanted) && slices.EqualFunc(others(p.root), others(next.root), sameNode) {
		*p = next
	}
}

func sameNode(a, b yamlfile.Node) bool {
	return a.Key == b.Key && a.Text == b.Text && slices.EqualFunc(a.Items, b.Items, sameNode)
}

// line returns the index and text of the line that a node starts on.
func (p *projectFile) line(n yamlfile.Node) (int, string) {
	if n.Line < 1 || n.Line > len(p.lines) {
		return len(p.lines), ""
	}
	return n.Line - 1, p.lines[n.Line-1]
}

// withValue gives a key's line another value, and keeps its comment.
func withValue(line, value string) string {
	key, rest, _ := strings.Cut(line, ":")
	comment := ""
	if at := strings.Index(rest, " #"); at >= 0 {
		comment = rest[len(strings.TrimRight(rest[:at], " ")):]
	}
	return strings.TrimRight(key+": "+value, " ") + comment
}

func (p *projectFile) set(key, value string) {
	wanted, last := yamlfile.Node{Text: value}, len(p.lines)
	switch n := p.root.Get(key); {
	case n.Key == "":
		p.splice(key, wanted, last, last, key+": "+value)
	case len(n.Items) == 0 && n.Text != value:
		at, line := p.line(n)
		p.splice(key, wanted, at, at+1, withValue(line, value))
	}
}

// add puts the items that a list lacks at its top.
func (p *projectFile) add(key string, items ...string) {
	n, indent := p.root.Get(key), "  "
	if n.Kind != yamlfile.List && n.Kind != yamlfile.Null {
		return
	}
	if len(n.Items) > 0 {
		_, first := p.line(n.Items[0])
		indent = first[:len(first)-len(strings.TrimLeft(first, " "))]
	}
	var added []yamlfile.Node
	var lines []string
	for _, item := range items {
		is := func(n yamlfile.Node) bool { return n.Text == item }
		if !slices.ContainsFunc(n.Items, is) && !slices.ContainsFunc(added, is) {
			added, lines = append(added, yamlfile.Node{Text: item}), append(lines, indent+"- "+yamlString(item))
		}
	}
	wanted := yamlfile.Node{Items: append(added, n.Items...)}
	switch at, line := p.line(n); {
	case len(added) == 0:
	case n.Key == "":
		p.splice(key, wanted, len(p.lines), len(p.lines), append([]string{key + ":"}, lines...)...)
	default:
		p.splice(key, wanted, at, at+1, append([]string{withValue(line, "")}, lines...)...)
	}
}

func (p *projectFile) remove(key, item string) {
	n := p.root.Get(key)
	i := slices.IndexFunc(n.Items, func(n yamlfile.Node) bool { return n.Text == item })
	if i < 0 {
		return
	}
	at, _ := p.line(n.Items[i])
	rest := slices.Delete(slices.Clone(n.Items), i, i+1)
	p.splice(key, yamlfile.Node{Items: rest}, at, at+1)
}

// yamlString is a JSON string, which is YAML too.
func yamlString(s string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(s) // a string always encodes
	return strings.TrimSpace(out.String())
}
