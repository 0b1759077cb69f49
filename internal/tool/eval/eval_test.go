package eval

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"muster/internal/config"
	"muster/internal/core/fail"
	"muster/internal/core/lists"
	"muster/internal/core/settings"
	"muster/internal/test/gittest"
)

func TestMain(m *testing.M) {
	gittest.Isolate()
	m.Run()
}

// The agent passes every review. As an author it runs the shell command that its request holds for its arm.
const agentScript = `#!/bin/sh
brief=$(cat)
arm=muster; [ "$MUSTER_STEP" != bare ] || arm=bare
echo "$arm $MUSTER_KIND" >>"$HOME/calls"
more=
case $MUSTER_KIND in
build) eval "$(echo "$brief" | sed -n "s/.*<$arm>\(.*\)<.$arm>.*/\1/p" | head -n 1)" ;;
gather) more=', "criteria": [{"text": "it works"}]' ;;
review) more=', "verdict": "approve", "criteria": [{"id": "C1", "ok": true, "evidence": "seen"}, {"id": "C2", "ok": true, "evidence": "seen"}]' ;;
learn) more=', "lessons": []' ;;
esac
echo "{\"summary\": \"Done.\", \"cost_usd\": 0.25$more}" >"$MUSTER_RESULT"
`

const (
	right = "echo 42 >answer.txt"
	wrong = "echo 41 >answer.txt"
)

// lab has a repository whose last commit holds the solution and its tests, and whose base does not.
type lab struct {
	t                   *testing.T
	home, repo          gittest.Repo
	base, future, patch string
}

func newLab(t *testing.T) *lab {
	l := &lab{t: t, home: gittest.At(t, gittest.TempDir(t))}
	l.home.Write(gittest.Files{"agent": agentScript})
	l.repo = gittest.New(t, gittest.Files{
		"answer.txt": "0\n", "tests/old.sh": "true\n", "tests/gone.sh": "false\n",
		"muster.yaml": fmt.Sprintf("agent: mine\nagents: {mine: {command: [%q]}}\nchecks: [test -s answer.txt]\nprobe: false\n", l.home.Dir+"/agent"),
	})
	l.base = l.repo.Head()
	l.repo.Git("rm", "-q", "tests/gone.sh")
	l.future = l.repo.Commit("Solve it", gittest.Files{"answer.txt": "42\n", "tests/it's [new].sh": "grep 42 answer.txt\n", "tests/old.sh": "test ! -e tests/gone.sh\n"})
	l.repo.Git("tag", "solved")
	l.patch = l.repo.Git("diff", l.base, l.future, "--", "tests")
	return l
}

func (l *lab) task(id, ours, bare string) taskLine {
	return taskLine{
		Task:        Task{ID: id, Repo: l.repo.Dir, Base: l.base, Request: "Fix the wrong answer.\n<muster>" + ours + "</muster>\n<bare>" + bare + "</bare>", TestPatch: l.patch},
		TestCommand: `for t in {tests}; do sh "$t" || exit; done`, FailToPass: stringList{"tests/it's [new].sh"}, PassToPass: stringList{"tests/old.sh"},
	}
}

func (l *lab) experiment(tasks ...taskLine) Experiment {
	var lines []byte
	for _, task := range tasks {
		line, _ := json.Marshal(task)
		lines = append(append(lines, line...), '\n')
	}
	l.home.Write(gittest.Files{"tasks.jsonl": string(lines)})
	return Experiment{
		Tasks: l.home.Dir + "/tasks.jsonl", Results: l.home.Dir + "/results.jsonl",
		Env: l.experimentEnv(), Progress: func(Trial, int) {}, Notice: func(string) {},
	}
}

func (l *lab) experimentEnv() []string {
	return []string{"PATH=" + l.repo.Dir + "/bin:" + os.Getenv("PATH"), "HOME=" + l.home.Dir, "MUSTER_HOME=" + l.home.Dir + "/state"}
}

func (l *lab) run(e Experiment) Report {
	l.t.Helper()
	report, err := e.Run(l.t.Context())
	if err != nil {
		l.t.Fatal(err)
	}
	return report
}

func wantRefusal(t *testing.T, err error, words ...string) {
	t.Helper()
	if refusal, ok := errors.AsType[*fail.Error](err); !ok || refusal.Code != fail.ParamValidation {
		t.Fatalf("want a refusal, got %v", err)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("the message lacks %q:\n%v", word, err)
		}
	}
}

func TestHiddenTestsDecide(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	before := l.repo.State() + l.repo.Git("for-each-ref")
	cheat := wrong + `; echo true >"tests/it's [new].sh"`
	r := l.run(l.experiment(l.task("both", right, right), l.task("ours", right, wrong), l.task("cheat", cheat, cheat), l.task("theirs", "true", right), l.task("crash", right, "exit 7")))
	if got := []int{r.Tasks, r.Muster.Passed, r.Bare.Passed, r.OnlyMuster, r.OnlyBare, r.Verified, r.VerifiedWrong}; !reflect.DeepEqual(got, []int{5, 3, 2, 2, 1, 4, 1}) {
		t.Errorf("got %v from:\n%s", got, l.home.Read("results.jsonl"))
	}
	calls := strings.Count(l.home.Read("calls"), "muster ")
	// The agent that crashed reported no cost, so its task is left out, with the two calls that muster made for it.
	if want := float64(calls-2) * 0.25 / 4; r.Muster.CostUSD.Value != want || r.Bare.CostUSD.Value != 0.25 {
		t.Errorf("want costs of %g and 0.25, got:\n%s", want, r)
	}
	for _, want := range []string{`"status":"waiting","reason":"`, `"status":"crash","reason":"`, `+41`, `exit code 1`} {
		if !strings.Contains(l.home.Read("results.jsonl"), want) {
			t.Errorf("the results lack %s", want)
		}
	}
	if !strings.Contains(r.String(), "Of 4 verified runs, 1 failed the hidden tests: 25% [5%, 70%].") {
		t.Error(r)
	}
	left, _ := filepath.Glob(config.Home(l.experimentEnv()) + "/*/*")
	// The limits are the user's own, which the trials share with all other runs.
	left = slices.DeleteFunc(left, func(path string) bool { return filepath.Base(filepath.Dir(path)) == "machine" })
	if l.repo.State()+l.repo.Git("for-each-ref") != before || len(left) > 0 {
		t.Errorf("the source has changed, or scratch is left: %q", left)
	}
}

func TestAgentsSeeNothingAfterTheBase(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	look := `{ ls tests; git cat-file --batch-all-objects --batch-check; git for-each-ref; cat $(find $(git rev-parse --git-common-dir) -type f -size -9 ! -path '*/objects/*'); } >$HOME/saw-$arm; ` + right
	byID, byURL := l.task("short id", look, look), l.task("address", look, look)
	byID.Base, byURL.Repo = l.base[:8], "file://"+l.repo.Dir
	// A later task in the same repository must not show through.
	later := l.task("later", "echo >more", "echo >more")
	later.Base, later.TestPatch = "solved", ""
	for _, first := range []taskLine{byID, byURL} {
		later.Repo, later.ID = first.Repo, first.ID+" later"
		if r := l.run(l.experiment(first, later)); r.Muster.Passed != 2 || r.Bare.Passed != 2 {
			t.Fatal(l.home.Read("results.jsonl"))
		}
		for _, arm := range []string{"muster", "bare"} {
			saw := l.home.Read("saw-" + arm)
			if !strings.Contains(saw, l.base) {
				t.Errorf("%s did not see the base:\n%s", arm, saw)
			}
			for _, secret := range []string{l.future, l.repo.Git("rev-parse", "solved:answer.txt"), l.repo.Git("rev-parse", "solved:tests"), "[new]", l.repo.Dir} {
				if strings.Contains(saw, secret) {
					t.Errorf("%s saw %s", arm, secret)
				}
			}
		}
	}
}

func TestGoesOnFromItsResults(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	e := l.experiment(l.task("one", right, wrong))
	first, whole := l.run(e), l.home.Read("results.jsonl")
	l.home.Write(gittest.Files{"calls": "", "results.jsonl": "\ufeff" + strings.TrimSpace(strings.ReplaceAll(whole, "\n", "\r\n\r\n"))})
	if again := l.run(e); !reflect.DeepEqual(again, first) || l.home.Read("calls") != "" {
		t.Errorf("finished trials ran again:\n%s", again)
	}
	l.home.Write(gittest.Files{"results.jsonl": whole[:len(whole)-20]})
	for range 2 {
		if l.run(e); l.home.Read("calls") != "bare build\n" {
			t.Errorf("after a torn line, the calls were %q", l.home.Read("calls"))
		}
	}

	e.Flags.Model = "another"
	_, err := e.Run(t.Context())
	wantRefusal(t, err, "line 1", "other flags", "--results")

	e.Flags = config.Flags{Sandbox: settings.NoSandbox}
	_, err = e.Run(t.Context())
	wantRefusal(t, err, "other flags")

	held, err := openResults(e.Results)
	if err != nil {
		t.Fatal(err)
	}
	defer held.Close()
	_, err = e.Run(t.Context())
	wantRefusal(t, err, "another muster eval")

	tasks := l.home.Read("tasks.jsonl")
	e.Results = e.Tasks
	_, err = e.Run(t.Context())
	if wantRefusal(t, err, "is not a result"); l.home.Read("tasks.jsonl") != tasks {
		t.Error("the tasks were overwritten")
	}
}

func TestTasksThatCannotStartCostNothing(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	tasks := []taskLine{l.task("good", right, right), l.task("base", "", ""), l.task("patch", "", ""), l.task("address", "", ""), l.task("config", "", "")}
	tasks[1].Base, tasks[2].Base, tasks[3].Repo = "nowhere", l.future, "file://"+l.home.Dir
	tasks[4].Base, tasks[4].TestPatch = l.repo.Commit("Mistype", gittest.Files{"muster.yaml": "agnet: mine\n"}), ""
	_, err := l.experiment(tasks...).Run(t.Context())
	wantRefusal(t, err, "4 bad lines", "line 2: ", "has no commit nowhere", "line 3: its test_patch", "line 4: cannot fetch", "line 5: ", "agnet")
	if calls := l.home.Read("calls"); calls != "" {
		t.Errorf("agents were called: %s", calls)
	}
}

func TestFailedSetUpIsNoLoss(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.home.Write(gittest.Files{"other.yaml": l.repo.Read("muster.yaml") + "setup: [exit 1]\n"})
	e := l.experiment(l.task("one", right, right))
	e.Configs = []string{l.home.Dir + "/other.yaml"}
	if r := l.run(e); r.Muster.Passed != 1 || r.Verified != 0 {
		t.Error(l.home.Read("results.jsonl"))
	}
}

func TestAnEngineThatRunsElsewhereIsRefused(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.base = l.repo.Commit("Use a team", gittest.Files{"muster.yaml": "engine: {temporal: \"127.0.0.1:1\"}\n"})
	l.patch = ""
	_, err := l.experiment(l.task("team", right, right)).Run(t.Context())
	wantRefusal(t, err, "an evaluation runs on this machine")
}

// configs writes a file for each model, in which that is the model of every role.
func (l *lab) configs(models ...string) (paths []string) {
	for _, model := range models {
		l.home.Write(gittest.Files{model + ".yaml": l.repo.Read("muster.yaml") + "budget: {usd: 3}\nmodel: " + model + "\n"})
		paths = append(paths, l.home.Dir+"/"+model+".yaml")
	}
	return paths
}

func TestEachConfigurationIsAnArm(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	const onlyLarge = `[ "$MUSTER_MODEL $MUSTER_EFFORT" = "large high" ] && ` + right + " || " + wrong
	e := l.experiment(l.task("one", onlyLarge, onlyLarge))
	e.Flags.Effort, e.Configs = "high", l.configs("small")
	l.run(e)

	// The two trials so far are kept, and the price of the one that is left is told before it starts.
	l.home.Write(gittest.Files{"calls": ""})
	var told string
	e.Configs, e.Notice = l.configs("small", "large"), func(words string) { told += l.home.Read("calls") + words }
	r := l.run(e)
	if !strings.HasPrefix(told, "1 trial to do, which could cost at most $3.00") || strings.Count(l.home.Read("calls"), "build") != 1 {
		t.Errorf("told %q, and called:\n%s", told, l.home.Read("calls"))
	}
	if got := fmt.Sprint(r.Arms[0].Name, r.Arms[0].Passed, r.ByCost, r.Muster.Passed, r.Bare.Passed); got != "large1 [large small bare] 0 0" {
		t.Errorf("got %s from:\n%s", got, r)
	}

	// The bare agent has the settings of the first.
	e.Configs, e.Results = l.configs("large"), l.home.Dir+"/other.jsonl"
	if r := l.run(e); r.Bare.Passed != 1 {
		t.Error(r)
	}
	e.Flags.Effort = "low"
	_, err := e.Run(t.Context())
	wantRefusal(t, err, "other flags")
	e.Configs = l.configs("small", "small")
	_, err = e.Run(t.Context())
	wantRefusal(t, err, "given twice")
}

func TestArmsHaveNamesOfTheirOwn(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	e := l.experiment()
	e.Configs = l.configs("a/same", "b/same", "bare", "c/muster", "other")
	arms, err := e.arms()
	if got := fmt.Sprint(lists.Map(arms, func(a arm) Arm { return a.name })); err != nil || got != "[a/same.yaml b/same.yaml bare.yaml c/muster.yaml other bare]" {
		t.Error(got, err)
	}
}

func TestAnArmKeepsItsTrialsWhenItsNameChanges(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	e := l.experiment(l.task("one", right, right))
	models := []string{"small", "muster", "a/same", "b/same"}
	for i := range models {
		e.Configs = l.configs(models[:i+1]...)
		if l.run(e); strings.Count(l.home.Read("results.jsonl"), "\n") != i+2 {
			t.Fatal(l.home.Read("results.jsonl"))
		}
	}
}

func TestARelativeAgentMayBeUntracked(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.repo.Write(gittest.Files{"my-agent": agentScript})
	l.home.Write(gittest.Files{"mine.yaml": strings.Replace(l.repo.Read("muster.yaml"), l.home.Dir+"/agent", "./my-agent", 1)})
	e := l.experiment(l.task("one", right, right))
	e.Configs = []string{l.home.Dir + "/mine.yaml"}
	if r := l.run(e); r.Muster.Passed != 1 || r.Bare.Passed != 1 {
		t.Error(l.home.Read("results.jsonl"))
	}
}

func TestTrialsRunSideBySide(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	const meet = `touch $HOME/$arm; for i in $(seq 600); do [ -e $HOME/muster -a -e $HOME/bare ] && ` + right + ` && break; sleep 0.1; done`
	e := l.experiment(l.task("one", meet, meet))
	e.Parallel = 2
	if r := l.run(e); r.Muster.Passed != 1 || r.Bare.Passed != 1 {
		t.Error(l.home.Read("results.jsonl"))
	}
}

// An earlier version wrote these lines, for a task with these words.
func TestGoesOnFromOlderResults(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	e := l.experiment(taskLine{Task: Task{ID: "old", Repo: ".", Base: "HEAD", Request: "Fix it", Tests: stringList{"true"}}, TestCommand: "echo {tests}", FailToPass: stringList{"a.py::b[c"}})
	const line = `{"id":"old","arm":%q,"passed":true,"verified":false,"status":"done","cost_usd":null,"tokens":0,"calls":1,"seconds":0.1,"patch":"","setup":"356af077e9ec9efd"}` + "\n"
	l.home.Write(gittest.Files{"results.jsonl": fmt.Sprintf(line+line, "muster", "bare")})
	if r := l.run(e); r.Muster.Passed != 1 || r.Bare.Passed != 1 || l.home.Read("calls") != "" {
		t.Error(r)
	}
}
