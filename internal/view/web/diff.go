package web

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode"

	"muster/internal/app"
	"muster/internal/core/document"
	"muster/internal/core/run"
	"muster/internal/core/triage"
	"muster/internal/work/workspace"
)

const (
	// These bound the lines of a diff: those of one file among others, those of all files, and those of a file that is shown alone.
	maxFileLines, maxDiffLines, maxAloneLines = 1500, 4000, 20_000
	// maxOpenFiles is how many files start unfolded.
	maxOpenFiles = 25
)

type diffFile struct {
	workspace.FileDiff
	// ID is unique within a page. Alone is the page of this file's diff, and Whole that of the file.
	ID, Alone, Whole string
	// Language is empty once a page has had its share of colouring.
	Language string
	Open     bool
	Rows     []diffRow
	// Findings are those that belong to none of the Rows. OpenFindings counts those of the Rows too.
	Findings     []finding
	OpenFindings int
}

type diffRow struct {
	workspace.DiffLine
	Findings []finding
	// Comment is empty unless the line takes one.
	Comment commentBox
}

// finding is one as a page shows it.
type finding struct {
	app.PlacedFinding
	Run    string
	Origin origin
	// URL leads to its place in the code that was judged.
	URL string
}

// diffURL is the page of what changed between two of a run's own commits. An empty from means the run's base.
func diffURL(id, from, to string) string {
	return runURL(id) + "/diff?" + url.Values{"from": {from}, "to": {to}}.Encode()
}

func (s *Server) diff(r *http.Request, of subject) (any, error) {
	asked, only := run.Span{From: r.FormValue("from"), To: r.FormValue("to")}, r.FormValue("file")
	room := app.DiffRoom{PerFile: maxFileLines, Total: maxDiffLines}
	if only != "" {
		room = app.DiffRoom{Only: only, Total: maxAloneLines}
	}
	changes, err := s.app.Changes(r.Context(), of.State, asked, room)
	if err != nil {
		return nil, err
	}
	body := struct {
		run.Span
		// Partial is set unless this is the run's whole change. FromStep and ToStep left its commits.
		Partial, Alone, TakesComments bool
		FromStep, ToStep              string
		Added, Removed                int
		Files                         []diffFile
		Elsewhere                     []finding
		Leftovers                     []run.Leftover
	}{Span: changes.Span, Alone: only != "", FromStep: of.MadeBy(changes.From), ToStep: of.MadeBy(changes.To)}
	from, to := of.DiffRange("")
	body.Partial, body.TakesComments = changes.Span != run.Span{From: from, To: to}, changes.To == to && !of.Start.Review
	if !body.Partial {
		body.Leftovers = s.leftovers(r.Context(), of)
	}
	if body.Alone {
		if changes.Files = slices.DeleteFunc(changes.Files, func(f workspace.FileDiff) bool { return f.Path != only }); len(changes.Files) == 0 {
			return nil, errNoPage
		}
	}
	if body.Files = filesOf(of, changes, asked, "file-"); body.Alone {
		body.Files[0].Alone = ""
	}
	for _, file := range body.Files {
		body.Added, body.Removed = body.Added+file.Added, body.Removed+file.Removed
	}
	if body.TakesComments {
		offerComments(body.Files)
	}
	for _, f := range changes.Findings[""] {
		body.Elsewhere = append(body.Elsewhere, of.finding(f))
	}
	return body, nil
}

// filesOf lays out the files of a change, with lock files and those that are cut last. Their links keep the span as it was asked for.
func filesOf(of subject, changes app.Changes, asked run.Span, idPrefix string) []diffFile {
	var files, bulky []diffFile
	room := maxHighlight
	for _, changed := range changes.Files {
		file := diffFile{FileDiff: changed, ID: idPrefix + changed.Path}
		file.Alone = diffURL(of.view.ID, asked.From, asked.To) + "&file=" + url.QueryEscape(file.Path)
		if file.Mode != "" {
			file.Whole = origin{Run: of.view.ID, Commit: changes.To}.fileURL(document.Place{Path: file.Path})
		}
		size := 0
		for _, line := range changed.Lines {
			file.Rows, size = append(file.Rows, diffRow{DiffLine: line}), size+len(line.Text)
		}
		if file.Lines = nil; size <= room {
			file.Language, room = languageOf(file.Path), room-size
		}
		for _, f := range changes.Findings[file.Path] {
			file.place(of.finding(f))
		}
		buriesOthers := len(changes.Files) > 1 && file.Omitted > 0 && file.Rows != nil
		file.Open = len(changes.Files) <= maxOpenFiles && !buriesOthers || file.OpenFindings > 0
		if triage.IsLockFile(file.Path) || buriesOthers {
			bulky = append(bulky, file)
		} else {
			files = append(files, file)
		}
	}
	return append(files, bulky...)
}

func (of subject) finding(f app.PlacedFinding) finding {
	shown := finding{PlacedFinding: f, Run: of.view.ID, Origin: of.origin}
	shown.Origin.Commit = f.Commit
	if place := of.origin.files.Place(f.Path); place.Path != "" {
		shown.URL = shown.Origin.fileURL(place)
	}
	return shown
}

// place puts a finding under its line. One that was fixed is about code that has changed since, and stays at the top.
func (f *diffFile) place(found finding) {
	if found.IsOpen() {
		f.OpenFindings++
	}
	line := found.Line
	i := slices.IndexFunc(f.Rows, func(row diffRow) bool { return row.New == line || f.Mode == "" && row.Old == line })
	if line == 0 || i < 0 || found.State == run.Fixed || found.State == run.Replaced {
		f.Findings = append(f.Findings, found)
	} else {
		f.Rows[i].Findings = append(f.Rows[i].Findings, found)
	}
}

// Notes say what happened to the file, besides its lines.
func (f diffFile) Notes() (notes []string) {
	kinds := map[string]string{"100644": "file", "100755": "executable", "120000": "symbolic link", "160000": "submodule"}
	switch {
	case f.OldMode == "":
		notes = append(notes, "new "+kinds[f.Mode])
	case f.Mode == "":
		notes = append(notes, "deleted")
	case f.Mode != f.OldMode:
		notes = append(notes, fmt.Sprintf("mode changed: %s (%s) → %s (%s)", f.OldMode, kinds[f.OldMode], f.Mode, kinds[f.Mode]))
	}
	if f.OldPath != f.Path {
		notes = append(notes, "renamed from "+f.OldPath)
	}
	if f.Binary {
		notes = append(notes, "binary")
	}
	return notes
}

// Kind is the row's class.
func (row diffRow) Kind() string {
	switch {
	case row.Old == 0 && row.New == 0:
		return "hunk"
	case row.Old == 0:
		return "added"
	case row.New == 0:
		return "removed"
	}
	return "same"
}

func languageOf(file string) string { return strings.TrimPrefix(path.Ext(file), ".") }

// digest is a short name that differs between values.
func digest(values ...any) string {
	return fmt.Sprintf("%.6x", sha256.Sum256(fmt.Appendf(nil, "%#v", values)))
}

// showControls marks the characters that would hide or reorder code under review.
func showControls(line string) string {
	return strings.Map(func(r rune) rune {
		if r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			return unicode.ReplacementChar
		}
		return r
	}, line)
}
