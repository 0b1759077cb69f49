package bench

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"muster/internal/core/run"
)

// realProject has real dependencies, so it keeps the machine's package caches and registries.
func realProject(b *testing.B, files map[string]string, lock, edit string) *project {
	p := newProject(b, 0)
	p.env = append(os.Environ(), "MUSTER_HOME="+b.TempDir(), "XDG_CONFIG_HOME="+p.home, "GIT_CONFIG_GLOBAL="+filepath.Join(p.home, ".gitconfig"))
	p.write(p.home, "agent.sh", fmt.Sprintf(`date +%%s%%N > %s/began; %s; echo '{"summary": "done"}' > "$MUSTER_RESULT"`, p.home, edit))
	p.write(p.dir, "muster.yaml", fmt.Sprintf("agent: free\nagents: {free: {command: [sh, %s/agent.sh]}}\nprobe: false\n", p.home))
	for name, content := range files {
		p.write(p.dir, name, content)
	}
	p.run("sh", "-ec", lock+"; git add -A; git commit -qm Project")
	return p
}

// spent is where a trivial run's time went.
type spent struct{ untilAgent, setUp, check time.Duration }

func (p *project) trivialRun() (s spent) {
	began := time.Now()
	_, out := p.run(p.muster, "run", "--json", "--type", "refactoring", "--entry", "maintain", "--level", "trivial", "--risk", "low", "Tidy up")
	var view run.View
	nanoseconds, err := strconv.ParseInt(strings.TrimSpace(p.read("began")), 10, 64)
	if err != nil || json.Unmarshal(out, &view) != nil || !view.Verified {
		p.Fatalf("%v: %s", err, out)
	}
	s.untilAgent = time.Unix(0, nanoseconds).Sub(began)
	for _, step := range view.Steps {
		s.setUp += time.Duration(step.SetUp.Seconds * float64(time.Second))
		if step.Role == "" {
			s.check += step.Ended.Sub(step.Began)
		}
	}
	return s
}

func BenchmarkSetUpOfASecondRun(b *testing.B) {
	p := realProject(b, map[string]string{
		".gitignore":   "node_modules\n",
		"package.json": `{"name": "small", "scripts": {"test": "node index.js"}, "devDependencies": {"ava": "6.4.1", "tsd": "0.33.0", "xo": "1.2.2"}}`,
		"index.js":     "require.resolve('ava')\n",
	}, "npm install --no-audit --no-fund", "echo // >> index.js")
	first, second := p.trivialRun(), p.trivialRun()
	report(b, second.setUp, first.setUp)
	b.ReportMetric(second.untilAgent.Seconds()*1000, "ms-until-agent")
}

// BenchmarkRoom compares a second run's check step with the same suite, after the same edit, in a checkout that has built before.
func BenchmarkRoomAgainstAWarmCheckout(b *testing.B) {
	const junit = "<dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version><scope>test</scope></dependency>"
	maven := map[string]string{
		".gitignore": "target\n",
		"pom.xml": `<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>a</artifactId><version>1</version>
<properties><maven.compiler.source>17</maven.compiler.source><maven.compiler.target>17</maven.compiler.target></properties><dependencies>` + junit + "</dependencies></project>",
		"src/test/java/SumTest.java": "public class SumTest { @org.junit.Test public void sum() { org.junit.Assert.assertEquals(2, Part1.sum(1)); } }\n",
	}
	for n := range 200 {
		maven[fmt.Sprintf("src/main/java/Part%d.java", n)] = fmt.Sprintf("class Part%d { static int sum(int a) { return a + %[1]d; } }\n", n)
	}
	for name, c := range map[string]struct {
		files       map[string]string
		suite, edit string
	}{
		"maven": {maven, "mvn -B -q verify", "echo // >> src/main/java/Part1.java"},
		"cargo": {map[string]string{
			".gitignore": "target\n",
			"Cargo.toml": "[package]\nname = 'a'\nversion = '0.1.0'\nedition = '2021'\n[dependencies]\nregex = '1'\nserde = {version = '1', features = ['derive']}\nserde_json = '1'\n",
			"src/lib.rs": "#[derive(serde::Serialize)]\npub struct A;\n#[test]\nfn a() { assert!(regex::Regex::new(&serde_json::to_string(&A).unwrap()).is_ok()) }\n",
		}, "cargo test", "echo // >> src/lib.rs"},
	} {
		b.Run(name, func(b *testing.B) {
			p := realProject(b, c.files, c.suite, c.edit)
			first, second := p.trivialRun(), p.trivialRun()
			warm, _ := p.run("sh", "-ec", c.edit+"; "+c.suite)
			report(b, second.check, warm)
			b.ReportMetric(first.setUp.Seconds()*1000, "ms-first-set-up")
		})
	}
}
