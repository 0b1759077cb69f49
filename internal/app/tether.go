package app

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"os"
	"path/filepath"
	"time"

	"muster/internal/core/fail"
	"muster/internal/work/proc"
)

// A tether is a socket between a view and the process that drives its run. When
// it breaks, however the view has ended, that process interrupts the run. One
// byte unties it, so a person can leave without disturbing an agent at work.

// TetherCommand is the hidden command that calls ServeTether.
const TetherCommand = "drive"

// driven is what the driving process says as it ends.
type driven struct {
	Notices     []string
	Error       *fail.Error
	Live        bool
	Interrupted bool
}

// DriveTethered is Drive in a process of its own, which interrupts the run if ctx or this
// process ends. Once untie is closed it returns nil, and that process goes on alone.
func (a *App) DriveTethered(ctx context.Context, id string, untie <-chan struct{}) error {
	tether, err := a.tie(ctx, id)
	if err != nil {
		return err
	}
	defer tether.Close()
	defer context.AfterFunc(ctx, func() { _ = tether.CloseWrite() })()
	var end driven
	ended := make(chan error, 1)
	go func() { ended <- json.NewDecoder(tether).Decode(&end) }()
	select {
	case <-untie:
		_, _ = tether.Write([]byte{1}) // It fails only if the process has finished.
		return nil
	case err = <-ended:
	}
	if err != nil {
		return fail.New(fail.ToolExec, "the process that drove run %s was killed\ncarry on with: muster resume %[1]s", id)
	}
	for _, notice := range end.Notices {
		a.Notice(notice)
	}
	switch {
	case end.Live:
		return live(id)
	case end.Interrupted:
		return context.Canceled
	case end.Error != nil:
		return end.Error
	}
	return nil
}

// tie starts the driving process, and returns once it holds the other end.
func (a *App) tie(ctx context.Context, id string) (*net.UnixConn, error) {
	logs, err := a.Logs(ctx, id)
	if err != nil {
		return nil, err
	}
	// A socket's path may be about 100 bytes long.
	parent := os.TempDir()
	if len(parent) > 64 {
		parent = "/tmp"
	}
	dir, err := os.MkdirTemp(parent, "muster")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	socket, log := filepath.Join(dir, "tether"), filepath.Join(string(logs), "detached.log")
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: socket})
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	if err := proc.Detach([]string{TetherCommand, id, socket}, a.Dir, a.Env, log); err != nil {
		return nil, err
	}
	patience, stop := context.WithTimeout(ctx, 30*time.Second)
	defer stop()
	context.AfterFunc(patience, func() { _ = listener.Close() })
	tether, err := listener.AcceptUnix()
	switch {
	case err == nil:
		return tether, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	}
	return nil, fail.New(fail.ToolExec, "no process took run %s up; see %s\ndrive it without the live view: muster resume %[1]s </dev/null", id, log)
}

// ServeTether is the other half of DriveTethered.
func (a *App) ServeTether(ctx context.Context, id, socket string) error {
	tether, err := net.Dial("unix", socket)
	if err != nil {
		return err
	}
	defer tether.Close()
	ctx, interrupt := context.WithCancel(ctx)
	defer interrupt()
	go func() {
		if untied, _ := tether.Read(make([]byte, 1)); untied == 0 {
			interrupt()
		}
	}()
	var end driven
	log := a.Notice
	a.Notice = func(notice string) {
		log(notice)
		end.Notices = append(end.Notices, notice)
	}
	if _, err = a.Drive(ctx, id); err != nil {
		end.Error, end.Live, end.Interrupted = fail.From(err, fail.ToolExec), errors.Is(err, ErrLive), errors.Is(err, context.Canceled)
	}
	_ = json.NewEncoder(tether).Encode(end) // Nobody listens after an untie.
	return err
}
