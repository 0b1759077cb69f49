package triage

import (
	"slices"
	"strings"
	"sync"
)

const (
	gap    = "*"
	maxGap = 3 // How many words a gap may stand for.
)

// phraseTrie finds every phrase of the routes in one scan of a request. Its edges are stems.
// A node is expanded only when a request reaches it, since the alternatives of
// one phrase can multiply to thousands of spellings.
type phraseTrie struct {
	anywhere, sentenceStart node
}

type node struct {
	once    sync.Once
	pending []remainder // Until the node is expanded.
	ends    []phrase
	next    map[string]*node
}

// remainder is the part of a phrase that is still to be matched.
type remainder struct {
	text string
	phrase
}

type phrase struct {
	list     *list
	id       int32 // Shared by the alternatives of one entry.
	fromUser bool  // From the user's file.
}

// match is a phrase found at words[from:to].
type match struct {
	phrase
	from, to int
}

// add takes a phrase: ^ ties it to a sentence's start, a|b gives alternatives, and * is a gap.
func (t *phraseTrie) add(text string, p phrase) {
	root := &t.anywhere
	text, tied := strings.CutPrefix(text, "^")
	if tied {
		root = &t.sentenceStart
	}
	root.pending = append(root.pending, remainder{text, p})
}

// expand moves each pending phrase on to the children for its next word.
func (n *node) expand() {
	var words []word
	for i := 0; i < len(n.pending); i++ { // A part without words appends to n.pending.
		r := n.pending[i]
		if r.text == "" {
			n.ends = append(n.ends, r.phrase)
			continue
		}
		part, rest, _ := strings.Cut(r.text, " ")
		for choice := range strings.SplitSeq(part, "|") {
			to := n
			if choice == gap {
				to = to.child(gap)
			}
			words, _ = appendWords(words[:0], choice, false)
			for _, w := range words {
				to = to.child(w.stem)
			}
			to.pending = append(to.pending, remainder{rest, r.phrase})
		}
	}
	n.pending = nil
}

func (n *node) child(stem string) *node {
	if n.next == nil {
		n.next = map[string]*node{}
	}
	child := n.next[stem]
	if child == nil {
		child = &node{}
		n.next[stem] = child
	}
	return child
}

// after returns the expanded child for a stem, or nil.
func (n *node) after(stem string) *node {
	n.once.Do(n.expand)
	child := n.next[stem]
	if child != nil {
		child.once.Do(child.expand)
	}
	return child
}

// startsPhrase reports whether a phrase begins with the stem.
func (t *phraseTrie) startsPhrase(stem string) bool {
	return t.anywhere.after(stem) != nil || t.sentenceStart.after(stem) != nil
}

// correctSpelling returns the first stem of a phrase if s is a misspelling of it, and otherwise s.
func (t *phraseTrie) correctSpelling(s string) string {
	if len(s) < 3 || t.startsPhrase(s) {
		return s
	}
	var candidates []string
	for _, root := range []*node{&t.anywhere, &t.sentenceStart} {
		for stem := range root.next {
			if stem[0] == s[0] && misspells(s, stem) {
				candidates = append(candidates, stem)
			}
		}
	}
	if candidates == nil {
		return s
	}
	return slices.Min(candidates)
}

// find returns the matches in the order of their first words. After a courtesy such as
// "could you please", or a condition such as "if not,", it marks the next word as the start of a sentence too.
func (t *phraseTrie) find(words []word, courtesies *list) []match {
	s := search{words: words}
	afterCourtesy, inCondition := -1, false
	for i, w := range words {
		if w.startsSentence {
			inCondition = w.text == "if"
		} else if inCondition && w.text == "," && i+1 < len(words) {
			words[i+1].startsSentence = true
		}
		before := len(s.matches)
		s.follow(&t.anywhere, i, i)
		// "Adding a note fails" is no order, but "would you mind adding a note" is.
		if w.startsSentence && (i == afterCourtesy || !strings.HasSuffix(w.text, "ing") || w.text == w.stem) {
			s.follow(&t.sentenceStart, i, i)
		}
		for _, m := range s.matches[before:] {
			next := m.to
			if next < len(words) && words[next].stem == "," {
				next++
			}
			if m.list == courtesies && next < len(words) {
				words[next].startsSentence, afterCourtesy = true, next
			}
		}
	}
	return s.matches
}

type search struct {
	words   []word
	matches []match
}

// follow continues the phrases that began at words[from] and have reached n, with words[at].
func (s *search) follow(n *node, from, at int) {
	if at == len(s.words) {
		return
	}
	if n = n.after(s.words[at].stem); n == nil {
		return
	}
	for _, p := range n.ends {
		s.matches = append(s.matches, match{p, from, at + 1})
	}
	s.follow(n, from, at+1)
	if n = n.after(gap); n == nil {
		return
	}
	for next := at + 1; next <= at+1+maxGap && next < len(s.words); next++ {
		s.follow(n, from, next)
		if endsObject(s.words[next]) {
			return
		}
	}
}

// endsObject reports whether a word ends the object of a verb, and so a gap: "add * login" must not match "add a link to login".
func endsObject(w word) bool {
	return w.startsSentence || w.isMark() || slices.Contains([]string{"to", "for", "in", "on", "of", "about", "when", "that", "with", "from"}, w.text)
}

// anywhere returns the first words of the request that the list with the key k matches, in quotes, or "".
func (req *parsedRequest) anywhere(k ...string) string { return req.findBefore(len(req.words), k...) }

// inTitle is like anywhere, for the title alone.
func (req *parsedRequest) inTitle(k ...string) string { return req.findBefore(req.titleEnd, k...) }

// findBefore is like anywhere, for a match that starts before words[end].
func (req *parsedRequest) findBefore(end int, k ...string) string {
	if m := req.firstMatch(k...); m.from < end {
		return req.quote(m)
	}
	return ""
}

// firstMatch returns a list's first match or, if it has none, a match that starts after the last word.
func (req *parsedRequest) firstMatch(at ...string) match {
	l := req.lists[keyOf(at)]
	if i := slices.IndexFunc(req.matches, func(m match) bool { return m.list == l }); i >= 0 {
		return req.matches[i]
	}
	return match{from: len(req.words)}
}

func (req *parsedRequest) quote(m match) string {
	var b strings.Builder
	for _, w := range req.words[m.from:m.to] {
		if b.Len() > 0 && !w.isMark() {
			b.WriteByte(' ')
		}
		b.WriteString(w.text)
	}
	return quote(b.String())
}
