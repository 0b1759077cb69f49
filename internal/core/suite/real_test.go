//go:build real

package suite

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

var update = flag.Bool("update", false, "capture the runners' output in testdata/output")

// installs put each project's runners in $BIN or node_modules. The machine
// provides go, python3 with venv, npm, cargo, and mvn with a JDK.
var installs = map[string]string{
	"go":     `GOBIN="$BIN" go install gotest.tools/gotestsum@v1.13.0`,
	"python": `python3 -m venv "$BIN/.." && pip install --quiet pytest==9.2.0`,
	"node":   `npm install --no-audit --no-fund --prefer-offline jest@29.7.0 vitest@3.2.7 mocha@11.7.5 ava@6.4.1 tape@5.9.0`,
	"rust":   `cargo --version`,
	"maven":  `mvn --version`,
}

func TestRealRunners(t *testing.T) {
	for project, install := range installs {
		t.Run(project, func(t *testing.T) {
			dir, bin := t.TempDir(), filepath.Join(t.TempDir(), "bin")
			archive, err := txtar.ParseFile(filepath.Join("testdata", "projects", project+".txtar"))
			if err == nil {
				err = txtar.Write(archive, dir)
			}
			if err != nil {
				t.Fatal(err)
			}
			run := func(command string) ([]byte, error) {
				cmd := exec.Command("sh", "-c", command)
				cmd.Dir = dir
				cmd.Env = append(cmd.Environ(), "BIN="+bin, "RUST_BACKTRACE=0", "PATH="+bin+":"+dir+"/node_modules/.bin:"+os.Getenv("PATH"))
				return cmd.CombinedOutput()
			}
			if output, err := run(install); err != nil {
				t.Fatalf("%s: %v\n%s", install, err, output)
			}
			for _, s := range samples {
				if s.project != project {
					continue
				}
				t.Run(s.name, func(t *testing.T) {
					output, _ := run("rm -f report.xml; " + s.command)
					xml, _ := os.ReadFile(filepath.Join(dir, "report.xml"))
					if s.check(t, output, xml, 4096); t.Failed() {
						t.Logf("%s", output)
					}
					if *update {
						capture(t, s.name+".txt", output, dir)
						capture(t, s.name+".xml", xml, dir)
					}
				})
			}
		})
	}
}

// capture keeps an output, without the paths of the machine that made it.
func capture(t *testing.T, name string, output []byte, dir string) {
	if output == nil {
		return
	}
	s := strings.ReplaceAll(string(output), dir, "/shop")
	s = regexp.MustCompile(`(?:/[\w.-]+)+/((?:lib|bin)/python)`).ReplaceAllString(s, "/usr/$1")
	s = regexp.MustCompile(` hostname="[^"]*"`).ReplaceAllString(s, "")
	if err := os.WriteFile(filepath.Join("testdata", "output", name), []byte(s), 0o644); err != nil {
		t.Fatal(err)
	}
}
