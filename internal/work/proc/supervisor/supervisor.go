// Package supervisor is the process between muster and one child. It starts the
// child, and ends every descendant when the child exits or muster's pipe closes.
// With Linger, they outlive the child.
//
// It is muster's own binary, run again, and does its job from init. Go initialises
// packages in the order of their paths as their imports allow, so while this one
// imports nothing that needs package unicode (strings, bytes, fmt, reflect), it
// runs before the large libraries have spent any time or memory.
package supervisor

import (
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"
)

// The arguments are Name, the child's path and the child's arguments. On macOS
// a running muster may start a newer binary, so none of this can change.
const (
	// Name is the first argument of a supervisor.
	Name = "muster-supervisor"
	// EnvPrefix marks the child's variables, which must not tune the supervisor's own runtime.
	EnvPrefix = "child:"
	// Linger is a variable of the supervisor's. If set, descendants live on after the child, until the request to stop.
	Linger = "MUSTER_LINGER"

	// Nothing is written to control: its end is the request to stop.
	controlFD = 3
	// The first line on status is the child's pid, or the negated errno of its
	// start. A second line says that the child exited of its own accord. A third,
	// after which status is closed, says that descendants linger.
	statusFD = 4
	// An optional file that stays open until the last descendant has ended.
	holdFD = 5
)

const (
	grace = 2 * time.Second
	// A process of another user's, or one stuck in the kernel, may never end.
	patience = 10 * time.Second
	poll     = 25 * time.Millisecond
	// Where orphans go elsewhere, no signal tells of their end.
	slowPoll = time.Second
)

func init() { Main() }

// Main supervises a child and exits with its code, if this process was started for that.
func Main() {
	if len(os.Args) > 2 && os.Args[0] == Name {
		syscall.Exit(supervise(os.Args[1], os.Args[2:]))
	}
}

func supervise(path string, args []string) int {
	for _, fd := range []int{controlFD, statusFD, holdFD} {
		syscall.CloseOnExec(fd)
	}
	f := family{changed: make(chan os.Signal, 1), code: -1}
	signal.Notify(f.changed, syscall.SIGCHLD)
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGQUIT)

	if errno := f.start(path, args); errno != 0 {
		report(-int(errno))
		return 127
	}
	report(f.child)
	_ = syscall.Close(0) // Or muster would block on input that the child has refused.
	go func() {
		_, _ = os.NewFile(controlFD, "control").Read(make([]byte, 1))
		stop <- syscall.SIGTERM
	}()

	if f.await(stop) {
		report(f.code)
		if os.Getenv(Linger) != "" && f.remains() {
			report(0)
			_ = syscall.Close(statusFD)
			f.linger(stop)
		}
	}
	f.end()
	return f.code
}

func report(n int) {
	_, _ = syscall.Write(statusFD, []byte(strconv.Itoa(n)+"\n")) // muster may be dead.
}

// family is the child and all that it started.
type family struct {
	tracker
	child   int
	code    int // the child's, or -1 while it lives
	changed chan os.Signal
}

// process is one row of the system's table of processes.
type process struct {
	pid, parent, group int
	// known is set where the system shows by other means than parent that it is a descendant.
	known bool
}

func (f *family) start(path string, args []string) syscall.Errno {
	// In a group of its own, the child's `kill 0` does not reach the supervisor.
	attr := &syscall.ProcAttr{Files: []uintptr{0, 1, 2}, Sys: &syscall.SysProcAttr{Setpgid: true}}
	for _, variable := range os.Environ() {
		if n := len(EnvPrefix); len(variable) > n && variable[:n] == EnvPrefix {
			attr.Env = append(attr.Env, variable[n:])
		}
	}
	f.track(attr)
	var err error
	f.child, err = syscall.ForkExec(path, args, attr)
	errno, _ := err.(syscall.Errno) //nolint:errorlint // ForkExec wraps nothing.
	return errno
}

// await sleeps until the child exits, which it reports, or until it is told to stop.
func (f *family) await(stop <-chan os.Signal) (exited bool) {
	for f.code < 0 {
		select {
		case <-f.changed:
			f.reap()
		case <-stop:
			f.reap()
			return f.code >= 0
		}
	}
	return true
}

// linger sleeps until the last descendant has ended, or until it is told to stop.
func (f *family) linger(stop <-chan os.Signal) {
	var tick <-chan time.Time
	if !adoptsOrphans {
		tick = time.Tick(slowPoll)
	}
	for f.remains() {
		select {
		case <-f.changed:
		case <-tick:
		case <-stop:
			return
		}
	}
}

// remains reports whether any descendant lives.
func (f *family) remains() bool {
	alive := f.reap()
	if adoptsOrphans {
		return alive
	}
	members := descendants(f.processes(), os.Getpid())
	f.remember(members)
	return alive || len(members) > 0
}

// reap collects the children that have exited, and reports whether any live on.
func (f *family) reap() (alive bool) {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		switch {
		case pid <= 0:
			return err != syscall.ECHILD
		case pid != f.child || f.code >= 0:
		case status.Signaled():
			f.code = 128 + int(status.Signal())
		default:
			f.code = status.ExitStatus()
		}
	}
}

// end asks every descendant to end, and after the grace kills those that are left.
func (f *family) end() {
	self, asked := os.Getpid(), map[int]bool{}
	for began, first := time.Now(), true; time.Since(began) < patience; first = false {
		alive := f.reap()
		if !alive && adoptsOrphans {
			return
		}
		members := descendants(f.processes(), self)
		if !alive && len(members) == 0 {
			return
		}
		f.remember(members)
		for _, p := range members {
			switch {
			case time.Since(began) > grace:
				// By group too, which catches a process that forks faster than the table is read.
				if p.group > 1 && p.group != self {
					_ = syscall.Kill(-p.group, syscall.SIGKILL)
				}
				_ = syscall.Kill(p.pid, syscall.SIGKILL)
			// What a process starts in order to clean up is left alone for as long as that process lives.
			case !asked[p.pid] && (first || p.parent == self || p.parent == 1):
				asked[p.pid] = true
				_ = syscall.Kill(p.pid, syscall.SIGTERM)
				_ = syscall.Kill(p.pid, syscall.SIGCONT)
			}
		}
		select {
		case <-f.changed:
		case <-time.After(poll):
		}
	}
}

// descendants returns the processes below root or below a known one, parents first.
func descendants(table []process, root int) []process {
	var found []process
	children := map[int][]process{}
	for _, p := range table {
		switch {
		case p.pid == root:
		case p.known || p.parent == root:
			found = append(found, p)
		default:
			children[p.parent] = append(children[p.parent], p)
		}
	}
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i].pid]...)
	}
	return found
}
