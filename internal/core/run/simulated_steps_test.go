package run_test

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"muster/internal/core/plan"
	"muster/internal/core/result"
	"muster/internal/core/run"
	"muster/internal/core/triage"
)

// outcome plays the executor, with an agent that does anything an agent may.
func (sim *simulation) outcome(step *run.Step) run.Outcome {
	job := sim.state.Job(step.ID)
	if step.Stopping && sim.chance(0.8) {
		return sim.interrupted(job)
	}
	o := run.Outcome{Step: step.ID, Try: job.Try}
	if step.Role == "" {
		if sim.chance(sim.trouble / 10) {
			o.Fault = &run.Fault{Class: run.Blocked, Message: "signing failed"}
		} else {
			sim.carryOut(job, &o)
		}
		return o
	}
	o.Work, o.Usage.USD = sim.work(job), new(0.1)
	o.Conversation = run.Conversation{Agent: job.Agent, ID: step.ID}
	if sim.chance(sim.trouble) {
		class := pick(sim, run.Crash, run.Crash, run.Crash, run.TimedOut, run.Invalid, run.Overload, run.Overflow, run.UsageLimit, run.Offline, run.ShareSpent, run.Login)
		o.Fault = &run.Fault{Class: class, Message: "it broke", Until: pick(sim, time.Time{}, sim.now.Add(time.Hour), epoch)}
		return o
	}
	o.Result = sim.result(job)
	if step.Kind == result.Build && o.Result.Reroute != nil {
		if sim.chance(0.5) {
			o.Work = sim.commit([]string{cmp.Or(job.Git.Commit, job.Git.Work, job.Git.Onto)}, "")
		}
		if o.Change = (&run.Change{}); !sim.holds(job.Git.Onto, o.Work) {
			o.Change.Files = []string{"a.go"}
		}
	}
	if step.Kind == result.Document {
		o.Text = "# Document"
	}
	return o
}

func (sim *simulation) interrupted(job run.Job) run.Outcome {
	return run.Outcome{Step: job.Step.ID, Try: job.Try, Interrupted: true, Work: sim.work(job)}
}

// work is an author's checkpoint.
func (sim *simulation) work(job run.Job) string {
	from := []string{cmp.Or(job.Git.Commit, job.Git.Work, job.Git.Onto)}
	switch {
	case !job.Step.Kind.Writes():
		return ""
	case sim.chance(sim.trouble / 3):
		return sim.commit(from, "")
	// An author who was sent back may take all of the work back, unless the referee follows that as another's.
	case job.Context.Redo != nil && !job.Context.Draft && job.Attempt == 0 && job.Stage.Sync == "" && sim.chance(sim.trouble/3):
		return sim.commit([]string{job.Git.Onto}, "")
	case job.Step.Kind == result.Document:
		return sim.commit(from, sim.unique("document"))
	case job.Step.Attempt > 0 && sim.chance(0.3):
		return sim.commit(from, obviousFix(job))
	}
	return sim.commit(from, sim.code(job.Stage.ID))
}

// obviousFix is an edit that several attempts may make alike.
func obviousFix(job run.Job) string { return "code " + job.Stage.ID + " obvious" }

// carryOut plays muster's own steps.
func (sim *simulation) carryOut(job run.Job, o *run.Outcome) {
	git := job.Git
	switch part := job.Step.Part; {
	case job.Step.Kind == result.Command:
	case part == plan.PartCompare:
		o.RivalTests = []run.RivalTests{{Of: 1, Status: pick(sim, run.CheckPassed, run.CheckFailed)}}
	case part == plan.PartSync && sim.chance(0.3):
		o.Onto, o.Work, o.Conflicts = job.Stage.Sync, sim.commit([]string{job.Stage.Sync, git.Head}, ""), []string{"a.go"}
	case part == plan.PartSync:
		o.Onto = sim.commit([]string{job.Stage.Sync, git.Head}, "")
	case part == plan.PartAuthor:
		o.Commit = sim.commit([]string{git.Onto}, sim.unique("records"))
	case part == plan.PartMerge && (git.Onto == git.Head || git.Commit == ""):
		o.Commit = git.Commit
	case part == plan.PartMerge:
		o.Onto = git.Head
		o.Work, _, _ = sim.replay(git.Head, []run.Span{{From: git.Onto, To: git.Commit}})
		if sim.chance(sim.trouble) {
			o.Conflicts = []string{"a.go"}
			return
		}
		o.Commit = sim.commit([]string{o.Work}, "")
		sim.check(job, o)
	case part == plan.PartProbe && sim.chance(sim.trouble):
		o.Reach = &run.Reach{Unchecked: []string{"a.go"}}
	case part == plan.PartProbe:
		o.Reach = &run.Reach{Read: []string{"a.go"}}
	case part == plan.PartFinal:
		o.Commit = cmp.Or(git.Commit, git.Onto)
		sim.check(job, o)
	default:
		sim.commitAndCheck(job, o)
	}
}

func (sim *simulation) commitAndCheck(job run.Job, o *run.Outcome) {
	git, stage := job.Git, job.Stage
	o.Change = &run.Change{Files: pick(sim, []string{"a.go"}, []string{"a.go", "a_test.go"}, []string{"README.md"}, []string{"Auth/login.go"}, []string{"a", "b", "c", "d"})}
	o.Change.Sources = []string{"a.go"}
	if sim.chance(sim.trouble / 3) {
		o.Change.Bulky = []string{"app (a program)"}
	}
	unchanged := git.Work == "" || slices.Equal(sim.contents[git.Work], sim.contents[git.Onto])
	switch {
	case unchanged && git.Work != "" && !stage.Optional && !job.Steered && stage.Document == "" && stage.Sync == "":
		o.Change, o.Problems = &run.Change{}, []string{"it changes nothing"}
		return
	case unchanged:
		o.Commit = git.Onto
	case sim.chance(sim.trouble / 3):
		o.Problems = []string{"a hook refused"}
		return
	case job.Settings.Artifacts != "none" || stage.Document == "":
		o.Commit, o.Tree = sim.commit([]string{git.Work}, ""), fmt.Sprint(sim.contents[git.Work])
	}
	sim.check(job, o)
}

func (sim *simulation) check(job run.Job, o *run.Outcome) {
	for _, check := range job.Settings.Checks {
		if job.Stage.Checked && check.Final == (job.Step.Part == plan.PartFinal) {
			ran := run.CheckResult{Run: check.Run, Status: pick(sim, run.CheckPassed, run.CheckPassed, run.CheckFlaky)}
			if sim.chance(sim.trouble) {
				ran.Status, ran.FailsOnBase = run.CheckFailed, sim.chance(0.4)
				ran.MissingOnBase = ran.FailsOnBase && sim.chance(0.2)
				if ran.FailsOnBase && !ran.MissingOnBase {
					ran.Tests, ran.OnlyTests = []run.FailedTest{{Name: pick(sim, "ancient", "elder"), Old: sim.chance(0.8)}}, sim.chance(0.8)
				}
			}
			o.Checks = append(o.Checks, ran)
		}
	}
}

func (sim *simulation) result(job run.Job) *result.Result {
	r := &result.Result{Summary: "done"}
	switch job.Step.Kind {
	case result.Gather:
		r.Criteria = []result.Criterion{{Text: pick(sim, "it works", "it is quick")}}
		if sim.chance(0.4) {
			r.Type, r.Risk, r.Scores = pick(sim, triage.Types...), pick(sim, triage.Risks...), triage.Scores{Scope: sim.IntN(4), Risk: sim.IntN(4), Codebase: sim.IntN(4)}
		}
		if sim.chance(0.2) {
			r.Skip, r.Split = pick(sim, nil, []string{"planner", "architect"}, []string{"security", "qa", "reviewer", "research"}), sim.chance(0.3)
		}
	case result.Split:
		r.Tasks = sim.split()
	case result.Review:
		sim.review(job, r)
	case result.ResearchPlan:
		for range 1 + sim.IntN(pick(sim, 3, 12)) {
			r.DelegationPlans = append(r.DelegationPlans, result.Delegation{WorkerType: "researcher-web", Objective: "look", Closes: sim.gapIDs()})
		}
	case result.Research:
		r.Confidence, r.Answered = new(pick(sim, 0.2, 0.84, 0.85, 1, 1)), sim.gapIDs()
		r.OpenQuestions = pick(sim, nil, nil, []string{sim.unique("and then?")})
	case result.Select:
		r.Winner = fmt.Sprint(pick(sim, job.Context.Finalists...).Attempt)
	case result.Crosscheck:
		r.Answered = sim.gapIDs()
	case result.Advise:
		r.Winner = pick(sim, "", "qa")
	}
	if slices.Contains([]result.Kind{result.Gather, result.Answer, result.Build}, job.Step.Kind) && sim.chance(sim.rerouting) {
		r.Reroute = &result.Reroute{
			Entry: pick(sim, "", triage.Question, pick(sim, triage.Entries...)), Type: pick(sim, "", pick(sim, triage.Types...)), Level: pick(sim, "", pick(sim, triage.Levels...)), Why: "I read it",
		}
	}
	if sim.chance(sim.trouble / 2) {
		for range 1 + sim.IntN(7) {
			r.Questions = append(r.Questions, result.Question{Text: pick(sim, "Which?", sim.unique("Why?")), Blocking: sim.chance(0.6), Default: pick(sim, "", "this")})
		}
	}
	if sim.chance(sim.trouble / 2) {
		r.Decisions, r.Lessons = []result.Decision{{Title: sim.unique("Use"), Strategic: sim.chance(0.5)}}, []string{"Test first"}
	}
	if sim.chance(sim.trouble / 3) {
		roles := []string{"security", "architect", "developer", "qa", "critic", "planner"}
		r.Conflicts = []result.Conflict{{Topic: sim.unique("cache"), Positions: map[string]string{pick(sim, roles...): "yes", pick(sim, roles...): "no"}}}
	}
	return r
}

func (sim *simulation) gapIDs() []string {
	return pick(sim, nil, []string{fmt.Sprint("G", 1+sim.IntN(5))})
}

func (sim *simulation) split() []result.Task {
	names := []string{"a", "b", "c", "verify", "build"}[:1+sim.IntN(5)]
	tasks := make([]result.Task, len(names))
	for i, name := range names {
		tasks[i] = result.Task{ID: name, Title: name, Epic: pick(sim, "", "one", "two"), Writes: []string{pick(sim, name, "**")}, Criteria: []result.Criterion{{Text: "works"}}}
		if i > 0 && sim.chance(0.4) {
			tasks[i].Needs = []string{names[sim.IntN(i)]}
		}
	}
	if sim.chance(sim.trouble) {
		tasks[0].Needs = []string{names[0]}
	}
	return tasks
}

func (sim *simulation) review(job run.Job, r *result.Result) {
	r.Verdict = result.Approve
	for _, criterion := range job.Context.Criteria {
		if !sim.chance(sim.trouble / 10) {
			r.Criteria = append(r.Criteria, result.Criterion{ID: criterion.ID, OK: !sim.chance(sim.trouble / 10)})
		}
	}
	if len(r.Criteria) > 0 && sim.chance(0.1) {
		r.Criteria[0].OK, r.Criteria[0].Overruled = true, true
	}
	for _, open := range job.Context.Findings {
		if sim.chance(0.3) {
			r.Fixed = append(r.Fixed, open.ID)
		}
	}
	if sim.chance(sim.trouble) {
		r.Verdict = pick(sim, result.Approve, result.Reject)
		r.Findings = pick(sim, nil, []result.Finding{{Severity: pick(sim, result.Blocking, result.Advisory, ""), Text: pick(sim, "no test", "the architect is wrong", "F1: still no test")}})
	}
	if job.Step.Role == "researcher" && sim.chance(0.3) {
		r.Confidence = new(0.5)
	}
}
