package tui

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"muster/internal/core/batch"
	"muster/internal/core/plan"
	"muster/internal/core/result"
	"muster/internal/core/run"
)

var update = flag.Bool("update", false, "rewrite the golden renders")

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func stepView(id, role, after string, status run.Status, summary string) run.StepView {
	s := run.StepView{Step: plan.Step{ID: id, Role: role, Needs: []string{after}}, Status: status, Summary: summary}
	if role == "" {
		s.Kind = result.Check
	}
	if status == run.Done || status == run.Failed {
		s.Seconds, s.CostUSD = 41, new(0.11)
	}
	return s
}

func fix() snapshot {
	s := snapshot{at: noon, tries: map[string]try{"r": {began: noon.Add(-62 * time.Second)}}, View: run.View{
		ID: "7k2ab", Title: "Fix shell injection in .githooks/pre-commit", Status: run.Running, CostUSD: new(0.77), BudgetUSD: 20,
		Triage: run.Triage{Type: "security", Level: "moderate", Risk: "critical", Mode: "hybrid"},
		Steps: []run.StepView{
			stepView("g", "analyst", "", run.Done, "3 criteria, 1 file"),
			stepView("s", "security", "g", run.Done, "Quote every path"), stepView("d", "devops", "g", run.Done, "Keep it POSIX"),
			stepView("b", "developer", "d", run.Done, "引用符でパスを囲みました。空白を含むファイル名も正しく扱えます 🎉"),
			stepView("c", "", "b", run.Failed, "go test ./... failed"),
			stepView("b2", "developer", "c", run.Done, "Mended the test"), stepView("c2", "", "b2", run.Done, "+14 −6 in 2 files; 1 check passed"),
			stepView("r", "reviewer", "c2", run.Running, ""), stepView("q", "qa", "c2", run.Done, "approved: 3/3 criteria"),
			stepView("l", "retro", "q", run.Pending, ""),
		},
	}}
	s.Steps[5].Retry = 1
	return s
}

func project(tasks int) snapshot {
	s := fix()
	s.Steps, s.Tasks, s.TasksWaived, s.tasks = s.Steps[:1], tasks, 1, map[string]task{}
	for i := range tasks {
		id, status := fmt.Sprint("t", i+1), run.Done
		switch {
		case i == 30 || i == 118 || i == 119:
			status, s.tries[id] = run.Running, try{began: noon.Add(-time.Hour)}
		case i > 119:
			status = run.Pending
		default:
			s.TasksDone++
		}
		build := stepView(id, "developer", "g", status, "")
		build.Task, s.tasks[id] = id, task{"Part " + id, status, i == 116}
		s.Steps = append(s.Steps, build)
	}
	return s
}

func asking(ask run.Ask) snapshot {
	s := fix()
	ask.ID, ask.Step = "A1", "prd/gate"
	s.Status, s.Asks, s.tries, s.Steps[7].Status = run.Waiting, []run.Ask{ask}, nil, run.Waiting
	s.documents = map[string]string{"prd.md": "# Notes\n\n" + strings.Repeat("- A person can save a note.\n", 50)}
	if s.inDialogue = ask.Kind == run.AskDialogue; s.inDialogue {
		s.talk = []turn{{said: "Who is it for?", reply: "Students"}, {said: ask.Text}}
	}
	return s
}

func reviewed() snapshot {
	s := fix()
	s.Status, s.Verified, s.revisable, s.tries, s.Steps = run.Done, true, true, nil, s.Steps[:4]
	s.Answer, s.Caveats = "It splits names at spaces.", []string{"no check reads: hook.sh"}
	s.Suggest(run.Command{Verb: "diff"}, run.Command{Verb: "merge"})
	s.Findings = []run.Finding{
		{ID: "F1", Judge: "security", Severity: result.Blocking, State: run.Fixed, Text: "A path is not quoted."},
		{ID: "F2", Judge: "reviewer", Severity: result.Advisory, State: run.Open, Fixable: true, Path: "hook.sh:4", Text: "It forks for each file.", Remark: "It still does."},
		{ID: "F3", Judge: "qa", Severity: result.Advisory, State: run.Open, Fixable: true, Text: "No test has a space in a name."},
	}
	s.remarks = []run.Remark{{Kind: run.Revised, Text: "Why not xargs?"}, {Kind: run.Answering, Text: s.Answer}}
	return s
}

// staying stands, among a scene's messages, for a view that the inbox has opened.
var staying tea.Msg = new(int)

func pressed(name string) tea.Msg {
	if code, ok := map[string]rune{"enter": tea.KeyEnter, "down": tea.KeyDown, "end": tea.KeyEnd, "left": tea.KeyLeft, "backspace": tea.KeyBackspace}[name]; ok {
		return tea.KeyPressMsg{Code: code}
	}
	return tea.KeyPressMsg{Code: []rune(name)[0], Text: name}
}

func after(msgs ...tea.Msg) *model {
	m := &model{id: "7k2ab", drives: true, stays: slices.Contains(msgs, staying), screen: screen{width: 80, height: 24}}
	for _, msg := range msgs {
		m.Update(msg)
		m.View()
	}
	return m
}

func scenes() map[string][]tea.Msg {
	glance := polled{at: noon, actions: map[string]string{"r": "Read .githooks/pre-commit", "t31": "$ go test ./..."}}
	gate := asking(run.Ask{Kind: run.AskGate, Text: "The PRD has 50 requirements.", Document: "prd.md"})
	queued := fix()
	queued.Queued, queued.QueuedFor, queued.Steps, queued.tries = true, "starts when run 4mq2x is done", queued.Steps[9:], nil
	return map[string][]tea.Msg{
		"working":   {fix(), glance, noticed("the budget was lowered to $20")},
		"narrow":    {fix(), glance, tea.WindowSizeMsg{Width: 40, Height: 12}},
		"200-tasks": {project(200), glance},
		"gate":      {gate},
		"document":  {gate, pressed("v"), pressed("end")},
		"diff":      {gate, &page{title: "diff", diff: true, text: "@@ -1 +1 @@\n-\teval $x\n+\t\"$x\"\n"}},
		"question":  {asking(run.Ask{Kind: run.AskQuestion, Text: "Which store?", Options: []string{"files", "sqlite"}, Default: "files"})},
		"rejection": {asking(run.Ask{Kind: run.AskRejection, Text: strings.Repeat("The widget is broken.\n", 40), Waivable: true}), pressed("down")},
		"queued":    {queued},
		"answered":  {reviewed(), staying},
		"findings":  {reviewed(), staying, pressed("n"), pressed("down"), pressed("x")},
		"dialogue":  {asking(run.Ask{Kind: run.AskDialogue, Text: "Why would they switch?"}), tea.PasteMsg{Content: "It is 速い\r\nand free"}},
	}
}

func TestGoldenRenders(t *testing.T) {
	for name, msgs := range scenes() {
		got, path := after(msgs...).View().Content+"\n", filepath.Join("testdata", name+".txt")
		if *update {
			if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if want, _ := os.ReadFile(path); got != string(want) {
			t.Errorf("%s differs; if this is right, run the tests with -update:\n%s", path, got)
		}
	}
}

func TestEverySizeIsKept(t *testing.T) {
	for name, msgs := range scenes() {
		m := after(msgs...)
		m.colours = true
		for _, width := range []int{200, 80, 59, 20, 5, 2, 1} {
			for _, height := range []int{300, 24, 9, 5, 2, 1} {
				m.Update(tea.WindowSizeMsg{Width: width, Height: height})
				lines := strings.Split(m.View().Content, "\n")
				for _, line := range lines {
					if len(lines) > height || ansi.StringWidth(line) > width {
						t.Fatalf("%s at %d×%d has %d lines, such as %q", name, width, height, len(lines), line)
					}
				}
			}
		}
	}
}

const loud = "a\x1b]0;title\a\x1b[2J\u009b31m\u202e\rb"

func TestNoEscapeGetsThrough(t *testing.T) {
	for _, kind := range []run.AskKind{run.AskGate, run.AskDialogue} {
		s := asking(run.Ask{Kind: kind, Text: loud, Options: []string{loud}, Default: loud, Document: loud})
		s.Title, s.Asks[0].Step, s.documents[loud], s.tasks = loud, loud, loud, map[string]task{loud: {title: loud}}
		s.Steps[9].Task, s.Steps[8].Summary, s.Steps[8].Role = loud, loud, loud
		s.Steps[7].Status, s.tries = run.Running, map[string]try{"r": {}}
		m := after(s)
		for _, msg := range []tea.Msg{noticed(loud), polled{actions: map[string]string{"r": loud}}, acted{err: errors.New(loud)}, tea.PasteMsg{Content: loud}, pressed("v"), &page{text: loud, diff: true}} {
			if m.Update(msg); strings.ContainsAny(m.View().Content+m.summary(), "\x1b\a\r\u009b\u202e") {
				t.Fatalf("after %#v: %q", msg, m.View().Content)
			}
		}
	}
}

func TestNoEscapeGetsThroughAReview(t *testing.T) {
	s := reviewed()
	s.Unverified, s.Title, s.remarks[0].Text, s.remarks[1].Text = loud, loud, loud, loud
	s.Findings[1].Text, s.Findings[1].Path, s.Findings[1].Judge = loud, loud, loud
	listed := listing{runs: []run.Listed{{View: s.View, Repository: loud}}, total: 1}
	for _, m := range []tea.Model{
		after(s, staying), after(s, staying, pressed("n")),
		inbox(listed), inbox(listed, proposal{name: loud, entries: []batch.Entry{{Text: loud}}}),
	} {
		if shown := m.View().Content; strings.ContainsAny(shown, "\x1b\a\r\u009b\u202e") {
			t.Errorf("%q", shown)
		}
	}
}

func inbox(msgs ...tea.Msg) *list {
	l := &list{screen: screen{width: 80, height: 12}, everywhere: true}
	for _, msg := range msgs {
		l.Update(msg)
		l.View()
	}
	return l
}

func TestPointerStaysOnItsRunAndInView(t *testing.T) {
	var runs []run.Listed
	for i := range 30 {
		runs = append(runs, run.Listed{View: run.View{ID: fmt.Sprint("run", i), Status: run.Running}})
	}
	l := inbox(listing{runs: runs, total: 30}, pressed("end"))
	if !strings.Contains(l.View().Content, "› run29") {
		t.Errorf("at the end:\n%s", l.View().Content)
	}
	runs[29].Status = run.Waiting
	if l.Update(listing{runs: run.Shortlist(runs, 0), total: 30}); !strings.Contains(l.View().Content, "Needs an answer\n› run29  waiting") {
		t.Errorf("once it waits:\n%s", l.View().Content)
	}
}

func TestOnlyWorkKeepsTime(t *testing.T) {
	m := after()
	if _, tick := m.Update(fix()); tick == nil {
		t.Error("a working step has no clock")
	}
	if _, tick := m.Update(fix()); tick != nil {
		t.Error("a second clock was started")
	}
	m.Update(asking(run.Ask{Kind: run.AskGate}))
	if _, tick := m.Update(polled{}); tick != nil {
		t.Error("an idle view ticks")
	}
}

func TestTypedWordsAreNotLost(t *testing.T) {
	thinking := asking(run.Ask{Kind: run.AskDialogue})
	m := after(thinking)
	thinking.Asks = nil
	for _, msg := range []tea.Msg{thinking, pressed("d"), pressed("x"), pressed("q"), pressed("left"), pressed("backspace"), pressed("enter")} {
		if _, cmd := m.Update(msg); cmd != nil {
			t.Errorf("typing ahead, %v did something", msg)
		}
	}
	if got := string(m.prompt.runes); got != "dq" {
		t.Errorf("the prompt holds %q", got)
	}

	m = after(fix(), pressed("t"), pressed("x"))
	m.act = func(action) error { return errors.New("the run has ended") }
	_, send := m.Update(pressed("enter"))
	if m.Update(send()); !strings.Contains(m.View().Content, "tell the authors › x\nthe run has ended") {
		t.Errorf("after a refusal:\n%s", m.View().Content)
	}
}

func BenchmarkViewOf200Tasks(b *testing.B) {
	m := after(project(200))
	for b.Loop() {
		m.View()
	}
}

func TestStopIsOfferedOnlyWhereItStops(t *testing.T) {
	own := snapshot{View: run.View{ID: "7k2ab", Status: run.Running}}
	team := own
	team.onWorkers = true
	for name, m := range map[string]*model{"own": after(own), "team": after(team), "taken": after(own, driving(false))} {
		if help := strings.Join(m.footer(m.keys()), " "); strings.Contains(help, "ctrl+c stop") != (name == "own") {
			t.Errorf("%s: %s", name, help)
		}
	}
}
