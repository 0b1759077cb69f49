package supervisor

import (
	"bytes"
	"os"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// On macOS orphans go to launchd. They are known again by their session, by a
// mark in their environment, or from an earlier look. One that left the session
// and whose environment is emptied or unreadable escapes.
const (
	adoptsOrphans = false
	zombie        = 5 // SZOMB
)

type tracker struct {
	mark  string
	since int64
	// Start times by pid, because pids are reused.
	started, members map[int]int64
}

func (t *tracker) track(child *syscall.ProcAttr) {
	now := time.Now().UnixNano()
	// In the name, so that a supervisor further down adds its mark to this one.
	t.mark = "MUSTER_FAMILY_" + strconv.Itoa(os.Getpid()) + "_" + strconv.FormatInt(now, 10) + "=1"
	t.since = now - int64(time.Second)
	t.started, t.members = map[int]int64{}, map[int]int64{}
	child.Env = append(child.Env, t.mark)
}

func (t *tracker) remember(members []process) {
	for _, p := range members {
		t.members[p.pid] = t.started[p.pid]
	}
}

func (t *tracker) processes() []process {
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all") // On an error, the next poll reads it again.
	var table []process
	for i := range all {
		pid, started := int(all[i].Proc.P_pid), all[i].Proc.P_starttime.Nano()
		if started < t.since || all[i].Proc.P_stat == zombie {
			continue
		}
		t.started[pid] = started
		table = append(table, process{
			pid: pid, parent: int(all[i].Eproc.Ppid), group: int(all[i].Eproc.Pgid),
			known: t.members[pid] == started || t.marked(pid),
		})
	}
	return table
}

func (t *tracker) marked(pid int) bool {
	if session, err := unix.Getsid(pid); err == nil && session == os.Getpid() {
		return true
	}
	argsAndEnv, _ := unix.SysctlRaw("kern.procargs2", pid) // Another user's cannot be read.
	return bytes.Contains(argsAndEnv, []byte("\x00"+t.mark+"\x00"))
}
