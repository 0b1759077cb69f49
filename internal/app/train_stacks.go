package app

import (
	"context"
	"errors"
	"fmt"

	"muster/internal/config"
	"muster/internal/core/fail"
	"muster/internal/core/lists"
	"muster/internal/core/run"
	"muster/internal/core/settings"
	"muster/internal/core/text"
	"muster/internal/core/train"
	"muster/internal/work/sandbox"
	"muster/internal/work/step"
	"muster/internal/work/workspace"
)

// stacker is the train.Stacker of one MergeAll, whose context it keeps. It merges and checks away from the checkout.
type stacker struct {
	ctx      context.Context
	app      *App
	merger   *workspace.Merger
	executor *step.Executor
	// views are all runs, oldest first, and deliveries the work of those that take part.
	views      []run.View
	deliveries map[string]delivery
	// base is the commit that each stack is a change to, and settings are the checkout's.
	base     string
	settings settings.Settings
	known    []run.KnownFailure
	// stacks are those that have merged, by their train.Key.
	stacks map[string]*checkedStack
}

type checkedStack struct {
	workspace.Stack
	checks []run.CheckResult
}

func (a *App) newStacker(ctx context.Context, merger *workspace.Merger, views []run.View, boarding []delivery) (s *stacker, err error) {
	if err := merger.MustBeIdle(); err != nil {
		return nil, err
	}
	s = &stacker{
		ctx: ctx, app: a, merger: merger, executor: a.Executor(ChecksPool), views: views,
		deliveries: map[string]delivery{}, stacks: map[string]*checkedStack{train.Key(nil): {Stack: merger.Head}},
	}
	if s.base, err = merger.Before(ctx); err != nil {
		return nil, err
	}
	planner, err := a.PlannerAt(ctx, Options{}, s.base)
	if err != nil {
		return nil, err
	}
	s.settings = planner.Settings
	if suite, notRun := s.settings.SuiteNotRun(); notRun {
		return nil, fail.New(fail.ToolExec, "nothing was merged, because the main suite cannot run here: %s\nprovide what it needs, or list what can run under `checks` in muster.yaml", suite)
	}
	s.known, err = a.Store.KnownFailures()
	for _, d := range boarding {
		// The repository forgets a failure once any run has mended it, though that run may not be merged.
		s.deliveries[d.id()], s.known = d, lists.Union(s.known, d.state.Known()...)
	}
	return s, err
}

// close removes the clean rooms, unless another process is using them and will do so itself.
func (s *stacker) close() { _ = s.executor.Tidy(context.WithoutCancel(s.ctx)) }

func (s *stacker) last(ids []string) train.Last {
	n := len(ids) - 1
	return train.Last{Start: s.deliveries[ids[n]].state.Start, Onto: s.merger.Branch, Beneath: ids[:n]}
}

func (s *stacker) Merge(ids []string) (*train.Refusal, error) {
	last := s.last(ids)
	d, onto := s.deliveries[last.ID], s.stacks[train.Key(last.Beneath)].Stack
	if refusal, err := s.lacksBase(onto, last); refusal != nil || err != nil {
		return refusal, err
	}
	d.incoming.Mend = func(merge workspace.TreeMerge) (workspace.TreeMerge, error) {
		return step.RejoinRecords(s.ctx, s.app.Repo, d.state.Settings, d.work.Commit, merge.Onto, merge)
	}
	stack, err := s.merger.Add(s.ctx, onto, d.incoming)
	if conflict, ok := errors.AsType[*workspace.ConflictError](err); ok {
		return last.Conflicts(conflict.Files), nil
	}
	if overwrite, ok := errors.AsType[*workspace.OverwriteError](err); ok {
		return train.Overwrites(overwrite.Files), nil
	}
	if hook, ok := errors.AsType[*workspace.HookError](err); ok {
		return train.RefusedByGit(hook.Error(), "mend that, or merge with a message of your own: git merge -m MESSAGE "+last.Branch), nil
	}
	if unsigned, ok := errors.AsType[*workspace.UnsignedError](err); ok {
		return train.RefusedByGit(unsigned.Why(), "take it all the same with: git merge --no-verify-signatures "+last.Branch), nil
	}
	s.stacks[train.Key(ids)] = &checkedStack{Stack: stack}
	return nil, err
}

// lacksBase refuses a run that would bring along work from before it, which the stack does not have in any form.
func (s *stacker) lacksBase(onto workspace.Stack, last train.Last) (*train.Refusal, error) {
	inherited, err := s.app.inherited(s.ctx, onto, s.deliveries[last.ID])
	if err != nil || len(inherited) == 0 {
		return nil, err
	}
	commits := lists.Map(inherited, func(c workspace.Commit) string { return c.ID })
	if has, err := s.hasWorkOf(onto, commits[len(commits)-1]); has || err != nil {
		return nil, err
	}
	return last.LacksBase(commits, s.views), nil
}

// hasWorkOf says whether the stack has all that a commit's history changed since the two parted, as after a squash or an amended message.
func (s *stacker) hasWorkOf(stack workspace.Stack, commit string) (bool, error) {
	base, err := s.app.Repo.MergeBase(s.ctx, stack.Commit, commit)
	if err != nil {
		return false, err
	}
	if base == "" { // Each run of a repository with no commit starts from an empty one of its own.
		listing, err := s.app.Repo.List(s.ctx, commit)
		return len(listing.Files) == 0, err
	}
	fates, err := s.app.landed(s.ctx, workspace.Landing{Base: base, Commit: commit, Targets: []string{stack.Commit}})
	return err == nil && fates[0].Landed, err
}

func (s *stacker) Check(ids []string) (*train.Refusal, error) {
	stack := s.stacks[train.Key(ids)]
	changed, err := s.app.Repo.ChangedFiles(s.ctx, s.base, stack.Commit)
	if err != nil {
		return nil, err
	}
	var stacked settings.Settings
	for _, file := range lists.Filter(changed, config.IsProjectFile) {
		content, present, err := s.app.Repo.ReadFile(s.ctx, stack.Commit, file)
		if err != nil {
			return nil, err
		}
		if !present {
			continue
		}
		if stacked, err = config.Parse(s.app.Root(), file, []byte(content)); err != nil {
			return s.last(ids).Broken(err.Error()), nil
		}
	}
	with := train.Settings(s.settings, stacked, lists.Map(ids, func(id string) *run.State { return s.deliveries[id].state }))
	if err := sandbox.Check(with.Sandbox); err != nil {
		return nil, err
	}
	s.app.Notice(fmt.Sprintf("checking your branch with %s: %s", text.Count(len(ids), "run"), text.List(ids, 8)))
	results, notices, err := s.executor.CheckChange(s.ctx, with, s.base, stack.Commit, changed)
	if err != nil {
		return nil, err
	}
	for _, words := range notices {
		s.app.Notice(s.app.Masker().Mask(words))
	}
	stack.checks = results
	return s.last(ids).Verdict(results, with, s.known), nil
}
