package workspace

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"muster/internal/core/text"
	"muster/internal/work/paths"
	"muster/internal/work/proc"
)

const (
	postCheckoutHook    = "post-checkout"
	postCheckoutTimeout = 10 * time.Minute
)

// hookScripts start the user's hook with a git of its own on PATH. That git works on the private repository,
// but answers from the user's the two questions by which a hook finds the checkout, to copy files from there.
var hookScripts = map[string]string{
	postCheckoutHook: `#!/bin/sh
[ -x "$MUSTER_HOOK" ] || exit 0
unset GIT_CONFIG_PARAMETERS
MUSTER_GIT=$(command -v git) PATH=${0%/*}/bin:$PATH
export MUSTER_GIT
exec "$MUSTER_HOOK" "$@"
`,
	"bin/git": `#!/bin/sh
case " $* " in *" rev-parse "*"--git-common-dir "* | *" worktree list "*)
	if [ "$("$MUSTER_GIT" rev-parse --absolute-git-dir)" -ef "${0%/*}/../git" ]; then export GIT_DIR="$MUSTER_COMMON_DIR"; fi
esac
exec "$MUSTER_GIT" "$@"
`,
}

// postCheckout runs the user's hook as `git worktree add` would. What it makes is nobody's work.
func (w *Worktree) postCheckout(ctx context.Context, commit string) error {
	config, err := w.pool.userConfig(ctx)
	// A person who opens a stranger's branch has not asked to run its code.
	if err != nil || !w.repo.hasHook(config, postCheckoutHook) || w.state.Strict && w.strict == nil {
		return err
	}
	exit, err := w.runPostCheckout(ctx, commit)
	if err != nil {
		return err
	}
	if err := w.readyPrivate(ctx); err != nil {
		return err
	}
	if exit.Code != 0 || exit.TimedOut {
		w.addNotice("your post-checkout hook failed in a worktree: " + text.Tail(strings.TrimSpace(exit.Tail), 400))
	}
	if w.state.Room {
		if err := w.Restore(ctx); err != nil {
			return err
		}
	}
	if err := w.removeLinksToCheckout(ctx); err != nil {
		return err
	}
	made, err := w.Edited(ctx)
	// What git does not ignore goes when the worktree is reused, and must be made again.
	w.state.PostCheckoutDone, w.initialGitSettings = len(made) == 0 && !w.HasSideEffects(), w.gitSettingsFingerprint()
	return cmp.Or(err, w.MarkGenerated(made), w.setHead(commit), w.copyIndexToPrivate())
}

func (w *Worktree) runPostCheckout(ctx context.Context, commit string) (proc.Exit, error) {
	dir := filepath.Join(w.slot, "hook")
	gitDir := filepath.Join(dir, "git")
	// Hooks tell a linked worktree by its .git, which is a file.
	err := cmp.Or(paths.RemoveAll(dir), writeFiles(dir, hookScripts),
		os.Chmod(filepath.Join(dir, postCheckoutHook), 0o700), os.Chmod(filepath.Join(dir, "bin", "git"), 0o700),
		os.Rename(w.privateDir(), gitDir), writeFiles(w.Dir, map[string]string{".git": "gitdir: " + gitDir + "\n"}))
	if err != nil {
		return proc.Exit{}, err
	}
	confine, err := w.hookConfinement()
	if err != nil {
		return proc.Exit{}, err
	}
	if confine != nil {
		confine = &proc.Confinement{ReadOnly: confine.ReadOnly, Writable: append(slices.Clone(confine.Writable), dir), Strict: confine.Strict}
	}
	env := slices.Concat(w.repo.git.env, w.Env(),
		[]string{"MUSTER_HOOK=" + filepath.Join(w.repo.hooksDir, postCheckoutHook), "MUSTER_COMMON_DIR=" + w.repo.CommonDir})
	exit, err := w.repo.runWithHooks(ctx, proc.Spec{Dir: w.Dir, Env: env, Timeout: postCheckoutTimeout, Confine: confine}, "-c", "core.hooksPath="+dir, "-c", w.repo.lfsStore(ctx),
		"hook", "run", "--ignore-missing", postCheckoutHook, "--", strings.Repeat("0", len(commit)), commit, "1")
	return exit, cmp.Or(err, paths.RemoveAll(w.privateDir()), os.Rename(gitDir, w.privateDir()))
}

// removeLinksToCheckout removes the untracked links into the checkout, through which set-up would write there and checks would
// read what is not in the commit. A link to a file gives way to a copy.
func (w *Worktree) removeLinksToCheckout(ctx context.Context) error {
	tops, err := w.Untracked(ctx)
	var cut []string
	for _, top := range tops {
		err = cmp.Or(err, filepath.WalkDir(filepath.Join(w.Dir, top), func(link string, entry fs.DirEntry, err error) error {
			if err != nil || entry.Type() != fs.ModeSymlink {
				return nil
			}
			target := paths.Real(link)
			if !paths.Within(target, w.repo.Root) || paths.Below(target, paths.Real(w.slot)) {
				return nil
			}
			cut = append(cut, link[len(w.Dir)+1:])
			if info, err := os.Stat(target); err == nil && info.Mode().IsRegular() {
				return copyFile(target, link)
			}
			return os.Remove(link)
		}))
	}
	if len(cut) > 0 {
		w.addNotice("your post-checkout hook links " + text.List(cut, maxListed) + " into your checkout; a worktree gets a copy of such a file, " +
			"and lacks such a folder: have `setup` make it, or list it in .worktreeinclude")
	}
	return err
}
