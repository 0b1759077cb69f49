package proc

import (
	"fmt"
	"net"
	"sync"
)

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
