package proc

import (
	"context"
	"fmt"
	"io"
	"os"
	"syscall"
)

// Unstoppable runs a short command that must not be left half done: no signal to muster or its
// process group reaches it, and it outlives muster. Its standard input is hold, so a lock on
// that file lasts as long as it does. With a code other than 0, the error is a *Failure.
func Unstoppable(args []string, dir string, env []string, hold *os.File) error {
	ctx := context.Background()
	cmd, err := command(ctx, args, dir, env)
	if err != nil {
		return err
	}
	// Writing to a pipe would end it once muster is gone.
	out, err := os.CreateTemp("", "muster-output-")
	if err != nil {
		return err
	}
	defer closeAll(out)
	if err := os.Remove(out.Name()); err != nil {
		return err
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = hold, out, out, &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("start %s: %w", args[0], err)
	}
	if err = cmd.Wait(); cmd.ProcessState != nil && !cmd.ProcessState.Exited() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // What it started must not go on without it.
	}
	said := &tail{size: tailSize}
	if written, unknown := out.Stat(); unknown == nil {
		_, _ = io.Copy(said, io.NewSectionReader(out, 0, written.Size()))
	}
	return outcome(ctx, cmd, err, said.String())
}
