package deps

import (
	"cmp"
	"context"
	"runtime"

	"golang.org/x/sync/errgroup"
)

// workers bounds the goroutines of a recursive walk. Work that finds no idle goroutine is done by its caller, so nothing deadlocks.
type workers struct {
	ctx  context.Context
	busy chan struct{}
}

func newWorkers(ctx context.Context) workers {
	return workers{ctx, make(chan struct{}, min(runtime.GOMAXPROCS(0), 8))}
}

// each calls do for every name. An idle worker gets half of what is left, so that workers seldom queue for one folder.
func (w workers) each(names []string, do func(string) error) (err error) {
	var helpers errgroup.Group
	for ; len(names) > 0 && err == nil; names = names[1:] {
		if len(names) > 1 {
			select {
			case w.busy <- struct{}{}:
				share := names[len(names)/2:]
				names = names[:len(names)/2]
				helpers.Go(func() error {
					defer func() { <-w.busy }()
					return w.each(share, do)
				})
			default:
			}
		}
		if err = w.ctx.Err(); err == nil {
			err = do(names[0])
		}
	}
	return cmp.Or(err, helpers.Wait())
}
