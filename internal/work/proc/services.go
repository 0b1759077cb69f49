package proc

import (
	"maps"
	"sync"
)

// Services are the processes that children left running, such as a database that
// set-up started. They end at Stop or at muster's death, and keep their Spec's Hold
// until then. The zero value is ready for use.
type Services struct {
	mu sync.Mutex
	// A channel is closed when its supervisor has exited.
	supervisors map[*Process]chan struct{}
}

// Running reports whether any service is left.
func (s *Services) Running() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.supervisors) > 0
}

// Stop asks all services to end, kills those that have not within two seconds, and waits for them.
func (s *Services) Stop() {
	s.mu.Lock()
	supervisors := maps.Clone(s.supervisors)
	s.mu.Unlock()
	for p := range supervisors {
		p.signalSupervisor()
	}
	for _, ended := range supervisors {
		<-ended
	}
}

func (s *Services) adopt(p *Process, streams *streams) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.supervisors == nil {
		s.supervisors = map[*Process]chan struct{}{}
	}
	ended := make(chan struct{})
	s.supervisors[p] = ended
	go func() {
		p.waitForSupervisor(streams)
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.supervisors, p)
		close(ended)
	}()
}
