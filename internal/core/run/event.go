// Package run is the core of muster. A run is an append-only log of events,
// Fold turns the log into a State, and Decide says which events come next.
// It is pure: it touches no clock, disk, process or engine.
package run

import (
	"encoding/json"
	"path"
	"time"

	"muster/internal/core/fail"
	"muster/internal/core/plan"
	"muster/internal/core/result"
	"muster/internal/core/settings"
	"muster/internal/core/triage"
)

// Version is the newest event format that this program reads. Fields are only
// ever added; it rises when an older program would misread a newer log.
const Version = 3

// Event is one entry of the log. Exactly one of its pointers is set.
type Event struct {
	Version int       `json:"v"`
	At      time.Time `json:"at"`
	// By is the person behind the event, if one is.
	By string `json:"by,omitempty"`

	// What people do.
	Started   *Start    `json:"started,omitempty"`
	Replied   *Reply    `json:"replied,omitempty"`
	Told      *Note     `json:"told,omitempty"`
	Paused    *Pause    `json:"paused,omitempty"`
	Resumed   *Resume   `json:"resumed,omitempty"`
	Adopted   *Adoption `json:"adopted,omitempty"`
	Reopened  *Reopen   `json:"reopened,omitempty"`
	Published *Publish  `json:"published,omitempty"`
	Watched   *PullNews `json:"watched,omitempty"`

	// What Decide decides.
	Rerouted   *Reroute  `json:"rerouted,omitempty"`
	Planned    *Plan     `json:"planned,omitempty"`
	Raised     *Raise    `json:"raised,omitempty"`
	Added      *Addition `json:"added,omitempty"`
	Pass       *Pass     `json:"pass,omitempty"`
	Began      *Begin    `json:"began,omitempty"`
	Stopping   *Ref      `json:"stopping,omitempty"`
	Superseded *Ref      `json:"superseded,omitempty"`
	GaveUp     *Ref      `json:"gave_up,omitempty"`
	Picked     *Pick     `json:"picked,omitempty"`
	Digested   *Digest   `json:"heard,omitempty"`
	Decided    *Decision `json:"decided,omitempty"`
	Asked      *Ask      `json:"asked,omitempty"`
	Withdrawn  *Ref      `json:"withdrawn,omitempty"`
	Accepted   *Ref      `json:"accepted,omitempty"`
	Ending     *End      `json:"ending,omitempty"`
	Ended      *End      `json:"ended,omitempty"`

	// What engines report.
	Finished *Outcome `json:"finished,omitempty"`
	Queued   *Queue   `json:"queued,omitempty"`
	// What follows from another run.
	Released *Release `json:"released,omitempty"`
}

// Ref names a step, a stage or an ask.
type Ref struct {
	ID string `json:"id"`
}

// Start is all that a run begins with.
type Start struct {
	ID       string `json:"id"`
	Request  string `json:"request"`
	Material string `json:"material,omitempty"`
	// Issue is the number or URL of the issue that the request came from.
	Issue    string            `json:"issue,omitempty"`
	Settings settings.Settings `json:"settings"`
	// Folder is where in the repository the person stood, or empty at its root.
	Folder string `json:"folder,omitempty"`

	// Branch is empty for a run that may not make one.
	Branch string `json:"branch,omitempty"`
	// BaseRef is the branch that Base was taken from, if any.
	BaseRef string `json:"base_ref,omitempty"`
	Base    string `json:"base"`
	// Head is set when there is work to judge already; it is otherwise Base.
	Head   string `json:"head,omitempty"`
	Origin string `json:"origin"`
	// Snapshot is set when Base holds the person's uncommitted edits.
	Snapshot string `json:"snapshot,omitempty"`
	// Committed is the person's HEAD, if they chose no base and no step. A change that follows a question then starts from their HEAD.
	Committed string `json:"committed,omitempty"`

	// After is the run that has to be done first. Until then, the base is only what the plan was made on.
	After string `json:"after,omitempty"`

	// NoEdits is set when the person said that questions are not to see their uncommitted edits.
	NoEdits bool `json:"no_edits,omitempty"`

	// Documents are those that exist already for this work.
	Documents   []Document   `json:"documents,omitempty"`
	Attachments []Attachment `json:"attachments,omitempty"`
	// Known are the old failures that the person has accepted in this repository.
	Known []KnownFailure `json:"known,omitempty"`
	// DecisionFloor is the highest number in the repository's decision log.
	DecisionFloor int  `json:"decision_floor,omitempty"`
	Review        bool `json:"review,omitempty"`
	// PullRequest runs open one when they end or wait.
	PullRequest bool `json:"pull_request,omitempty"`
}

// Attachment is a file that the person hands to the agents.
type Attachment struct {
	Name string `json:"name"`
	// Commit holds nothing but the file, as AttachedFile.
	Commit string `json:"commit"`
}

// AttachedFile is the path of an attachment in its commit.
const AttachedFile = "file"

// Path is where agents find the attachment in their worktree.
func (a Attachment) Path() string { return path.Join(plan.StoreOnly, "attachments", a.Name) }

// StartingPoint is where a change starts that follows a question, or another run. Its fields are as in Start.
type StartingPoint struct {
	BaseRef  string `json:"base_ref,omitempty"`
	Base     string `json:"base"`
	Origin   string `json:"origin"`
	Snapshot string `json:"snapshot,omitempty"`
}

// Reroute changes the run's course, for what an agent found or the person said. The new Plan follows it.
type Reroute struct {
	// Step is the one whose agent asked for it, if one did. Why tells the person and the later agents.
	Step string `json:"step,omitempty"`
	Why  string `json:"why,omitempty"`
	// Declined reroutes change nothing.
	Declined bool `json:"declined,omitempty"`
	// Title names the work from here on.
	Title string `json:"title,omitempty"`
	// Retired stages belong to an earlier plan. A later plan that calls for one of them gets a new one.
	Retired []string `json:"retired,omitempty"`
	// Stops is a stage that ends here, unjudged. Its edits go to the next author.
	Stops string `json:"stops,omitempty"`
	// Question is set when the person's latest words were only a question. The author of Stops has answered it.
	Question bool           `json:"question,omitempty"`
	From     *StartingPoint `json:"from,omitempty"`
}

// Plan replaces the stages that have not started.
type Plan struct {
	Assessment triage.Assessment `json:"assessment"`
	Stages     []plan.Stage      `json:"stages"`
	Reasons    []string          `json:"reasons,omitempty"`
	// Target is the one step that was asked for, if any.
	Target string `json:"target,omitempty"`
}

// Raise is what a real diff, or an analyst whose plan cannot be made, adds: a higher risk, and judges for the stage and for the whole branch.
type Raise struct {
	Stage      string            `json:"stage"`
	Assessment triage.Assessment `json:"assessment"`
	Judges     []string          `json:"judges,omitempty"`
	// Notice is for the person.
	Notice string `json:"notice,omitempty"`
}

// Addition extends the graph or the criteria.
type Addition struct {
	Stages []plan.Stage `json:"stages,omitempty"`
	// Parent is the stage that waits for Stages.
	Parent   string      `json:"parent,omitempty"`
	Steps    []plan.Step `json:"steps,omitempty"`
	Criteria []Criterion `json:"criteria,omitempty"`
	// Conflict is what the added step is to settle.
	Conflict *result.Conflict `json:"conflict,omitempty"`
}

// Pass opens a stage, or starts its next attempt, round or turn.
type Pass struct {
	Stage    string `json:"stage"`
	Number   int    `json:"number"`
	Authored bool   `json:"authored,omitempty"`
	Redo     *Redo  `json:"redo,omitempty"`
}

// Begin starts one try of a step.
type Begin struct {
	Step string `json:"step"`
	Try  int    `json:"try"`
	settings.Choice
	// Rung is how far up `escalate` the author is.
	Rung int `json:"rung,omitempty"`
	// BudgetUSD is the part of the run's budget that is set aside for the agent.
	BudgetUSD float64 `json:"budget_usd,omitempty"`
}

// Pick makes one of a stage's competing attempts its work.
type Pick struct {
	Stage   string `json:"stage"`
	Attempt int    `json:"attempt"`
	Why     string `json:"why"`
	// ByPerson picks overrule an earlier one. Drop names the criteria that go with the work that is replaced.
	ByPerson bool     `json:"by_person,omitempty"`
	Drop     []string `json:"drop,omitempty"`
	// Rewind takes that work off the branch. If it has to stay, Work is a checkpoint on Onto that has the attempt in its place.
	Rewind bool   `json:"rewind,omitempty"`
	Onto   string `json:"onto,omitempty"`
	Work   string `json:"work,omitempty"`
}

// Digest is what the run keeps of a step's result.
type Digest struct {
	Step string `json:"step"`
	// Objections are why the step fails its attempt.
	Objections []string   `json:"objections,omitempty"`
	Assumed    []Exchange `json:"assumed,omitempty"`
	// ForGate is what a gate will put before the person, so that they are not stopped for it now.
	ForGate *ForGate `json:"for_gate,omitempty"`
	// Overtaken is set when the step asked something that was answered while it worked.
	Overtaken bool     `json:"overtaken,omitempty"`
	Lessons   []string `json:"lessons,omitempty"`
	Gaps      []Gap    `json:"gaps,omitempty"`
	Closed    []string `json:"closed,omitempty"`
}

// ForGate holds a step's questions and strategic decisions.
type ForGate struct {
	Questions []result.Question `json:"questions,omitempty"`
	Decisions []Decision        `json:"decisions,omitempty"`
}

// Note is something that the person said of their own accord.
type Note struct {
	Text string `json:"text"`
}

// Pause hands a stage's work, at Commit, to the person.
type Pause struct {
	Stage  string `json:"stage,omitempty"`
	Commit string `json:"commit"`
}

// Resume carries on after a pause, with the settings that flags changed, if any.
type Resume struct {
	Settings *settings.Settings `json:"settings,omitempty"`
}

// Adoption takes in what the person did by hand: commits on the branch (Head),
// or edits to a stage's work (Stage and Work).
type Adoption struct {
	Head string `json:"head,omitempty"`
	// Replaces is where the person left the branch, if Head holds their work in other commits.
	Replaces string `json:"replaces,omitempty"`
	// AtWork are stages whose authors have edits that are not reported yet, and lack Head's. They go on apart, and are merged with it later.
	AtWork []string `json:"at_work,omitempty"`
	Stage  string   `json:"stage,omitempty"`
	Work   string   `json:"work,omitempty"`
	// Onto is what the edits were made on, for a stage that has not begun.
	Onto string `json:"onto,omitempty"`
}

// Reopen puts a finished run back to work.
type Reopen struct {
	Feedback string `json:"feedback,omitempty"`
	Material string `json:"material,omitempty"`
	// Question is set when the feedback only asks about the run, which is to end as it did before.
	Question bool `json:"question,omitempty"`
	// BranchInUse is set on a question if the person has the branch checked out, or has moved it.
	BranchInUse bool `json:"branch_in_use,omitempty"`
	// Fix holds the ids of the findings that the feedback asks to have fixed.
	Fix []string `json:"fix,omitempty"`
	// Entry is what the person pinned the feedback to.
	Entry       triage.Entry `json:"entry,omitempty"`
	Documents   []Document   `json:"documents,omitempty"`
	Attachments []Attachment `json:"attachments,omitempty"`
	// Checkout is where a first change would start now.
	Checkout *StartingPoint `json:"checkout,omitempty"`
	// Revived are the stages that the run's end cut off, and that are wanted again.
	Revived []string `json:"revived,omitempty"`
	// For says what the person wants, if they gave no feedback.
	For RemarkKind `json:"for,omitempty"`
}

// Publish says that the branch was pushed.
type Publish struct {
	Remote string `json:"remote"`
	Commit string `json:"commit"`
	URL    string `json:"url,omitempty"`
}

// End is how a run ends. It is Ending while its steps are being stopped.
type End struct {
	Status   Status      `json:"status"`
	Verified bool        `json:"verified,omitempty"`
	Error    *fail.Error `json:"error,omitempty"`
}

// version is the oldest format that has all that the event says, so that an older program refuses only what it would misread.
func (e Event) version() int {
	switch {
	case e.Picked != nil,
		e.Adopted != nil && len(e.Adopted.AtWork) > 0,
		e.Started != nil && (e.Started.After != "" || needsFormat3(e.Started.Settings)),
		e.Resumed != nil && e.Resumed.Settings != nil && needsFormat3(*e.Resumed.Settings):
		return 3
	case e.Rerouted != nil,
		e.Started != nil && len(e.Started.Attachments) > 0,
		e.Reopened != nil && (e.Reopened.Question || len(e.Reopened.Documents)+len(e.Reopened.Attachments)+len(e.Reopened.Fix) > 0),
		e.Replied != nil && e.Replied.Note != "",
		e.Digested != nil && e.Digested.ForGate != nil,
		e.Pass != nil && e.Pass.Redo != nil && len(e.Pass.Redo.Recalled) > 0:
		return 2
	}
	return 1
}

// needsFormat3 reports whether an older program would run the steps in another way, as with no strict sandbox.
func needsFormat3(s settings.Settings) bool {
	return s.Sandbox == settings.StrictSandbox || len(s.Attempts) > 0 || len(s.Escalate) > 0
}

// Stamp marks events with the format's version, their time and their person.
func Stamp(events []Event, at time.Time, by string) []Event {
	for i := range events {
		events[i].Version, events[i].At, events[i].By = events[i].version(), at.UTC(), by
	}
	return events
}

// Encode returns each event as JSON.
func Encode(events []Event) ([][]byte, error) {
	encoded := make([][]byte, len(events))
	for i, event := range events {
		data, err := json.Marshal(event)
		if err != nil {
			return nil, err
		}
		encoded[i] = data
	}
	return encoded, nil
}

// Decode is the inverse of Encode. It refuses events from a newer format.
func Decode[JSON ~[]byte](encoded []JSON) ([]Event, error) {
	events := make([]Event, len(encoded))
	for i, data := range encoded {
		if err := json.Unmarshal(data, &events[i]); err != nil {
			return nil, fail.New(fail.Session, "an event of the run is damaged: %v\nits work is still on its branch and under refs/muster/; run: muster doctor", err)
		}
		if events[i].Version > Version {
			return nil, fail.New(fail.Session, "the run was written by a newer muster (event format %d; this one reads %d)\nupgrade muster to open it", events[i].Version, Version)
		}
	}
	return events, nil
}
