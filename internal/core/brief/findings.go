package brief

import (
	"slices"
	"strings"

	"muster/internal/core/lists"
	"muster/internal/core/result"
	"muster/internal/core/run"
)

// Bounds in bytes.
const (
	maxFindingsBytes     = 30_000
	maxTaskFindingsBytes = 6000
	maxFindingBytes      = 2000
)

// findings shows the open ones, but for those that the brief gives as the reasons for a retry.
func (b brief) findings() string {
	var requested, waived, others []run.Finding
	for _, f := range b.Context.Findings {
		switch redo := b.Context.Redo; {
		case f.State == run.Waived:
			waived = append(waived, f)
		case f.Requested:
			requested = append(requested, f)
		case redo == nil || !f.Blocks() || f.Remark != "" || !slices.ContainsFunc(redo.Reasons, func(reason string) bool { return strings.Contains(reason, f.Text) }):
			others = append(others, f)
		}
	}
	describe := func(f run.Finding) string { return clip(f.String(), maxFindingBytes) }
	limit := maxFindingsBytes
	if b.Stage.Task != nil {
		// A task has room for few, so those about its own work come first.
		related, rest := rank(others, b.topicAndFiles(), run.Finding.String)
		limit, others = maxTaskFindingsBytes, run.OpenFindings(append(related, rest...))
	}
	listed := join(
		introduced("The person has asked to have these fixed:", quoteMaterial(bullets(lists.Map(requested, run.Finding.String)))),
		introduced("Judges raised these earlier, and they are still open:", quoteMaterial(bulletsWithin(lists.Map(others, describe), limit))),
		introduced("The person has accepted the work in spite of these, so they block nothing:", quoteMaterial(bulletsWithin(lists.Map(waived, describe), maxTaskFindingsBytes))),
	)
	return section("Open findings", listed, when(listed != "", b.aboutFindings()))
}

func (b brief) aboutFindings() string {
	switch kind := b.Step.Kind; {
	case b.isJudge():
		return "Return in `fixed` the id of each that you see is mended or heeded; the others stay open by themselves. To block on one, repeat it in `findings`, with a `text` that starts with its id and a colon." +
			when(b.Step.Pass > 1, " Block on something new only if the rework caused it or it is serious.")
	case kind == result.Answer:
		return "Nobody has seen these mended. Do not call the work complete without naming those that matter."
	case kind == result.Split || kind == result.Advise:
		return "Heed each that bears on your work, and say in `summary` which of those you left, and why."
	case kind.Writes():
		return "Mend or heed each that bears on your work, and say in `summary` which of those you left, and why."
	}
	return ""
}

// judged is what the judges made of the whole branch, for whoever gives an account of it.
func (b brief) judged() string {
	story := b.Context.Judged
	if story == nil {
		return ""
	}
	verdicts := lists.Map(story.Reviews, func(review run.StepResult) string {
		return review.Role + ", " + string(review.Result.Verdict) + ": " + clip(review.Result.Summary, maxFindingBytes)
	})
	rulings := lists.Map(story.Criteria, func(r run.Ruling) string {
		return clip(joinWith("\n", r.ID+" "+r.Verdict()+": "+r.Subject(), strings.Join(r.Evidence, "\n")), maxFindingBytes)
	})
	return section("How the work was judged",
		quoteMaterial(bullets(verdicts), bulletsWithin(rulings, maxFindingsBytes)),
		introduced("What the person must also know:", quoteMaterial(bulletsWithin(b.Context.Caveats, maxFilesBytes))),
	)
}
