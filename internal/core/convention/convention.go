// Package convention writes the commit messages that no agent supplies, in
// the style of those that the repository has accepted. It is pure.
package convention

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"muster/internal/core/lists"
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

const ticketPattern = `(?:\b[A-Z][A-Z0-9_]+-\d+|\b[A-Z]+#\d+|#\d+)\b`

var (
	ticket = regexp.MustCompile(ticketPattern)
	// standardName matches names that only look like tickets.
	standardName = regexp.MustCompile(`^(?:UTF|SHA|ISO|RFC|AES|CVE|CWE|PEP|HTTP|TLS|GPT)-`)
	// prefixPattern and suffixPattern match what stands before and after a subject's words: "[ui] ", "NOTE-7 fix: ", ":bug: ", " (#12)".
	prefixPattern      = regexp.MustCompile(`^(?:(?:\[[^\]]+\]|\(?` + ticketPattern + `\)?|:\w+|\p{So}\x{FE0F}?):?(?: [-|])? +|[\w./-]+(?:\([^)]*\))?!?: +)+`)
	suffixPattern      = regexp.MustCompile(`(?: +[(\[]?` + ticketPattern + `[)\]]?)+$`)
	typePrefix         = regexp.MustCompile(`^[a-z]+(\([^)]*\))?!?: `)
	conventionalPrefix = regexp.MustCompile(`\b(?:feat|fix|docs|chore|refactor|ci|test|build|perf|style|revert)(\([^)]*\))?!?: `)
	trailer            = regexp.MustCompile(`^([A-Za-z][\w -]*?)(?:: | #)\S`)
)

// Word returns a commit message for the subject, in the style of the examples. kind is the sort of change, or "" for housekeeping.
func (e Examples) Word(subject string, kind triage.Type) string {
	given, example := parse(subject), e.example()
	message := subject
	if !typePrefix.MatchString(given.prefix) && example.prefix+example.suffix != "" {
		if ticketID := firstTicket(given.prefix + given.suffix); ticketID != "" && firstTicket(example.prefix+example.suffix) != "" {
			example, subject = example.withTicket(ticketID), given.words
		}
		if conventionalPrefix.MatchString(example.prefix) && example.words == "" || startsLower(example.words) {
			subject = lowerFirst(subject)
		}
		message = conventionalPrefix.ReplaceAllString(example.prefix, cmp.Or(conventionalTypes[kind], "chore")+"$1: ") + subject + example.suffix
	}
	var trailers []string
	for _, line := range example.trailers {
		if e.User != "" && strings.HasPrefix(line, "Signed-off-by: ") {
			line = "Signed-off-by: " + e.User
		}
		trailers = append(trailers, line)
	}
	return strings.TrimSpace(message + "\n\n" + strings.Join(slices.Compact(trailers), "\n"))
}

// example returns the message to imitate. Tickets, scopes and trailers of other work are not taken over.
func (e Examples) example() parsedMessage {
	for _, message := range e.Accepted {
		if f := parse(message); f.prefix+f.suffix != "" || len(f.trailers) > 0 {
			return f
		}
	}
	request := parse(text.Line(e.Request, 200))
	if ticketID := firstTicket(request.prefix + request.suffix); ticketID != "" {
		for _, subject := range e.Recent {
			if f := parse(subject); sameSeries(firstTicket(f.prefix+f.suffix), ticketID) {
				return f.withTicket(ticketID)
			}
		}
	}
	if 2*lists.Count(e.Recent, typePrefix.MatchString) > len(e.Recent) {
		return parsedMessage{prefix: "chore: "}
	}
	if firstTicket(request.prefix) != "" {
		return request
	}
	return parsedMessage{}
}

// parsedMessage is a commit message: its subject's prefix, words and suffix, and its trailers.
type parsedMessage struct {
	prefix, words, suffix string
	trailers              []string
}

func parse(message string) parsedMessage {
	subject, body, _ := strings.Cut(strings.TrimSpace(message), "\n")
	var f parsedMessage
	if f.prefix = prefixPattern.FindString(subject); standardName.MatchString(f.prefix) {
		f.prefix = ""
	}
	if f.suffix = suffixPattern.FindString(subject[len(f.prefix):]); firstTicket(f.suffix) == "" {
		f.suffix = ""
	}
	f.words = subject[len(f.prefix) : len(subject)-len(f.suffix)]
	f.trailers = trailersOf(body)
	// A ticket may also be named in passing.
	if ticketID := firstTicket(message); ticketID != "" && firstTicket(f.prefix+f.suffix+" "+strings.Join(f.trailers, " ")) == "" {
		f.suffix = " (" + ticketID + ")"
	}
	return f
}

// trailersOf returns the trailers of a message's body, without those that are true of one commit only.
func trailersOf(body string) (trailers []string) {
	paragraphs := strings.Split(strings.TrimSpace(body), "\n\n")
	for line := range strings.SplitSeq(paragraphs[len(paragraphs)-1], "\n") {
		parts := trailer.FindStringSubmatch(line)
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

// withTicket returns the message with another ticket in place of its own.
func (f parsedMessage) withTicket(ticketID string) parsedMessage {
	old := firstTicket(f.prefix + f.suffix)
	f.prefix, f.suffix = strings.ReplaceAll(f.prefix, old, ticketID), strings.ReplaceAll(f.suffix, old, ticketID)
	return f
}

func firstTicket(s string) string {
	return cmp.Or(slices.DeleteFunc(ticket.FindAllString(s, -1), standardName.MatchString)...)
}

func sameSeries(a, b string) bool {
	return strings.TrimRightFunc(a, unicode.IsDigit) == strings.TrimRightFunc(b, unicode.IsDigit)
}

var conventionalTypes = map[triage.Type]string{
	triage.BugFix: "fix", triage.Security: "fix", triage.Feature: "feat", triage.Documentation: "docs", triage.Refactoring: "refactor", triage.Infrastructure: "ci",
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
