package run

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"muster/internal/core/document"
	"muster/internal/core/fail"
	"muster/internal/core/lists"
	"muster/internal/core/plan"
	"muster/internal/core/result"
	"muster/internal/core/text"
)

// maxFollowUps is how many workers the lead may send in each round after the first.
const maxFollowUps = 3

// maxAskedLength bounds how much of its objective a gap that is left repeats.
const maxAskedLength = 200

var lead = plan.Seat{Kind: result.ResearchPlan, Role: "research-lead"}

// GapKind says what closes a gap.
type GapKind string

// The kinds of gap.
const (
	LowConfidence GapKind = "low_confidence"
	FailedWorker  GapKind = "failed_worker"
	OpenQuestion  GapKind = "open_question"
)

// Gap is something that research has not found out.
type Gap struct {
	ID   string  `json:"id"`
	Kind GapKind `json:"kind"`
	Text string  `json:"text"`
	// Step is the worker that left it.
	Step string `json:"step"`
}

// research runs rounds of plan, workers and crosscheck until no gap, or no round, is left.
func (s *State) research(stage *Stage) []Event {
	round := stage.Pass.Number
	leads, workers := stage.current(plan.PartLead), stage.current(plan.PartWorker)
	switch {
	case len(workers) == 0 && stage.Round() == 1 && len(stage.Authors) > 0:
		return s.add(stage, stage.Step(plan.PartWorker, stage.Authors[0], "worker-1", round))
	case len(workers) == 0 && len(leads) == 0:
		return s.add(stage, stage.Step(plan.PartLead, lead, "plan", round))
	case len(workers) == 0:
		return s.add(stage, delegate(stage, leads[0].result().DelegationPlans)...)
	case len(stage.current(plan.PartCrosscheck)) == 0 && stage.worthCrosscheck():
		return s.add(stage, stage.Step(plan.PartCrosscheck, plan.Seat{Kind: result.Crosscheck, Role: lead.Role}, "crosscheck", round))
	case len(stage.gaps) > 0 && stage.Round() < s.Settings.Research.Rounds:
		return nextPass(stage, false)
	case len(stage.workersDone()) == 0:
		reason := workers[len(workers)-1].Outcome.Fault.Message
		return failRun(fail.ToolExec, "every research worker failed, so there is no answer. The last one: %s", reason)
	case stage.Gate && len(stage.current(plan.PartGate)) == 0:
		return s.startWave(stage, []plan.Step{stage.Step(plan.PartGate, plan.Seat{Kind: result.Ask}, string(plan.PartGate), round)})
	case stage.Gate && stage.current(plan.PartGate)[0].asks[0].reply.Action == Reject:
		return afterGate(stage, stage.current(plan.PartGate)[0])
	}
	return accept(stage)
}

func workerLimit(round int) int {
	if round == 1 {
		return result.MaxWorkers
	}
	return maxFollowUps
}

func delegate(stage *Stage, orders []result.Delegation) []plan.Step {
	round, open := stage.Pass.Number, stage.gaps
	workers := make([]plan.Step, min(len(orders), workerLimit(stage.Round())))
	for i := range workers {
		workers[i] = stage.Step(plan.PartWorker, plan.Seat{Kind: result.Research, Role: orders[i].WorkerType}, "worker-"+strconv.Itoa(i+1), round)
		workers[i].Objective = orders[i].Objective
		for _, gap := range open {
			if slices.Contains(orders[i].Closes, gap.ID) {
				workers[i].Closes = append(workers[i].Closes, gap.ID)
			}
		}
	}
	return workers
}

// workersDone returns the workers that came back with something.
func (st *Stage) workersDone() []*Step {
	return lists.Filter(st.Steps, func(step *Step) bool { return step.Part == plan.PartWorker && step.Status == Done })
}

// gapsLeftBy words the gaps for those who come after the research. A lead's objective runs
// to a page of orders, which only a follow-up needs: its first sentence says what was asked.
func (s *State) gapsLeftBy(stages ...*Stage) []Gap {
	return lists.Map(lists.FlatMap(stages, func(stage *Stage) []Gap { return stage.gaps }), func(gap Gap) Gap {
		objective := s.steps[gap.Step].Objective
		if shortfall, ok := strings.CutPrefix(gap.Text, objective+": "); ok && objective != "" {
			gap.Text = text.Line(document.FirstSentence(objective), maxAskedLength) + ": " + shortfall
		}
		return gap
	})
}

// sentFor reports whether a worker is to close the gap. One whom the lead gave none may close any.
func (step *Step) sentFor(gap Gap) bool {
	return len(step.Closes) == 0 || slices.Contains(step.Closes, gap.ID)
}

// worthCrosscheck reports whether another worker's findings might answer an open question.
func (st *Stage) worthCrosscheck() bool {
	return slices.ContainsFunc(st.gaps, func(gap Gap) bool {
		return gap.Kind == OpenQuestion && slices.ContainsFunc(st.workersDone(), func(worker *Step) bool { return worker.ID != gap.Step })
	})
}

// gapsOf judges one worker alone, or a crosscheck: the gaps it opens, and those it closes.
func (s *State) gapsOf(stage *Stage, step *Step) (opened []Gap, closed []string) {
	found := step.result()
	confident := found.Confidence != nil && *found.Confidence >= s.Settings.Research.Confidence
	for _, gap := range stage.gaps {
		// A worker knows only the gaps of earlier rounds.
		if step.Part == plan.PartWorker && s.steps[gap.Step].Pass >= step.Pass {
			continue
		}
		if gap.Kind == OpenQuestion && slices.Contains(found.Answered, gap.ID) || gap.Kind != OpenQuestion && confident && step.sentFor(gap) {
			closed = append(closed, gap.ID)
		}
	}
	if step.Part != plan.PartWorker {
		return nil, closed
	}

	numbered := 0
	for _, other := range s.Stages {
		numbered += other.gapsOpened
	}
	open := func(kind GapKind, text string) {
		opened = append(opened, Gap{ID: "G" + strconv.Itoa(numbered+len(opened)+1), Kind: kind, Text: text, Step: step.ID})
	}
	objective := cmp.Or(step.Objective, s.Title())
	switch {
	case step.Status == Failed:
		open(FailedWorker, fmt.Sprintf("%s: the %s failed", objective, step.Role))
	case !confident:
		open(LowConfidence, objective+": "+doubt(found))
	}
	for _, question := range found.OpenQuestions {
		same := func(gap Gap) bool { return sameWords(gap.Text, question) }
		if !slices.ContainsFunc(stage.gaps, same) && !slices.ContainsFunc(opened, same) {
			open(OpenQuestion, question)
		}
	}
	return opened, closed
}

func doubt(found result.Result) string {
	text := fmt.Sprintf("confidence %.2f, %s", *found.Confidence, cmp.Or(found.LowConfidenceRationale, "with no reason given"))
	if found.SuggestedApproach != "" {
		text += suggested(found.SuggestedApproach)
	}
	return text
}

// lookIntoDoubts sends researchers after what a feasibility review could not
// find out, once, and then has the document judged again with their findings.
func (s *State) lookIntoDoubts(stage *Stage, judges []*Step) []Event {
	if len(stage.children) > 0 {
		if slices.ContainsFunc(stage.redos, func(r Redo) bool { return r.Cause == Researched }) {
			return nil
		}
		return redo(stage, Redo{Cause: Researched})
	}
	var doubts []string
	for _, judge := range lists.Filter(judges, func(step *Step) bool { return step.Role == "researcher" && !stage.Checked }) {
		review := judge.result()
		if review.Confidence != nil && *review.Confidence < s.Settings.Research.Confidence {
			doubts = append(doubts, doubt(review))
		}
		doubts = append(doubts, review.OpenQuestions...)
	}
	if len(doubts) == 0 {
		return nil
	}
	return []Event{{Added: &Addition{Parent: stage.ID, Stages: []plan.Stage{{
		ID: s.freeStageID("feasibility"), Loop: plan.Research, Phase: stage.Phase, Needs: stage.Needs,
		Prompt: section("Settle what the feasibility review of "+stage.Output+" left open", doubts),
	}}}}}
}

// withSuggestion adds to a gap how the worker who left it would go on.
func (s *State) withSuggestion(gap Gap) Gap {
	if approach := s.steps[gap.Step].result().SuggestedApproach; !strings.Contains(gap.Text, approach) {
		gap.Text += suggested(approach)
	}
	return gap
}

func suggested(approach string) string { return " (suggested: " + approach + ")" }

// isWrittenUpIn reports whether one of the stages has made a document of this one's research.
func (st *Stage) isWrittenUpIn(stages []*Stage) bool {
	return slices.ContainsFunc(stages, func(other *Stage) bool {
		return other.Document == plan.ProductResearch && slices.Contains(other.Needs, st.ID)
	})
}

// researchBeside returns what the stages before have found out, or else an exploration's document, unless the context has that already.
func researchBeside(c Context, documents []Document, before []*Stage) (found []string) {
	isResearch := func(d Document) bool { return d.Product == plan.ProductResearch }
	for _, stage := range before {
		for _, worker := range stage.workersDone() {
			if !slices.ContainsFunc(c.Earlier, func(said StepResult) bool { return said.Step == worker.ID }) {
				found = append(found, worker.result().Summary)
			}
		}
	}
	if len(found) == 0 && !slices.ContainsFunc(c.Documents, isResearch) {
		return lists.Map(lists.Filter(documents, isResearch), func(d Document) string { return d.Text })
	}
	return found
}
