package team

import (
	"maps"
	"sync"
	"time"

	"muster/internal/core/run"
)

// cacheLife is how long a folded state is kept unused.
const cacheLife = 15 * time.Minute

// stateCache keeps folded states, so that a long run's every step costs only its own events.
type stateCache struct {
	mu       sync.Mutex
	replicas map[string]*replica
}

// replica is a run's state, for one user at a time.
type replica struct {
	mu    sync.Mutex
	used  time.Time
	state *run.State
	// decision is the id of the last one that decide has applied.
	decision string
	// open is whether the run had a workflow when it was last mirrored, and fetched is when its export was last read.
	open    bool
	fetched time.Time
	// undecided is why the last attempt to decide failed, if it did.
	undecided string
}

func (s *stateCache) take(key string) *replica {
	s.mu.Lock()
	r := s.replicas[key]
	if r == nil {
		maps.DeleteFunc(s.replicas, func(_ string, r *replica) bool { return time.Since(r.used) > cacheLife })
		r = &replica{state: run.Fold(nil)}
		s.replicas[key] = r
	}
	r.used = time.Now()
	s.mu.Unlock()
	r.mu.Lock()
	return r
}

// release forgets a state that an error may have left ahead of the log.
func (r *replica) release(err error) {
	if err != nil {
		r.forget()
	}
	r.mu.Unlock()
}

func (r *replica) forget() { r.state, r.decision, r.fetched = run.Fold(nil), "", time.Time{} }
