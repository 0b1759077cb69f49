package records

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"muster/internal/core/document"
	"muster/internal/core/lists"
	"muster/internal/core/run"
	"muster/internal/core/text"
)

// This file turns decisions into entries of the log, and back.

const (
	logTitle        = "Decision Log"
	tacticalHeading = "## Tactical decisions"
)

// writeDecisions adds those of the decisions that no log has, and returns them. All are in the log's numbers.
func (w writer) writeDecisions(n Numbered, wanted func(run.Decision) bool) []run.Decision {
	added, all := lists.Filter(n.Unlogged, wanted), n.All()
	logged := map[string]bool{}
	for _, d := range slices.Concat(n.Logged, added) {
		logged[d.ID] = true
	}
	var entries []string
	for _, d := range added {
		// In another clone, an id that is not in the log may be another decision's.
		if !logged[d.Replaces] {
			d.Replaces = ""
		}
		d.Status = d.Fate(all)
		entries = append(entries, logEntry(d))
		if file := decisionFile(w.Dir, d); d.Strategic && w.content(file) == "" {
			w.files[file] = strings.TrimPrefix(logEntry(d), "#")
		}
	}
	w.edit(path.Join(w.Dir, logFile), func(log string) string {
		for _, entry := range entries {
			log = appendEntry(log, entry)
		}
		return log
	})
	return added
}

func decisionFile(dir string, d run.Decision) string {
	return path.Join(dir, "design/decisions", strings.ToUpper(text.Slug(d.ID, 20))+"-"+text.Slug(d.Title, 50)+".md")
}

func appendEntry(log, entry string) string {
	if strings.HasPrefix(entry, "- ") && lastHeading(log) != tacticalHeading {
		entry = tacticalHeading + "\n\n" + entry
	}
	return appendBlock(log, logTitle, entry)
}

// logEntry is a whole section for a strategic decision, and a line for a tactical one.
func logEntry(d run.Decision) string {
	if d.Strategic {
		return fmt.Sprintf("## %s: %s\n\n", oneLine(d.ID), oneLine(d.Title)) +
			field("Date", day(d.Date)) + field("Source", d.Source) + field("Run", d.Run) + field("Decision", d.Title) + field("Rationale", d.Rationale) +
			field("Options", strings.Join(d.Options, "; ")) + field("Affects", d.Affects) + field("Replaces", d.Replaces) + field("Status", cmp.Or(d.Status, "accepted"))
	}
	line := strings.ReplaceAll(oneLine(d.Title), " — ", " - ")
	if d.Rationale != "" {
		line += " — " + d.Rationale
	}
	about := lists.Without([]string{day(d.Date), d.Source, "run " + d.Run, "replaces " + d.Replaces, d.Status}, "", "run ", "replaces ")
	return fmt.Sprintf("- **%s**: %s (%s)\n", oneLine(d.ID), oneLine(line), oneLine(strings.Join(about, ", ")))
}

const (
	neverStood = `rejected|declined|proposed|draft`
	fallen     = `super[sc]eded|replaced|deprecated|obsolete|withdrawn|reverted|reversed|revoked|retired|` + neverStood
)

var (
	// lineEnd matches how muster ends a tactical line, and whatever a person has put after that.
	lineEnd = regexp.MustCompile(`^(?:(.*) )?\((\d{4}-\d\d-\d\d|undated)((?:, (?:[^()]|\([^()]*\))*)?)\)(.*)$`)
	// In a title, a status is set apart: "Rejected uploads are kept" has none.
	statusInTitle = regexp.MustCompile(`(?i)(?:^|[(\[]|[.:,;—–-] )[*_\s]*((?:` + fallen + `)(?: (?:by|in|on) \W?(?:[a-z]+-)?\d[^)\],]*)?)[*_.]*(?:[)\]:]|, |$)|\b((?:superseded|replaced) by \W?D-\d+)`)
	statusInField = regexp.MustCompile(`(?i)(?:^|; )[^\pL]*((?:` + fallen + `)\b[^;]*)`)
	statusInProse = regexp.MustCompile(`(?im)^[^\pL\n]*(?:this (?:decision )?(?:was|is|has been) )?((?:superseded|replaced) by \W?D-\d+|(?:` + fallen + `)[*_.]*$)`)
	statusAbove   = regexp.MustCompile(`(?i)^\W*(` + fallen + `)(?: decisions| ideas| entries)?\W*$`)
	replaces      = regexp.MustCompile(`(?i)\b(?:replaces|super[sc]edes)\W+(D-\d+)`)
)

// readEntry reads an entry as muster or a person wrote it.
func readEntry(e document.Entry) run.Decision {
	f := e.Fields()
	d := run.Decision{
		ID: e.ID, Title: e.Title, Source: f["source"], Run: f["run"], Affects: f["affects"], Strategic: e.Form == document.Section,
		Rationale: cmp.Or(f["rationale"], f["why"], f["reason"], f["reasons"], f[""], f["context"]),
		Replaces:  document.DecisionID(f["replaces"] + " " + f["supersedes"]),
	}
	date, remarks := f["date"], ""
	if m := lineEnd.FindStringSubmatch(e.Title); m != nil && e.Form == document.Line {
		d.Title, d.Rationale, _ = strings.Cut(m[1], " — ")
		date, remarks = m[2], m[3]+", "+m[4]
		for _, part := range strings.Split(m[3], ", ")[1:] {
			if id, ok := strings.CutPrefix(part, "run "); ok {
				d.Run = id
			} else if d.Run == "" && d.Source == "" {
				d.Source = part
			}
		}
	}
	if decided := f["decision"]; decided != "" && text.Gist(decided) != text.Gist(d.Title) {
		d.Rationale = strings.TrimSpace(strings.TrimSuffix(decided, ".") + ". " + d.Rationale)
	}
	if options := f["options"]; options != "" {
		d.Options = strings.Split(options, "; ")
	}
	d.Date, _ = time.Parse(time.DateOnly, date) // Any other spelling leaves it undated.
	// An agent's title may end like a status: "The old API: deprecated".
	if d.Run == "" || strings.ContainsAny(d.Title, "([") {
		remarks = d.Title + ", " + remarks
	}
	d.Status = cmp.Or(found(statusInField, f["status"]), found(statusInTitle, remarks), found(statusInProse, e.Body), found(statusAbove, e.Under))
	if by := cmp.Or(f["superseded by"], f["replaced by"]); d.Status == "" && !document.IsPlaceholder(by) {
		d.Status = "replaced by " + by
	} else if d.Status == "" && strings.HasPrefix(d.Title, "~~") {
		d.Status = "struck out"
	}
	d.Replaces = cmp.Or(d.Replaces, document.DecisionID(found(replaces, strings.Join([]string{remarks, f["status"], f[""]}, "\n"))))
	if text.Regexp(`(?i)^(?:` + neverStood + `)`).MatchString(d.Status) {
		d.Replaces = ""
	}
	d.Title, d.Rationale = unsanitize(d.Title), unsanitize(d.Rationale)
	return d
}

// found returns what the pattern's groups match in s.
func found(pattern *regexp.Regexp, s string) string {
	if m := pattern.FindStringSubmatch(s); m != nil {
		return strings.Trim(strings.Join(m[1:], ""), "*_., ")
	}
	return ""
}

// logged is a decision with its place in a log.
type logged struct {
	run.Decision
	file     string
	from, to int
}

func readLog(file, content string) (log []logged) {
	for _, e := range document.ParseLog(content) {
		if d := readEntry(e); !document.IsPlaceholder(d.Title) || !d.Date.IsZero() {
			log = append(log, logged{d, file, e.From, e.To})
		}
	}
	return log
}

// logs returns the decisions of every log.
func (f Files) logs() []logged {
	return lists.FlatMap(f.find(logFile), func(file string) []logged { return readLog(file, f.text(file)) })
}

func decisionsOf(log []logged) []run.Decision {
	return lists.Map(log, func(l logged) run.Decision { return l.Decision })
}
