package local

import (
	"context"
	"fmt"
	"sync"
	"time"

	"muster/internal/engine"
	"muster/internal/work/proc"
)

// suspended returns the process that drives the run if it is suspended, as by Ctrl-Z, and otherwise 0.
func (e *Engine) suspended(id string) int {
	if pid := e.Store.Owner(aliveLock(id)); pid > 0 && proc.Suspended(pid) {
		return pid
	}
	return 0
}

func standsStill(id string, pid int) string {
	return fmt.Sprintf("run %s stands still, because its process is suspended\nlet it go on with fg in its terminal or: kill -CONT %d, or stop it with: muster cancel %[1]s", id, pid)
}

func (e *Engine) noticeSuspension(ctx context.Context, id string) {
	for told := 0; engine.Sleep(ctx, time.Second) == nil; {
		pid := e.suspended(id)
		if pid != 0 && pid != told {
			e.Notice(standsStill(id, pid))
		}
		told = pid
	}
}

// KeepAwake wakes the run's process whenever it is suspended. One that is suspended
// again and again, as a background job is that writes to its terminal, is killed.
func (e *Engine) KeepAwake(ctx context.Context, id string) (stop func()) {
	const mostWakings = 5
	ctx, cancel := context.WithCancel(ctx)
	var waking sync.WaitGroup
	waking.Go(func() {
		for woken := 0; ctx.Err() == nil; _ = engine.Sleep(ctx, 100*time.Millisecond) {
			pid := e.suspended(id)
			if pid == 0 {
				continue
			}
			if err := proc.WakeOrKill(pid, woken >= mostWakings); err != nil {
				e.Notice(standsStill(id, pid))
				return
			}
			if woken++; woken == 1 {
				e.Notice(fmt.Sprintf("run %s was suspended, and is woken so that it can stop", id))
			}
		}
	})
	return func() { cancel(); waking.Wait() }
}
