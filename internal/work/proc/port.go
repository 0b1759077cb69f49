package proc

import (
	"fmt"
	"net"
	"sync"
)

var ports struct {
	sync.Mutex
	calls int
	given map[int]int // the call that last got each port
}

// FreePort returns a TCP port that nothing listens on, and that no earlier call
// got. Only when the system's thousands are used up do the oldest come again.
func FreePort() (int, error) {
	ports.Lock()
	defer ports.Unlock()
	if ports.given == nil {
		ports.given = map[int]int{}
	}
	best := 0
	for range 100 {
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		if err != nil {
			return 0, fmt.Errorf("find a free port: %w", err)
		}
		port := int(listener.Addr().(*net.TCPAddr).AddrPort().Port())
		_ = listener.Close()
		if best == 0 || ports.given[port] < ports.given[best] {
			best = port
		}
		if ports.given[best] == 0 {
			break
		}
	}
	ports.calls++
	ports.given[best] = ports.calls
	return best, nil
}
