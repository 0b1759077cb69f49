//go:build soak

package run_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// TestBrokenRules breaks one rule at a time, and requires the simulation to notice.
func TestBrokenRules(t *testing.T) {
	for name, m := range brokenRules {
		t.Run(name, func(t *testing.T) {
			original, _ := filepath.Abs(m.file)
			mutant, overlay := filepath.Join(t.TempDir(), m.file), filepath.Join(t.TempDir(), "overlay.json")
			replace, _ := json.Marshal(struct{ Replace map[string]string }{map[string]string{original: mutant}})
			for path, content := range map[string]string{mutant: m.source(t), overlay: string(replace)} {
				if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			out, _ := exec.Command("go", "test", "-overlay", overlay, "-vet=off", "-run", "Simulation", ".", "-runs", "10000").CombinedOutput()
			caught, _, found := strings.Cut(string(out), "; replay with")
			if !found {
				t.Fatalf("the simulation did not notice:\n%s", out)
			}
			t.Log(caught[strings.LastIndex(caught, ": ")+2:])
		})
	}
}
