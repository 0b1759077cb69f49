// Package convention words the commits that no agent writes a message for, in
// the manner of those that the repository has accepted. It is pure.
package convention

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"muster/internal/core/text"
	"muster/internal/core/triage"
)

// Examples show how a repository words its commits.
type Examples struct {
	// Accepted are the messages of the run's own commits, and Recent the subjects before them, each the latest first.
	Accepted, Recent []string
	// Request may name the work's ticket.
	Request string
	// User, if set, signs off in place of whoever signed an example.
	User string
}

func pattern(source string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
}

const ticketForm = `(?:\b[A-Z][A-Z0-9_]+-\d+|\b[A-Z]+#\d+|#\d+)\b`

var (
	ticket = pattern(ticketForm)
	// standard matches names that only look like tickets.
	standard = pattern(`^(?:UTF|SHA|ISO|RFC|AES|CVE|CWE|PEP|HTTP|TLS|GPT)-`)
	// lead and end match what stands before and after a subject's own words: "[ui] ", "NOTE-7 fix: ", ":bug: ", " (#12)".
	lead    = pattern(`^(?:(?:\[[^\]]+\]|\(?` + ticketForm + `\)?|:\w+|\p{So}\x{FE0F}?):?(?: [-|])? +|[\w./-]+(?:\([^)]*\))?!?: +)+`)
	end     = pattern(`(?: +[(\[]?` + ticketForm + `[)\]]?)+$`)
	typed   = pattern(`^[a-z]+(\([^)]*\))?!?: `)
	known   = pattern(`\b(?:feat|fix|docs|chore|refactor|ci|test|build|perf|style|revert)(\([^)]*\))?!?: `)
	trailer = pattern(`^([A-Za-z][\w -]*?)(?:: | #)\S`)
)

// Word returns a message for subject. kind is the sort of change, or "" for housekeeping.
func (e Examples) Word(subject string, kind triage.Type) string {
	own, model := parse(subject), e.model()
	message := subject
	if !typed().MatchString(own.lead) && model.lead+model.end != "" {
		if named := firstTicket(own.lead + own.end); named != "" && firstTicket(model.lead+model.end) != "" {
			model, subject = model.about(named), own.words
		}
		if known().MatchString(model.lead) && model.words == "" || startsLower(model.words) {
			subject = lowerFirst(subject)
		}
		message = known().ReplaceAllString(model.lead, conventionalType(kind)+"$1: ") + subject + model.end
	}
	var trailers []string
	for _, line := range model.trailers {
		if e.User != "" && strings.HasPrefix(line, "Signed-off-by: ") {
			line = "Signed-off-by: " + e.User
		}
		trailers = append(trailers, line)
	}
	return strings.TrimSpace(message + "\n\n" + strings.Join(slices.Compact(trailers), "\n"))
}

// model returns the example to follow. Tickets, scopes and trailers of other work are not taken over.
func (e Examples) model() form {
	for _, message := range e.Accepted {
		if f := parse(message); f.lead+f.end != "" || len(f.trailers) > 0 {
			return f
		}
	}
	request := parse(text.Line(e.Request, 200))
	if named := firstTicket(request.lead + request.end); named != "" {
		for _, subject := range e.Recent {
			if f := parse(subject); sameSeries(firstTicket(f.lead+f.end), named) {
				return f.about(named)
			}
		}
	}
	if others := slices.DeleteFunc(slices.Clone(e.Recent), typed().MatchString); 2*len(others) < len(e.Recent) {
		return form{lead: "chore: "}
	}
	if firstTicket(request.lead) != "" {
		return request
	}
	return form{}
}

// form is a message, taken apart.
type form struct {
	lead, words, end string
	trailers         []string
}

func parse(message string) form {
	subject, body, _ := strings.Cut(strings.TrimSpace(message), "\n")
	var f form
	if f.lead = lead().FindString(subject); standard().MatchString(f.lead) {
		f.lead = ""
	}
	if f.end = end().FindString(subject[len(f.lead):]); firstTicket(f.end) == "" {
		f.end = ""
	}
	f.words = subject[len(f.lead) : len(subject)-len(f.end)]
	f.trailers = trailersOf(body)
	// A ticket may also be named in passing.
	if named := firstTicket(message); named != "" && firstTicket(f.lead+f.end+" "+strings.Join(f.trailers, " ")) == "" {
		f.end = " (" + named + ")"
	}
	return f
}

// trailersOf leaves out those that are true of one commit only.
func trailersOf(body string) (trailers []string) {
	paragraphs := strings.Split(strings.TrimSpace(body), "\n\n")
	for line := range strings.SplitSeq(paragraphs[len(paragraphs)-1], "\n") {
		parts := trailer().FindStringSubmatch(line)
		if parts == nil {
			return nil
		}
		key := strings.ToLower(parts[1])
		prose := strings.Contains(key, " ") || len(strings.Fields(line)) > 4
		if key == "signed-off-by" || !prose && !strings.HasSuffix(key, "-by") && key != "change-id" && key != "breaking-change" {
			trailers = append(trailers, line)
		}
	}
	return trailers
}

// about returns the form with another ticket in it.
func (f form) about(named string) form {
	old := firstTicket(f.lead + f.end)
	f.lead, f.end = strings.ReplaceAll(f.lead, old, named), strings.ReplaceAll(f.end, old, named)
	return f
}

func firstTicket(s string) string {
	return cmp.Or(slices.DeleteFunc(ticket().FindAllString(s, -1), standard().MatchString)...)
}

func sameSeries(a, b string) bool {
	return strings.TrimRightFunc(a, unicode.IsDigit) == strings.TrimRightFunc(b, unicode.IsDigit)
}

func conventionalType(kind triage.Type) string {
	switch kind {
	case triage.BugFix, triage.Security:
		return "fix"
	case triage.Feature:
		return "feat"
	case triage.Documentation:
		return "docs"
	case triage.Refactoring:
		return "refactor"
	case triage.Infrastructure:
		return "ci"
	}
	return "chore"
}

func startsLower(s string) bool {
	first, _ := utf8.DecodeRuneInString(s)
	return unicode.IsLower(first)
}

// lowerFirst leaves a name such as README as it is.
func lowerFirst(s string) string {
	first, size := utf8.DecodeRuneInString(s)
	if word, _, _ := strings.Cut(s[size:], " "); size > 0 && word == strings.ToLower(word) {
		return string(unicode.ToLower(first)) + s[size:]
	}
	return s
}
