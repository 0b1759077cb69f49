package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// family returns the /proc folders of muster and its supervisors.
func (p *project) family() []string {
	var folders []string
	links, _ := filepath.Glob("/proc/[0-9]*/exe")
	for _, link := range links {
		if target, _ := os.Readlink(link); target == p.muster {
			folders = append(folders, filepath.Dir(link))
		}
	}
	return folders
}

// field returns the number after a label in a file of /proc, or with no label the first one.
func field(path, label string) float64 {
	content, _ := os.ReadFile(path)
	_, rest, _ := strings.Cut(string(content), label)
	var number float64
	_, _ = fmt.Sscan(rest, &number)
	return number
}

func (p *project) cpu() (total time.Duration) {
	for _, folder := range p.family() {
		threads, _ := filepath.Glob(folder + "/task/*/schedstat")
		for _, thread := range threads {
			total += time.Duration(field(thread, ""))
		}
	}
	return total
}

// hold starts a split run whose authors do some work and then wait, and returns once they all do.
func (p *project) hold(authors int, work string) (release func()) {
	p.split(authors, 1, work+`; echo >> "$HOME/held"; until [ -e "$HOME/go" ]; do sleep 1; done`)
	cmd := p.command(p.muster, splitRun...)
	if err := cmd.Start(); err != nil {
		p.Fatal(err)
	}
	for waited := 0; len(p.read("held")) < authors; waited++ {
		if time.Sleep(100 * time.Millisecond); waited > 3000 {
			_ = cmd.Process.Kill()
			p.Fatal("the authors never began")
		}
	}
	return func() {
		p.write(p.home, "go", "")
		if err := cmd.Wait(); err != nil {
			p.Fatal(err)
		}
	}
}

func BenchmarkWaitingForFourAgents(b *testing.B) {
	p := newProject(b, 0)
	defer p.hold(4, "true")()
	const spell = 10 * time.Second
	before := p.cpu()
	time.Sleep(spell)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(100*float64(p.cpu()-before)/float64(spell), "%-of-a-core")
	var kB float64
	for _, folder := range p.family() {
		kB += field(folder+"/smaps_rollup", "Pss:")
	}
	b.ReportMetric(kB/1024, "MB-PSS")
	b.ReportMetric(float64(len(p.family())), "processes")
}

func BenchmarkAnAgentPrints1GB(b *testing.B) {
	p := newProject(b, 0)
	defer p.hold(1, `head -c 1000000000 /dev/zero | tr '\0' x >&2`)()
	var kB float64
	for _, folder := range p.family() {
		kB = max(kB, field(folder+"/status", "VmHWM:"))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(kB/1024, "MB-peak-RSS")
}
