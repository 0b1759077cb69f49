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
	state, err := a.loadIdle(ctx, id)
	if err != nil {
		return err
	}
	if err := state.MayRevise(); err != nil {
		return err
	}
	if state, err = a.change(ctx, id, a.revise(ctx, said, publish.Revision{})); err == nil && !state.OnlyAnswering() && a.mergedAndLeftBehind(ctx, state) {
		a.Notice("the change builds on the run's branch, which you have merged and since gone past; before you merge it again: muster sync " + state.Start.ID)
	}
	return err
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
	return func(h handle, state *run.State) ([]run.Event, error) {
		m, err := a.readMessage(ctx, h, state, said, said.Change || news.Feedback != "")
		if m.Material = a.Masker().Mask(news.Material); err != nil {
			return nil, err
		}
		branch, err := a.branchFacts(ctx, state)
		if branch.Replacement = news.Pushed; err != nil {
			return nil, err
		}
		return state.Revise(m, branch)
	}
}

// readMessage assesses the words, with the run's own settings, and reads the files that come with them.
func (a *App) readMessage(ctx context.Context, h handle, state *run.State, said Message, isChange bool) (m run.Message, err error) {
	if len(said.Text) > triage.MaxRequest {
		return m, CheckRequest(said.Text)
	}
	m = run.Message{Text: a.Masker().Mask(said.Text), Change: isChange, Question: said.Entry == triage.Question && !isChange}
	if said.Fix != nil {
		if m.Fix, err = state.ToFix(said.Fix); err != nil {
			return m, err
		}
		m.Text = run.FixRequest(m.Fix, m.Text)
	}
	if m.Checkout, err = a.checkoutNow(ctx, h, state, said.Dirty); err != nil {
		return m, err
	}
	if m.Checkout != nil && !said.Dirty && !state.Start.NoEdits {
		if m.Snapshot, err = a.Checkout.Snapshot(ctx, m.Checkout.Base); err != nil {
			return m, err
		}
	}
	commit := cmp.Or(m.Checkout, &run.StartingPoint{Base: state.Head}).Base
	p, err := a.plannerWith(ctx, state.Settings, Options{Pins: triage.Pins{Entry: said.Entry}}, commit)
	if err != nil {
		return m, err
	}
	m.Assessment, m.Documents = p.assess(m.Text, !isChange)
	for _, hint := range triage.Hints(m.Assessment.Reasons) {
		// The other hints name flags of `run`.
		if hint != m.Assessment.Evidence.Hint {
			a.Notice(hint)
		}
	}
	if m.Attachments, err = a.attach(ctx, said.Attach, said.Uploads); err != nil {
		return m, err
	}
	return m, a.keepCommits(ctx, h.id, m.Attachments, m.Snapshot)
}

// checkoutNow returns where the run's first change would start, or nil if the run keeps its base.
func (a *App) checkoutNow(ctx context.Context, h handle, state *run.State, dirty bool) (*run.StartingPoint, error) {
	if wanted, err := state.WantsCheckout(dirty); !wanted {
		return nil, err
	}
	start, err := run.Start{Request: state.Start.Request, Settings: state.Settings}, error(nil)
	if start.Base, start.BaseRef, err = a.Base(ctx, ""); err == nil && dirty {
		err = a.snapshot(ctx, &start, Request{})
	}
	if err == nil {
		err = a.makeBase(ctx, &start, Request{Dirty: &dirty}, true)
	}
	if err == nil {
		start.Origin, err = h.engine.Origin(ctx, start, start.Base)
	}
	if err != nil {
		return nil, err
	}
	return &run.StartingPoint{BaseRef: start.BaseRef, Base: start.Base, Origin: start.Origin, Snapshot: start.Snapshot}, a.keepCommits(ctx, h.id, nil, start.Origin)
}
