package proc

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"muster/internal/core/fail"
	"muster/internal/core/text"
)

// Command is a short call of a trusted tool, such as git.
type Command struct {
	Args []string
	Dir  string
	// Env is the whole environment; nil means muster's own.
	Env   []string
	Stdin io.Reader
	// Stdout, if set, gets the output as it comes, and Output returns none.
	Stdout io.Writer
	// Terminal lets the tool ask for a password. It then also gets the user's Ctrl-C.
	Terminal bool
}

// Failure is a tool's exit with a code other than 0.
type Failure struct {
	Program string
	Code    int
	Stderr  string
}

func (f *Failure) Error() string {
	message := fmt.Sprintf("%s exited with code %d", f.Program, f.Code)
	if stderr := strings.TrimSpace(text.Plain(f.Stderr)); stderr != "" {
		message += ": " + stderr
	}
	return message
}

// Output runs a tool with no supervisor, and returns what it printed, also beside a *Failure.
func Output(ctx context.Context, c Command) ([]byte, error) {
	cmd, err := command(ctx, c.Args, c.Dir, c.Env)
	if err != nil {
		return nil, err
	}
	// The system ties the signal at muster's death to the thread that starts the tool.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	cmd.SysProcAttr = diesWithMuster()
	if !c.Terminal {
		cmd.SysProcAttr.Setsid = true
		cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	}

	var stdout bytes.Buffer
	if c.Stdout == nil {
		c.Stdout = &stdout
	}
	stderr := &tail{size: 16 * tailSize}
	streams, err := startWithStreams(cmd, c.Stdin, c.Stdout, stderr)
	if err != nil {
		return nil, fmt.Errorf("start %s: %w", c.Args[0], err)
	}
	err = cmd.Wait()
	if writeErr := streams.finish(); writeErr != nil {
		return nil, fmt.Errorf("pass on the output of %s: %w", c.Args[0], writeErr)
	}
	return stdout.Bytes(), outcome(ctx, cmd, err, stderr.String())
}

// command prepares a program that gets SIGTERM when ctx ends, and so can remove its lock files.
func command(ctx context.Context, args []string, dir string, env []string) (*exec.Cmd, error) {
	if len(args) == 0 {
		return nil, fail.Invalid("the command is empty: name a program to run")
	}
	if dir != "" {
		if _, err := os.Stat(dir); err != nil {
			return nil, fmt.Errorf("start %s: its folder is missing: %w", args[0], err)
		}
	}
	path, err := LookPath(args[0], dir, env)
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, path, args[1:]...)
	cmd.Args[0], cmd.Dir, cmd.Env = args[0], dir, env
	if folder, err := filepath.Abs(dir); err == nil && env != nil {
		// Some programs trust PWD, and muster's own names the user's checkout.
		cmd.Env = append(slices.Clip(env), "PWD="+folder)
	}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 2 * time.Second
	return cmd, nil
}

// outcome turns what cmd.Wait returned into the context's error or a *Failure.
func outcome(ctx context.Context, cmd *exec.Cmd, err error, stderr string) error {
	switch {
	case cmd.ProcessState == nil:
		return err
	case cmd.ProcessState.Success():
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	}
	return &Failure{Program: filepath.Base(cmd.Args[0]), Code: exitCode(cmd.ProcessState), Stderr: stderr}
}

// exitCode reports death by a signal as a shell does.
func exitCode(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}
