package cli

import (
	"io"
	"os"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"muster/internal/core/lists"
	"muster/internal/core/plan"
)

func TestTheManualIsCurrent(t *testing.T) {
	written, err := os.ReadFile("../../../docs/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	if string(written) != manual(new(console).root(), markdownManual) {
		t.Error("docs/commands.md is stale; run: go run ./cmd/muster manual markdown > docs/commands.md")
	}
}

func TestTheManualGivesDefaults(t *testing.T) {
	page := manual(new(console).root(), markdownManual)
	if !strings.Contains(page, "after SIGTERM (default 45m0s)") || strings.Contains(page, "(default false)") {
		t.Error("a flag's default belongs in the manual, unless it is empty")
	}
}

func TestEveryCommandHasAGroupAndAPlaceInTheManPage(t *testing.T) {
	root := new(console).root()
	page := manual(root, manPage)
	for _, cmd := range root.Commands() {
		if !cmd.Hidden && cmd.Name() != "help" && !strings.Contains(page, "\n.SS muster "+cmd.Name()) {
			t.Errorf("%s is in none of the groups", cmd.Name())
		}
	}
}

func TestAllHelpFits80Columns(t *testing.T) {
	var out strings.Builder
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		out.Reset()
		long := strings.Fields(cmd.Long)
		if err := cmd.Help(); err != nil {
			t.Fatal(err)
		}
		for line := range strings.SplitSeq(out.String(), "\n") {
			if ansi.StringWidth(line) > 80 {
				t.Errorf("%s: too wide: %s", cmd.CommandPath(), line)
			}
		}
		if lost := lists.Without(long, strings.Fields(out.String())...); len(lost) > 0 || out.Len() == 0 {
			t.Errorf("%s: the help lacks %q:\n%s", cmd.CommandPath(), lost, &out)
		}
		for _, sub := range cmd.Commands() {
			visit(sub)
		}
	}
	visit((&console{out: &out, err: io.Discard}).root())
}

func TestMarkdownOnATerminal(t *testing.T) {
	rendered := renderMarkdown("# Title\n\nSome **bold** `a\\_b` \\<b> [link](https://example.com) &#27;[2J\x1b[2J\n\n3. one\n   - nested\n4. two\n\n> quote\n\n```go\nx := 1\n```", 80)
	const want = "Title\n\nSome bold a\\_b <b> link (https://example.com) \n\n3. one\n   • nested\n4. two\n\n│ quote\n\n  x := 1"
	if got := ansi.Strip(rendered); strings.ReplaceAll(got, "[2J", "") != want {
		t.Errorf("got:\n%q\nwant:\n%q", got, want)
	}
	if !strings.Contains(rendered, boldText.of("bold")) || strings.Contains(rendered, "\x1b[2J") {
		t.Errorf("only muster's own styles belong in %q", rendered)
	}
}

func TestAPatchCannotActOnATerminal(t *testing.T) {
	got := safePatch("+a\x1b[2J\rb\u202e\tc\r\n-\x9b\n", false)
	if want := "+a<U+001B>[2J<U+000D>b<U+202E>\tc\n-\ufffd\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestGraph(t *testing.T) {
	steps := []plan.Step{{ID: "a"}, {ID: "b", Needs: []string{"a"}}, {ID: "c", Needs: []string{"a"}}, {ID: "d", Needs: []string{"a", "b"}}, {ID: "e", Needs: []string{"c", "d"}}}
	got := strings.Join(graph(steps, func(i int) string { return steps[i].ID }), "\n")
	if want := "  a\n ┌b\n └c\n  d  ← b\n  e"; got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestMCPGivesTheVersionThatTheLinkerSet(t *testing.T) {
	version = "v9.8.7"
	defer func() { version = "" }()
	const initialize = `{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}}`
	var out strings.Builder
	root := (&console{in: strings.NewReader(initialize + "\n"), out: &out, err: io.Discard}).root()
	root.SetArgs([]string{"mcp"})
	if err := root.ExecuteContext(t.Context()); err != nil || !strings.Contains(out.String(), `"version":"v9.8.7"`) {
		t.Errorf("error %v, and the answer: %s", err, &out)
	}
}
