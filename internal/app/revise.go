package app

import (
	"cmp"
	"context"

	"muster/internal/core/run"
	"muster/internal/core/triage"
	"muster/internal/publish"
)

// Message is what the person says to a run that has ended.
type Message struct {
	Text string
	// Comments are about lines of the diff, and follow the Text.
	Comments []run.Comment
	// Fix names findings to have fixed, or all.
	Fix []string
	// Change is set when the message is known to ask for one, as comments on a diff do.
	Change bool
	// Entry pins what the message is taken for.
	Entry triage.Entry
	// Dirty has a change that follows a question start from the uncommitted edits.
	Dirty bool
	// Attach names files to hand to the agents.
	Attach  []string
	Uploads []Upload
}

// Question returns a message that only ever gets an answer, however it is worded.
func Question(words string) Message { return Message{Text: words, Entry: triage.Question} }

// Revise asks a finished run a question, or for more on the same branch.
func (a *App) Revise(ctx context.Context, id string, said Message) error {
	if _, err := a.loadToRevise(ctx, id); err != nil {
		return err
	}
	state, err := a.change(ctx, id, a.revise(ctx, said, publish.Revision{}), a.takeInAllowed(ctx))
	if err == nil && !state.OnlyAnswering() && a.mergedAndLeftBehind(ctx, state) {
		a.Notice("the change builds on the run's branch, which you have merged and since gone past; before you merge it again: muster sync " + state.Start.ID)
	}
	return err
}

// loadToRevise refuses a run that cannot be revised, before any file or pull request is read for it.
func (a *App) loadToRevise(ctx context.Context, id string) (loaded, error) {
	r, err := a.loadIdle(ctx, id)
	if err == nil {
		err = r.MayRevise()
	}
	return r, err
}

func (a *App) mergedAndLeftBehind(ctx context.Context, state *run.State) bool {
	head, _, err := a.Base(ctx, "")
	if err != nil || head == "" || !state.HasBranch() {
		return false
	}
	merged, _ := a.Repo.IsAncestor(ctx, state.Tip, head)
	same, _ := a.Repo.SameFiles(ctx, state.Tip, head)
	return merged && !same
}

// revise is the command of Revise. With news of a pull request, it is a change that works through those.
func (a *App) revise(ctx context.Context, said Message, news publish.Revision) command {
	return a.onBranch(ctx, func(r loaded, branch run.Branch) ([]run.Event, error) {
		m, err := a.readMessage(ctx, r, said, said.Change || news.Feedback != "")
		if err != nil {
			return nil, err
		}
		m.Material, branch.Replacement = a.Masker().Mask(news.Material), news.Pushed
		return r.Revise(m, branch)
	})
}

// readMessage assesses the words, with the run's own settings, and reads the files that come with them.
func (a *App) readMessage(ctx context.Context, r loaded, said Message, isChange bool) (m run.Message, err error) {
	own := said.Text
	if said.Comments != nil {
		own, said.Text = run.OwnWords(said.Text, said.Comments), run.CommentsRequest(said.Text, said.Comments)
	}
	if len(said.Text) > triage.MaxRequest {
		return m, CheckRequest(said.Text)
	}
	m = run.Message{Text: a.Masker().Mask(said.Text), Change: isChange, Question: said.Entry == triage.Question && !isChange}
	if said.Fix != nil {
		if m.Fix, err = r.ToFix(said.Fix); err != nil {
			return m, err
		}
		m.Text, own = run.FixRequest(m.Fix, m.Text), run.FixRequest(m.Fix, own)
	}
	if m.Checkout, err = a.checkoutNow(ctx, r, said.Dirty); err != nil {
		return m, err
	}
	if m.Checkout != nil && !said.Dirty && !r.Start.NoEdits {
		if m.Snapshot, err = a.Checkout.Snapshot(ctx, m.Checkout.Base); err != nil {
			return m, err
		}
	}
	commit := cmp.Or(m.Checkout, &run.StartingPoint{Base: r.Head}).Base
	p, err := a.plannerWith(ctx, r.Settings, Options{Pins: triage.Pins{Entry: said.Entry}}, commit)
	if err != nil {
		return m, err
	}
	m.Assessment, m.Documents = p.assess(a.Masker().Mask(own), !isChange)
	for _, hint := range triage.Hints(m.Assessment.Reasons) {
		// The other hints name flags of `run`.
		if hint != m.Assessment.Evidence.Hint {
			a.Notice(hint)
		}
	}
	if m.Attachments, err = a.attach(ctx, said.Attach, said.Uploads); err != nil {
		return m, err
	}
	return m, a.keepCommits(ctx, r.id, m.Attachments, m.Snapshot)
}

// TakeAttempt has a run go on with another of its competing attempts.
func (a *App) TakeAttempt(ctx context.Context, id string, which run.WhichAttempt) error {
	if _, err := a.loadIdle(ctx, id); err != nil {
		return err
	}
	_, err := a.change(ctx, id, a.onBranch(ctx, func(r loaded, branch run.Branch) ([]run.Event, error) {
		merged, _ := a.Repo.IsAncestor(ctx, r.Head, "HEAD") // A repository may have no commit yet.
		return r.TakeAttempt(which, branch, merged, func(onto string, changes []run.Span) (work string, conflicts []string, err error) {
			work = onto
			for _, change := range changes {
				if work, conflicts, err = a.Repo.MergeTrees(ctx, change.From, work, change.To); err != nil || len(conflicts) > 0 {
					return "", conflicts, err
				}
			}
			return work, nil, a.keepCommits(ctx, r.id, nil, work)
		})
	}))
	return err
}
