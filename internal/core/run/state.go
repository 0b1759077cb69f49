package run

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"muster/internal/core/lists"
	"muster/internal/core/plan"
	"muster/internal/core/result"
	"muster/internal/core/settings"
	"muster/internal/core/text"
	"muster/internal/core/triage"
)

// Status is the state of a run, a stage or a step.
type Status string

// The statuses. Only a run is interrupted, and it is never pending or skipped.
// A stage that the run's end cut off is skipped if it may be taken up again, and otherwise cancelled.
const (
	Pending     Status = "pending"
	Running     Status = "running"
	Waiting     Status = "waiting"
	Interrupted Status = "interrupted"
	Done        Status = "done"
	Failed      Status = "failed"
	Cancelled   Status = "cancelled"
	Skipped     Status = "skipped"
)

// Over reports whether nothing more will happen without a new request.
func (s Status) Over() bool { return s == Done || s == Failed || s == Cancelled || s == Skipped }

// State is a run after some events.
type State struct {
	Start Start
	// Events counts the events applied.
	Events           int
	Created, Updated time.Time
	By               string

	Settings   settings.Settings
	Assessment triage.Assessment
	Reasons    []string
	Target     string
	Inferred   Found

	Stages    []*Stage
	Asks      []*Ask
	Criteria  []Criterion
	Decisions []Decision
	Lessons   []string
	// Accepted are the old failures that the person accepted in this run.
	Accepted []KnownFailure

	// Base is where the branch starts, and Head is its accepted work. Tip, which
	// the branch shows, may be an attempt on top of Head; TipBase is its base.
	Base, Head   string
	Tip, TipBase string
	// Adopted are the commits that people put on the branch.
	Adopted []string

	Spent     Spend
	Paused    *Pause
	Published *Publish
	End       *End

	stages map[string]*Stage
	steps  map[string]*Step
	// active are the steps that are not over, in the order they were added.
	active []*Step
	ending *End
	// unreleased is set until a run that comes after another may begin.
	unreleased bool

	material   string
	exchanges  []exchange
	notes      []note
	guards     []string
	dropped    []string
	tips       []string
	remembered []string
	notices    []note
	// checkSeconds holds how long each check last ran, in seconds.
	checkSeconds map[string]float64
	// excused are the checks that fail on the base too, and that the person waived.
	excused []string
	// limitResets holds when each agent's usage limit resets.
	limitResets map[string]time.Time
	queued      *Queue

	course course
	held   []heldDecision

	findings []*Finding
	pull     pullHistory

	// madeBy holds the step that first left each commit.
	madeBy map[string]string

	remarks []Remark

	// proofs are about the code as it is now.
	proofs []proof
	// branchMoved is set only by WithBranch.
	branchMoved bool
	// delivered is the work as it was when the run was last done.
	delivered Deliverable
	// lastEnd is how the run ended before it was reopened.
	lastEnd *End
	// These hold the numbers of events: the latest steering, start of an author
	// who writes, change of the code, rejection, start of retro, and close of a finding.
	steeredAt, authoredAt, changedAt, setbackAt, learnedAt, findingClosedAt int
}

// Spend is what a run has used.
type Spend struct {
	Usage
	Calls int `json:"calls"`
}

// Stage is a stage of the plan, and how far it has come.
type Stage struct {
	plan.Stage
	Status Status
	Pass   Pass
	Steps  []*Step

	// The stage's place in the repository; see Commits.
	Onto, SecondParent, Work, Commit, Message string

	// byHand is set when the person has changed the work since its last pass began, and everByHand if they ever did.
	byHand, everByHand bool
	// inherited is set when the stage began from another author's edits.
	inherited bool
	children  []*Stage
	// lastAdded holds the steps that were added last.
	lastAdded []string
	// firstPass is 1, unless the stage was made to run again; redos holds why each pass since was made.
	firstPass int
	redos     []Redo
	// gaps are the open ones of research, and gapsOpened counts the closed ones too.
	gaps       []Gap
	gapsOpened int
	// authoredAt is when its author last began, freshAt when its command last ran on the branch's code, and passedAt when it was accepted.
	authoredAt, freshAt, passedAt int

	competition
}

// Step is a step of the graph, and how far it has come.
type Step struct {
	plan.Step
	Status Status
	// Begin is the current or last try, and Outcome how the last one ended.
	Begin        Begin
	Outcome      Outcome
	Usage        Usage
	Conversation Conversation
	Began, Ended time.Time
	// Elapsed is the time spent in tries that have ended.
	Elapsed time.Duration
	// Stopping is set when the engine is to interrupt the step.
	Stopping bool

	tries        []pastTry
	setUpSeconds float64
	beganAt      int
	// faults count against the step's tries; waits are usage limits and lost connections.
	faults, waits int
	lostWorkers   int
	digested      bool
	objections    []string
	overtaken     bool
	questioned    bool
	rerouted      bool
	asks          []*Ask
	conflict      *result.Conflict
	// message is the person's latest to the ended run, as the step was added.
	message string
	// chosen is the competing attempt that its stage had picked by then.
	chosen int
	// saw is the commit that its latest try was given.
	saw string
}

type exchange struct {
	Exchange
	// turn marks a turn of a dialogue.
	turn bool
	// at is the number of the event that brought the person's reply.
	at int
	// held is set while the question waits for a gate.
	held *heldQuestion
}

type note struct {
	text string
	// stage is set when the note is for one stage alone.
	stage string
	// declined marks the notice of a reroute that was declined, which the person's next message outdates.
	declined bool
}

// Title is the request in one short line.
func (s *State) Title() string { return text.Title(s.Start.Request, titleLength) }

// Step returns the step with the given id, or nil.
func (s *State) Step(id string) *Step { return s.steps[id] }

// Stage returns the stage with the given id, or nil.
func (s *State) Stage(id string) *Stage { return s.stages[id] }

// Running returns the steps that have begun and not finished.
func (s *State) Running() []*Step {
	return lists.Filter(s.active, func(step *Step) bool { return step.Status == Running })
}

// OpenAsks returns what the run wants from the person.
func (s *State) OpenAsks() []*Ask { return lists.Filter(s.Asks, (*Ask).open) }

// Abandoned reports whether the run has failed or been cancelled, or is about to.
func (s *State) Abandoned() bool { return s.ending != nil || s.End != nil && s.End.Status != Done }

// Documents returns the run's documents, oldest first.
func (s *State) Documents() []Document { return s.documentsOf(s.Stages) }

func (s *State) documentsOf(stages []*Stage) []Document {
	documents := slices.Clone(s.Start.Documents)
	for _, stage := range stages {
		// The check has the last word on a document that the person edited.
		if author := lists.Last(stage.Steps, func(step *Step) bool { return step.Status == Done && step.Outcome.Text != "" }); author != nil {
			documents = withDocuments(documents, Document{Product: stage.Document, Path: stage.Output, Text: author.Outcome.Text})
		}
	}
	return documents
}

// withDocuments puts newer documents last, in place of those with their paths.
func withDocuments(documents []Document, newer ...Document) []Document {
	return append(lists.Filter(documents, func(old Document) bool {
		return !slices.ContainsFunc(newer, func(d Document) bool { return d.Path == old.Path })
	}), newer...)
}

// freeStageID avoids the name of a dropped stage too while another needs it, since that one would then wait for its own successor.
func (s *State) freeStageID(name string) string {
	return freeName(name, func(id string) bool {
		return s.hasStage(func(stage *Stage) bool { return stage.ID == id || slices.Contains(stage.Needs, id) })
	})
}

// freeName returns name, or name with a number if that is taken.
func freeName(name string, taken func(string) bool) string {
	free := name
	for n := 2; taken(free); n++ {
		free = name + "-" + strconv.Itoa(n)
	}
	return free
}

// lastStage returns the last stage that satisfies the condition, or nil.
func (s *State) lastStage(matches func(*Stage) bool) *Stage { return lists.Last(s.Stages, matches) }

func (s *State) hasStage(matches func(*Stage) bool) bool {
	return slices.ContainsFunc(s.Stages, matches)
}

// stageOf returns the stage of the step with the given id.
func (s *State) stageOf(step string) *Stage { return s.stages[s.steps[step].Stage] }

// hasStarted reports whether there is a stage with the given id, and it has started.
func (s *State) hasStarted(id string) bool { return s.stages[id] != nil && s.stages[id].started() }

// busy reports whether the stage waits for a step, a person or a stage of its own.
func (st *Stage) busy() bool {
	return slices.ContainsFunc(st.Steps, func(step *Step) bool {
		return !step.Status.Over() || slices.ContainsFunc(step.asks, (*Ask).open)
	}) || slices.ContainsFunc(st.children, func(child *Stage) bool { return !child.Status.Over() })
}

// asks returns all that the stage's steps have put to the person.
func (st *Stage) asks() []*Ask {
	return lists.FlatMap(st.Steps, func(step *Step) []*Ask { return step.asks })
}

// Round counts the stage's passes since it was opened.
func (st *Stage) Round() int { return st.Pass.Number - st.firstPass + 1 }

// current returns the steps of the present pass that have the given part.
func (st *Stage) current(part plan.Part) []*Step {
	return lists.Filter(st.OwnSteps(), func(step *Step) bool { return step.Part == part && st.inPass(step) })
}

// checkOutcome returns what the present pass's check step found. It is empty until that has run.
func (st *Stage) checkOutcome() Outcome {
	if checks := st.current(plan.PartCheck); len(checks) > 0 {
		return checks[0].Outcome
	}
	return Outcome{}
}

// inPass reports whether one of the stage's own steps belongs to the present pass. An attempt belongs to the one that picked it.
func (st *Stage) inPass(step *Step) bool {
	if step.Attempt > 0 {
		return st.pickedIn == st.Pass.Number
	}
	return step.Pass == st.Pass.Number
}

// latest returns the stage's last finished step of the kind, or nil.
func (st *Stage) latest(kind result.Kind) *Step {
	return lists.Last(st.OwnSteps(), func(step *Step) bool { return step.Kind == kind && step.Status == Done })
}

// result returns what the step's agent said; it is empty for other steps.
func (step *Step) result() result.Result { return *cmp.Or(step.Outcome.Result, &result.Result{}) }

func (step *Step) said() StepResult {
	return StepResult{Step: step.ID, Kind: step.Kind, Role: step.Role, Objective: step.Objective, Result: step.result()}
}

func (u *Usage) add(more Usage) {
	if more.USD != nil {
		u.USD = new(u.dollars() + *more.USD)
	}
	u.Tokens += more.Tokens
	u.Notional = u.Notional || more.Notional
}

func (u Usage) dollars() float64 { return *cmp.Or(u.USD, new(0.0)) }
