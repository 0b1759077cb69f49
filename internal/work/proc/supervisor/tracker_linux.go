package supervisor

import (
	"os"
	"slices"
	"strconv"
	"syscall"
)

// A subreaper becomes the parent of every orphan below it, so no descendant can slip away.
const (
	adoptsOrphans     = true
	setChildSubreaper = 36
)

type tracker struct{}

func (tracker) track(child *syscall.ProcAttr) {
	_, _, _ = syscall.RawSyscall(syscall.SYS_PRCTL, setChildSubreaper, 1, 0)
	child.Sys.Pdeathsig = syscall.SIGKILL
}

func (tracker) remember([]process) {}

func (tracker) processes() []process {
	entries, _ := os.ReadDir("/proc") // On an error, the next poll reads it again.
	var table []process
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if stat, err := os.ReadFile("/proc/" + entry.Name() + "/stat"); err == nil {
			parent, group := parseStat(stat)
			table = append(table, process{pid: pid, parent: parent, group: group})
		}
	}
	return table
}

// parseStat reads "pid (name) state parent group ...", where a name may hold anything.
func parseStat(stat []byte) (parent, group int) {
	start := len(stat)
	for start > 0 && stat[start-1] != ')' {
		start--
	}
	rest := stat[min(start+len(" S "), len(stat)):]
	number := func() int {
		end := slices.Index(rest, ' ')
		n, _ := strconv.Atoi(string(rest[:max(end, 0)]))
		rest = rest[end+1:]
		return n
	}
	return number(), number()
}
