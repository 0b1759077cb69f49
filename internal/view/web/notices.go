package web

import (
	"slices"
	"sync"
	"time"

	"muster/internal/core/lists"
)

// noticeLife is long enough to read a notice. To show it only once would not do, since a page redraws itself as the run goes on.
const noticeLife = 5 * time.Minute

// notices are what the command line would have printed for a form. Any goroutine may add one.
type notices struct {
	mu    sync.Mutex
	words []string
	last  time.Time
}

func (n *notices) add(words string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.words, n.last = lists.Union(n.words, words), time.Now()
}

func (n *notices) current() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	if time.Since(n.last) > noticeLife {
		return nil
	}
	return slices.Clone(n.words)
}
