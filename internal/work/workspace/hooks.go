package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/work/paths"
	"muster/internal/work/proc"
)

// acceptedMessage returns the first of the messages that the checkout's hooks accept, as they leave it.
// If they refuse all, the error is their *HookError for the first. source is as githooks(5) has it.
func (r *Repo) acceptedMessage(ctx context.Context, source string, messages []string) (string, error) {
	dir, err := os.MkdirTemp("", "muster-message-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	var first error
	for i, message := range messages {
		if slices.Contains(messages[:i], message) {
			continue
		}
		message, err = r.runMessageHooks(ctx, filepath.Join(paths.Real(dir), "COMMIT_EDITMSG"), source, message)
		if _, refused := errors.AsType[*HookError](err); !refused {
			return message, err
		}
		first = cmp.Or(first, err)
	}
	return "", first
}

func (r *Repo) runMessageHooks(ctx context.Context, file, source, message string) (string, error) {
	message, err := cleanMessage(message)
	if err == nil {
		err = os.WriteFile(file, []byte(message+"\n"), 0o600)
	}
	if err == nil {
		err = r.runHook(ctx, r.Root, "prepare-commit-msg", file, source)
	}
	if err == nil {
		err = r.runHook(ctx, r.Root, "commit-msg", file)
	}
	if err != nil {
		return "", err
	}
	return cleanMessage(readLine(file))
}

// HookError is the refusal of one of the user's hooks.
type HookError struct{ Output string }

func (e *HookError) Error() string { return "a git hook refused the commit:\n" + e.Output }

// hasHook reports whether the user has a hook of one of the names: as a file or, as newer gits allow, in their configuration.
func (r *Repo) hasHook(config []setting, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		info, err := os.Stat(filepath.Join(r.hooksDir, name))
		return err == nil && info.Mode()&0o111 != 0 || slices.ContainsFunc(config, func(s setting) bool {
			section, _, key := s.parts()
			return section == "hook" && key == "event" && s.value == name
		})
	})
}

// runWithHooks runs a git command that runs hooks: always the checkout's, never an agent's edits of them.
// With no Env in spec, they get muster's own.
func (r *Repo) runWithHooks(ctx context.Context, spec proc.Spec, args ...string) (proc.Exit, error) {
	if spec.Env = Env(spec.Env); spec.Env == nil {
		spec.Env = r.git.env
	}
	spec.Args = slices.Concat([]string{"git", "-c", "core.hooksPath=" + r.hooksDir}, baseOptions, args)
	return proc.Run(ctx, spec)
}

func (r *Repo) runHook(ctx context.Context, dir, hook string, args ...string) error {
	if config, err := listConfig(ctx, r.git); err != nil || !r.hasHook(config, hook) {
		return err
	}
	exit, err := r.runWithHooks(ctx, proc.Spec{Dir: dir}, slices.Concat([]string{"hook", "run", "--ignore-missing", hook, "--"}, args)...)
	if err == nil && exit.Code != 0 {
		err = &HookError{Output: fmt.Sprintf("%s: %s", hook, strings.TrimSpace(exit.Tail))}
	}
	return err
}

// runPreMergeHook runs pre-merge-commit in a worktree that has the merge staged.
func (r *Repo) runPreMergeHook(ctx context.Context, tree, head string) (err error) {
	const hook = "pre-merge-commit"
	if config, err := listConfig(ctx, r.git); err != nil || !r.hasHook(config, hook) {
		return err
	}
	merged, err := r.commitAsMuster(ctx, tree, "Checkpoint of a merge", head)
	if err != nil {
		return err
	}
	home, err := os.MkdirTemp("", "muster-merge-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(home)
	pool := r.Pool(home, "merge")
	defer func() { err = errors.Join(err, pool.Remove(context.WithoutCancel(ctx))) }()
	w, err := pool.Lease(ctx, Want{Commit: merged})
	if err != nil {
		return err
	}
	defer w.Release()
	if err := w.setHead(head); err != nil {
		return err
	}
	return r.runHook(ctx, w.Dir, hook)
}
