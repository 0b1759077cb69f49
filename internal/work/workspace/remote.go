package workspace

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/term"

	"muster/internal/core/fail"
	"muster/internal/core/text"
	"muster/internal/work/paths"
)

// Why a call to a remote failed. Only ErrUnreachable may pass by itself.
var (
	ErrNoRemote    = fail.Invalid("there is no such remote; add it with: git remote add NAME URL")
	ErrNoRemoteRef = fail.New(fail.ToolExec, "the remote has no such branch or ref")
	ErrStale       = fail.New(fail.ToolExec, "someone else has changed the branch there, and muster never pushes over their commits")
	ErrRefused     = fail.New(fail.ToolExec, "it was refused; check your login and your rights there")
	ErrUnreachable = fail.New(fail.ToolExec, "the remote cannot be reached; check your connection and its address")
)

// unattended makes git and ssh fail where they would ask for a password.
func unattended(g git) git {
	return g.withEnv("GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never")
}

// online lets git ask for a password only if a person is there to type it.
func (r *Repo) online() git {
	g := r.git
	if g.terminal = term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stderr.Fd())); g.terminal {
		return g
	}
	return unattended(g)
}

// Push points the remote's ref at commit, if that ref is at expect; with expect "" it must not exist.
// The user's pre-push hook runs for a branch, but not for a private ref.
func (r *Repo) Push(ctx context.Context, remote, commit, ref, expect string) error {
	if !strings.HasPrefix(ref, "refs/") {
		ref = branches + ref
	}
	if commit == "" || !validRef(ref) {
		return fmt.Errorf("cannot push %q to %q", commit, ref)
	}
	g := unattended(r.git)
	if strings.HasPrefix(ref, branches) {
		g = r.online().withHooks().withEnv("LANGUAGE=en")
	} else if paths.Exists(filepath.Join(r.CommonDir, "lfs", "objects")) {
		// LFS would have sent its files from the hook.
		if err := g.run(ctx, "lfs", "push", "--", remote, commit); err != nil {
			return r.remoteError(ctx, "push to", remote, "", err)
		}
	}
	return r.push(ctx, g, remote, "--force-with-lease="+ref+":"+expect, commit+":"+ref)
}

// DeleteRemote deletes private refs from the remote. It is no error if they are gone already.
func (r *Repo) DeleteRemote(ctx context.Context, remote string, refs ...string) error {
	var refspecs []string
	for _, ref := range refs {
		if err := mustBePrivate(ref); err != nil {
			return err
		}
		refspecs = append(refspecs, ":"+ref)
	}
	for batch := range slices.Chunk(refspecs, 500) {
		if err := r.push(ctx, unattended(r.git), remote, "--no-verify", batch...); err != nil {
			return err
		}
	}
	return nil
}

func (r *Repo) push(ctx context.Context, g git, remote, option string, refspecs ...string) error {
	out, err := g.output(ctx, slices.Concat([]string{"push", "--porcelain", "--no-follow-tags", "--recurse-submodules=no", option, "--", remote}, refspecs)...)
	return r.remoteError(ctx, "push to", remote, out, err)
}

// Fetch fetches just the refspecs. It writes no FETCH_HEAD, tag or remote-tracking branch of its own accord.
func (r *Repo) Fetch(ctx context.Context, remote string, refspecs ...string) error {
	g := unattended(r.git)
	for _, refspec := range refspecs {
		from, to, _ := strings.Cut(refspec, ":")
		if to != "" && (!strings.HasPrefix(to, "refs/") || strings.HasPrefix(to, branches)) {
			return fmt.Errorf("cannot fetch into %q: muster leaves your branches alone", to)
		}
		if strings.Contains(from, branches) {
			g = r.online()
		}
	}
	if len(refspecs) == 0 {
		return nil
	}
	fetch := func() error {
		return g.run(ctx, slices.Concat([]string{"fetch", "--no-write-fetch-head", "--no-tags", "--no-prune",
			"--no-recurse-submodules", "--no-auto-gc", "--refmap=", "--", remote}, refspecs)...)
	}
	err := fetch()
	if strings.Contains(stderrOf(err), "worktrees/") || strings.Contains(stderrOf(err), "cannot lock ref") {
		// It met a worktree that was being added, or another fetch of the same ref.
		err = withWorktreeLock(ctx, r.CommonDir, fetch)
	}
	return r.remoteError(ctx, "fetch from", remote, "", err)
}

// RemoteRefs maps the full names of the remote's refs that match the patterns to what they point at.
func (r *Repo) RemoteRefs(ctx context.Context, remote string, patterns ...string) (map[string]string, error) {
	out, err := r.online().output(ctx, append([]string{"ls-remote", "--refs", "--", remote}, patterns...)...)
	return parseRefs(out), r.remoteError(ctx, "list the refs of", remote, "", err)
}

func (r *Repo) remoteError(ctx context.Context, action, remote, out string, err error) error {
	if exitCode(err) == 0 {
		return err
	}
	output := strings.TrimSpace(stderrOf(err) + "\n" + out)
	mentions := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(output, phrase) })
	}
	cause := ErrUnreachable
	config, _ := readConfig(ctx, r.git)
	switch {
	case config["remote."+remote+".url"] == "" && !strings.ContainsAny(remote, "/:"):
		return fmt.Errorf("the remote %s: %w", remote, ErrNoRemote)
	case strings.Contains(out, "(stale info)"):
		cause = ErrStale
	case mentions("couldn't find remote ref", "not our ref"):
		cause = ErrNoRemoteRef
	case exitCode(err) == 1 && !mentions("hung up", "RPC failed"),
		mentions("Authentication failed", "could not read Username", "could not read Password", "Permission denied", "Permission to",
			"error: 401", "error: 403", "Repository not found", "Host key verification failed"):
		cause = ErrRefused
	}
	return fmt.Errorf("%s %s: %w\n%s", action, remote, cause, text.Plain(output))
}

// Remotes are the user's remotes, and which of them is for what.
type Remotes struct {
	// URLs maps a remote's name to its address, as the user wrote it.
	URLs map[string]string
	// Push is where new branches go, and Base where the given branch's pull requests go; each may be "".
	Push, Base string
}

// Remotes reads what git and `gh repo set-default` have been told.
func (r *Repo) Remotes(ctx context.Context, branch string) (Remotes, error) {
	config, err := readConfig(ctx, r.git)
	remotes := Remotes{URLs: map[string]string{}, Push: config["remote.pushdefault"]}
	var names []string
	for key, value := range config {
		if name, ok := strings.CutSuffix(key, ".url"); ok && strings.HasPrefix(name, "remote.") {
			name = strings.TrimPrefix(name, "remote.")
			remotes.URLs[name], names = value, append(names, name)
		}
	}
	slices.Sort(names)
	for _, name := range names {
		if remotes.Push == "" && (name == "origin" || len(names) == 1) {
			remotes.Push = name
		}
		tracked := config["branch."+branch+".remote"] == name || strings.HasPrefix(branch, name+"/")
		if config["remote."+name+".gh-resolved"] == "base" || remotes.Base == "" && tracked {
			remotes.Base = name
		}
	}
	return remotes, err
}
