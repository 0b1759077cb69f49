package proc

import "golang.org/x/sys/unix"

// Suspended says whether a signal such as Ctrl-Z's has stopped the process.
func Suspended(pid int) bool {
	const stopped = 4 // SSTOP in sys/proc.h
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	return err == nil && info.Proc.P_stat == stopped
}
