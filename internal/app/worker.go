package app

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

	"muster/internal/config"
	"muster/internal/core/fail"
	"muster/internal/core/settings"
	"muster/internal/engine"
	"muster/internal/engine/team"
	"muster/internal/engine/telemetry"
	"muster/internal/work/agent"
	"muster/internal/work/proc"
)

// WorkerOptions say how a worker takes part.
type WorkerOptions struct {
	// Parallel is agents at once; 0 means as configured.
	Parallel int
	// Agents limits the worker to these; by default it offers all that it finds.
	Agents []string
	// Listen is where health and metrics are served: a port, or host:port. With no host, that is on loopback.
	Listen string
	Log    *slog.Logger
}

// Work makes this clone one of the team's workers, until drain ends and its steps have finished. Ending ctx interrupts them.
func (a *App) Work(ctx, drain context.Context, options WorkerOptions) error {
	if a.checkout == nil {
		return fail.Invalid("a worker works in a clone of the team's repository, and %s is not in one\nclone it, and start the worker there", a.Dir)
	}
	loaded, err := config.Load(a.Root(), a.Env, config.Flags{Parallel: options.Parallel})
	if err != nil {
		return err
	}
	configured := loaded.Settings
	if configured.Engine.Temporal == "" {
		return fail.Invalid("runs here are local, so they need no worker\nfor a team, add to muster.yaml: engine: {temporal: \"HOST:PORT\"}")
	}
	agents, err := a.offeredAgents(options.Agents, configured.Agents)
	if err != nil {
		return err
	}
	s, err := a.writing(ctx)
	if err != nil {
		return err
	}
	if _, err := proc.Confined(); err != nil {
		loaded.Notices = append(loaded.Notices, "agents and checks are not kept out of this clone: "+err.Error())
	}
	for _, notice := range loaded.Notices {
		a.Notice(notice)
	}

	metrics, inherited := telemetry.NewMetrics(configured.Parallel), slices.DeleteFunc(slices.Clone(a.Env), opensTemporal)
	w := &team.Worker{
		Engine: a.teamFor(s, configured.Engine), Agents: agents, Own: configured.Agents,
		Parallel: configured.Parallel, CheckParallel: configured.CheckParallel, Rested: a.announce, Log: options.Log,
		Executor: func(id string, env []string) engine.Executor {
			return metrics.Wrap(a.executor(s, s.repo.With(env...), id, nil, slices.Concat(inherited, env)))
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

func (a *App) offeredAgents(named []string, own map[string]settings.Agent) (found []string, err error) {
	names := named
	if len(named) == 0 {
		names = agent.Names(own)
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if _, err := agent.Find(name, own, a.Env); err == nil {
			found = append(found, name)
		} else if len(named) > 0 {
			return nil, err
		}
	}
	if len(found) == 0 {
		a.Notice("no agent is installed here, so this worker takes only checks and merges")
	}
	return found, nil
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

// announce is rested, on a worker, for a run that nobody attends. It is not tried again, lest it notify twice.
func (a *App) announce(ctx context.Context, id string) error {
	a.catchUp(ctx, 0)
	h, state, err := a.load(ctx, id)
	if err != nil {
		return err
	}
	_, err = a.rested(ctx, h, state)
	h.team.Warn(err)
	return nil
}
