package step

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"muster/internal/work/deps"
	"muster/internal/work/detect"
	"muster/internal/work/paths"
)

// A command of the person's own may make something for a judge to look at. A judge's worktree
// keeps nothing, so the ignored files that each command leaves are kept beside the run's worktrees.

const productsKey = "products"

func (t *try) productsDir() string { return filepath.Join(t.Pool.Dir(), productsKey) }

// keepProducts replaces what was kept of the command by what the worktree now holds.
func (t *try) keepProducts(ctx context.Context, command string) error {
	made, err := t.tree.Ignored(ctx)
	if err != nil {
		return err
	}
	// Set-up brings the dependencies, but cargo keeps its programs among them.
	made = slices.DeleteFunc(made, func(file string) bool {
		return detect.IsDependencyFolder(os.DirFS(t.tree.Dir), file) && path.Base(file) != "target"
	})
	tree, err := t.Repo.Tree(ctx, t.tree.commit)
	if err != nil {
		return err
	}
	// The names sort by time, since two commands may write to one folder.
	name := fmt.Sprintf("-%.8x", sha256.Sum256([]byte(command)))
	earlier, _ := os.ReadDir(t.productsDir())
	for _, entry := range earlier {
		if strings.HasSuffix(entry.Name(), name) {
			_ = paths.RemoveAll(filepath.Join(t.productsDir(), entry.Name())) // What is left is copied over.
		}
	}
	store := deps.Store{Dir: filepath.Join(t.productsDir(), fmt.Sprint(time.Now().UnixNano(), name))}
	if err := store.Keep(ctx, productsKey, t.tree.Dir, deps.Kept{Built: made, Tree: tree}); err != nil {
		fmt.Fprintln(t.log, "What the command made could not be kept for the judges:", err)
	}
	return nil
}

// addProducts copies in what was made from the worktree's very files or, without current, from others.
// Those go in before set-up, so that they do not replace what it builds.
func (t *try) addProducts(ctx context.Context, current bool) error {
	commands, _ := os.ReadDir(t.productsDir())
	if len(commands) == 0 {
		return nil
	}
	tree, err := t.Repo.Tree(ctx, t.tree.commit)
	if err != nil {
		return err
	}
	for _, command := range commands {
		store := deps.Store{Dir: filepath.Join(t.productsDir(), command.Name())}
		if kept, ok := store.Look(productsKey); ok && (kept.Tree == tree) == current {
			if _, _, err := store.Lend(ctx, productsKey, t.tree.Dir, deps.Throwaway, true); err != nil {
				return err
			}
		}
	}
	// The commit may have a file that was ignored then.
	return t.tree.Restore(ctx)
}
