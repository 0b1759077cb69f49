package run_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"testing"
	"time"

	"muster/internal/core/run"
	"muster/internal/core/settings"
	"muster/internal/core/triage"
)

var (
	runs = flag.Int("runs", 3000, "how many runs to simulate")
	seed = flag.Uint64("seed", 0, "replay this one simulated run, and print its events")
)

// TestSimulation plays random requests, results, faults, crashes and replies
// against Decide. The referee checks the promises after every event.
func TestSimulation(t *testing.T) {
	if *seed != 0 {
		simulate(t, *seed)
		return
	}
	shards := runtime.GOMAXPROCS(0)
	for shard := range shards {
		t.Run(fmt.Sprint("shard", shard), func(t *testing.T) {
			t.Parallel()
			for n, failures := shard+1, 0; n <= *runs && failures < 10; n += shards {
				if !simulate(t, uint64(n)) {
					failures++
				}
			}
		})
	}
}

type simulation struct {
	*referee
	*rand.Rand
	now       time.Time
	decisions int
	// meddling is how many more things the person does unasked.
	meddling int
	// trouble is the chance that a step goes wrong in each of several ways.
	trouble float64
}

func simulate(t *testing.T, seed uint64) (ok bool) {
	sim := &simulation{referee: newReferee(t), Rand: rand.New(rand.NewPCG(seed, 1)), now: epoch}
	sim.meddling, sim.trouble = pick(sim, 0, 0, 1, 3), pick(sim, 0, 0.05, 0.15, 0.35)
	defer func() {
		problem := recover()
		if ok = problem == nil; ok {
			return
		}
		if _, isFoul := problem.(foul); !isFoul {
			problem = fmt.Sprint(problem, "\n", string(debug.Stack()))
		}
		t.Errorf("%v; replay with: go test ./internal/core/run -run Simulation -v -seed %d", problem, seed)
	}()
	sim.record(sim.begin()...)
	for turn := 0; sim.turn(); turn++ {
		if turn > 5000 {
			sim.fail("the run does not end")
		}
	}
	sim.checkView()
	return true
}

func pick[T any](sim *simulation, values ...T) T { return values[sim.IntN(len(values))] }

func (sim *simulation) chance(p float64) bool { return sim.Float64() < p }

func (sim *simulation) begin() []run.Event {
	s := settings.Defaults()
	s.Agent, s.Parallel, s.CheckParallel = "first", 1+sim.IntN(4), 1+sim.IntN(2)
	s.Fallback = pick(sim, nil, []string{"second"})
	s.Checks = pick(sim, nil, []settings.Check{{Run: "test"}}, []settings.Check{{Run: "test"}, {Run: "e2e", Final: true}})
	s.Budget.USD, s.Budget.Steps = pick(sim, 20., 20, 1), pick(sim, 1000, 1000, 1000, 4)
	s.Artifacts, s.Approvals = pick(sim, "artifacts", "artifacts", settings.NoArtifacts), pick(sim, nil, []string{"prd"})
	s.Skip = pick(sim, nil, nil, []string{"writer", "retro"}, []string{"exploration"})
	s.KnownFailures = pick(sim, settings.AskAboutFailures, settings.AskAboutFailures, settings.AllowFailures)
	if sim.chance(0.15) {
		s.Steps = map[string]settings.Step{
			"image":  {Run: "make image", Requires: []string{"change"}, Provides: []string{"image"}},
			"scan":   {Role: "security", Requires: []string{"image"}, Provides: []string{"scanned"}},
			"audit2": {Role: "qa", Requires: []string{"change"}},
		}
	}
	pins := triage.Pins{Autonomy: pick(sim, triage.Autonomies...)}
	if sim.chance(0.7) {
		pins.Entry, pins.Level = pick(sim, triage.Entries...), pick(sim, triage.Levels...)
	}
	if sim.chance(0.3) {
		pins.Risk = pick(sim, triage.Risks...)
	}
	if sim.chance(0.05) {
		pins = triage.Pins{Emergency: pick(sim, triage.Emergencies...)}
	}
	request := pick(sim, "Fix the typo in README.md", "Add an export to CSV", "Why is saving slow?", "make it better",
		"Fix shell injection in .githooks/pre-commit", "Build a notes service with search and export")
	start := run.Start{ID: "7k2", Request: request, Settings: s, Branch: "muster/7k2", Base: sim.commit(nil, ""), BaseRef: "trunk"}
	if sim.chance(0.03) {
		start.Review, start.Branch, start.Head, pins = true, "", sim.commit([]string{start.Base}, "mine"), triage.Pins{Entry: triage.Maintain}
	}
	events, err := run.Begins(start, routes().Assess(request, nil, pins, triage.Preferences{Autonomy: s.Autonomy}), "")
	if err != nil {
		sim.fail("cannot plan: %v", err)
	}
	return events
}

func (sim *simulation) record(events ...run.Event) {
	for _, event := range run.Stamp(events, sim.now, "") {
		if event.Decided != nil {
			sim.decisions++
			event.Decided.ID = fmt.Sprintf("D-%03d", sim.decisions)
		}
		sim.see(event)
	}
}

// turn lets Decide have its say, then has one thing happen. It reports whether there is more to come.
func (sim *simulation) turn() bool {
	var wake time.Time
	for said := 0; ; said++ {
		var events []run.Event
		if events, wake = run.Decide(sim.state, sim.now); len(events) == 0 {
			break
		}
		if said > 1000 {
			sim.fail("Decide does not come to rest")
		}
		sim.record(events...)
	}
	s := sim.state
	running, asks := s.Running(), s.OpenAsks()
	switch {
	case s.End != nil:
		return sim.reopen()
	case len(running) == 0 && len(asks) == 0 && wake.IsZero() && s.Paused == nil:
		sim.fail("the run neither ends nor asks")
	case sim.meddling > 0 && sim.chance(0.1):
		sim.meddle(running)
	case len(running) > 0 && (len(asks) == 0 || sim.chance(0.7)):
		sim.now = sim.now.Add(time.Second)
		outcome := sim.outcome(pick(sim, running...))
		sim.record(run.Event{Finished: &outcome})
	case s.Paused != nil && len(running) == 0:
		sim.takeOver()
	case len(asks) > 0 && (wake.IsZero() || sim.chance(0.5)):
		sim.reply(pick(sim, asks...))
	case !wake.IsZero():
		sim.now = wake
	}
	return true
}

func (sim *simulation) reply(ask *run.Ask) {
	if ask.Kind == run.AskBudget && sim.chance(0.9) {
		raised := sim.state.Settings
		raised.Budget.USD, raised.Budget.Steps = raised.Budget.USD*3, raised.Budget.Steps*3
		sim.resume(run.Changes{Settings: raised})
		return
	}
	reply := run.Reply{Ask: ask.ID, Action: pick(sim, run.Approve, run.Approve, run.Answer), Waive: sim.chance(0.5), Known: len(ask.Known) > 0 && sim.chance(0.7)}
	if sim.chance(0.04) {
		reply.Action = run.Reject
	}
	if reply.Action != run.Approve {
		reply.Text = "do it this way"
	}
	// A reply that does not fit its ask is refused, and changes nothing.
	events, _ := sim.state.Reply(reply)
	sim.record(events...)
}

func (sim *simulation) resume(changes run.Changes) {
	events, _ := sim.state.Resume(changes)
	sim.record(events...)
}

func (sim *simulation) meddle(running []*run.Step) {
	sim.meddling--
	s := sim.state
	switch sim.IntN(6) {
	case 0:
		events, _ := s.Tell("leave the parser alone")
		sim.record(events...)
	case 1:
		if sim.chance(0.3) {
			sim.record(s.Cancel()...)
		}
	case 2:
		if _, _, err := s.Desk(""); err == nil && s.Paused == nil {
			sim.record(run.Event{Paused: &run.Pause{}})
		}
	default:
		sim.crash(running)
	}
}

// crash loses all but the log. The person may do anything before they resume.
func (sim *simulation) crash(running []*run.Step) {
	sim.reload()
	if sim.state.Paused != nil {
		return
	}
	var recovered []run.Event
	for _, step := range running {
		outcome := sim.interrupted(sim.state.Job(step.ID))
		outcome.WorkerLost = sim.chance(0.5)
		recovered = append(recovered, run.Event{Finished: &outcome})
	}
	changes := run.Changes{Settings: sim.state.Settings}
	switch sim.IntN(6) {
	case 0:
		changes.Pins.Level = pick(sim, triage.Levels...)
	case 1:
		changes.Pins.Risk = pick(sim, triage.Risks...)
	case 2:
		sim.commitByHand()
	}
	sim.resume(changes)
	sim.record(recovered...)
}

func (sim *simulation) commitByHand() {
	if s := sim.state; s.Tip != "" && s.Start.Branch != "" {
		sim.record(s.AdoptCommits(sim.commit([]string{s.Tip}, sim.code("by hand")))...)
	}
}

func (sim *simulation) takeOver() {
	s := sim.state
	stage, _, _ := s.Desk("")
	pause := s.PauseAt(stage)
	sim.record(run.Event{Paused: &pause})
	if sim.chance(0.6) {
		sim.record(s.AdoptEdits(sim.commit([]string{pause.Commit}, sim.code("edited")))...)
	}
	sim.record(run.Event{Resumed: &run.Resume{}})
}

// reopen may put a finished run back to work, and reports whether it did.
func (sim *simulation) reopen() bool {
	if sim.meddling == 0 {
		return false
	}
	sim.meddling--
	s := sim.state
	var events []run.Event
	switch sim.IntN(6) {
	case 0, 1:
		events, _ = s.Revise("also bump the version", "")
	case 2:
		events, _ = s.Sync(sim.commit([]string{s.Base}, sim.code("upstream")))
	case 3:
		sim.commitByHand()
	case 4:
		sim.resume(run.Changes{Settings: s.Settings, Target: pick(sim, "change", "criteria", "prd", "image"), Force: sim.chance(0.5)})
	case 5:
		sim.resume(run.Changes{Settings: s.Settings, Pins: triage.Pins{Entry: triage.NewProject}})
	}
	sim.record(events...)
	return true
}
