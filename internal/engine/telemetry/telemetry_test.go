package telemetry_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/protobuf/proto"

	"muster/internal/core/plan"
	"muster/internal/core/result"
	"muster/internal/core/run"
	"muster/internal/engine"
	"muster/internal/engine/telemetry"
)

type spender struct{ engine.Executor }

func (spender) Do(context.Context, run.Job) run.Outcome {
	return run.Outcome{Usage: run.Usage{USD: new(0.25), Tokens: 1200}}
}

func job(id string) run.Job {
	return run.Job{Run: id, Request: "a secret wish", Agent: "codex", Try: 1, Step: plan.Step{ID: "build", Kind: result.Build, Role: "developer"}}
}

func setOnly(t *testing.T, variables ...string) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "OTEL_") {
			t.Setenv(name, "")
		}
	}
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
}

func TestTracesAreOffUnlessAskedFor(t *testing.T) {
	const endpoint = "OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:1"
	for _, variables := range [][]string{{}, {"OTEL_SERVICE_NAME=x"}, {endpoint, "OTEL_SDK_DISABLED=TRUE"}, {endpoint, "OTEL_TRACES_EXPORTER=none"}} {
		setOnly(t, variables...)
		if traces := telemetry.NewTraces(nil); traces != nil || traces.Wrap(spender{}) != (spender{}) {
			t.Errorf("%v turned traces on", variables)
		}
	}
}

func TestASpanForEachStepAndATraceForEachRun(t *testing.T) {
	bodies := make(chan []byte, 3)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- body
	}))
	defer server.Close()
	setOnly(t, "OTEL_EXPORTER_OTLP_ENDPOINT="+server.URL)

	var ids []string
	for _, id := range []string{"2aaaa", "2aaaa", "2bbbb"} {
		traces := telemetry.NewTraces(func(notice string) { t.Error(notice) })
		traces.Wrap(spender{}).Do(t.Context(), job(id))
		traces.Close()
		if len(bodies) != 1 {
			t.Fatalf("%d requests came", len(bodies))
		}
		body := <-bodies
		var request collector.ExportTraceServiceRequest
		if err := proto.Unmarshal(body, &request); err != nil || strings.Contains(string(body), "secret") {
			t.Fatalf("the collector got %q: %v", body, err)
		}
		span := request.ResourceSpans[0].ScopeSpans[0].Spans[0]
		tokens, cost := int64(0), 0.0
		for _, attribute := range span.Attributes {
			switch attribute.Key {
			case "muster.tokens":
				tokens = attribute.Value.GetIntValue()
			case "muster.cost_usd":
				cost = attribute.Value.GetDoubleValue()
			}
		}
		if span.Name != "build developer" || tokens != 1200 || cost != 0.25 {
			t.Errorf("the span is %v", span)
		}
		ids = append(ids, string(span.TraceId))
	}
	if ids[0] != ids[1] || ids[0] == ids[2] {
		t.Errorf("the traces are %x", ids)
	}
}

func TestMetricsAndHealth(t *testing.T) {
	metrics := telemetry.NewMetrics(3)
	for range 2 {
		metrics.Wrap(spender{}).Do(t.Context(), job("2aaaa"))
	}
	get := func(path string, health error) *httptest.ResponseRecorder {
		page := httptest.NewRecorder()
		metrics.Handler(func(context.Context) error { return health }).ServeHTTP(page, httptest.NewRequest(http.MethodGet, path, nil))
		return page
	}
	for _, line := range []string{
		`muster_steps_total{kind="build",outcome="done"} 2`, `muster_tokens_total{agent="codex"} 2400`,
		`muster_cost_usd_total{agent="codex"} 0.5`, `muster_step_seconds_count{kind="build"} 2`, "muster_steps_running 0", "muster_agent_slots 3",
	} {
		if !strings.Contains(get("/metrics", nil).Body.String(), "\n"+line+"\n") {
			t.Errorf("the metrics lack %s", line)
		}
	}
	if well, ill := get("/healthz", nil), get("/healthz", errors.New("draining")); well.Code != 200 || ill.Code != 503 || ill.Body.String() != "draining\n" {
		t.Errorf("health was %d, then %d %s", well.Code, ill.Code, ill.Body)
	}
}
