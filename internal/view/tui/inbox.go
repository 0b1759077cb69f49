package tui

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"

	"muster/internal/app"
	"muster/internal/core/run"
	"muster/internal/engine"
)

// This file has the effects of the inbox.

// The inbox looks at the runs when there is news, but not more often than shortestRest. A process that starts or dies
// makes none, so it also looks after a rest that doubles while there is no news.
const shortestRest, longestRest = time.Second, 8 * time.Second

// InboxOptions say where the inbox is shown, and what it holds.
type InboxOptions struct {
	In         io.Reader
	Out        io.Writer
	Everywhere bool
	// Run is the id of a run to open first, if any.
	Run string
}

// Inbox lists the runs by what they need, and shows each that the person opens, until they leave. It stops no run.
// more is for tests, as with Run.
func Inbox(ctx context.Context, a *app.App, o InboxOptions, more ...tea.ProgramOption) error {
	terminal := Options{In: o.In, Out: o.Out}
	l := &list{screen: screen{colours: paletteOf(a)}, everywhere: o.Everywhere, place: a.Root(), chosen: o.Run, opens: o.Run != ""}
	for ctx.Err() == nil {
		if !l.opens {
			if err := showList(ctx, a, l, terminal, more); err != nil || !l.opens {
				return cmp.Or(ctx.Err(), err)
			}
		}
		m := &model{id: l.chosen, stays: true}
		home, err := a.Locate(ctx, m.id)
		if err == nil {
			_, err = watch(ctx, home, m, terminal, more)
		}
		if l.opens = false; err != nil {
			l.hint = err.Error()
		} else if m.leaving == stopping {
			return nil
		}
	}
	return ctx.Err()
}

// showList returns once the person leaves, or opens a run.
func showList(ctx context.Context, a *app.App, l *list, terminal Options, more []tea.ProgramOption) error {
	program := newProgram(a, l, terminal, more)
	defer context.AfterFunc(ctx, program.Quit)()
	defer holdNotices(a, program)()
	shown, hide := context.WithCancel(ctx)
	batches := make(chan proposal, 1)
	l.read = func(typed string) (proposal, error) { return readBatch(a, typed) }
	l.start = func(p proposal) { batches <- p }
	var background sync.WaitGroup
	background.Go(func() { keepListing(shown, a, l.everywhere, batches, program.Send) })
	_, err := program.Run()
	hide()
	background.Wait()
	return err
}

// keepListing sends the runs as they change, and between two looks starts the batches that it is given.
func keepListing(ctx context.Context, a *app.App, everywhere bool, batches <-chan proposal, send func(tea.Msg)) {
	overview := a.Overview
	if everywhere {
		overview = a.OverviewEverywhere
	}
	news, rest := a.News(ctx, everywhere), shortestRest
	for first := true; ; first = false {
		var seen listing
		seen.runs, seen.total, seen.err = overview(ctx, app.LookBack)
		if ctx.Err() != nil {
			return
		}
		if send(seen); first {
			a.NoteMergedPulls(ctx, "", everywhere)
		}
		looked := time.Now()
		select {
		case p := <-batches:
			started, err := a.StartBatch(ctx, p.name, p.data, app.Request{})
			if errors.Is(err, context.Canceled) && len(started) > 0 {
				a.Notice(err.Error()) // The inbox has closed, and the person must still learn how far it got.
			}
			send(launched{started, err})
		case <-news:
			rest = shortestRest
			_ = engine.Sleep(ctx, time.Until(looked.Add(shortestRest))) // The next look ends with ctx too.
		case <-time.After(rest):
			rest = min(2*rest, longestRest)
		case <-ctx.Done():
		}
	}
}

// The inbox's own messages, besides a proposal.
type (
	listing struct {
		runs  []run.Listed
		total int
		err   error
	}
	// launched reports the runs of a batch that have started: with an error, not all.
	launched struct {
		runs []run.View
		err  error
	}
)
