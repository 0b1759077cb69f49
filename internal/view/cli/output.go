package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"text/tabwriter"

	"muster/internal/core/lists"
	"muster/internal/core/text"
)

// notice tells the person something, once.
func (c *console) notice(words string) {
	c.noticesMu.Lock()
	defer c.noticesMu.Unlock()
	if !slices.Contains(c.notices, words) {
		c.notices = append(c.notices, words)
		_ = say(c.err, "note: "+words)
	}
}

func (c *console) printJSON(value any) error { return writeJSON(c.out, value) }

func writeJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// writeJSONList is writeJSON on all cores, for a list that may be long.
func writeJSONList[T any](w io.Writer, items []T) error {
	var failure atomic.Pointer[error]
	encoded := lists.MapParallel(items, func(item T) []byte {
		var b bytes.Buffer
		if err := writeJSON(&b, &item); err != nil {
			failure.Store(&err)
		}
		return bytes.TrimSpace(b.Bytes())
	})
	if err := failure.Load(); err != nil {
		return *err
	}
	out := bufio.NewWriterSize(w, 64<<10) // It keeps its first error for Flush.
	_ = out.WriteByte('[')
	for i, item := range encoded {
		if i > 0 {
			_ = out.WriteByte(',')
		}
		_, _ = out.Write(item)
	}
	_, _ = out.WriteString("]\n")
	return out.Flush()
}

// show prints the value under --json, and otherwise the lines, made safe for a terminal.
func (c *console) show(value any, lines ...string) error {
	if c.json {
		return c.printJSON(value)
	}
	return say(c.out, lines...)
}

// showAndExit is show, for a command that ends with the code.
func (c *console) showAndExit(code int, value any, lines ...string) error {
	return cmp.Or[error](c.show(value, lines...), exit(code))
}

// failedUnless returns the exit code of a command that only passes or fails.
func failedUnless(ok bool) int {
	if ok {
		return 0
	}
	return exitFailed
}

// say prints lines for a person: safe for a terminal, and wrapped to its width.
func say(w io.Writer, lines ...string) error { return sayWithin(w, columns(w), lines...) }

// sayWithin is say with a given width. With 0, the lines stay whole.
func sayWithin(w io.Writer, width int, lines ...string) error {
	if len(lines) == 0 {
		return nil
	}
	words := text.Plain(strings.Join(lines, "\n"))
	if width > 0 {
		words = text.Wrap(words, width)
	}
	_, err := fmt.Fprintln(w, words)
	return err
}

func nextLine(commands ...string) string { return "next: " + strings.Join(commands, " · ") }

func indent(s, by string) string {
	return strings.ReplaceAll(by+strings.ReplaceAll(strings.TrimSpace(s), "\n", "\n"+by), "\n"+by+"\n", "\n\n")
}

// table lines up rows whose cells are divided by tabs.
func table(rows []string) string {
	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	_ = say(w, rows...)
	_ = w.Flush()
	return strings.TrimRight(b.String(), " \n")
}

func dollars(cost *float64) string {
	if cost == nil {
		return "-"
	}
	return fmt.Sprintf("$%.2f", *cost)
}
