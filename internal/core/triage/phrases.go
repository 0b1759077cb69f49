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

// lexicon finds every phrase of the routes in one pass. It is a trie over stems
// that grows as requests reach its nodes, so loading it costs next to nothing.
type lexicon struct {
	anywhere, sentenceStart node
}

type node struct {
	once    sync.Once
	waiting []remainder // Until the node has grown.
	ends    []phrase
	next    map[string]*node
}

// remainder is the part of a phrase that is still to be matched.
type remainder struct {
	text string
	phrase
}

type phrase struct {
	list *list
	id   int32 // Shared by the alternatives of one entry.
	own  bool  // From the user's file.
}

// hit is a phrase found at words[from:to].
type hit struct {
	phrase
	from, to int
}

// add takes a phrase: ^ ties it to a sentence's start, a|b gives alternatives, and * is a gap.
func (x *lexicon) add(text string, p phrase) {
	root := &x.anywhere
	text, tied := strings.CutPrefix(text, "^")
	if tied {
		root = &x.sentenceStart
	}
	root.waiting = append(root.waiting, remainder{text, p})
}

// grow hands each waiting phrase on to the nodes of its next word.
func (n *node) grow() {
	var words []word
	for i := 0; i < len(n.waiting); i++ { // A part without words waits here again.
		r := n.waiting[i]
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
			to.waiting = append(to.waiting, remainder{rest, r.phrase})
		}
	}
	n.waiting = nil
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

// after returns the node that a stem leads to, grown, or nil.
func (n *node) after(stem string) *node {
	n.once.Do(n.grow)
	child := n.next[stem]
	if child != nil {
		child.once.Do(child.grow)
	}
	return child
}

// opens reports whether a phrase begins with the stem.
func (x *lexicon) opens(stem string) bool {
	return x.anywhere.after(stem) != nil || x.sentenceStart.after(stem) != nil
}

// respell returns the opening stem of a phrase that s is a misspelling of, or s.
func (x *lexicon) respell(s string) string {
	if len(s) < 3 || x.opens(s) {
		return s
	}
	var meant []string
	for _, root := range []*node{&x.anywhere, &x.sentenceStart} {
		for stem := range root.next {
			if stem[0] == s[0] && misspells(s, stem) {
				meant = append(meant, stem)
			}
		}
	}
	if meant == nil {
		return s
	}
	return slices.Min(meant)
}

// find returns the hits in the order of their first words. A phrase of
// courtesies at a sentence's start makes the next word a start too.
func (x *lexicon) find(words []word, courtesies *list) []hit {
	s := search{words: words}
	asked := -1
	for i, w := range words {
		before := len(s.hits)
		s.follow(&x.anywhere, i, i)
		// "Adding a note fails" is no order, but "would you mind adding a note" is.
		if w.starts && (i == asked || !strings.HasSuffix(w.text, "ing") || w.text == w.stem) {
			s.follow(&x.sentenceStart, i, i)
		}
		for _, h := range s.hits[before:] {
			if h.list == courtesies && h.to < len(words) {
				words[h.to].starts, asked = true, h.to
			}
		}
	}
	return s.hits
}

type search struct {
	words []word
	hits  []hit
}

// follow extends the phrases that began at from, and have reached n, by the word at.
func (s *search) follow(n *node, from, at int) {
	if at == len(s.words) {
		return
	}
	if n = n.after(s.words[at].stem); n == nil {
		return
	}
	for _, p := range n.ends {
		s.hits = append(s.hits, hit{p, from, at + 1})
	}
	s.follow(n, from, at+1)
	if n = n.after(gap); n == nil {
		return
	}
	for next := at + 1; next <= at+1+maxGap && next < len(s.words); next++ {
		s.follow(n, from, next)
		if leavesObject(s.words[next]) {
			return
		}
	}
}

// leavesObject keeps a gap within a verb's object: "add * login" is not "add a link to login".
func leavesObject(w word) bool {
	return w.starts || w.isMark() || slices.Contains([]string{"to", "for", "in", "on", "of", "about", "when", "that", "with", "from"}, w.text)
}
