package triage

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// word is one word or punctuation mark of a request.
type word struct {
	text           string // In lower case.
	stem           string
	startsSentence bool // It opens a sentence, or follows a courtesy that did.
	pasted         bool // It is code, or a heading of an issue form, rather than the person's own word.
}

// marks are the punctuation that phrases can match.
const marks = "?:,"

// The stems that stand for every number, link and path.
const (
	numberStem = "0"
	linkStem   = "url"
	fileStem   = "fil" // The stem of "file".
)

func (w word) isMark() bool { return len(w.stem) == 1 && strings.Contains(marks, w.stem) }

// appendWords splits a run of characters without spaces, and reports whether it ends a sentence.
func appendWords(words []word, chunk string, starts bool) ([]word, bool) {
	chunk = strings.ToLower(chunk)
	for at := 0; at < len(chunk); {
		if n := wordLength(chunk[at:]); n > 0 {
			words = appendWord(words, chunk[at:at+n], starts)
			at, starts = at+n, false
			continue
		}
		r, size := utf8.DecodeRuneInString(chunk[at:])
		at += size
		if wordLength(chunk[at:]) > 0 && r < utf8.RuneSelf && r != ']' {
			continue // Inside a name such as a.b or std::map.
		}
		switch r {
		case '?', '？':
			words, starts = append(words, word{text: "?", stem: "?"}), true
		case ':', ']':
			words, starts = append(words, word{text: ":", stem: ":"}), true
		case ',':
			words = append(words, word{text: ",", stem: ",", startsSentence: starts})
		case '.', '!', ';', '—':
			starts = true
		}
	}
	return words, starts
}

// wordLength returns the length in bytes of the word that s begins with.
func wordLength(s string) int {
	for i, r := range s {
		if (r < 'a' || r > 'z') && !unicode.IsLetter(r) && !unicode.IsDigit(r) && (i == 0 || r != '\'' && r != '’') {
			return i
		}
	}
	return len(s)
}

func appendWord(words []word, text string, starts bool) []word {
	bare := strings.ReplaceAll(text, "’", "'")
	if strings.IndexByte(bare, '\'') >= 0 {
		text = strings.TrimRight(bare, "'")
		bare = strings.ReplaceAll(strings.TrimSuffix(text, "'s"), "'", "")
	}
	if verb := negated(bare); verb != "" {
		return append(words, word{text: verb, stem: stem(verb), startsSentence: starts}, word{text: "not", stem: "not"})
	}
	if text == "where's" { // Unlike "where the list is empty", this opens a question.
		return appendWord(appendWord(words, "where", starts), "is", false)
	}
	return append(words, word{text: text, stem: stem(bare), startsSentence: starts})
}

// negated returns the verb of a contraction such as "doesnt", or "".
func negated(s string) string {
	switch s {
	case "cant", "cannot":
		return "can"
	case "wont":
		return "will"
	case "dont", "doesnt", "didnt", "isnt", "arent", "wasnt", "werent", "couldnt", "shouldnt", "wouldnt", "hasnt", "havent":
		return s[:len(s)-2]
	}
	return ""
}

// stem strips plural and tense, so that "crashes", "crashed" and "crashing" are one word.
func stem(s string) string {
	if s[0] >= '0' && s[0] <= '9' && s != "2fa" {
		return numberStem
	}
	n := len(s)
	switch {
	case n <= 3, s == "redos", s == "stripe": // Neither is a form of "redo" or "strip".
		return s
	case n > 4 && (strings.HasSuffix(s, "ies") || strings.HasSuffix(s, "ied")):
		return s[:n-3] + "y"
	case s[n-1] == 's' && s[n-2] != 's' && s[n-2] != 'u':
		s = s[:n-1]
	}
	n = len(s)
	switch {
	case n > 5 && strings.HasSuffix(s, "ing"):
		s = s[:n-3]
	case n > 4 && strings.HasSuffix(s, "ed") && s[n-3] != 'e':
		s = s[:n-2]
	case n > 3 && s[n-1] == 'e' && s != "note":
		s = s[:n-1]
	}
	if n = len(s); n > 3 && s[n-1] == s[n-2] && s[n-1] != 's' {
		s = s[:n-1]
	}
	return s
}

// misspells reports whether typed is one slip of the fingers from meant.
// The shorter the word, the fewer kinds of slip count, since it may well be another word.
func misspells(typed, meant string) bool {
	i := 0
	for i < len(typed) && i < len(meant) && typed[i] == meant[i] {
		i++
	}
	a, b := typed[i:], meant[i:]
	switch len(a) - len(b) {
	case -1:
		return len(meant) >= 6 && a == b[1:]
	case 1:
		return len(meant) >= 6 && a[1:] == b
	case 0:
		swapped := len(a) >= 2 && a[0] == b[1] && a[1] == b[0] && a[2:] == b[2:]
		return swapped || len(meant) >= 7 && a != "" && a[1:] == b[1:]
	}
	return false
}

func hasSuffix(s string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(p string) bool { return strings.HasSuffix(s, p) })
}
