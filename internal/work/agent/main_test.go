package agent

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"muster/internal/core/run"
)

// beforeTests is set by the tests that run real CLIs.
var beforeTests = func() {}

func TestMain(m *testing.M) {
	ServeResult()
	serveFakeACP()
	beforeTests()
	exitGrace = 300 * time.Millisecond
	os.Exit(m.Run())
}

func wantFault(t *testing.T, r Reply, class run.FaultClass, words ...string) {
	t.Helper()
	if r.Fault == nil || r.Result != nil || r.Fault.Class != class {
		t.Fatalf("want a fault of class %s, got fault %+v and result %+v", class, r.Fault, r.Result)
	}
	for _, word := range words {
		if !strings.Contains(r.Fault.Message, word) {
			t.Errorf("the message lacks %q:\n%s", word, r.Fault.Message)
		}
	}
}

func wantSummary(t *testing.T, r Reply, summary string) {
	t.Helper()
	if r.Fault != nil || r.Result == nil || r.Result.Summary != summary {
		t.Fatalf("want the summary %q, got result %+v and fault %+v", summary, r.Result, r.Fault)
	}
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
		t.Fatal(err)
	}
}
