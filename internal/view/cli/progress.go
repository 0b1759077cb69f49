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

// narrate prints a line on stderr for each event from now on. stop returns once the last is out.
func (c *console) narrate(ctx context.Context, a *app.App, id string) (stop func()) {
	// It outlasts an interrupt, to say what was stopped.
	following, cancel := context.WithCancel(context.WithoutCancel(ctx))
	caughtUp, ended := make(chan struct{}), make(chan struct{})
	ready := sync.OnceFunc(func() { close(caughtUp) })
	go func() {
		defer close(ended)
		defer ready()
		var n narrator
		_ = a.Follow(following, id, func(u app.Update) bool {
			_ = say(c.err, n.tell(u.Events)...)
			ready()
			return true
		})
	}()
	<-caughtUp
	return func() { cancel(); <-ended }
}

// narrator words each event as the run stood just after it.
type narrator struct {
	state     *run.State
	announced string
}

// tell returns the lines for some events. Of the first, which are history, it only says where they led.
func (n *narrator) tell(events []run.Event) (lines []string) {
	if n.state == nil {
		n.state = run.Fold(events)
		n.announced = n.announcement()
		return []string{n.announced + "  (run " + n.state.Start.ID + ")"}
	}
	var begun []string
	for i, event := range events {
		n.state.Apply(event)
		if event.Began != nil {
			begun = append(begun, label(n.state.StepView(n.state.Step(event.Began.Step))))
			if i+1 == len(events) || events[i+1].Began == nil {
				lines, begun = append(lines, "  ▸ "+strings.Join(begun, " ∥ ")), nil
			}
		} else if line := n.line(event); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

func (n *narrator) announcement() string {
	return report.Announcement(run.TriageOf(n.state.Assessment, nil))
}

func (n *narrator) line(e run.Event) string {
	switch {
	case e.Finished != nil:
		step := n.state.StepView(n.state.Step(e.Finished.Step))
		if e.Finished.Interrupted {
			step.Summary = "interrupted; its work is kept"
		} else if fault := e.Finished.Fault; fault != nil && !fault.Until.IsZero() {
			step.Summary += " (until " + fault.Until.Local().Format("Jan 2 15:04") + ")"
		}
		return setUpLine(e.Finished.SetUp) + stepLine(step, label(step))
	case (e.Planned != nil || e.Raised != nil) && n.announcement() != n.announced:
		n.announced = n.announcement()
		return "now " + n.announced
	case e.Raised != nil && len(e.Raised.Judges) > 0:
		return "  + the diff calls for " + strings.Join(e.Raised.Judges, ", ")
	case e.Decided != nil:
		return "  • decision " + e.Decided.ID + ": " + text.Line(e.Decided.Title, summaryWidth)
	case e.Asked != nil:
		return fmt.Sprintf("  ? %s %s waits for you", e.Asked.Kind, e.Asked.ID)
	case e.Replied != nil:
		return fmt.Sprintf("  • %s: %s", e.Replied.Ask, e.Replied.Action)
	case e.Told != nil:
		return "  • told: " + text.Line(e.Told.Text, summaryWidth)
	case e.GaveUp != nil:
		return "  ✗ gave up on " + e.GaveUp.ID
	}
	return ""
}

// label names a step by who does it, and for what.
func label(step run.StepView) string {
	name := cmp.Or(step.Role, string(step.Kind))
	if step.Kind == result.Check {
		name = "checks"
	}
	if step.Part == plan.PartProbe {
		name = "probe"
	}
	switch {
	case step.Task != "":
		name = step.Task + ": " + name
	case step.Stage != plan.ChangeStage && step.Stage != name && (step.Role == "" || step.Part == plan.PartJudge || step.Kind == result.Document):
		name = step.Stage + ": " + name
	}
	if step.Retry > 0 {
		name += fmt.Sprintf(" (retry %d/2)", step.Retry)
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
	return strings.TrimRight(fmt.Sprintf("  %s %-24s %5s %6s  %s", mark(step), name, took, cost, text.Line(step.Summary, summaryWidth)), " ")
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

func mark(step run.StepView) string {
	switch {
	case step.Status == run.Waiting:
		return "?"
	case step.Rejected || step.Error != nil || step.Status == run.Failed:
		return "✗"
	}
	return cmp.Or(map[run.Status]string{run.Done: "✓", run.Running: "▸", run.Skipped: "–"}[step.Status], "·")
}
