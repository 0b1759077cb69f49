// Package worker makes a clone one of a team's workers.
package worker

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"muster/internal/app"
	"muster/internal/config"
	"muster/internal/core/fail"
	"muster/internal/core/settings"
	"muster/internal/engine"
	"muster/internal/engine/team"
	"muster/internal/engine/telemetry"
	"muster/internal/work/agent"
	"muster/internal/work/proc"
	"muster/internal/work/sandbox"
	"muster/internal/work/step"
)

// Options say how a worker takes part.
type Options struct {
	// Parallel is agents at once; 0 means as configured.
	Parallel int
	// Agents limits the worker to these; by default it offers all that it finds.
	Agents []string
	// Listen is where health and metrics are served: a port, or host:port. With no host, that is on loopback.
	Listen string
	Log    *slog.Logger
}

// Work makes this clone one of the team's workers, until drain ends and its steps have finished. Ending ctx interrupts them.
func Work(ctx, drain context.Context, a *app.App, options Options) error {
	if a.Checkout == nil {
		return fail.Invalid("a worker works in a clone of the team's repository, and %s is not in one\nclone it, and start the worker there", a.Dir)
	}
	loaded, err := a.LoadConfig(config.Flags{Parallel: options.Parallel})
	if err != nil {
		return err
	}
	configured := loaded.Settings
	teamEngine := a.Engines.Team(configured.Engine)
	if teamEngine == nil {
		return fail.Invalid("runs here are local, so they need no worker\nfor a team, add to muster.yaml: engine: {temporal: \"HOST:PORT\"}")
	}
	agents, err := offeredAgents(a, options.Agents, configured.Agents)
	if err != nil {
		return err
	}
	if err := sandbox.Check(configured.Sandbox); err != nil {
		return err
	}
	if _, err := proc.Confined(); err != nil {
		a.Notice("agents and checks are not kept out of this clone: " + err.Error())
	}

	metrics := telemetry.NewMetrics(configured.Parallel)
	w := &team.Worker{
		Engine: teamEngine, Agents: agents, Own: configured.Agents, Parallel: configured.Parallel, CheckParallel: configured.CheckParallel, Log: options.Log,
		Executor: func(id string, env []string) engine.Executor {
			executor := a.Executor(id, env...)
			executor.Logs, executor.Env = step.Logs(a.Store.LogDir(id)), slices.DeleteFunc(executor.Env, opensTemporal)
			return metrics.Wrap(a.Engines.Traces.Wrap(executor))
		},
		Release: a.ReleaseTeamRuns,
		Announce: func(ctx context.Context, id string) error {
			a.Engines.RefreshNow(ctx)
			return a.Announce(ctx, id)
		},
	}
	listener, err := listen(options.Listen)
	if err != nil {
		return err
	}
	server := &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: metrics.Handler(func(ctx context.Context) error {
		if drain.Err() != nil {
			return errors.New("draining")
		}
		return w.Reach(ctx)
	})}
	go func() { _ = server.Serve(listener) }()
	defer server.Close()
	options.Log.Info("serving /healthz and /metrics", "url", "http://"+listener.Addr().String())
	return w.Work(ctx, drain)
}

// opensTemporal reports whether a variable is one of the worker's keys, which no step needs.
func opensTemporal(variable string) bool {
	return strings.HasPrefix(variable, "TEMPORAL_API_KEY=") || strings.HasPrefix(variable, "TEMPORAL_TLS_") || strings.HasPrefix(variable, "TEMPORAL_GRPC_META_")
}

// offeredAgents returns the named agents, which must be here, or else all that are.
func offeredAgents(a *app.App, names []string, own map[string]settings.Agent) ([]string, error) {
	for _, name := range names {
		if _, err := agent.Find(name, own, a.Env); err != nil {
			return nil, err
		}
	}
	if len(names) == 0 {
		names = agent.Installed(own, a.Env)
	}
	if len(names) == 0 {
		a.Notice("no agent is installed here, so this worker takes only checks and merges")
	}
	return slices.Compact(slices.Sorted(slices.Values(names))), nil
}

func listen(address string) (net.Listener, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		host, port = "", address
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(cmp.Or(host, "127.0.0.1"), cmp.Or(port, "0")))
	if err != nil {
		return nil, fail.Invalid("the worker cannot listen on %s (%v)\ngive --listen another PORT or HOST:PORT, or leave it out for any free port", address, err)
	}
	return listener, nil
}
