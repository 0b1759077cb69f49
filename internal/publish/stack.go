package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"muster/internal/core/fail"
	"muster/internal/core/run"
	"muster/internal/work/workspace"
)

// A stack is the run's branch with its commits sorted by epic, and its files unchanged.
// Each epic but the last ends at a private ref, which is pushed as a branch of its own.

func (p *Publisher) layerRef(epic int) string { return p.ref("stack/" + strconv.Itoa(epic+1)) }

// epics lists the run's epics in the order in which their first tasks may start.
func epics(state *run.State) []string {
	var names []string
	for _, stage := range state.Stages {
		if stage.Task != nil && !slices.Contains(names, stage.Task.Epic) {
			names = append(names, stage.Task.Epic)
		}
	}
	return names
}

type layer struct{ epic, branch, commit string }

// layers returns the lower parts of the stack that ends at top, or none if that is not one.
func (p *Publisher) layers(ctx context.Context, top string) ([]layer, error) {
	refs, err := p.Repo.Refs(ctx, p.ref("stack/"))
	var layers []layer
	for i, epic := range epics(p.State) {
		if commit := refs[p.layerRef(i)]; p.contains(ctx, top, commit) {
			layers = append(layers, layer{cmp.Or(epic, "Other tasks"), fmt.Sprintf("%s-part-%d", p.State.Start.Branch, i+1), commit})
		}
	}
	return layers, err
}

// restack sorts the branch into a stack, unless it is one.
func (p *Publisher) restack(ctx context.Context) error {
	if layers, err := p.layers(ctx, p.State.Tip); err != nil || layers != nil {
		return err
	}
	if len(epics(p.State)) < 2 {
		p.Notice("the work is not split into several epics, so it is one pull request")
		return nil
	}
	if err := p.State.MayReorder(p.Branch); err != nil {
		return err
	}
	if p.project.Fork {
		return fail.Invalid("each branch of a stack must be in %s, and %s is a fork\npush there with --remote %s, or leave out --stack", p.project.Name, p.project.PushRemote, p.project.BaseRemote)
	}
	ends, err := p.sortByEpic(ctx)
	if err != nil {
		return err
	}
	top := ends[len(ends)-1]
	if top != p.State.Tip {
		if err := p.Repo.SetRef(ctx, p.ref("unsorted"), p.State.Tip); err != nil {
			return err
		}
		tip := p.State.Tip
		if p.State, err = p.Change(ctx, func(state *run.State) ([]run.Event, error) { return state.Reorder(tip, top, p.Branch) }); err != nil {
			return err
		}
		if err := p.UpdateBranch(ctx, p.State); err != nil {
			return err
		}
		p.Branch.At = top
	}
	below := p.State.TipBase
	for i, end := range ends {
		if end != below && end != top {
			err = errors.Join(err, p.Repo.SetRef(ctx, p.layerRef(i), end))
		}
		below = end
	}
	return err
}

// sortByEpic replays the branch an epic at a time, and returns where each ends. A commit
// that needs a later epic's task, or does not apply without it, goes with that epic.
func (p *Publisher) sortByEpic(ctx context.Context) (ends []string, err error) {
	left, err := p.Repo.Log(ctx, p.State.TipBase, p.State.Tip)
	if err != nil {
		return nil, err
	}
	names, tasks := epics(p.State), p.tasksOf(ctx, left)
	// Documents come before every task, and go first. What follows the tasks goes last.
	firstTask := slices.IndexFunc(left, func(c workspace.Commit) bool { return tasks[c.ID] != nil })
	at := p.State.TipBase
	if firstTask > 0 {
		at, left = left[firstTask-1].ID, left[firstTask:]
	}
	for i := range names {
		var later []workspace.Commit
		for _, commit := range left {
			stage, picked := tasks[commit.ID], ""
			waits := func(other workspace.Commit) bool {
				return tasks[other.ID] != nil && slices.Contains(stage.Needs, tasks[other.ID].ID)
			}
			if i == len(names)-1 || stage != nil && slices.Index(names, stage.Task.Epic) <= i && !slices.ContainsFunc(later, waits) {
				if picked, err = p.Repo.Pick(ctx, commit, at); err != nil {
					return nil, err
				}
			}
			if at = cmp.Or(picked, at); picked == "" {
				later = append(later, commit)
			}
		}
		left, ends = later, append(ends, at)
	}
	rest, err := p.Repo.Change(ctx, at, p.State.Tip)
	if err == nil && len(rest.Files) > 0 {
		ends[len(ends)-1], err = p.Repo.CommitWithoutHooks(ctx, p.State.Tip, p.State.Title(), at)
	}
	return ends, err
}

// tasksOf maps commits to the tasks that made them. One that `sync` has rebased is known by its message.
func (p *Publisher) tasksOf(ctx context.Context, commits []workspace.Commit) map[string]*run.Stage {
	tasks := map[string]*run.Stage{}
	for _, stage := range p.State.Stages {
		if stage.Task == nil || stage.Commit == "" || stage.Status != run.Done {
			continue
		}
		i := slices.IndexFunc(commits, func(c workspace.Commit) bool { return c.ID == stage.Commit })
		if i < 0 {
			made, _ := p.Repo.Log(ctx, stage.Onto, stage.Commit)
			i = slices.IndexFunc(commits, func(c workspace.Commit) bool {
				return len(made) == 1 && c.Message == made[0].Message && tasks[c.ID] == nil
			})
		}
		if i >= 0 {
			tasks[commits[i].ID] = stage
		}
	}
	return tasks
}

// publishLayers pushes the lower parts of a stack, and returns the pull requests of those that are not merged or closed.
func (p *Publisher) publishLayers(ctx context.Context, top, base string, draft bool) ([]PullRequest, error) {
	layers, err := p.layers(ctx, top)
	if err != nil {
		return nil, err
	}
	var made []PullRequest
	for i, l := range layers {
		pull, err := p.pull(ctx, l.branch, func(pull Pull) bool {
			return pull.Commit == l.commit || p.State.Published != nil && p.State.Published.URL != ""
		})
		if err != nil {
			return made, err
		}
		if pull.State == Merged || pull.State == Closed {
			continue
		}
		there, err := p.fetch(ctx, p.project.PushRemote, l.branch)
		switch {
		case err == nil && there == "":
			err = p.Repo.Push(ctx, p.project.PushRemote, l.commit, l.branch, "")
		case err == nil && !p.contains(ctx, there, l.commit):
			err = p.taken(l.branch)
		case err == nil && there != l.commit:
			p.Notice(l.branch + " has commits that the run has not seen; they stay, and are not verified")
		}
		if err != nil {
			return made, err
		}
		body := fmt.Sprintf("Part %d of %d of a stack. Its top, `%s`, has the report. The parts were checked together, and this one not by itself.", i+1, len(layers)+1, p.State.Start.Branch)
		one, err := p.propose(ctx, pull, l.commit, Proposal{Branch: l.branch, Title: l.epic + ": " + p.State.Title(), Body: body, Base: base, Draft: draft})
		if err != nil {
			return made, err
		}
		made, base = append(made, one), l.branch
	}
	return made, nil
}
