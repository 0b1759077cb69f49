package run

import (
	"muster/internal/core/plan"
	"muster/internal/core/result"
	"muster/internal/core/settings"
	"muster/internal/core/triage"
)

// Job is all that one try of one step needs to know. It is plain data, so
// that another machine can carry it out.
type Job struct {
	Run   string     `json:"run"`
	Step  plan.Step  `json:"step"`
	Try   int        `json:"try"`
	Stage plan.Stage `json:"stage"`

	// Title is the task's title, or the request's first line, shortened.
	Title   string `json:"title"`
	Request string `json:"request"`
	// Material is text that the person pointed at but did not write: an issue, review comments.
	Material string `json:"material,omitempty"`
	// Folder is where in the repository the person stood, or empty at its root.
	Folder     string            `json:"folder,omitempty"`
	Assessment triage.Assessment `json:"assessment"`
	Settings   settings.Settings `json:"settings"`

	Agent  string          `json:"agent,omitempty"`
	Model  string          `json:"model,omitempty"`
	Effort settings.Effort `json:"effort,omitempty"`
	// Attempt is the number of the competing attempt that the step makes, checks or goes on with.
	Attempt int `json:"attempt,omitempty"`
	// Web lets the agent use its web tools.
	Web          bool         `json:"web,omitempty"`
	Conversation Conversation `json:"conversation,omitzero"`
	// BudgetUSD is what the step's agent may spend.
	BudgetUSD float64 `json:"budget_usd,omitempty"`

	Git     Commits `json:"git"`
	Context Context `json:"context"`
	// Remembered holds the keys of checks that have passed.
	Remembered []string `json:"remembered,omitempty"`
	// Excused are checks that fail on the base too, and that the person waived.
	Excused []string `json:"excused,omitempty"`
	// Steered is set when the pass follows only the person's words, which finished code may satisfy as it is.
	Steered bool `json:"steered,omitempty"`
	// OnFeedback is set when it follows a pull request's comments and checks, which may call for no change either.
	OnFeedback bool `json:"on_feedback,omitempty"`
	// Records is set when the step commits muster's own records.
	Records *Records `json:"records,omitempty"`
}

// Commits places a job in the repository.
type Commits struct {
	// Origin holds the instructions and agent settings as the checkout had them at the start.
	Origin string `json:"origin"`
	// Base is where the branch starts, and Head is its accepted work so far.
	Base string `json:"base"`
	Head string `json:"head"`
	// Branch is the name of the run's branch, if it may have one.
	Branch string `json:"branch,omitempty"`
	// Snapshot is set when the run started from the person's uncommitted edits, and is the commit that holds them.
	Snapshot string `json:"snapshot,omitempty"`
	// Onto is the parent of the stage's commit, and SecondParent that of a merge.
	Onto         string `json:"onto"`
	SecondParent string `json:"also,omitempty"`
	// Work is the stage's latest checkpoint, and Commit the same work once committed.
	Work   string `json:"work,omitempty"`
	Commit string `json:"commit,omitempty"`
	// Since is what the stage's diff is taken against.
	Since   string `json:"since"`
	Message string `json:"message,omitempty"`
	// Answer is what the person last said when the stage's work could not be committed. It may serve as the message.
	Answer string `json:"answer,omitempty"`
	// Pushed branches are merged into, never rewritten.
	Pushed bool `json:"pushed,omitempty"`
}

// Context is what the run knows that bears on one step.
type Context struct {
	// Redo is set when the stage's authors have been here before.
	Redo *Redo `json:"redo,omitempty"`
	// LastSummary is what the author said of its work in the pass before.
	LastSummary string `json:"last_summary,omitempty"`
	// EarlierReasons are those of the rejections before Redo, newest first, for an author on a rung of `escalate`.
	EarlierReasons []string `json:"earlier_reasons,omitempty"`
	// TakesOver is set when another agent made the work so far.
	TakesOver bool `json:"takes_over,omitempty"`
	// Fault is what went wrong in this step's last try; Resumed is set when a try was cut short.
	Fault   *Fault `json:"fault,omitempty"`
	Resumed bool   `json:"resumed,omitempty"`

	Criteria []Criterion `json:"criteria,omitempty"`
	// Cited are the other criteria of the run that the step's task names.
	Cited []Criterion `json:"cited,omitempty"`
	// StateCriteria asks an author to state criteria of its own, as no analyst did.
	StateCriteria bool `json:"state_criteria,omitempty"`
	// Earlier holds the results that the step requires, oldest first.
	Earlier []StepResult `json:"earlier,omitempty"`
	// Research is what research has found that neither Earlier nor Documents holds.
	Research    []string     `json:"research,omitempty"`
	Documents   []Document   `json:"documents,omitempty"`
	Attachments []Attachment `json:"attachments,omitempty"`
	// MayReroute tells the agent that it can correct the route, and Rerouted says why others have.
	MayReroute bool     `json:"may_reroute,omitempty"`
	Rerouted   []string `json:"rerouted,omitempty"`
	// Built is set once some of the run's code has been accepted.
	Built bool `json:"built,omitempty"`
	// Draft is set when the worktree holds the edits of an author who handed the work on.
	Draft bool `json:"draft,omitempty"`
	// Answered is set when the request got an answer, and the change is one that the person asked for afterwards.
	Answered bool `json:"answered,omitempty"`
	// Exchanges are questions or turns of a dialogue, with the person's replies.
	Exchanges []Exchange `json:"exchanges,omitempty"`
	// Notes are the person's own words: steering, feedback, advice after a fault.
	Notes     []string   `json:"notes,omitempty"`
	Decisions []Decision `json:"decisions,omitempty"`

	// Notices are what muster has noticed in the stage so far.
	Notices []string `json:"notices,omitempty"`

	// Change, Checks and WithoutFix are for a judge of code, and for whoever sums the work up. The probe gets the first two.
	Change     *Change       `json:"change,omitempty"`
	Checks     []CheckResult `json:"checks,omitempty"`
	WithoutFix string        `json:"without_fix,omitempty"`
	// Finalists are the attempts to compare, or to choose among.
	Finalists []Finalist `json:"finalists,omitempty"`
	// Findings are the open ones that touch the step's work.
	Findings []Finding `json:"findings,omitempty"`
	// Judged and Caveats are for whoever sums the work up: what the judges made of the whole branch, and what is not shown of it.
	Judged  *Story   `json:"judged,omitempty"`
	Caveats []string `json:"caveats,omitempty"`

	// Gaps are the open gaps of research, and MaxWorkers bounds the lead's plan.
	Gaps       []Gap `json:"gaps,omitempty"`
	MaxWorkers int   `json:"max_workers,omitempty"`
	// Conflict is what an adviser is asked to settle.
	Conflict *result.Conflict `json:"conflict,omitempty"`
	// Setbacks are all findings, failed checks and blockers, for retro and for a question about the run.
	Setbacks []string `json:"setbacks,omitempty"`
	// Infer names the settings to fill in.
	Infer []string `json:"infer,omitempty"`
}

// StepResult is one earlier step's result.
type StepResult struct {
	Step      string        `json:"step"`
	Kind      result.Kind   `json:"kind"`
	Role      string        `json:"role"`
	Objective string        `json:"objective,omitempty"`
	Result    result.Result `json:"result"`
	// InReplyTo is the person's message that the step followed, if it came after the request.
	InReplyTo string `json:"in_reply_to,omitempty"`
	// Outdated is set when the code has changed since the step read it.
	Outdated bool `json:"outdated,omitempty"`
}

// Document is a brief, an exploration, a PRD, an architecture, or another file that the request says to work from.
type Document struct {
	Product string `json:"product"`
	Path    string `json:"path"`
	Text    string `json:"text"`
}

// Exchange is something an agent asked or said, and the reply.
type Exchange struct {
	Asked string `json:"asked"`
	Reply string `json:"reply"`
	// Assumed replies are defaults that nobody confirmed.
	Assumed bool `json:"assumed,omitempty"`
}
