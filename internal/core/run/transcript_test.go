package run_test

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"muster/internal/core/fail"
	"muster/internal/core/lists"
	"muster/internal/core/plan"
	"muster/internal/core/result"
	"muster/internal/core/run"
	"muster/internal/core/settings"
	"muster/internal/core/triage"
)

var update = flag.Bool("update", false, "rewrite the transcripts")

// TestTranscripts replays testdata/*.txt. A line that starts with ">" happens,
// and the indented lines after it are what Decide makes of that:
//
//	> start REQUEST {"pins": …, "settings": …}
//	> finish STEP {…}     a step ends well, but for what the JSON says of its outcome
//	> approve, waive, known, resume, answer TEXT, reject TEXT, tell TEXT, revise TEXT {PINS}, take ATTEMPT, leader STATUS, cancel, budget USD, sleep
//	> show, ask, job STEP, attempts     print the run, its oldest ask, a step's job, the attempts
func TestTranscripts(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.txt")
	if len(files) == 0 {
		t.Fatal("no transcripts")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			want, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			p := &player{t: t, state: run.Fold(nil), now: epoch}
			for line := range strings.Lines(string(want)) {
				if !strings.HasPrefix(line, "  ") {
					p.out.WriteString(line)
				}
				if input, ok := strings.CutPrefix(strings.TrimSpace(line), "> "); ok && line[0] == '>' {
					p.play(input)
				}
			}
			if *update {
				if err := os.WriteFile(file, []byte(p.out.String()), 0o600); err != nil {
					t.Fatal(err)
				}
			} else if diff := gocmp.Diff(string(want), p.out.String()); diff != "" {
				t.Errorf("(-want +got)\n%s\naccept it with: go test ./internal/core/run -run Transcripts -update", diff)
			}
		})
	}
}

type player struct {
	t         *testing.T
	state     *run.State
	now, wake time.Time
	decisions int
	out       strings.Builder
}

func (p *player) say(format string, args ...any) { fmt.Fprintf(&p.out, "  "+format+"\n", args...) }

func (p *player) play(input string) {
	events, err := p.events(input)
	if err != nil {
		p.say("refused: %s", strings.ReplaceAll(err.Error(), "\n", "; "))
	}
	p.state.Apply(run.Stamp(events, p.now, "")...)
	var atWork []string
	for _, step := range p.state.Running() {
		atWork = append(atWork, step.ID)
	}
	orders, _ := run.Reconcile(p.state, run.Machine{}, p.now, atWork, func(floor int) (int, error) {
		p.decisions = max(p.decisions, floor) + 1
		return p.decisions, nil
	})
	for _, event := range orders.Events {
		if h := event.Digested; h == nil || len(h.Objections)+len(h.Assumed)+len(h.Gaps)+len(h.Closed)+len(h.Lessons) > 0 {
			p.say("%s", describe(event))
		}
	}
	if p.wake = orders.Wake; !p.wake.IsZero() {
		p.say("wake in %s", p.wake.Sub(p.now))
	}
}

func (p *player) events(input string) ([]run.Event, error) {
	verb, rest, _ := strings.Cut(input, " ")
	words, overlay, _ := strings.Cut(rest, " {")
	s, oldestAsk := p.state, ""
	if open := s.OpenAsks(); len(open) > 0 {
		oldestAsk = open[0].ID
	}
	switch verb {
	case "start":
		return p.start(words, overlay)
	case "finish":
		return p.finish(words, overlay), nil
	case "approve", "waive", "known":
		return s.Reply(run.Reply{Ask: oldestAsk, Action: run.Approve, Waive: verb == "waive", Known: verb == "known"})
	case "resume":
		return s.Resume(run.Changes{Settings: s.Settings})
	case "force":
		return s.Resume(run.Changes{Settings: s.Settings, Target: rest, Force: true})
	case "answer", "reject":
		return s.Reply(run.Reply{Ask: oldestAsk, Action: run.Action(verb), Text: rest})
	case "tell":
		return s.Tell(rest)
	case "revise":
		var pins triage.Pins
		p.decode("{"+cmp.Or(overlay, "}"), &pins)
		return s.Revise(message(words, pins.Entry), run.Branch{At: s.Tip})
	case "take":
		var which run.WhichAttempt
		p.decode(words, &which.Number)
		return s.TakeAttempt(which, run.Branch{At: s.Tip}, false, func(onto string, changes []run.Span) (string, []string, error) {
			return fmt.Sprint(onto, " with ", changes), nil, nil
		})
	case "attempts":
		for _, a := range s.View(true).Attempts {
			p.say("%s", strings.TrimSpace(fmt.Sprintf("%d by %s: %s (%s) %s", a.Attempt, a.Choice, a.Status, a.Result, a.Why)))
		}
	case "leader":
		leader := run.Leader{Before: &run.StartingPoint{Base: "before"}, Work: &run.StartingPoint{Base: "work"}}
		if status := run.Status(rest); status.Over() {
			leader.End = &run.End{Status: status, Error: fail.Invalid("too hard")}
		}
		events := s.FollowLeader(leader)
		for _, event := range events {
			p.say("%s", describe(event))
		}
		return events, nil
	case "cancel":
		return s.Cancel(), nil
	case "budget":
		raised := s.Settings
		p.decode(rest, &raised.Budget.USD)
		return s.Resume(run.Changes{Settings: raised})
	case "sleep":
		p.now = p.wake
	case "job":
		job := s.Job(rest)
		p.say("%s: %q on %q from %q, %d criteria, after %v", job.Step.Role, job.Title, job.Git.Onto, job.Git.Work, len(job.Context.Criteria), lists.Map(job.Context.Earlier, func(r run.StepResult) string { return r.Step }))
	case "ask":
		p.say("%s", strings.ReplaceAll(strings.ReplaceAll(s.OpenAsks()[0].Text, "\n\n", "\n"), "\n", "\n  | "))
	case "show":
		v := s.View(true)
		p.say("%s, verified %t %q, at %q, answer %q", v.Status, v.Verified, v.Unverified, v.Commit, v.Answer)
		for _, caveat := range v.Caveats {
			p.say("caveat: %s", caveat)
		}
	default:
		p.t.Fatalf("unknown input %q", input)
	}
	return nil, nil
}

func message(words string, entry triage.Entry) run.Message {
	return run.Message{Text: words, Assessment: routes().Assess(words, nil, triage.Pins{Entry: entry}, triage.Preferences{})}
}

func (p *player) decode(data string, into any) {
	decoder := json.NewDecoder(strings.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		p.t.Fatalf("%s: %v", data, err)
	}
}

func (p *player) start(request, overlay string) ([]run.Event, error) {
	given := struct {
		Pins     triage.Pins
		Settings settings.Settings
		Step     string
		After    string
		// Dirty has the run begin as a question does in a checkout with uncommitted edits.
		Dirty bool
	}{Settings: settings.Defaults()}
	given.Settings.Agent, given.Settings.Checks = "first", []settings.Check{{Run: "make test"}}
	p.decode("{"+cmp.Or(overlay, "}"), &given)
	assessment := routes().Assess(request, nil, given.Pins, triage.Preferences{Autonomy: given.Settings.Autonomy})
	start := run.Start{ID: "7k2", Request: request, Settings: given.Settings, Branch: "muster/7k2", Base: "base", Committed: "base", After: given.After}
	if given.Dirty {
		start.Base, start.Snapshot = "snapshot", "snapshot"
	}
	planned, err := run.FirstPlan(start, assessment, given.Step)
	if err != nil {
		return nil, err
	}
	events := run.FirstEvents(start, planned)
	p.say("%s", describe(events[1]))
	return events, nil
}

func (p *player) finish(id, overlay string) []run.Event {
	if step := p.state.Step(id); step == nil || step.Status != run.Running {
		p.t.Fatalf("%s is not at work after:\n%s", id, p.out.String())
	}
	job := p.state.Job(id)
	o := run.Outcome{Step: id, Try: job.Try}
	switch step := job.Step; {
	case step.Role != "":
		o.Result = &result.Result{Summary: "done"}
		if step.Kind.Writes() {
			o.Work = "work of " + id
		}
		if step.Kind == result.Review {
			o.Result.Verdict = result.Approve
			for _, criterion := range job.Context.Criteria {
				o.Result.Criteria = append(o.Result.Criteria, result.Criterion{ID: criterion.ID, OK: true})
			}
		}
	case step.Part == plan.PartMerge:
		o.Onto, o.Commit = job.Git.Head, "commit of "+id
	case step.Part == plan.PartProbe, step.Part == plan.PartCompare:
	case job.Git.Work == "" && step.Kind == result.Check:
		o.Commit, o.Checks = job.Git.Onto, []run.CheckResult{{Run: "make test", Status: run.CheckPassed}}
	default:
		o.Commit, o.Change = "commit of "+id, &run.Change{Files: []string{"README.md"}}
		o.Checks = []run.CheckResult{{Run: "make test", Status: run.CheckPassed}}
	}
	p.decode("{"+cmp.Or(overlay, "}"), &o)
	if o.Fault != nil || o.Interrupted {
		o.Result = nil
	}
	return []run.Event{{Finished: &o}}
}
