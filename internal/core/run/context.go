package run

import (
	"cmp"
	"slices"

	"muster/internal/core/lists"
	"muster/internal/core/plan"
	"muster/internal/core/result"
	"muster/internal/core/role"
	"muster/internal/core/text"
	"muster/internal/core/triage"
)

const (
	// maxRemembered bounds the passes that travel with a job; older trees do not come back.
	maxRemembered = 64
	// maxNeighbours bounds the summaries of other tasks in one task's brief.
	maxNeighbours = 5
)

// Job returns all that the current try of a running step needs.
func (s *State) Job(id string) Job {
	step := s.steps[id]
	stage := s.stages[step.Stage]
	job := Job{
		Run: s.Start.ID, Step: step.Step, Try: step.Begin.Try, Stage: stage.Stage,
		Title: s.stageTitle(stage), Request: s.Start.Request, Material: s.material, Folder: s.Start.Folder,
		Assessment: s.Assessment, Settings: s.Settings,
		Agent: step.Begin.Agent, Model: step.Begin.Model, Effort: step.Begin.Effort, Conversation: stage.conversation(step),
		BudgetUSD: cmp.Or(step.Begin.BudgetUSD, s.Settings.Budget.USD-s.Spent.dollars()),
		Git:       s.commits(stage),
		Context:   s.context(stage, step),
		Web:       role.Web(step.Role) || step.Role == "researcher" && s.Assessment.Entry == triage.ExploreIdea,
	}
	job.Attempt = stage.attemptOf(step)
	if step.Attempt > 0 {
		e := stage.entrantOf(step)
		job.Git.Work, job.Git.Commit, job.Git.Message = cmp.Or(e.Work, stage.Work), e.Commit, e.Message
	}
	if s.course.unpinned {
		job.Assessment = s.Assessment.Unpin(s.course.entry)
	}
	if seen := s.seenBy(stage, step); seen != "" {
		job.Git.Work = seen
	}
	job.Settings.Routes, job.Settings.Steps = "", nil
	job.Excused = s.excused
	if step.Role == "" {
		job.Remembered = lists.Newest(s.remembered, maxRemembered)
		job.Records = s.recordsFor(stage, step)
		sentBack := slices.ContainsFunc(stage.redos, func(r Redo) bool { return len(r.Reasons) > 0 || r.Text != "" })
		job.Steered, job.OnFeedback = stage.JudgeFirst && !sentBack, s.pull.onFeedback && stage.Task == nil && !sentBack
	}
	return job
}

// seenBy returns the commit that an agent who only reads is to look at, where that is not the accepted work.
func (s *State) seenBy(stage *Stage, step *Step) string {
	if draft := s.course.draft; draft != nil && step.Role != "" && !stage.Writes() && !stage.Checked {
		return cmp.Or(stage.About, draft.Commit, draft.Work)
	}
	return stage.About
}

func (s *State) stageTitle(stage *Stage) string {
	if stage.Task != nil {
		return text.Line(stage.Task.Title, titleLength)
	}
	// A stage that a person added is named by their words.
	if stage.Title != "" && stage.Checked && len(stage.Provides) == 0 && !stage.Optional {
		return text.Line(stage.Title, titleLength)
	}
	return s.workTitle()
}

func (s *State) commits(stage *Stage) Commits {
	commits := Commits{
		Origin: s.Start.Origin, Base: s.Base, Head: s.Head, Branch: s.Start.Branch, Snapshot: s.Start.Snapshot,
		Onto: stage.Onto, SecondParent: stage.SecondParent, Work: stage.Work, Commit: stage.Commit,
		Since: stage.Onto, Message: stage.Message, Pushed: s.Published != nil,
	}
	if stage.Whole {
		commits.Since = s.Base
	}
	for _, ask := range stage.asks() {
		if s.steps[ask.Step].Role == "" && (ask.Kind == AskFault || ask.Kind == AskRejection && !ask.Waivable) && ask.reply != nil {
			commits.Answer = cmp.Or(ask.reply.Text, commits.Answer)
		}
	}
	return commits
}

// conversation returns the one that a step goes on with: its own after an
// interruption, or its author's in the pass before. Judges start afresh.
func (st *Stage) conversation(step *Step) Conversation {
	previous := step
	if redo := st.Pass.Redo; step.Conversation.ID == "" && step.Part == plan.PartAuthor && (redo == nil || !redo.Afresh) {
		previous = cmp.Or(lists.Last(st.stepsBehind(step), func(other *Step) bool {
			return other.Part == plan.PartAuthor && other.Role == step.Role && other.Conversation.ID != ""
		}), step)
	}
	// A fault that comes with no conversation has spoilt it, as an overflow does.
	spoilt := step.Outcome.Fault != nil && step.Outcome.Conversation.ID == ""
	if spoilt || previous.Conversation.Agent != step.Begin.Agent {
		return Conversation{}
	}
	return previous.Conversation
}

func (s *State) context(stage *Stage, step *Step) Context {
	before := s.ancestors(stage)
	c := Context{
		Fault: step.Outcome.Fault, Resumed: step.Outcome.Interrupted,
		Criteria:  s.criteriaOf(stage),
		Documents: s.documentsOf(append(before, stage)),
		Decisions: s.Decisions,
		Conflict:  step.conflict,
		Finalists: s.finalistsFor(stage, step),
	}
	if step.Role == "" {
		return s.forOwnStep(c, stage, step)
	}
	for _, notice := range s.notices {
		if notice.stage == stage.ID {
			c.Notices = lists.Union(c.Notices, notice.text)
		}
	}
	if e := stage.entrantOf(step); e != nil {
		c.Notices = lists.Union(c.Notices, e.notices...)
	}
	all := c.Documents
	if stage.Checked {
		// The later documents build on the earlier ones, but none replaces what the person said to work from.
		isInput := func(d Document) bool { return d.Product == plan.ProductInput }
		c.Documents = append(lists.Newest(slices.DeleteFunc(slices.Clone(c.Documents), isInput), 2), lists.Filter(c.Documents, isInput)...)
	}
	c.Decisions = slices.Concat(c.Decisions, s.proposed())
	c.Attachments, c.Cited = s.Start.Attachments, s.citedBy(stage.Task)
	c.Rerouted = lists.Filter(s.course.reasons, concernsAgents)
	c.Built = s.changedAt > 0
	c.Answered = stage.Checked && !s.hadWorkBeforeMessage() && slices.ContainsFunc(s.remarks, func(r Remark) bool { return r.Kind == Answering })
	c.Draft = stage.inherited || stage.About == "" && s.seenBy(stage, step) != ""
	c.Earlier = s.earlier(stage, step, before)
	c.Research, c.Findings = researchBeside(c, all, before), s.findingsFor(stage, step)
	summedUp := slices.ContainsFunc(c.Documents, func(d Document) bool { return d.Product == plan.ProductBrief })
	c.Exchanges, c.Notes = s.exchangesSoFar(!summedUp), s.notesFor(stage)

	switch step.Part {
	case plan.PartAuthor:
		s.briefAuthor(&c, stage, step)
	case plan.PartJudge:
		checked := stage.checkOutcome()
		c.Change, c.Checks, c.WithoutFix = checked.Change, slices.Concat(checked.Checks, stage.earlierFinalFailures()), checked.WithoutFix
	case plan.PartLead:
		c.Gaps, c.MaxWorkers = lists.Map(stage.gaps, s.withSuggestion), workerLimit(stage.Round())
		if stage.Round() > 1 {
			c = Context{Fault: c.Fault, Notes: c.Notes, Gaps: c.Gaps, MaxWorkers: c.MaxWorkers}
		}
	case plan.PartWorker:
		c.Gaps = lists.Filter(stage.gaps, step.sentFor)
	case plan.PartCrosscheck:
		c.Gaps = lists.Filter(stage.gaps, func(gap Gap) bool { return gap.Kind == OpenQuestion })
		c.Earlier = saidBy(stage.workersDone())
	}
	return c
}

// forOwnStep is the context of a step that muster does itself.
func (s *State) forOwnStep(c Context, stage *Stage, step *Step) Context {
	if stage.onlyRechecks() {
		c.Criteria = nil
	}
	if step.Part == plan.PartProbe {
		c.Change, c.Checks = stage.checkOutcome().Change, stage.checks()
		for i, check := range c.Checks {
			c.Checks[i].Seconds = s.checkSeconds[check.Run] // One that was remembered took no time here.
		}
	}
	return c
}

func (s *State) briefAuthor(c *Context, stage *Stage, step *Step) {
	if c.Redo = stage.Pass.Redo; c.Redo != nil {
		c.Notes = lists.Filter(c.Notes, func(note string) bool { return note != c.Redo.Text })
	}
	c.Gaps = s.gapsLeftBy(s.needed(stage)...)
	c.MayReroute = s.mayReroute(stage, step) && s.rerouteLimit() == nil && !stage.JudgeFirst && (stage.Whole || !stage.Checked)
	switch step.Kind {
	case result.Answer:
		if stage.About != "" && s.hasWork() {
			c.Setbacks = s.setbacks()
		}
		if stage.Phase == plan.Delivery || stage.About != "" {
			s.briefOnOutcome(c)
		}
	case result.Build:
		if earlier := lists.Last(stage.stepsBehind(step), func(other *Step) bool { return other.Kind == result.Build && other.Status == Done }); earlier != nil {
			c.LastSummary, c.TakesOver = earlier.result().Summary, step.Begin.Rung > 0 && earlier.Begin.Agent != step.Begin.Agent
		}
		c.EarlierReasons = stage.earlierReasons(step)
		known := lists.Map(s.Start.Known, func(failure KnownFailure) string { return failure.Test })
		if len(known) > 0 {
			c.Notices = append(c.Notices, "These tests failed before this run, and may go on failing unless the request is about them: "+text.List(known, namesShown))
		}
		criteria := stated(c.Criteria)
		c.StateCriteria = s.Assessment.Level != triage.Trivial && len(criteria) == 1 && (criteria[0].Request || (s.course.title != "" || len(s.course.retired) > 0) && !s.Assessment.Evidence.Revision)
	case result.Learn:
		// What went wrong would be lost among the pages of what was planned.
		c.Setbacks, c.Documents, c.Research = s.setbacks(), nil, nil
	case result.Infer:
		c.Infer = lists.Filter(s.Settings.Infer, func(key string) bool {
			return key == "checks" && s.Settings.Checks == nil || key == "setup" && s.Settings.Setup == nil
		})
	}
}

// briefOnOutcome adds what the checks and judges made of the whole branch.
func (s *State) briefOnOutcome(c *Context) {
	if c.Judged = s.WholeBranchStory(); c.Judged == nil {
		return
	}
	c.Criteria, c.Checks, c.Caveats = nil, s.lastJudged().checks(), lists.Filter(s.limits().Caveats, concernsAgents)
	if why := s.unverified(); why != "" {
		c.Caveats = append(c.Caveats, "the branch is not verified: "+why)
	}
}

// ancestors returns the stages that a stage comes after, in the plan's order.
func (s *State) ancestors(stage *Stage) []*Stage {
	seen := map[*Stage]bool{}
	for todo := s.needed(stage); len(todo) > 0; todo = todo[1:] {
		if next := todo[0]; !seen[next] {
			seen[next] = true
			todo = append(append(todo, s.needed(next)...), next.children...)
		}
	}
	return lists.Filter(s.Stages, func(other *Stage) bool { return seen[other] })
}

// earlier picks the results that a step requires. Analysis and advice reach
// all that follows; the rest reaches only the next stage, or whoever sums up.
func (s *State) earlier(stage *Stage, step *Step, before []*Stage) []StepResult {
	var steps, neighbours []*Step
	for _, other := range before {
		direct := slices.Contains(stage.Needs, other.ID)
		for _, said := range other.outputs() {
			switch {
			case said.Kind == result.Gather || said.Kind == result.Advise || step.Kind == result.Answer && said.Kind != result.Learn:
				steps = append(steps, said)
			case direct && said.Kind == result.Build:
				neighbours = append(neighbours, said)
			case said.Kind == result.Research && (stage.Task != nil || other.isWrittenUpIn(before)):
				// Ten workers' whole findings would swamp the step, which gets the facts that bear on it.
			case direct && slices.Contains([]result.Kind{result.Research, result.Answer, result.Review}, said.Kind):
				steps = append(steps, said)
			}
		}
	}
	steps = slices.Concat(steps, lists.Newest(neighbours, maxNeighbours), lists.FlatMap(stage.children, (*Stage).workersDone))
	if stage.Loop == plan.Attempt && (step.Part != plan.PartAuthor || !step.Kind.Writes()) {
		steps = append(steps, stage.outputs()...)
	}
	// Advice that was given again replaces what the same role said before.
	var latest []*Step
	for _, said := range steps {
		if said.Kind == result.Gather || said.Kind == result.Advise {
			latest = slices.DeleteFunc(latest, func(old *Step) bool { return old.Kind == said.Kind && old.Role == said.Role })
		}
		latest = append(latest, said)
	}
	return lists.Map(latest, func(earlier *Step) StepResult {
		said := earlier.said()
		said.Outdated = s.changedAt > earlier.beganAt
		if earlier.Kind == result.Build {
			said.Outdated = s.isRetired(s.stages[earlier.Stage]) && (stage.Work != "" || s.changedAt > s.stages[earlier.Stage].passedAt)
		}
		if earlier.message != step.message {
			said.InReplyTo = earlier.message
		}
		return said
	})
}

// outputs returns what a stage has to show: its research, or each author's last word.
func (st *Stage) outputs() []*Step {
	steps := st.workersDone()
	for _, author := range st.Authors {
		step := lists.Last(st.OwnSteps(), func(step *Step) bool {
			return step.Part == plan.PartAuthor && step.Role == author.Role && step.Status == Done
		})
		if step != nil && step.Role != "" && step.Kind != result.Dialogue {
			steps = append(steps, step)
		}
	}
	return steps
}

func saidBy(steps []*Step) []StepResult { return lists.Map(steps, (*Step).said) }

// exchangesSoFar returns every answer, with the turns of a dialogue or without.
func (s *State) exchangesSoFar(withTurns bool) []Exchange {
	var exchanges []Exchange
	for _, e := range s.exchanges {
		if !e.turn || withTurns {
			e.Reply = cmp.Or(e.Reply, "Ready: write it up.")
			exchanges = append(exchanges, e.Exchange)
		}
	}
	return exchanges
}

func (s *State) notesFor(stage *Stage) []string {
	var notes []string
	for _, note := range s.notes {
		if note.stage == "" || note.stage == stage.ID {
			notes = append(lists.Without(notes, note.text), note.text)
		}
	}
	return notes
}

// setbacks returns all rejections and blockers of the run so far, and the advice that was followed.
func (s *State) setbacks() []string {
	var setbacks []string
	for _, stage := range s.Stages {
		for _, step := range stage.Steps {
			for _, objection := range step.objections {
				setbacks = append(setbacks, step.ID+": "+objection)
			}
		}
	}
	for _, f := range s.findings {
		if f.State == Fixed && !f.Blocks() {
			setbacks = append(setbacks, "fixed: "+f.String())
		}
	}
	for _, ask := range s.Asks {
		if ask.reply != nil && ask.reply.Text != "" && ask.Kind != AskDialogue && (ask.Kind != AskGate || ask.reply.Action != Approve) {
			setbacks = append(setbacks, ask.Step+" had to ask: "+text.Line(ask.Text, 200)+" The person said: "+ask.reply.Text)
		}
	}
	return setbacks
}
