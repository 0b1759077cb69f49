package proc

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"muster/internal/core/text"
)

const (
	tailSize = 4 << 10
	// pipeCapacity is the most that a pipe can hold when its writer exits.
	pipeCapacity = 1 << 20
)

// streams carries a child's input and output. Unlike the copying of package
// exec, it loses nothing to a slow writer, and waits neither for input that
// never comes nor for a daemon that holds a pipe open.
type streams struct {
	outputs []*os.File
	copying sync.WaitGroup
	errs    [2]error
}

// startWithStreams starts cmd. With a nil stderr, both outputs share one pipe, and so keep their order.
func startWithStreams(cmd *exec.Cmd, stdin io.Reader, stdout, stderr io.Writer) (_ *streams, err error) {
	s := &streams{}
	defer func() {
		if err != nil {
			_ = s.finish() // Nothing was written.
		}
	}()
	for i, to := range []io.Writer{stdout, stderr} {
		if to == nil {
			break
		}
		r, w, err := os.Pipe()
		if err != nil {
			return nil, err
		}
		defer closeAll(w)
		s.outputs = append(s.outputs, r)
		s.copying.Go(func() { s.errs[i] = drain(r, to) })
		if cmd.Stderr = w; i == 0 {
			cmd.Stdout = w
		}
	}
	if stdin == nil {
		return s, cmd.Start()
	}
	// cmd.Wait closes this pipe, and does not wait for the copying.
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		_, _ = io.Copy(input, stdin) // A child need not read its input.
		_ = input.Close()
	}()
	return s, nil
}

// finish passes on what a child that has exited left in the pipes, and returns the writers' errors.
func (s *streams) finish() error {
	s.flush()
	closeAll(s.outputs...)
	return errors.Join(s.errs[:]...)
}

// discardRest passes on what is in the pipes, and drops all that comes later. They stay open until finish.
func (s *streams) discardRest() {
	s.flush()
	for _, output := range s.outputs {
		_ = output.SetDeadline(time.Time{})
		s.copying.Go(func() { _, _ = io.Copy(io.Discard, output) })
	}
}

func (s *streams) flush() {
	for _, output := range s.outputs {
		_ = output.SetDeadline(time.Now()) // drain closes an output whose writer has failed.
	}
	s.copying.Wait()
}

// drain copies until the pipe ends or its deadline passes, then takes what is still in it.
func drain(pipe *os.File, to io.Writer) error {
	_, err := io.Copy(to, struct{ io.Reader }{pipe})
	if errors.Is(err, os.ErrDeadlineExceeded) {
		_, err = io.Copy(to, io.LimitReader(leftovers{pipe}, pipeCapacity))
	}
	if err != nil {
		closeAll(pipe) // Otherwise the child would block on it.
	}
	return err
}

// leftovers reads what is in a non-blocking pipe, and ends as soon as that is empty.
type leftovers struct{ pipe *os.File }

func (r leftovers) Read(p []byte) (n int, err error) {
	raw, err := r.pipe.SyscallConn()
	if err == nil {
		err = raw.Control(func(fd uintptr) { n, _ = syscall.Read(int(fd), p) })
	}
	if err == nil && n <= 0 {
		return 0, io.EOF
	}
	return n, err
}

func closeAll(pipes ...*os.File) {
	for _, pipe := range pipes {
		_ = pipe.Close() // A pipe has nothing to flush.
	}
}

// tail keeps the last size bytes written to it.
type tail struct {
	size int
	kept []byte
}

func (t *tail) Write(p []byte) (int, error) {
	// One byte more tells text.Tail that the start is missing.
	keep := t.size + 1
	t.kept = append(t.kept, p[max(len(p)-keep, 0):]...)
	if len(t.kept) > 2*keep {
		t.kept = append(t.kept[:0], t.kept[len(t.kept)-keep:]...)
	}
	return len(p), nil
}

func (t *tail) String() string { return text.Tail(string(t.kept), t.size) }
