package web

import (
	"fmt"
	"strings"
	"time"

	"muster/internal/core/run"
	"muster/internal/core/text"
	"muster/internal/view/report"
)

// tone is a step's status as the style sheet knows it: a step that is done may also be "rejected", and one that had begun is "stopped".
func tone(step run.StepView) string {
	switch {
	case step.Rejected && step.Status == run.Done, step.Refused:
		return "rejected"
	case step.Status == run.Skipped && step.Tries > 0:
		return "stopped"
	}
	return string(step.Status)
}

func spaced(name any) string { return strings.ReplaceAll(fmt.Sprint(name), "_", " ") }

// gist is the start of some lines, as one.
func gist(lines string, limit int) string {
	return text.Line(strings.Join(strings.Fields(lines), " "), limit)
}

func formatUSD(amount float64) string {
	if amount > 0 && amount < 0.005 {
		return "<$0.01"
	}
	return fmt.Sprintf("$%.2f", amount)
}

func took(step run.StepView) string { return formatDuration(report.Took(step, time.Now())) }

func formatDuration(d time.Duration) string {
	switch seconds := int(d.Seconds()); {
	case d < time.Second:
		return fmt.Sprintf("%dms", d.Milliseconds())
	case d < 10*time.Second:
		return fmt.Sprintf("%.1fs", d.Seconds())
	case d < time.Minute:
		return fmt.Sprintf("%ds", seconds)
	case d < time.Hour:
		return fmt.Sprintf("%dm %02ds", seconds/60, seconds%60)
	default:
		return fmt.Sprintf("%dh %02dm", seconds/3600, seconds/60%60)
	}
}

// formatTime gives the date and time rather than "5 minutes ago", which would go stale on a page left open.
func formatTime(at time.Time) string { return at.Local().Format("Jan 2, 15:04") }

// percent returns part as a percentage of whole, to two decimal places.
func percent[N ~int | ~int64 | ~float64](part, whole N) float64 {
	if whole <= 0 {
		return 0
	}
	return float64(int(10_000*float64(part)/float64(whole))) / 100
}
