//go:build real

package proof

import (
	"fmt"
	"strings"
	"testing"

	"muster/internal/test/standin"
)

// BenchmarkLevels prints what one feature costs at each level when nothing is rejected. Every author
// makes one edit and every other role answers at once, so the bytes are a floor: the cost of the process alone.
func BenchmarkLevels(b *testing.B) {
	const request = "Add a way to pin a note"
	size := func(requests []standin.Request) (bytes int) {
		for _, r := range requests {
			bytes += len(r.Body)
		}
		return bytes
	}
	var table strings.Builder
	for b.Loop() {
		table.Reset()
		table.WriteString("| | agent calls | requests | bytes sent | against bare |\n|---|--:|--:|--:|--:|\n")
		bare := newRig(b, "", nil, nil).bare(request)
		row := func(name string, calls int, requests []standin.Request) {
			fmt.Fprintf(&table, "| %s | %d | %d | %d | %.2f |\n", name, calls, len(requests), size(requests), float64(size(requests))/float64(size(bare)))
		}
		row("bare `claude -p`", 1, bare)
		for _, level := range []string{"trivial", "simple", "moderate", "complex", "very_complex"} {
			r := newRig(b, "", nil, nil)
			v := r.view(0, runArgs(request, "--type feature --entry feature --risk low --autonomy auto --level "+level)...)
			wantVerified(b, v)
			row(level, v.Calls, r.model.Requests())
		}
	}
	fmt.Print("\n", table.String(), "\n")
}
