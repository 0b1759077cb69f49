// Package records renders what muster itself commits beside a run's documents, and reads
// the repository's memory back. It extends what the repository holds, and touches no clock, disk or process.
package records

import (
	"fmt"
	"path"
	"strings"

	"muster/internal/core/run"
	"muster/internal/core/text"
)

// Render returns the new content of each file that must change, by its path from the repository's root.
func Render(r run.Records, f Files) map[string]string {
	w := newWriter(r, f)
	w.writeDecisions(Number(decisionsOf(f.logs()), r.Decisions), func(run.Decision) bool { return true })
	w.writeStories()
	w.writeContext()
	w.writeLessons(r.Lessons)
	w.edit(ProjectPath, w.updateProject)
	return w.files
}

type writer struct {
	run.Records
	Files
	// files are those that change.
	files map[string]string
}

func newWriter(r run.Records, f Files) writer { return writer{r, f, map[string]string{}} }

func (w writer) content(file string) string {
	if content, ok := w.files[file]; ok {
		return content
	}
	return w.Read(file)
}

// edit changes a file's text, and keeps its line endings. An addition leaves the bytes before it as they were.
func (w writer) edit(file string, change func(old string) string) {
	file = w.spelt(file)
	raw := w.content(file)
	old := text.Decode([]byte(raw))
	changed := change(old)
	if changed == old || !isText(raw) {
		return
	}
	kept := ""
	if added, ok := strings.CutPrefix(changed, old); ok && !strings.Contains(raw, "\x00") {
		kept, changed = raw, added
	} else if strings.HasPrefix(raw, "\uFEFF") {
		kept = "\uFEFF"
	}
	if strings.Contains(raw, "\r\n") {
		changed = strings.ReplaceAll(changed, "\n", "\r\n")
	}
	w.files[file] = kept + changed
}

// appendBlock adds a block to a file's text, or starts the file under a title. Items join the list before them.
func appendBlock(old, title, block string) string {
	if old == "" {
		old = "# " + title + "\n"
	} else if !strings.HasSuffix(old, "\n") {
		old += "\n"
	}
	if last := lastLine(old); last == "" || strings.HasPrefix(last, "- ") && strings.HasPrefix(block, "- ") {
		return old + block
	}
	return old + "\n" + block
}

func lastLine(s string) string {
	s = strings.TrimSuffix(s, "\n")
	return s[strings.LastIndex(s, "\n")+1:]
}

func lastHeading(s string) string {
	s = "\n" + s
	heading, _, _ := strings.Cut(s[strings.LastIndex(s, "\n#")+1:], "\n")
	return heading
}

// markers returns the comments around what this run wrote about a subject.
func (w writer) markers(subject string) (begin, end string) {
	owner := oneLine(w.Run + " " + subject)
	return "<!-- muster " + owner + " -->\n", "<!-- end of muster " + owner + " -->\n"
}

// writeSection writes this run's part of a file between its markers, in place of what it wrote there before.
func (w writer) writeSection(file, title, subject, body string) {
	begin, end := w.markers(subject)
	block := begin + strings.TrimSpace(body) + "\n" + end
	w.edit(file, func(old string) string {
		above, rest, _ := strings.Cut(old, begin)
		if _, below, ok := strings.Cut(rest, end); ok {
			return above + block + below
		}
		return appendBlock(old, title, block)
	})
}

// freePath returns a path for this run's file about the subject: one that is unused, or that this run wrote before.
func (w writer) freePath(folder, name, subject string) string {
	begin, _ := w.markers(subject)
	base := path.Join(w.Dir, folder, text.Slug(name, 50))
	file := base + ".md"
	for n := 2; ; n++ {
		if content := w.content(file); content == "" || strings.Contains(content, strings.TrimSpace(begin)) {
			return file
		}
		file = fmt.Sprintf("%s-%d.md", base, n)
	}
}

// heading starts this run's part of a file that runs share.
func (w writer) heading() string {
	return fmt.Sprintf("## %s\n\nRun %s, %s.\n\n", oneLine(w.Title), oneLine(w.Run), day(w.Date))
}
