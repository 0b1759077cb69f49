// Package tui is the live view of a run in a terminal, and the inbox that leads to it. This file has
// the view's effects; a model only turns messages into state, and state into text.
package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"muster/internal/app"
	"muster/internal/core/run"
	"muster/internal/work/step"
)

const (
	framesPerSecond = 20
	// pollInterval is how often the clocks and the agents' latest actions move, while any step works.
	pollInterval = 500 * time.Millisecond
	maxDiff      = 2 << 20
)

// Options say where the view is shown, and what it is for.
type Options struct {
	In  io.Reader
	Out io.Writer
	// Drive makes the run work, for as long as the view is open or until the person detaches.
	Drive bool
	// Notices were printed before the view hid them.
	Notices []string
}

// session is one opening of the view.
type session struct {
	app     *app.App
	id      string
	drives  bool
	program *tea.Program
	// acting is held through an action, so that leaving cannot come between storing work and starting it.
	acting sync.Mutex
	// wake says that the person has given the run more to do.
	wake chan struct{}
	// closed and detach say that the view has closed, and that the run is to go on without it.
	closed, detach chan struct{}
}

// Run shows a run until it ends or the person leaves, and returns it as it then is.
// Asked to drive a run that another process has, it returns app.ErrLive at once.
// more is for tests, which give the view a size and read its screen.
func Run(ctx context.Context, a *app.App, id string, o Options, more ...tea.ProgramOption) (run.View, error) {
	return watch(ctx, a, &model{id: id}, o, more)
}

func watch(ctx context.Context, a *app.App, m *model, o Options, more []tea.ProgramOption) (run.View, error) {
	s := &session{app: a, id: m.id, drives: o.Drive, wake: make(chan struct{}, 1), closed: make(chan struct{}), detach: make(chan struct{})}
	working, stop := context.WithCancel(ctx)
	defer stop()
	m.drives, m.starting, m.notices, m.colours = o.Drive, o.Drive, o.Notices, paletteOf(a)
	m.act = func(do action) error { return s.act(working, do) }
	s.program = newProgram(a, m, o, more)
	defer context.AfterFunc(ctx, s.program.Quit)()
	defer holdNotices(a, s.program)()

	var background sync.WaitGroup
	var followErr, driveErr error
	following, stopFollowing := context.WithCancel(ctx)
	background.Go(func() { followErr = s.follow(following) })
	if o.Drive {
		background.Go(func() { driveErr = s.drive(working) })
	}
	_, viewErr := s.program.Run()
	stopFollowing()
	switch m.leaving {
	case detaching:
		close(s.detach)
	case stopping:
		stop()
	}
	close(s.closed)
	background.Wait()
	s.acting.Lock()
	defer s.acting.Unlock()

	view, err := s.finalView(context.WithoutCancel(ctx), m)
	if err == nil && m.width > 0 && !m.stays && !errors.Is(driveErr, app.ErrLive) {
		fmt.Fprintln(o.Out, m.summary())
	}
	return view, cmp.Or(ctx.Err(), driveErr, followErr, viewErr, err)
}

func paletteOf(a *app.App) palette { return a.Getenv("NO_COLOR") == "" }

func newProgram(a *app.App, m tea.Model, o Options, more []tea.ProgramOption) *tea.Program {
	// The profile is given, as finding it out starts other programs.
	return tea.NewProgram(m, append(more, tea.WithInput(o.In), tea.WithOutput(o.Out), tea.WithEnvironment(a.Env),
		tea.WithColorProfile(colorprofile.ANSI), tea.WithFPS(framesPerSecond), tea.WithoutSignalHandler())...)
}

// holdNotices shows notices in the view, and passes them on once the terminal is free.
func holdNotices(a *app.App, program *tea.Program) (release func()) {
	var mu sync.Mutex
	var held []string
	original := a.Notice
	a.Notice = func(notice string) {
		mu.Lock()
		held = append(held, notice)
		mu.Unlock()
		program.Send(noticed(notice))
	}
	return func() {
		a.Notice = original
		mu.Lock()
		defer mu.Unlock()
		for _, notice := range held {
			original(notice)
		}
	}
}

// finalView brings the model up to date, and returns the run as the view leaves it.
func (s *session) finalView(ctx context.Context, m *model) (view run.View, err error) {
	switch {
	case m.leaving == ended:
		view, err = s.app.Wait(ctx, s.id)
	case m.leaving == detaching && s.drives:
		// A reply may have been stored just as the last process ended.
		view, err = s.app.Detach(ctx, s.id)
	default:
		view, err = s.app.View(ctx, s.id)
	}
	m.run.View, m.now, m.starting = view, time.Now(), false
	return view, err
}

// drive has the run driven, at first and after each thing that the person does.
// If another process has it from the first, there is nothing to open a view for.
func (s *session) drive(ctx context.Context) error {
	for first := true; ; first = false {
		err := driveInChild(ctx, s.app, s.id, s.detach)
		taken := errors.Is(err, app.ErrLive)
		if err != nil && (first || !taken) {
			s.program.Quit()
			return unlessCancelled(err)
		}
		s.program.Send(driving(false))
		select {
		case <-s.wake:
			s.program.Send(driving(true))
		case <-s.closed:
			return nil
		}
	}
}

func unlessCancelled(err error) error {
	if errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

// An action is something that the person does. It reports whether the run has more to do.
type action func(ctx context.Context, a *app.App) (more bool, err error)

func (s *session) act(ctx context.Context, do action) error {
	s.acting.Lock()
	defer s.acting.Unlock()
	more, err := do(ctx, s.app)
	switch {
	case err != nil || !more:
	case s.drives:
		select {
		case s.wake <- struct{}{}:
		default:
		}
	default:
		_, err = s.app.Detach(context.WithoutCancel(ctx), s.id)
	}
	return err
}

// follow sends the model a snapshot after each change of the run.
func (s *session) follow(ctx context.Context) error {
	defer s.program.Quit()
	logs, err := s.app.Logs(ctx, s.id)
	if err != nil {
		return unlessCancelled(err)
	}
	began := map[string]time.Time{}
	return unlessCancelled(s.app.Follow(ctx, s.id, func(u app.Update) bool {
		for _, event := range u.Events {
			if event.Began != nil {
				began[event.Began.Step] = event.At
			}
		}
		seen := snapshotOf(u.State, u.Owned)
		if seen.Status.Over() {
			seen.View = s.app.WithMerged(ctx, seen.View)
		}
		seen.at, seen.onWorkers = time.Now(), !u.RunsHere
		for _, step := range u.State.Running() {
			if u.Owned {
				seen.tries[step.ID] = try{began: began[step.ID], transcript: logs.Transcript(step.ID, step.Begin.Try)}
			}
		}
		s.program.Send(seen)
		return true
	}))
}

// pollTranscripts reads what each working step did last, a moment from now.
func pollTranscripts(tries map[string]try) tea.Cmd {
	return tea.Tick(pollInterval, func(now time.Time) tea.Msg {
		seen := polled{at: now, actions: map[string]string{}}
		for id, try := range tries {
			seen.actions[id] = step.LastAction(try.transcript)
		}
		return seen
	})
}
