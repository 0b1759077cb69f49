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
	from = flag.Int("from", 1, "the seed of the first of those runs")
	seed = flag.Uint64("seed", 0, "replay this one simulated run, and print its events")
)

// TestSimulation plays random requests, results, faults, crashes and commands of the person
// against the core. The referee checks the promises after every event.
func TestSimulation(t *testing.T) {
	if *seed != 0 {
		simulate(t, *seed)
		return
	}
	shards := runtime.GOMAXPROCS(0)
	for shard := range shards {
		t.Run(fmt.Sprint("shard", shard), func(t *testing.T) {
			t.Parallel()
			for n, failures := *from+shard, 0; n < *from+*runs && failures < 10; n += shards {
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
	// rerouting is the chance that an agent who may ask for another route does.
	rerouting float64
	branch    simulatedBranch
	// leader is the run that this one comes after, if it does.
	leader run.Leader
}

func simulate(t *testing.T, seed uint64) (ok bool) {
	sim := &simulation{referee: newReferee(t), Rand: rand.New(rand.NewPCG(seed, 1)), now: epoch}
	sim.meddling, sim.trouble = pick(sim, 0, 1, 3, 5), pick(sim, 0, 0.05, 0.15, 0.35)
	sim.rerouting = pick(sim, 0, 0.1, 0.5, 1)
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
	// Each model is named after its agent, for the referee.
	s.Model = pick(sim, "", "first-small")
	s.Escalate = pick(sim, nil, nil, []settings.Choice{{Model: "first-large"}}, []settings.Choice{{Effort: settings.HighEffort}, {Agent: "second"}, {Model: "second-large"}})
	s.Attempts = pick(sim, nil, nil, nil, make([]settings.Choice, 1+sim.IntN(settings.MaxAttempts)), []settings.Choice{{}, {Agent: "second", Model: "second-small"}, {Agent: "third"}})
	pins := triage.Pins{Autonomy: pick(sim, triage.Autonomies...)}
	if sim.chance(0.6) {
		pins.Entry, pins.Level = pick(sim, triage.Entries...), pick(sim, "", pick(sim, triage.Levels...), pick(sim, triage.Levels...))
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
	if sim.chance(0.8) {
		start.Committed = start.Base
	}
	if sim.chance(0.03) {
		start.Review, start.Branch, start.Head, pins = true, "", sim.commit([]string{start.Base}, "mine"), triage.Pins{Entry: triage.Maintain}
	} else if sim.chance(0.1) {
		start.After, sim.leader.Before = "4ab", &run.StartingPoint{BaseRef: "trunk", Base: start.Base}
	}
	planned, err := run.FirstPlan(start, routes().Assess(request, nil, pins, triage.Preferences{Autonomy: s.Autonomy}), "")
	if err != nil {
		sim.fail("cannot plan: %v", err)
	}
	return run.FirstEvents(start, planned)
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
	sim.followLeader()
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
	sim.updateBranch()
	s := sim.state
	running, asks := s.Running(), s.OpenAsks()
	switch {
	case s.End != nil:
		sim.tryMerge()
		return sim.reopen()
	case len(running) == 0 && len(asks) == 0 && wake.IsZero() && s.Paused == nil:
		sim.fail("the run neither ends nor asks")
	case sim.meddling > 0 && sim.chance(0.1):
		sim.meddle(running)
	case len(running) > 0 && (len(asks) == 0 || sim.chance(0.7)):
		sim.now = sim.now.Add(time.Second)
		outcome := sim.outcome(pick(sim, running...))
		sim.record(run.Event{Finished: &outcome})
	case s.HeldBack() && (len(asks) == 0 || sim.chance(0.3)):
		sim.moveLeader()
	case s.Paused != nil && len(running) == 0:
		sim.takeOver()
	case len(asks) > 0 && (wake.IsZero() || sim.chance(0.5)):
		sim.reply(pick(sim, asks...))
	case !wake.IsZero():
		sim.now = wake
	}
	return true
}
