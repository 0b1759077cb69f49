package store

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"time"
)

// A watcher looks at a small file often, and at the log itself seldom. The
// kernel's file events would be sooner, but closing them can hold up an exit
// for longer than a trivial run's other overhead.
const (
	pollInterval = 100 * time.Millisecond
	pollsPerRead = 30
)

// Watch signals soon after any process adds an event, until ctx ends. Signals
// merge while nobody takes them; the channel is never closed.
func (s *Store) Watch(ctx context.Context) <-chan struct{} {
	changed, path := make(chan struct{}, 1), s.signalPath()
	mark, _ := os.ReadFile(path) // Missing until the first event.
	seen := s.latest()
	go func() {
		for polls := 1; pause(ctx, pollInterval) == nil; polls++ {
			// The log is read now and then, for a writer that was killed between its commit and its signal.
			before := mark
			if mark, _ = os.ReadFile(path); string(mark) == string(before) && polls%pollsPerRead != 0 {
				continue
			}
			if now := s.latest(); now != seen {
				seen = now
				select {
				case changed <- struct{}{}:
				default:
				}
			}
		}
	}()
	return changed
}

func (s *Store) latest() int64 {
	seq, err := queryOne[int64](s, nil, "SELECT coalesce(max(seq), 0) FROM events")
	if err != nil {
		return -1 // A change too: the reader that it wakes meets the error.
	}
	return seq
}

// signal may fail unnoticed: the watchers are then only late. It does not
// truncate, which some file systems answer with a flush.
func (s *Store) signal() {
	if file, err := os.OpenFile(s.signalPath(), os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
		_, _ = file.WriteString(strconv.FormatInt(time.Now().UnixNano(), 10))
		_ = file.Close()
	}
}

func (s *Store) signalPath() string { return filepath.Join(s.dir, "signal") }

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
