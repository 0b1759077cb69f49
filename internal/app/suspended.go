package app

import (
	"context"
	"fmt"
	"sync"
	"time"

	"muster/internal/engine/local"
	"muster/internal/work/proc"
)

// suspended returns the process that drives the run if it is suspended, as by Ctrl-Z, and otherwise 0.
func (h handle) suspended() int {
	if pid := h.journal.Owner(local.Alive(h.id)); pid > 0 && proc.Suspended(pid) {
		return pid
	}
	return 0
}

func standsStill(id string, pid int) string {
	return fmt.Sprintf("run %s stands still, because its process is suspended\nlet it go on with fg in its terminal or: kill -CONT %d, or stop it with: muster cancel %[1]s", id, pid)
}

// keepAwake wakes the run's process whenever it is suspended, until stop is called. One that
// falls asleep again and again, as a job in the background does that writes to its terminal, is killed.
func (a *App) keepAwake(ctx context.Context, h handle) (stop func()) {
	const pause, patience = 100 * time.Millisecond, 5
	ctx, cancel := context.WithCancel(ctx)
	var waking sync.WaitGroup
	waking.Go(func() {
		for woken := 0; ctx.Err() == nil; {
			if pid := h.suspended(); pid > 0 {
				if err := proc.Rouse(pid, woken >= patience); err != nil {
					a.Notice(standsStill(h.id, pid))
					return
				}
				if woken++; woken == 1 {
					a.Notice(fmt.Sprintf("run %s was suspended, and is woken so that it can stop", h.id))
				}
			}
			select {
			case <-ctx.Done():
			case <-time.After(pause):
			}
		}
	})
	return func() { cancel(); waking.Wait() }
}
