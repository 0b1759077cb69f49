package agent

import (
	"context"
	"strings"
	"time"

	"muster/internal/work/proc"
)

// queryIn runs one of the agent's own quick commands, and returns what it prints.
func (a Agent) queryIn(ctx context.Context, where proc.Spec, args ...string) (string, proc.Exit) {
	var out strings.Builder
	where.Args, where.Stdout, where.Timeout = append([]string{a.command[0]}, args...), &out, time.Minute
	exit, err := proc.Run(ctx, where)
	if err != nil {
		exit = proc.Exit{Code: -1, Tail: err.Error()}
	}
	return out.String(), exit
}

// query runs such a command as the turn's agent is run, since it may read an author's files.
func (t *turn) query(ctx context.Context, args ...string) (string, proc.Exit) {
	return t.queryIn(ctx, t.where(), args...)
}

func (t *turn) where() proc.Spec { return proc.Spec{Dir: t.Dir, Env: t.Env, Confine: t.Confine} }
