package proc

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
	"time"
)

// Detach starts muster itself with args (its name is not among them), in a
// session of its own that outlives this process. Its output is added to log.
func Detach(args []string, dir string, env []string, log string) error {
	if err := os.MkdirAll(filepath.Dir(log), 0o700); err != nil {
		return fmt.Errorf("make the folder of muster's log: %w", err)
	}
	out, err := os.OpenFile(log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return fmt.Errorf("open muster's log: %w", err)
	}
	defer closeAll(out)
	cmd := &exec.Cmd{
		Path: executable(), Args: append([]string{os.Args[0]}, args...), Dir: dir, Env: env,
		Stdout: out, Stderr: out, SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("start muster in the background: %w", err)
	}
	go func() { _ = cmd.Wait() }() // A server must not collect zombies.
	return nil
}

// Interactive hands the terminal to a program until it exits; with a code other
// than 0, the error is a *Failure. It gets SIGTERM when ctx ends, unless that
// was by a Ctrl-C, which was meant for the program.
func Interactive(ctx context.Context, args []string, dir string, env []string) error {
	cmd, err := command(ctx, args, dir, env)
	if err != nil {
		return err
	}
	typed := make(chan os.Signal, 1)
	signal.Notify(typed, syscall.SIGINT, syscall.SIGQUIT)
	defer signal.Stop(typed)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = os.Stdin, os.Stdout, os.Stderr, 0
	cmd.Cancel = func() error {
		select {
		case <-typed:
			return nil
		case <-time.After(100 * time.Millisecond):
			return cmd.Process.Signal(syscall.SIGTERM)
		}
	}
	return outcome(ctx, cmd, cmd.Run(), "")
}

// KeepAwake keeps a Mac from idle sleep until release is called or muster ends. Elsewhere it does nothing.
func KeepAwake() (release func()) {
	ctx, release := context.WithCancel(context.Background())
	if runtime.GOOS == "darwin" {
		go func() {
			// Without it the machine may sleep, which costs a run nothing but time.
			_, _ = Output(ctx, Command{Args: []string{"/usr/bin/caffeinate", "-i", "-w", strconv.Itoa(os.Getpid())}})
		}()
	}
	return release
}
