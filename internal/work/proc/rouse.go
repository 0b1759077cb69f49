package proc

import "syscall"

// Rouse lets a suspended muster go on or, with force, kills it. Its supervisors then end its children.
func Rouse(pid int, force bool) error {
	if force {
		return syscall.Kill(pid, syscall.SIGKILL)
	}
	return syscall.Kill(pid, syscall.SIGCONT)
}
