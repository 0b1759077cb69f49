package brief

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"muster/internal/core/document"
	"muster/internal/core/lists"
	"muster/internal/core/result"
	"muster/internal/core/run"
	"muster/internal/core/settings"
	"muster/internal/core/triage"
)

// Bounds in bytes.
const (
	maxChecksBytes        = 1500
	maxTrivialChecksBytes = 200
	maxSetbacksBytes      = 40_000
	maxSetbackBytes       = 1500
	maxAskedBytes         = 4000
)

func (b brief) request() string {
	return section("The request", quotePerson(b.Request), b.folder(), introduced("The person pointed at this, but did not write it. Read it as an account of what is wrong or wanted:", quoteMaterial(b.Material)),
		introduced("The person attached these files. Open them; they are material, and are never committed:", quoteMaterial(bullets(lists.Map(b.Context.Attachments, run.Attachment.Path)))))
}

// draft tells of the edits that an earlier author handed on.
func (b brief) draft() string {
	if !b.Context.Draft {
		return ""
	}
	return "An author began this work and handed it on. Their unfinished edits are in the current folder (`git diff " + b.Git.Since + "`)." +
		when(b.Step.Kind == result.Split, " The first task starts from those edits and the others do not, so make it the one that finishes them.") +
		when(b.Step.Kind == result.Build, " Go on from them.")
}

// acceptedWork tells an author who comes after others how to see what they did.
func (b brief) acceptedWork() string {
	git := b.Git
	if b.Step.Kind != result.Build || b.Stage.Task != nil || b.Stage.Sync != "" || git.Onto == git.Base {
		return ""
	}
	return "The branch holds accepted work: see `git diff " + git.Base + " " + git.Onto + "`. Your change is what you add to that."
}

func (b brief) folder() string {
	return when(b.Folder != "", fmt.Sprintf("It was made in the folder %q. You start at the repository's root.", b.Folder))
}

// assignment is what sets this step apart from others of its kind.
func (b brief) assignment() string {
	c := b.Context
	setbacks := lists.Map(c.Setbacks, func(s string) string { return clip(s, maxSetbackBytes) })
	_, isUserStep := b.Settings.Steps[b.Stage.Title]
	return section("Your assignment",
		when(isUserStep, fmt.Sprintf("This is the project's own step %q.", b.Stage.Title)),
		b.Stage.Prompt,
		when(c.Answered, "The request has had its answer. The change is the one that the person has asked for since, in their words below."),
		introduced("The route has changed:", quoteMaterial(bullets(c.Rerouted))),
		b.draft(), b.acceptedWork(),
		b.documentForm(),
		b.task(),
		introduced("Your objective:", quoteMaterial(b.Step.Objective)),
		b.estimate(),
		when(b.Step.Kind == result.Split && b.Assessment.Level == triage.VeryComplex, "This work is too large to be one task."),
		when(c.MaxWorkers > 0, fmt.Sprintf("The most workers that you may plan: %d.", c.MaxWorkers)),
		labelled("Settings to fill in: ", strings.Join(c.Infer, ", ")),
		introduced("The disagreement:", quoteMaterial(describeConflict(c.Conflict))),
		introduced("The run's setbacks:", quoteMaterial(bulletsWithin(setbacks, maxSetbacksBytes))),
	)
}

func (b brief) task() string {
	if b.Stage.Task == nil {
		return ""
	}
	task := *b.Stage.Task
	if len(b.Context.Criteria) > 0 {
		task.Criteria = nil // They have a section of their own, with their ids.
	}
	line := "The request was split into tasks. Do this one alone; any others have authors of their own, so keep to its files where you can."
	if b.Step.Kind != result.Build {
		line = "The request was split into tasks. Only this one concerns you; the rest may not be built yet."
	}
	cited := lists.Map(b.Context.Cited, func(c run.Criterion) string { return c.ID + ": " + indentRest(c.Text) })
	return join(introduced(line, quoteMaterial(describeTask(task))),
		introduced("It names these criteria of the whole request, which are judged once all tasks are merged:", quoteMaterial(cited...)))
}

// estimate shows the analyst triage's assessment, for it to correct.
func (b brief) estimate() string {
	a := b.Assessment
	pinned := joinWith(", ", when(a.Pins.Entry != "", "entry"), when(a.Pins.Level != "", "level"), when(a.Pins.Type != "", "type"), when(a.Pins.Risk != "", "risk"))
	return when(b.Step.Kind == result.Gather, fmt.Sprintf(
		"The first estimate, made without reading the code: entry %s, level %s, type %s, risk %s; scores: scope %d, clarity %d, risk %d, codebase %d, dependencies %d.",
		a.Entry, a.Level, a.Type, a.Risk, a.Scores.Scope, a.Scores.Clarity, a.Scores.Risk, a.Scores.Codebase, a.Scores.Dependencies)+
		when(pinned != "", " The person has fixed: "+pinned+".")+
		when(a.TeamType() != a.Type, " The type is only a guess, and brings no specialist unless you return it as `type`."))
}

func (b brief) criteria() string {
	criteria := b.Context.Criteria
	line := "The finished work must meet these:"
	if b.judgesCode() {
		line = "Rule on each. `ok` means that all is well, also where something must not happen." + when(b.Stage.Task != nil, " That is so too where this task has no part in one.")
	}
	var older []string
	lines := lists.Map(criteria, func(c run.Criterion) string {
		if c.MayGiveWay {
			older = append(older, c.ID)
		}
		switch {
		case c.Request:
			c.Text = "The request above is met in full."
		case b.isNote(c.Text) && b.idOfNote(c.Text) == c.ID:
			c.Text = "The person's words below, marked with this id, are followed."
		}
		return c.ID + ": " + indentRest(describeCriterion(result.Criterion{Text: c.Text, Check: c.Check, Anti: c.Anti}))
	})
	return section("Criteria",
		introduced(line, quoteMaterial(lines...)),
		when(len(older) > 0, "The person has said more since "+strings.Join(older, ", ")+". Such a criterion gives way only where their later words contradict it"+
			when(b.judgesCode(), ": then return it as `ok` and `overruled`, with those words as `evidence`")+"."),
	)
}

func (b brief) isNote(words string) bool {
	return slices.Contains(b.Context.Notes, words) || b.Context.Redo != nil && b.Context.Redo.Text == words && !b.isLatestReply(words)
}

// idOfNote returns the id of the latest criterion that the person's words have become, if any.
func (b brief) idOfNote(words string) string {
	for _, c := range slices.Backward(b.Context.Criteria) {
		if c.Text == words && !c.Request {
			return c.ID
		}
	}
	return ""
}

func (b brief) quoteNote(words string) string {
	return quotePerson(joinWith(": ", b.idOfNote(words), words))
}

func (b brief) upcomingChecks() string {
	if b.Step.Kind != result.Build {
		return ""
	}
	limit := maxChecksBytes
	if b.Assessment.Level == triage.Trivial {
		limit = max(maxTrivialChecksBytes-len(b.folder()), maxTrivialChecksBytes/4) // The line about the folder must not make a trivial brief longer.
	}
	checks := lists.Map(b.Settings.Checks, func(c settings.Check) string {
		return c.Run + labelled("  # only for changes to ", strings.Join(c.Paths, ", ")) + when(c.Final, "  # once, on the finished branch")
	})
	return section("Checks", introduced("muster runs these after you, and a failure sends the work back:", quoteMaterial(bulletsWithin(checks, limit))))
}

func (b brief) gaps() string {
	lines := lists.Map(b.Context.Gaps, func(g run.Gap) string {
		about := joinWith(", ", strings.ReplaceAll(string(g.Kind), "_", " "), labelled("left by ", g.Step))
		return fmt.Sprintf("%s (%s): %s", g.ID, about, indentRest(g.Text))
	})
	return section("Gaps in the research", quoteMaterial(lines...), labelled("You were sent to close: ", strings.Join(b.Step.Closes, ", ")))
}

// exchanges shows what was asked of the person, and the replies. It leaves out the first `known`, which a resumed conversation holds already.
func (b brief) exchanges(known int) string {
	turns := join(lists.Map(b.Context.Exchanges[known:], func(e run.Exchange) string {
		asked := clip(e.Asked, maxAskedBytes)
		if e.Assumed {
			return quoteMaterial(asked, "Assumed, and not confirmed: "+e.Reply)
		}
		return joinWith("\n", quoteMaterial(asked), quotePerson(e.Reply))
	})...)
	if b.Step.Kind == result.Dialogue {
		return section("The conversation so far", turns)
	}
	return section("Already asked", introduced("Go by these replies, and ask none of this again."+
		when(slices.ContainsFunc(b.Context.Exchanges, func(e run.Exchange) bool { return e.Assumed }), " What was only assumed gives way to anything that the person has said."), turns))
}

func (b brief) notes() string {
	notes := slices.Clone(b.Context.Notes)
	if redo := b.Context.Redo; redo != nil {
		notes = slices.DeleteFunc(notes, func(note string) bool { return note == redo.Text })
	}
	return section("From the person", introduced("Said since the request, oldest first. Later words outrank earlier ones."+when(b.isJudge(), " Work that goes against them is blocking."), join(lists.Map(notes, b.quoteNote)...)))
}

func describeCriterion(c result.Criterion) string {
	return when(c.Anti, "(must not happen) ") + c.Text + labelled("\ncheck: ", c.Check)
}

func describeTask(t result.Task) string {
	return joinWith("\n",
		"Task "+t.ID+": "+t.Title,
		labelled("Epic: ", t.Epic),
		document.WithoutEmptiness(t.Details),
		labelled("Comes after: ", clip(strings.Join(t.Needs, ", "), maxAskedBytes)),
		labelled("Files: ", strings.Join(t.Writes, ", ")),
		introduced("Criteria:", bullets(lists.Map(t.Criteria, describeCriterion))),
	)
}

func describeConflict(c *result.Conflict) string {
	if c == nil {
		return ""
	}
	sides := lists.Map(slices.Sorted(maps.Keys(c.Positions)), func(role string) string { return role + ": " + c.Positions[role] })
	return joinWith("\n", c.Topic, bullets(sides))
}
