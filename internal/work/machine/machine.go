// Package machine keeps what all of a user's runs share: slots for agents and checks, the day's spending,
// and the usage limits that agents have met. It is files in one folder, and needs no daemon.
package machine

import (
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"muster/internal/config"
	"muster/internal/core/settings"
	"muster/internal/work/paths"
)

// Limits is one process's way to the machine's limits. It is safe for use by several goroutines.
type Limits struct {
	dir    string
	env    []string
	notice func(string)
	// Unwatched is set while no person follows this process. Its runs then let the watched ones go first.
	Unwatched atomic.Bool

	lastRead atomic.Pointer[settings.Machine]
	warn     sync.Once
}

// New touches no file.
func New(env []string, notice func(string)) *Limits {
	return &Limits{dir: filepath.Join(config.State(env), "machine"), env: env, notice: notice}
}

// Settings returns the limits as they are now. While the user's file cannot be read, the last that could stand.
func (l *Limits) Settings() settings.Machine {
	now, err := config.Machine(l.env)
	if last := l.lastRead.Load(); err != nil && last != nil {
		return *last
	}
	l.lastRead.Store(&now)
	return now
}

// Check reports whether the limits can be kept.
func (l *Limits) Check() error {
	dir := l.dir
	for !paths.Exists(dir) && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	probe, err := os.CreateTemp(dir, ".muster-")
	if err != nil {
		return err
	}
	_ = probe.Close()
	return os.Remove(probe.Name())
}

// failed says once that the folder is of no use. Work goes on, since it could otherwise never end.
func (l *Limits) failed(err error) {
	l.warn.Do(func() {
		l.notice("the machine's limits are not kept: " + err.Error() + "\nmake that folder writable, or set MUSTER_HOME to one that is")
	})
}
