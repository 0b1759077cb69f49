package web

import (
	"io"
	"net/http"
	"path"
	"strconv"
	"strings"

	"muster/internal/app"
	"muster/internal/core/document"
	"muster/internal/core/lists"
	"muster/internal/core/text"
)

var imageTypes = map[string]string{
	"png": "image/png", "jpg": "image/jpeg", "jpeg": "image/jpeg", "gif": "image/gif", "webp": "image/webp", "avif": "image/avif", "svg": "image/svg+xml",
}

func imageType(file string) string { return imageTypes[strings.ToLower(languageOf(file))] }

// maxShownLines is how much of a file one page shows. Of a longer one, it is the part that holds the cited line.
const maxShownLines = 5000

type sourceLine struct {
	Number         int
	Text, Language string
	Cited          bool
}

type folderEntry struct{ Name, URL string }

type filePage struct {
	Path, Commit string
	Origin       origin
	// A page shows one of these, or none for a binary file.
	Image, Markdown string
	Entries         []folderEntry
	Lines           []sourceLine
	// Source, Earlier and Later lead to other lines of the file.
	Source, Earlier, Later string
	Binary, Cut, PastEnd   bool
}

func (s *Server) file(r *http.Request, of subject) (any, error) {
	at := r.FormValue("at")
	file, err := s.app.File(r.Context(), of.State, at, r.FormValue("in"), r.FormValue("path"))
	if err != nil {
		return nil, err
	}
	body := filePage{Path: file.Path, Commit: file.Commit, Origin: origin{of.view.ID, at, file.Path, of.origin.files}, Cut: file.Cut}
	place := document.Place{Path: file.Path}
	place.Line, _ = strconv.Atoi(r.FormValue("line"))
	place.Last, _ = strconv.Atoi(r.FormValue("last"))
	// Lines are counted as git counts them, so a lone carriage return ends none.
	content := s.app.Masker().Mask(strings.TrimPrefix(strings.ReplaceAll(strings.ToValidUTF8(file.Content, "\uFFFD"), "\r\n", "\n"), "\ufeff"))
	if text.HasAnyPrefix(file.Content, "\xff\xfe", "\xfe\xff") {
		content = s.app.Masker().Mask(text.Decode([]byte(file.Content)))
	}
	switch language := strings.ToLower(languageOf(file.Path)); {
	case file.Entries != nil:
		body.Entries = lists.Map(file.Entries, func(name string) folderEntry {
			return folderEntry{name, body.link(document.Place{Path: path.Join(file.Path, name)})}
		})
	case imageType(file.Path) != "" && place.Line == 0 && !file.Cut:
		body.Image = body.Origin.url("image", document.Place{Path: "/" + file.Path})
	case strings.ContainsRune(content, 0):
		body.Binary = true
	case (language == "md" || language == "markdown") && place.Line == 0:
		body.Markdown, body.Source = content, body.link(document.Place{Path: file.Path, Line: 1})
	default:
		body.showLines(content, place)
	}
	return body, nil
}

func (p *filePage) link(place document.Place) string {
	return origin{Run: p.Origin.Run, Commit: p.Origin.Commit}.fileURL(place)
}

func (p *filePage) showLines(content string, cited document.Place) {
	lines := strings.Split(strings.TrimSuffix(content, "\n"), "\n")
	first := (min(max(cited.Line, 1), len(lines)) - 1) / maxShownLines * maxShownLines
	last, room := min(first+maxShownLines, len(lines)), maxHighlight
	for i := first; i < last; i++ {
		line := sourceLine{Number: i + 1, Text: lines[i], Cited: cited.Line > 0 && cited.Line <= i+1 && i+1 <= max(cited.Line, cited.Last)}
		if room -= len(line.Text); room >= 0 {
			line.Language = languageOf(p.Path)
		}
		p.Lines = append(p.Lines, line)
	}
	if p.PastEnd = cited.Line > len(lines); first > 0 {
		p.Earlier = p.link(document.Place{Path: p.Path, Line: first})
	}
	if last < len(lines) {
		p.Later = p.link(document.Place{Path: p.Path, Line: last + 1})
	}
}

// image serves a picture among a run's own files, and nothing else.
func (s *Server) image(w http.ResponseWriter, r *http.Request) error {
	state, _, err := s.app.State(r.Context(), r.PathValue("run"))
	if err != nil {
		return err
	}
	var file app.File
	if file, err = s.app.File(r.Context(), state, r.FormValue("at"), r.FormValue("in"), r.FormValue("path")); err != nil {
		return err
	}
	kind := imageType(file.Path)
	if kind == "" || file.Cut {
		return errNoPage
	}
	if kind == imageTypes["svg"] {
		file.Content = s.app.Masker().Mask(file.Content)
	}
	// Opened by itself, an SVG is a document, and would otherwise be one of this site's.
	w.Header().Set("Content-Security-Policy", "sandbox; default-src 'none'; style-src 'unsafe-inline'")
	w.Header().Set("Content-Type", kind)
	_, _ = io.WriteString(w, file.Content)
	return nil
}
