package cli

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"muster/internal/app"
	"muster/internal/core/fail"
	"muster/internal/tool/worker"
)

func (c *console) workerCommand() *cobra.Command {
	var options worker.Options
	var drainLimit time.Duration
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Carry out the steps of the team's runs in this clone",
		Long: `Carry out the steps of the team's runs in this clone. It needs ` + "`engine`" + ` in muster.yaml.

A worker runs the commands that come with a run, as the user who started the worker.
SIGTERM or Ctrl-C drains it: it takes no more steps, and exits when those at work have finished.
A second signal, or the end of --drain, hands them to other workers with their work so far.`,
		Example: "  muster worker\n  muster worker --parallel 8 --agent claude --listen 9464",
		RunE: c.withApp(func(drain context.Context, a *app.App, args []string) error {
			if len(args) > 0 {
				return fail.Invalid("a worker takes no arguments, and got %q\nsee: muster worker --help", args[0])
			}
			options.Log = slog.New(slog.NewTextHandler(c.err, nil))
			if c.json {
				options.Log = slog.New(slog.NewJSONHandler(c.err, nil))
			}
			a.Notice = func(notice string) { options.Log.Warn(notice) }
			ctx, interrupt := context.WithCancel(context.WithoutCancel(drain))
			defer interrupt()
			context.AfterFunc(drain, func() {
				again, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
				defer stop()
				select {
				case <-again.Done():
				case <-time.After(drainLimit):
				}
				interrupt()
			})
			if err := worker.Work(ctx, drain, a, options); err != nil || !c.json {
				return err
			}
			return c.printJSON(map[string]bool{"drained": true})
		}),
	}
	flags := cmd.Flags()
	flags.IntVar(&options.Parallel, "parallel", 0, "agents at once (default: as muster.yaml says)")
	flags.StringSliceVar(&options.Agents, "agent", nil, "take steps only for these agents (default: all that are installed)")
	flags.StringVar(&options.Listen, "listen", "", "serve /healthz and /metrics on this `PORT` of loopback, or HOST:PORT (default: any free port)")
	flags.DurationVar(&drainLimit, "drain", 45*time.Minute, "how long steps may go on after SIGTERM")
	return cmd
}
