package proc

import "syscall"

func diesWithMuster() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
}

// executable names the running binary, even after it was replaced or deleted on disk.
func executable() string { return "/proc/self/exe" }
