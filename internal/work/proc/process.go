// Package proc is the only owner of child processes. Agents and checks run
// under a supervisor, so that nothing they start outlives them or muster.
package proc

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"reflect"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"muster/internal/core/fail"
	"muster/internal/work/proc/supervisor"
)

// Spec describes a supervised child.
type Spec struct {
	Args []string
	Dir  string
	// Env is the whole environment; nil means muster's own.
	Env []string
	// Stdin is never waited for. An *io.PipeReader is closed once the child has ended.
	Stdin io.Reader
	// Stdout and Stderr may be nil, or one writer. Wait returns after their last
	// write. After a writer's error the output is dropped, and the child goes on.
	Stdout, Stderr io.Writer
	// Timeout bounds the whole run, and Idle a silence on both outputs. They count
	// only the time that muster is awake. Zero means no bound.
	Timeout, Idle time.Duration
	Confine       *Confinement
	// Hold are up to two locked files, of which any may be nil. They stay open until
	// every descendant has ended, even if muster is killed. The child does not get them.
	Hold []*os.File
	// Services, if set, takes over what is still running when the child exits by
	// itself. Wait then returns with the output so far, and later output is dropped.
	Services *Services

	// attached gives the child muster's own three streams.
	attached bool
}

// Exit is how a child ended. At most one of the three causes is set, and none if it ended by itself.
type Exit struct {
	// Code is 128 plus the signal's number for a child that a signal ended.
	Code                      int
	TimedOut, Silent, Stopped bool
	// Tail is the end of both outputs, as they were written.
	Tail string
}

// Process is a running child and all that it starts.
type Process struct {
	cmd     *exec.Cmd
	control *os.File
	child   int

	sawOutput, busy atomic.Bool
	mu              sync.Mutex // guards tail, exit, err and hasCause
	tail            tail
	// exit and err get their cause from the first stop, unless the child had exited by then.
	exit     Exit
	err      error
	hasCause bool

	done chan struct{}
}

// Run starts a child and waits for it.
func Run(ctx context.Context, spec Spec) (Exit, error) {
	p, err := Start(ctx, spec)
	if err != nil {
		return Exit{}, err
	}
	return p.Wait()
}

// Start starts a child in a session of its own, out of reach of the terminal's
// Ctrl-C. It is stopped when ctx ends.
func Start(ctx context.Context, spec Spec) (*Process, error) {
	child, err := command(ctx, spec.Args, spec.Dir, spec.Env)
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	if err := spec.Confine.wrap(child); err != nil {
		return nil, err
	}
	return supervise(ctx, child, spec)
}

// supervise starts a supervisor, which starts child.
func supervise(ctx context.Context, child *exec.Cmd, spec Spec) (*Process, error) {
	return startSupervisor(ctx, supervisorOf(child, spec), spec)
}

func supervisorOf(child *exec.Cmd, spec Spec) *exec.Cmd {
	env := []string{"GOMAXPROCS=1"}
	if spec.Services != nil {
		env = append(env, supervisor.Linger+"=1")
	}
	for _, variable := range child.Environ() {
		env = append(env, supervisor.EnvPrefix+variable)
	}
	return &exec.Cmd{
		Path:        executable(),
		Args:        append([]string{supervisor.Name, child.Path}, child.Args...),
		Dir:         spec.Dir,
		Env:         env,
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
}

func startSupervisor(ctx context.Context, cmd *exec.Cmd, spec Spec) (*Process, error) {
	p := &Process{cmd: cmd, tail: tail{size: tailSize}, done: make(chan struct{})}
	if err := p.start(ctx, spec); err != nil {
		return nil, fmt.Errorf("start %s: %w", spec.Args[0], err)
	}
	go p.watch(ctx, spec.Timeout, spec.Idle)
	return p, nil
}

// start returns once the supervisor has said whether the child started.
func (p *Process) start(ctx context.Context, spec Spec) error {
	theirControl, control, err := os.Pipe()
	if err != nil {
		return err
	}
	status, theirStatus, err := os.Pipe()
	if err != nil {
		closeAll(theirControl, control)
		return err
	}
	p.control, p.cmd.ExtraFiles = control, append([]*os.File{theirControl, theirStatus}, spec.Hold...)

	streams, err := p.connect(spec)
	closeAll(theirControl, theirStatus)
	if err != nil {
		closeAll(control, status)
		return err
	}

	reports := bufio.NewReaderSize(status, 32)
	_, err = fmt.Fscanln(reports, &p.child)
	go func() {
		defer close(p.done)
		defer closeAll(status)
		p.finish(streams, reports, spec.Services)
		if input, ok := spec.Stdin.(*io.PipeReader); ok {
			_ = input.Close()
		}
	}()
	if err == nil && p.child > 0 {
		return nil
	}
	<-p.done
	switch errno := syscall.Errno(-p.child); {
	case err != nil:
		return errors.Join(ctx.Err(), fmt.Errorf("muster's supervisor exited with code %d: %s", p.exit.Code, p.exit.Tail))
	case errno == syscall.ENOENT, errno == syscall.ENOEXEC:
		return fail.New(fail.MissingTool, "it is no program for this system, or its #! line is missing or names one that is not installed")
	default:
		return errno
	}
}

// connect starts the supervisor with the streams that spec asks for.
func (p *Process) connect(spec Spec) (*streams, error) {
	if spec.attached {
		p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
		return &streams{}, p.cmd.Start()
	}
	var stderr io.Writer
	if !sameWriter(spec.Stdout, spec.Stderr) {
		stderr = &outputTap{p, spec.Stderr}
	}
	return startWithStreams(p.cmd, spec.Stdin, &outputTap{p, spec.Stdout}, stderr)
}

func sameWriter(a, b io.Writer) bool {
	return (a == nil || reflect.ValueOf(a).Comparable()) && a == b
}

// finish waits for the supervisor or hands it to services, and works out how the child ended.
func (p *Process) finish(streams *streams, reports *bufio.Reader, services *Services) {
	// Reading comes first, because unlike waiting it takes up no thread.
	var code int
	lines, _ := fmt.Fscan(reports, &code, new(int))
	exited, lingers := lines > 0, lines > 1
	if lingers {
		streams.discardRest()
		services.adopt(p, streams)
	} else {
		code = p.waitForSupervisor(streams)
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	if exited {
		p.exit, p.err = Exit{}, nil
	}
	p.exit.Code, p.exit.Tail = code, p.tail.String()
	p.hasCause = true // So that a late Stop or the context's end leaves services alone.
}

// waitForSupervisor waits for the supervisor, closes its pipes, and returns its code.
func (p *Process) waitForSupervisor(streams *streams) int {
	if _ = p.cmd.Wait(); !p.cmd.ProcessState.Exited() && p.child > 0 {
		// Someone killed the supervisor. The child's group is what can still be reached.
		_ = syscall.Kill(-p.child, syscall.SIGKILL)
	}
	closeAll(p.control)
	_ = streams.finish() // An outputTap returns no error.
	return exitCode(p.cmd.ProcessState)
}

// watch enforces the timeouts. It counts ticks and reads no clock, so that a sleep of the machine, or a Ctrl-Z, of any length counts as one tick.
func (p *Process) watch(ctx context.Context, timeout, idle time.Duration) {
	tick := 5 * time.Second
	for _, limit := range []time.Duration{timeout, idle} {
		if limit > 0 {
			tick = min(tick, max(limit/20, time.Millisecond))
		}
	}
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for awake, quiet := tick, tick; ; awake, quiet = awake+tick, quiet+tick {
		select {
		case <-p.done:
			return
		case <-ctx.Done():
			p.stop(Exit{Stopped: true}, ctx.Err())
			return
		case <-ticker.C:
		}
		if p.sawOutput.Swap(false) || p.busy.Load() {
			quiet = 0
		}
		switch {
		case timeout > 0 && awake >= timeout:
			p.stop(Exit{TimedOut: true}, nil)
		case idle > 0 && quiet >= idle:
			p.stop(Exit{Silent: true}, nil)
		}
	}
}

// Wait returns when the child and every descendant but services have ended. The
// error is the context's, if that stopped the child; an exit code is never an error.
func (p *Process) Wait() (Exit, error) {
	<-p.done
	return p.exit, p.err
}

// Stop asks all the processes to end, and kills those that have not within two seconds. It returns at once.
func (p *Process) Stop() { p.stop(Exit{Stopped: true}, nil) }

// StopAfter stops a child that has not exited by itself within grace. It returns at once.
func (p *Process) StopAfter(grace time.Duration) { time.AfterFunc(grace, p.Stop) }

// Busy says whether the child is known to be at work, in which case the idle timeout does not count.
func (p *Process) Busy(busy bool) {
	p.sawOutput.Store(true)
	p.busy.Store(busy)
}

func (p *Process) stop(cause Exit, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.hasCause {
		p.exit, p.err, p.hasCause = cause, err, true
		p.signalSupervisor()
	}
}

// signalSupervisor tells the supervisor to end all that it watches.
func (p *Process) signalSupervisor() {
	closeAll(p.control)
	_ = p.cmd.Process.Signal(syscall.SIGCONT) // A stopped supervisor would not notice.
}

// outputTap passes a child's output on, keeps its tail, and notes that the child is not silent.
type outputTap struct {
	p  *Process
	to io.Writer
}

func (t *outputTap) Write(b []byte) (int, error) {
	t.p.sawOutput.Store(true)
	t.p.mu.Lock()
	_, _ = t.p.tail.Write(b)
	t.p.mu.Unlock()
	if t.to != nil {
		if _, err := t.to.Write(b); err != nil {
			t.to = nil
		}
	}
	return len(b), nil
}
