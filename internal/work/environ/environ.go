// Package environ makes the environment of commands in a worktree: the person's
// own, but with nothing in it that leads into their checkout.
//
// A path in the checkout becomes the same path in the worktree. A file that git ignores
// is missing there, so the checkout's is used, unless it may be the project's own code.
package environ

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/config"
	"muster/internal/core/lists"
	"muster/internal/core/text"
)

// Checkout is what the person's environment has to do with their checkout. Its methods may be called side by side.
type Checkout struct {
	*locator
	env variables
	// mentions are the places in each variable that name the checkout.
	mentions map[string][]mention
	// shims are the scripts to add to PATH, by the folder that they stand beside.
	shims map[string][]shim
	// ignored are the paths that variables name and git ignores, and whether a worktree may have a copy of each.
	ignored map[string]bool
	// lendsTo, unless nil, picks the variables whose ignored files a worktree gets.
	lendsTo func(variable string) bool
	envrc   *envrc
	notices []string
}

// Read looks at the checkout at root, and at the person's environment. It runs an .envrc that they have allowed.
func Read(ctx context.Context, root string, env []string) *Checkout {
	c := &Checkout{env: parse(env), mentions: map[string][]mention{}}
	c.locator = newLocator(root, c.env["HOME"], config.Home(env))
	c.loadEnvrc(ctx)
	delete(c.env, "OLDPWD")
	for name, value := range c.env {
		if found := c.find(value); len(found) > 0 && !isPersonal(name) {
			c.mentions[name] = found
		}
	}
	c.findUsable(ctx)
	return c
}

// LendingOnlyTo returns the same, but where a worktree gets a copy of an ignored file, which may be a key, only for the variables that are picked.
func (c *Checkout) LendingOnlyTo(picked func(variable string) bool) *Checkout {
	narrowed := *c
	narrowed.lendsTo = picked
	return &narrowed
}

// Variables returns the person's environment, with what their .envrc adds.
func (c *Checkout) Variables() []string { return c.env.list() }

// isPersonal reports whether a variable is about the person or their tools' logins, wherever it points.
func isPersonal(name string) bool {
	return text.HasAnyPrefix(name, "MUSTER_", "XDG_", "DIRENV_", "SSH_", "GIT_CONFIG_GLOBAL") ||
		slices.Contains([]string{"HOME", "PWD", "TMPDIR", "ZDOTDIR", "GNUPGHOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "GH_CONFIG_DIR", "_"}, name)
}

// In returns the environment for the worktree dir, and what the person should
// know about it. Its helper files are written anew in a folder of scratch, which
// is outside dir and for dir alone. python says that the commit has Python files.
func (c *Checkout) In(ctx context.Context, dir, scratch string, python bool) (env, notices []string, err error) {
	w := worktree{Checkout: c, dir: dir, helpers: filepath.Join(scratch, "environ"), env: maps.Clone(c.env), notices: slices.Clone(c.notices)}
	if err := errors.Join(ctx.Err(), os.RemoveAll(w.helpers)); err != nil {
		return nil, nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(c.mentions)) {
		w.env[name] = w.rewrite(name)
	}
	w.addShims()
	w.separateBuilds()
	w.allowEnvrc()
	if python {
		w.redirectImports()
	}
	if w.err != nil {
		return nil, nil, fmt.Errorf("prepare the worktree's environment: %w", w.err)
	}
	w.env["PWD"] = dir
	return w.env.list(), w.notices, nil
}

// worktree is the environment for one worktree, while it is being made.
type worktree struct {
	*Checkout
	dir, helpers string
	env          variables
	notices      []string
	err          error
}

func (w *worktree) has(path string) bool { return exists(filepath.Join(w.dir, path)) }

func (w *worktree) notice(format string, args ...any) {
	w.notices = append(w.notices, text.Plain(fmt.Sprintf(format, args...)))
}

// write makes a helper file, and returns its path.
func (w *worktree) write(name string, content []byte, mode os.FileMode) string {
	path := filepath.Join(w.helpers, name)
	w.err = errors.Join(w.err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, mode))
	return path
}

// rewrite returns a variable's value with the worktree in the checkout's place.
func (w *worktree) rewrite(name string) string {
	value := w.Checkout.env[name]
	for _, m := range slices.Backward(w.mentions[name]) {
		rewritten := filepath.Join(w.dir, m.path)
		switch copyable, ignored := w.ignored[m.path]; {
		case w.has(m.path):
		case ignored && w.holdsHome:
			continue
		case name == "GOWORK":
			return "" // Go would refuse to run.
		case copyable && (w.lendsTo == nil || w.lendsTo(name)):
			content, err := os.ReadFile(filepath.Join(w.root, m.path))
			if err == nil {
				rewritten = w.write(filepath.Join("borrowed", m.path), content, 0o600)
			}
		case ignored && name != "PATH" && !w.isDependency(m.path):
			w.notice("%s names %s, which git ignores, so a worktree lacks it: have `setup` make it, or list it in .worktreeinclude", name, m.path)
		}
		value = value[:m.start] + rewritten + value[m.end:]
	}
	return value
}

// variables is an environment, by name.
type variables map[string]string

func parse(env []string) variables {
	v := variables{}
	for _, pair := range env {
		if name, value, ok := strings.Cut(pair, "="); ok {
			v[name] = value
		}
	}
	return v
}

func (v variables) list() []string {
	return lists.Map(slices.Sorted(maps.Keys(v)), func(name string) string { return name + "=" + v[name] })
}

// prepend puts a folder first in a search path. An empty entry would name the current folder.
func (v variables) prepend(name, folder string) {
	if v[name] != "" {
		folder += ":" + v[name]
	}
	v[name] = folder
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
