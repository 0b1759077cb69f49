package telemetry

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"muster/internal/core/run"
	"muster/internal/engine"
)

// Metrics counts the steps of one worker.
type Metrics struct {
	registry               *prometheus.Registry
	running                prometheus.Gauge
	steps, tokens, dollars *prometheus.CounterVec
	seconds                *prometheus.HistogramVec
}

// NewMetrics returns the metrics of a worker with so many slots for agents.
func NewMetrics(slots int) *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	in := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return in.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	in.NewGauge(prometheus.GaugeOpts{Name: "muster_agent_slots", Help: "Agents that may work at once."}).Set(float64(slots))
	return &Metrics{
		registry: registry,
		running:  in.NewGauge(prometheus.GaugeOpts{Name: "muster_steps_running", Help: "Steps at work."}),
		steps:    counter("muster_steps_total", "Tries of steps that have ended.", "kind", "outcome"),
		tokens:   counter("muster_tokens_total", "Tokens that agents reported.", "agent"),
		dollars:  counter("muster_cost_usd_total", "Dollars that agents reported.", "agent"),
		seconds: in.NewHistogramVec(prometheus.HistogramOpts{
			Name: "muster_step_seconds", Help: "How long tries took.", Buckets: prometheus.ExponentialBuckets(0.25, 3, 10),
		}, []string{"kind"}),
	}
}

// Handler serves /metrics, and /healthz, which answers 503 with what health returns unless that is nil.
func (m *Metrics) Handler(health func(context.Context) error) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, r *http.Request) {
		if err := health(r.Context()); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	return mux
}

// Wrap returns an executor whose steps are counted.
func (m *Metrics) Wrap(executor engine.Executor) engine.Executor { return counted{executor, m} }

type counted struct {
	engine.Executor
	metrics *Metrics
}

func (c counted) Do(ctx context.Context, job run.Job) run.Outcome {
	m, kind, began := c.metrics, string(job.Step.Kind), time.Now()
	m.running.Inc()
	defer m.running.Dec()
	outcome := c.Executor.Do(ctx, job)
	m.steps.WithLabelValues(kind, outcomeLabel(outcome)).Inc()
	m.seconds.WithLabelValues(kind).Observe(time.Since(began).Seconds())
	// A counter panics on a negative number, and an agent may report one.
	if tokens := outcome.Usage.Tokens; tokens > 0 {
		m.tokens.WithLabelValues(job.Agent).Add(float64(tokens))
	}
	if usd := outcome.Usage.USD; usd != nil && *usd > 0 {
		m.dollars.WithLabelValues(job.Agent).Add(*usd)
	}
	return outcome
}
