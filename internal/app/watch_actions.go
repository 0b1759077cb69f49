package app

import (
	"context"
	"errors"
	"slices"
	"time"

	"muster/internal/core/lists"
	"muster/internal/core/run"
	"muster/internal/core/watch"
	"muster/internal/engine"
	"muster/internal/publish"
)

// This file carries out what a watch has decided.

// finish lets the run work until it stops, here or in the process that has it, and reports whether it is done.
func (w *watcher) finish(ctx context.Context) (done bool, err error) {
	defer w.options.Working()()
	view, err := w.driveOrWait(ctx, w.id)
	return err == nil && view.Status == run.Done, err
}

// reopen stores a command that puts the run back to work, and with it what that is for.
func (w *watcher) reopen(ctx context.Context, ask command, round run.Round) error {
	round.Watched, w.pushAsked = true, false
	_, err := w.change(ctx, w.id, ask, takeUp(round), w.takeInAllowed(ctx))
	return err
}

func (w *watcher) takeIn(ctx context.Context, sight publish.Sight) error {
	news, err := w.publisher.RevisionFor(ctx, sight, watch.Work{})
	if err == nil {
		err = w.reopen(ctx, w.takeInCommits(ctx, news.Pushed), run.Round{})
	}
	if err == nil {
		_, err = w.finish(ctx)
	}
	return err
}

// round revises for all that is open. The base comes first, since CI tests the branch merged with it.
func (w *watcher) round(ctx context.Context, sight publish.Sight, work watch.Work) error {
	news, err := w.publisher.RevisionFor(ctx, sight, work)
	if err != nil {
		return err
	}
	w.result.Rounds++
	if sight.MovedBase != "" {
		err := w.reopen(ctx, w.onBranch(ctx, func(r loaded, branch run.Branch) ([]run.Event, error) {
			branch.Replacement = news.Pushed
			return r.Sync(sight.MovedBase, branch)
		}), run.Round{})
		if err != nil {
			return err
		}
		if done, err := w.finish(ctx); !done || work.Empty() {
			return err
		}
		news.Pushed = ""
	}
	if err = w.reopen(ctx, w.revise(ctx, Message{Text: news.Feedback}, news), news.Round); err == nil {
		_, err = w.finish(ctx)
	}
	return err
}

// push follows the person's flags at first. Later it leaves the pull request the shape that it has.
func (w *watcher) push(ctx context.Context, sight publish.Sight) error {
	options := w.options.Options
	if !w.pushAsked && sight.Pull.State == publish.Open {
		options.Draft, options.Stack = sight.Pull.Draft, false
	}
	done, err := w.Publish(ctx, w.id, options)
	if w.pushCut = err != nil; err != nil {
		return err
	}
	w.options.Say(done.String() + ": " + done.URL)
	done.Created = done.Created || w.result.Created
	w.result.Publication, w.pushAsked = done, false
	return nil
}

func (w *watcher) repliesDue() []run.PullReply {
	return lists.Filter(w.publisher.State.RepliesDue(), func(reply run.PullReply) bool { return !slices.Contains(w.refused, reply.Key) })
}

// reply posts what is due. One that is refused, as in a locked conversation, is left for the next watch.
func (w *watcher) reply(ctx context.Context, sight publish.Sight) error {
	for i, reply := range w.repliesDue() {
		// GitHub asks for a second between requests that write.
		if err := engine.Sleep(ctx, time.Duration(min(i, 1))*time.Second); err != nil {
			return err
		}
		err := w.publisher.Reply(ctx, sight, reply)
		if _, passing := errors.AsType[*publish.Unavailable](err); passing || ctx.Err() != nil {
			return err
		}
		if err != nil {
			w.refused = append(w.refused, reply.Key)
			w.Notice(err.Error())
			continue
		}
		w.result.Replies++
		if reply.Thread == "" {
			w.options.Say("replied in the conversation")
		} else {
			w.options.Say("replied to a thread")
		}
	}
	return nil
}
