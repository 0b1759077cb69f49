package proc

import (
	"bytes"
	"fmt"
	"os"
	"syscall"
)

func diesWithMuster() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
}

// executable names the running binary, even after it was replaced or deleted on disk.
func executable() string { return "/proc/self/exe" }

// Suspended says whether a signal such as Ctrl-Z's has stopped the process.
func Suspended(pid int) bool {
	// PID (NAME) STATE ..., where the name may hold anything.
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return bytes.HasPrefix(stat[bytes.LastIndexByte(stat, ')')+1:], []byte(" T"))
}
