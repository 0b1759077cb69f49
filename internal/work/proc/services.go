package proc

import (
	"fmt"
	"maps"
	"net"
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

var givenPorts sync.Map

// FreePort returns a TCP port that nothing listens on, and that no earlier call got: its
// user may not be listening yet. Only when the system's thousands are used up does one come again.
func FreePort() (int, error) {
	for try := 1; ; try++ {
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		if err != nil {
			return 0, fmt.Errorf("find a free port: %w", err)
		}
		port := listener.Addr().(*net.TCPAddr).Port
		_ = listener.Close()
		if _, given := givenPorts.LoadOrStore(port, true); !given || try == 100 {
			return port, nil
		}
	}
}
