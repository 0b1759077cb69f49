package workspace

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/work/paths"
)

// A worktree's .git is a private repository, for agents, checks and hooks to use as they like.
// It borrows the user's objects, and starts with copies of their settings, refs and hooks.
// It is written as plain files, which is much quicker than a clone, and written anew for each lease.

// checkoutPathFile is the file in a private repository that names the user's checkout.
const checkoutPathFile = "muster-checkout"

func (w *Worktree) privateDir() string { return filepath.Join(w.Dir, ".git") }

func (w *Worktree) privateGit() git { return w.repo.inRepository(w.Dir) }

// renewPrivate replaces the private repository with one whose HEAD is commit, and whose index is muster's.
func (w *Worktree) renewPrivate(ctx context.Context, commit string) error {
	config, err := w.repoConfig(ctx)
	if err != nil {
		return err
	}
	refs, err := w.pool.refs.get(func() (map[string]string, error) { return w.repo.refFiles(ctx) })
	if err != nil {
		return err
	}
	if w.state.StampHadSideEffects {
		w.state.Stamp = ""
	}
	defer func() { w.initialGitSettings = w.gitSettingsFingerprint() }()
	dir, common := w.privateDir(), w.repo.CommonDir
	if err := paths.RemoveAll(dir); err != nil {
		return err
	}
	var errs []error
	for _, folder := range []string{"objects/info", "refs/heads", "info"} {
		errs = append(errs, os.MkdirAll(filepath.Join(dir, folder), 0o777))
	}
	copies := map[string]string{"shallow": common, "info/exclude": common, "info/attributes": common, "info/grafts": common, "hooks": common}
	if !w.state.Room {
		copies["info/sparse-checkout"] = w.repo.gitDir
	}
	for name, from := range copies {
		errs = append(errs, w.copyAll(filepath.Join(from, name), filepath.Join(dir, name)))
	}
	if hooks := filepath.Join(dir, "hooks"); !paths.Exists(hooks) {
		errs = append(errs, os.Mkdir(hooks, 0o777))
	}
	return errors.Join(append(errs, writeFiles(dir, refs), writeFiles(dir, map[string]string{"config": w.privateConfig(config)}),
		w.copyKeys(config, dir), w.pointAtCheckout(), w.setHead(commit), w.copyIndexToPrivate())...)
}

func (p *Pool) userConfig(ctx context.Context) ([]setting, error) {
	return p.config.get(func() ([]setting, error) { return listConfig(ctx, p.repo.git.withHooks()) })
}

// repoConfig returns the user's settings that a private repository may have.
func (w *Worktree) repoConfig(ctx context.Context) ([]setting, error) {
	config, err := w.pool.userConfig(ctx)
	if w.state.Strict {
		config = withoutLogins(config)
	}
	return config, err
}

// pointAtCheckout tells the private repository where the user's is, which may have been moved.
func (w *Worktree) pointAtCheckout() error {
	if !paths.IsFolder(filepath.Join(w.privateDir(), "objects")) {
		return nil
	}
	// Only git itself reads a path in quotes, and a project's build may use a library instead.
	objects := filepath.Join(w.repo.CommonDir, "objects")
	if strings.Contains(objects, "\n") {
		objects = `"` + escape(objects) + `"`
	}
	return writeFiles(w.privateDir(), map[string]string{"objects/info/alternates": objects + "\n", checkoutPathFile: w.repo.Root + "\n"})
}

// setHead puts the private repository at commit, on the run's branch if there is one.
func (w *Worktree) setHead(commit string) error {
	if w.state.Branch == "" {
		return writeFiles(w.privateDir(), map[string]string{"HEAD": commit + "\n"})
	}
	ref := branches + w.state.Branch
	return writeFiles(w.privateDir(), map[string]string{"HEAD": "ref: " + ref + "\n", ref: commit + "\n"})
}

// copyIndexToPrivate gives the git that agents, checks and hooks run a copy of muster's index.
func (w *Worktree) copyIndexToPrivate() error {
	return copyFile(w.index(), filepath.Join(w.privateDir(), "index"))
}

// refFiles returns the files that hold the user's branches and tags in a git folder, by name.
func (r *Repo) refFiles(ctx context.Context) (map[string]string, error) {
	out, err := r.git.output(ctx, "for-each-ref", "--format=%(objectname) %(refname)%09%(symref)",
		branches, "refs/tags/", "refs/remotes/", "refs/notes/", "refs/replace/")
	files := map[string]string{}
	var packed strings.Builder // With no header, since libraries refuse one that does not promise peeled tags.
	for line := range strings.Lines(out) {
		if ref, target, _ := strings.Cut(line, "\t"); target == "\n" {
			packed.WriteString(ref + "\n")
		} else if _, name, ok := strings.Cut(ref, " "); ok {
			files[name] = "ref: " + target
		}
	}
	files["packed-refs"] = packed.String()
	return files, err
}

// copyKeys copies the folders in which filters keep their keys, such as .git/git-crypt.
// A link would let `git-crypt lock` in a worktree delete the user's key.
func (w *Worktree) copyKeys(config []setting, to string) error {
	var errs []error
	for _, s := range config {
		section, name, _ := s.parts()
		if section != "filter" || !filepath.IsLocal(name) || slices.Contains(contentFilters, name) {
			continue
		}
		for _, gitDir := range []string{w.repo.gitDir, w.repo.CommonDir} {
			if from := paths.Real(filepath.Join(gitDir, name)); paths.IsFolder(from) && !paths.Exists(filepath.Join(to, name)) {
				errs = append(errs, w.copyAll(from, filepath.Join(to, name)))
			}
		}
	}
	return errors.Join(errs...)
}

// contentFilters are filters whose folders hold content. LFS finds the user's through the borrowed objects.
var contentFilters = []string{"lfs", "annex", "fat", "media"}

// copyAll copies a file or folder of the user's git folder, if there is one.
func (w *Worktree) copyAll(from, to string) error {
	return filepath.WalkDir(from, func(file string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrPermission):
			return nil
		case err != nil, entry.IsDir(), strings.HasSuffix(file, ".sample"):
			return err
		}
		return w.copyIn(file, to+strings.TrimPrefix(file, from))
	})
}

// privateConfig is the repository's configuration in one flat file, which any library can read.
// It also has what the user's global one includes only for this checkout, such as their address at work.
func (w *Worktree) privateConfig(config []setting) string {
	var file strings.Builder
	own := w.privateSettings(config)
	copied, includer := map[string]bool{}, ""
	for _, s := range config {
		section, _, _ := s.parts()
		if s.origin == includer {
			includer = ""
		}
		_, replaced := own[s.key]
		switch {
		case includer == "" && (strings.HasPrefix(s.key, "includeif.gitdir") || strings.HasPrefix(s.key, "includeif.onbranch")):
			includer = s.origin
		case s.scope == "command", replaced, slices.Contains([]string{"include", "includeif", "extensions"}, section):
		case s.scope == "local", s.scope == "worktree", includer != "", copied[s.key]:
			copied[s.key] = true
			file.WriteString(s.String())
		}
	}
	for _, key := range slices.Sorted(maps.Keys(own)) {
		if own[key] != "" {
			file.WriteString(setting{key: key, value: own[key]}.String())
		}
	}
	return file.String()
}

// privateSettings are those that differ from the user's. An empty one is left out.
func (w *Worktree) privateSettings(config []setting) map[string]string {
	own := map[string]string{
		"core.repositoryformatversion": "0", "core.bare": "false", "core.worktree": "", "core.logallrefupdates": "true",
		"core.fsmonitor": "false", "core.splitindex": "false", "index.sparse": "false", "gc.auto": "0", "maintenance.auto": "false",
	}
	for _, forced := range w.exactSettings() {
		key, value, _ := strings.Cut(strings.ToLower(forced), "=")
		own[key] = value
	}
	for _, s := range config {
		switch s.key {
		case "extensions.objectformat", "extensions.partialclone":
			own[s.key], own["core.repositoryformatversion"] = s.value, "1"
		case "core.hookspath":
			// An install script writes its hooks where this says.
			if delete(own, s.key); filepath.IsAbs(s.value) {
				if inside := w.inWorktree(s.value); inside != "" {
					own[s.key] = inside
				}
			}
		}
	}
	return own
}

// lfsStore is a setting that has LFS keep content where the user's repository finds it.
func (r *Repo) lfsStore(ctx context.Context) string {
	config, _ := readConfig(ctx, r.git)
	store := cmp.Or(config["lfs.storage"], "lfs")
	if !filepath.IsAbs(store) {
		store = filepath.Join(r.CommonDir, store)
	}
	return "lfs.storage=" + store
}

// importObjects copies a commit or tree from the private repository into the user's, which has the known commits already.
func (w *Worktree) importObjects(ctx context.Context, object string, known ...string) error {
	for _, commit := range distinctCommits(known) {
		object += "\n^" + commit
	}
	pack := []string{"pack-objects", "--quiet", "--revs", "--local", "--missing=allow-any", "--stdout"}
	err := w.privateGit().withStdin(object+"\n").stream(ctx, pack, func(in *bufio.Reader) error {
		g := w.repo.git
		g.stdin = in
		return g.run(ctx, "unpack-objects", "-q")
	})
	if err != nil {
		return fmt.Errorf("copy from the worktree's own repository: %w", err)
	}
	return nil
}
