package proc

import (
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// macOS sends no signal at a parent's death, so a short tool runs to its end.
func diesWithMuster() *syscall.SysProcAttr { return &syscall.SysProcAttr{} }

// executable names muster's binary or, after an upgrade has deleted it, the one on PATH.
func executable() string {
	path, _ := os.Executable()
	if _, err := os.Stat(path); err != nil {
		if upgraded, err := exec.LookPath("muster"); err == nil {
			return upgraded
		}
	}
	return path
}

// Suspended says whether a signal such as Ctrl-Z's has stopped the process.
func Suspended(pid int) bool {
	const stopped = 4 // SSTOP in sys/proc.h
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	return err == nil && info.Proc.P_stat == stopped
}
