package web

import (
	"fmt"
	"html"
	"html/template"
	"net/url"
	"path"
	"strconv"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	source "github.com/yuin/goldmark/text"

	"muster/internal/core/document"
	"muster/internal/core/text"
)

// This file says where the links and citations in a run's texts lead: to the web, or to that run's own files and decisions.

// origin is where a text comes from. Commit is empty for the run's latest, and Path unless the text is a file.
type origin struct {
	Run, Commit, Path string
	files             document.Files
}

func (o origin) url(page string, place document.Place) string {
	query := url.Values{"path": {place.Path}}
	for name, value := range map[string]string{"at": o.Commit, "in": o.Path, "line": strconv.Itoa(place.Line), "last": strconv.Itoa(place.Last)} {
		if value != "" && value != "0" {
			query.Set(name, value)
		}
	}
	return runURL(o.Run) + "/" + page + "?" + query.Encode()
}

func (o origin) fileURL(place document.Place) string {
	if place.Line > 0 {
		return fmt.Sprint(o.url("file", place), "#L", place.Line)
	}
	return o.url("file", place)
}

// referenceURL is for a citation, whose path starts at the repository's root wherever it stands.
func (o origin) referenceURL(cited document.Reference) string {
	if o.Run == "" {
		return "#" + cited.Decision
	}
	if cited.Decision != "" {
		return runURL(o.Run) + "/decisions/" + cited.Decision
	}
	o.Path = ""
	return o.fileURL(cited.Place)
}

// target is where a link leads. With none of its fields set, it leads nowhere.
type target struct {
	web, anchor string
	place       document.Place
	// heading is one in the file at place.
	heading string
}

func (o origin) targetOf(destination string) target {
	if cited := o.files.References(destination); len(cited) == 1 && cited[0].Start == 0 && cited[0].Decision == "" {
		place := cited[0].Place
		if unescaped, err := url.PathUnescape(place.Path); err == nil {
			place.Path = unescaped
		}
		return target{place: place}
	}
	switch u, err := url.Parse(destination); {
	case err != nil:
	case u.Host != "" && (u.Scheme == "https" || u.Scheme == "http"):
		return target{web: u.String()}
	case u.Scheme != "" || u.Host != "" || u.RawQuery != "" && u.RawQuery != "raw=true":
	case u.Path == "":
		return target{anchor: u.Fragment}
	default:
		place := o.files.Place(u.Path + "#" + u.Fragment)
		return target{place: place, heading: u.Fragment}
	}
	return target{}
}

// openLink returns the tag that begins a link to the target, or "".
func (o origin) openLink(to target) string {
	switch {
	case to.web != "":
		return `<a rel="noreferrer nofollow" href="` + html.EscapeString(to.web) + `">`
	case to.anchor != "":
		return openLocalLink("#" + headingID(o.Path, to.anchor))
	case to.place.Path == "":
		return ""
	case to.place.Line == 0 && to.heading != "":
		return openLocalLink(o.fileURL(to.place) + "#" + headingID(to.place.Path, to.heading))
	}
	return openLocalLink(o.fileURL(to.place))
}

func openLocalLink(address string) string { return `<a href="` + html.EscapeString(address) + `">` }

// headingID keeps only letters and digits, so that a heading meets the anchor that any other tool makes of it.
// Its prefix tells the documents of one page apart, and keeps them off the page's own ids.
func headingID(file, heading string) string {
	return "h-" + strings.Join(text.Words(path.Base(file)), "") + "-" + strings.Join(text.Words(heading), "")
}

// linked returns plain text as HTML, in which each citation is a link. Only a run has files to lead to:
// a text of none stands among the repository's decisions, and can cite those.
func (o origin) linked(plain string) template.HTML {
	var out strings.Builder
	at := 0
	for _, cited := range o.files.References(plain) {
		if o.Run == "" && cited.Decision == "" {
			continue
		}
		out.WriteString(html.EscapeString(plain[at:cited.Start]) + openLocalLink(o.referenceURL(cited)) + html.EscapeString(plain[cited.Start:cited.End]) + "</a>")
		at = cited.End
	}
	return template.HTML(out.String() + html.EscapeString(plain[at:]))
}

var kindLiteral = ast.NewNodeKind("Literal")

// literal is a citation or a path, in which an underscore is no emphasis.
type literal struct {
	ast.BaseInline
	text string
}

func (*literal) Kind() ast.NodeKind           { return kindLiteral }
func (n *literal) Dump(src []byte, level int) { ast.DumpHelper(n, src, level, nil, nil) }

type literalParser struct{}

// citationsKey holds the citations of the source that is being parsed, by where they start.
var citationsKey = parser.NewContextKey()

func (o origin) withCitations(source string) parser.ParseOption {
	citations := map[int]string{}
	for _, cited := range o.files.References(source) {
		citations[cited.Start] = source[cited.Start:cited.End]
	}
	parsing := parser.NewContext()
	parsing.Set(citationsKey, citations)
	return parser.WithContext(parsing)
}

// beforeWord are the characters that a literal may follow. To goldmark, a space also stands for the start of a line.
const beforeWord = ` (,;"'`

func (literalParser) Trigger() []byte { return []byte(beforeWord + "_./") }

func (literalParser) Parse(parent ast.Node, block source.Reader, parsing parser.Context) ast.Node {
	const longest = 300
	line, segment := block.PeekLine()
	skip := 0
	if strings.IndexByte(beforeWord, line[0]) >= 0 {
		skip = 1
	} else if !strings.ContainsRune(beforeWord+"\n*_[~|", block.PrecendingCharacter()) {
		return nil
	}
	rest := string(line[skip:min(len(line), longest)])
	word, _, _ := strings.Cut(rest, " ")
	found := parsing.Get(citationsKey).(map[int]string)[segment.Start+skip]
	if found == "" && strings.Contains(word, "_") && !strings.HasPrefix(word, "www.") {
		found = text.Regexp(`^((?:[\w@.+/-]*/_|__)[\w@.+/-]*\.[a-z][a-z0-9]*)\b`).FindString(word)
	}
	if found == "" || !strings.HasPrefix(rest, found) {
		return nil
	}
	if skip > 0 {
		ast.MergeOrAppendTextSegment(parent, segment.WithStop(segment.Start+skip))
	}
	block.Advance(skip + len(found))
	return &literal{text: found}
}
