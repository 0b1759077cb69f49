package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"muster/internal/app"
	"muster/internal/core/plan"
	"muster/internal/core/result"
	"muster/internal/core/run"
	"muster/internal/core/text"
	"muster/internal/view/report"
)

// printProgress prints a line on stderr for each event from now on. stop returns once the last is out.
func (c *console) printProgress(ctx context.Context, a *app.App, id string) (stop func()) {
	// Following goes on after an interrupt, to say which steps were stopped.
	following, cancel := context.WithCancel(context.WithoutCancel(ctx))
	caughtUp, ended := make(chan struct{}), make(chan struct{})
	ready := sync.OnceFunc(func() { close(caughtUp) })
	go func() {
		defer close(ended)
		defer ready()
		var p progress
		_ = a.Follow(following, id, func(u app.Update) bool {
			_ = say(c.err, p.lines(u.Events)...)
			ready()
			return true
		})
	}()
	<-caughtUp
	return func() { cancel(); <-ended }
}

// progress describes each event, from the state of the run just after it.
type progress struct {
	state       *run.State
	shownTriage string
}

// lines describes some events. The first call is given the run's past, and returns only its triage.
func (p *progress) lines(events []run.Event) (lines []string) {
	if p.state == nil {
		p.state = run.Fold(events)
		p.shownTriage = p.triageLine()
		return []string{p.shownTriage + "  (run " + p.state.Start.ID + ")"}
	}
	var begun []string
	for i, event := range events {
		p.state.Apply(event)
		if event.Began != nil {
			begun = append(begun, stepLabel(p.state.StepView(p.state.Step(event.Began.Step))))
			if i+1 == len(events) || events[i+1].Began == nil {
				lines, begun = append(lines, "  ▸ "+strings.Join(begun, " ∥ ")), nil
			}
		} else if line := p.line(event); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

func (p *progress) triageLine() string {
	return report.Announcement(run.TriageOf(p.state.Assessment, nil))
}

func (p *progress) line(e run.Event) string {
	switch {
	case e.Finished != nil:
		step := p.state.StepView(p.state.Step(e.Finished.Step))
		if e.Finished.Interrupted {
			step.Summary = "interrupted; its work is kept"
		} else if fault := e.Finished.Fault; fault != nil && !fault.Until.IsZero() {
			step.Summary += " (until " + fault.Until.Local().Format("Jan 2 15:04") + ")"
		}
		return setUpLine(e.Finished.SetUp) + stepLine(step, stepLabel(step))
	case (e.Planned != nil || e.Raised != nil) && p.triageLine() != p.shownTriage:
		p.shownTriage = p.triageLine()
		return "now " + p.shownTriage
	case e.Raised != nil && len(e.Raised.Judges) > 0:
		return "  + added to judge the work: " + strings.Join(e.Raised.Judges, ", ")
	case e.Rerouted != nil && e.Rerouted.Why != "":
		return "  • " + text.Plain(e.Rerouted.Why)
	case e.Decided != nil:
		return "  • decision " + e.Decided.ID + ": " + text.Line(e.Decided.Title, summaryWidth)
	case e.Asked != nil:
		return fmt.Sprintf("  ? %s %s waits for you", e.Asked.Kind, e.Asked.ID)
	case e.Replied != nil:
		return fmt.Sprintf("  • %s: %s", e.Replied.Ask, e.Replied.Action)
	case e.Released != nil:
		return "  • starts from " + cmp.Or(p.state.Start.BaseRef, "its base")
	case e.Queued != nil:
		return "  · " + text.Plain(e.Queued.String())
	case e.Told != nil:
		return "  • told: " + text.Line(e.Told.Text, summaryWidth)
	case e.Picked != nil:
		task := cmp.Or(p.state.Stage(e.Picked.Stage).Task, &result.Task{})
		return fmt.Sprintf("  • %s goes on: %s", report.AttemptName(task.ID, e.Picked.Attempt), text.Line(e.Picked.Why, summaryWidth))
	case e.GaveUp != nil:
		return "  ✗ gave up on " + e.GaveUp.ID
	}
	return ""
}

// stepLabel names a step by who does it, and for what.
func stepLabel(step run.StepView) string {
	name := cmp.Or(step.Role, string(step.Kind))
	if step.Kind == result.Check {
		name = "checks"
	}
	if step.Part == plan.PartProbe || step.Part == plan.PartCompare || step.Part == plan.PartSelect {
		name = string(step.Part)
	}
	name = step.Numbered(name)
	switch {
	case step.Task != "":
		name = step.Task + ": " + name
	case step.Stage != plan.ChangeStage && step.Stage != name && (step.Role == "" || step.Part == plan.PartJudge || step.Kind == result.Document):
		name = step.Stage + ": " + name
	}
	if step.Retry > 0 {
		name += " (retry " + run.OfRetries(step.Retry) + ")"
	}
	if escalated := step.Escalated.String(); escalated != "" {
		name += " ↑ " + text.Line(escalated, summaryWidth)
	}
	return name
}

const summaryWidth = 100

// stepLine is a step's mark, name, time, cost and outcome.
func stepLine(step run.StepView, name string) string {
	var took, cost string
	if step.Seconds > 0 {
		seconds := int(time.Duration(step.Seconds * float64(time.Second)).Round(time.Second).Seconds())
		took = fmt.Sprintf("%d:%02d", seconds/60, seconds%60)
	}
	if step.CostUSD != nil {
		cost = fmt.Sprintf("$%.2f", *step.CostUSD)
	}
	return strings.TrimRight(fmt.Sprintf("  %s %-24s %5s %6s  %s", stepMark(step), name, took, cost, text.Line(step.Summary, summaryWidth)), " ")
}

// setUpLine shows what set-up took of a step's time, if there was any, and ends with a line break.
func setUpLine(setUp run.SetUp) string {
	if setUp.Seconds == 0 {
		return ""
	}
	step := run.StepView{Status: run.Done, Seconds: setUp.Seconds}
	if setUp.Reused {
		step.Summary = "with the dependencies that were installed before"
	}
	return strings.Replace(stepLine(step, "set-up"), "✓", "•", 1) + "\n"
}

func stepMark(step run.StepView) string {
	switch {
	case step.Status == run.Waiting:
		return "?"
	case step.Rejected || step.Error != nil || step.Status == run.Failed:
		return "✗"
	}
	return cmp.Or(map[run.Status]string{run.Done: "✓", run.Running: "▸", run.Skipped: "–"}[step.Status], "·")
}
