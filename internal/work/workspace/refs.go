package workspace

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/core/fail"
	"muster/internal/work/paths"
)

const (
	branches    = "refs/heads/"
	privateRefs = "refs/muster/"
)

// Why MoveBranch leaves a branch where it is.
var (
	ErrCheckedOut = fail.New(fail.ToolExec, "it is checked out, and muster never changes a checkout: switch to another branch there, then try again")
	ErrMoved      = fail.New(fail.ToolExec, "someone else has changed it meanwhile")
)

// RunRefs is the prefix of a run's private refs.
func RunRefs(run string) string { return privateRefs + safeName(run) + "/" }

// Ref names the private ref for one try of a step.
func Ref(run, step string, try int) string {
	return fmt.Sprintf("%s%s.%d", RunRefs(run), safeName(step), try)
}

// safeName turns any text into a distinct name for a ref or a folder, also where the disk ignores case.
func safeName(text string) string {
	var name strings.Builder
	for _, c := range []byte(text) {
		switch {
		case 'a' <= c && c <= 'z', '0' <= c && c <= '9', c == '-', c == '_':
			name.WriteByte(c)
		case c == '/':
			name.WriteByte('+')
		default:
			fmt.Fprintf(&name, "%%%02x", c)
		}
	}
	if name.Len() == 0 || name.Len() > 100 {
		return fmt.Sprintf("%.60s=%.12x", name.String(), sha256.Sum256([]byte(text)))
	}
	return name.String()
}

// Ref returns what the ref with that full name points at, or "" if there is none.
func (r *Repo) Ref(ctx context.Context, name string) (string, error) {
	refs, err := r.Refs(ctx, name)
	return refs[name], err
}

// Refs maps the full names of the refs under the prefixes to what they point at.
func (r *Repo) Refs(ctx context.Context, prefixes ...string) (map[string]string, error) {
	out, err := r.git.output(ctx, append([]string{"for-each-ref", "--format=%(objectname)%09%(refname)", "--end-of-options"}, prefixes...)...)
	return parseRefs(out), err
}

// BranchListing is a text that changes whenever a branch moves, or another is checked out.
func (r *Repo) BranchListing(ctx context.Context) (string, error) {
	return r.git.output(ctx, "for-each-ref", "--format=%(HEAD)%(objectname)%(refname)", branches)
}

func parseRefs(listing string) map[string]string {
	refs := map[string]string{}
	for line := range strings.Lines(listing) {
		if id, name, ok := strings.Cut(strings.TrimSuffix(line, "\n"), "\t"); ok {
			refs[name] = id
		}
	}
	return refs
}

// SetRef points a private ref at a commit, or deletes it if commit is "".
func (r *Repo) SetRef(ctx context.Context, name, commit string) error {
	if err := mustBePrivate(name); err != nil {
		return err
	}
	return r.updateRefs(ctx, setRef(name, commit, ""))
}

func mustBePrivate(name string) error {
	if !strings.HasPrefix(name, privateRefs) || !validRef(strings.TrimSuffix(name, "/")) {
		return fmt.Errorf("%q is not a ref under %s, so muster leaves it alone", name, privateRefs)
	}
	return nil
}

// refUpdate is one command of `git update-ref --stdin`.
type refUpdate struct {
	command, ref string
	values       []string
}

// setRef points a ref at to, or with "" deletes it. Unless from is "", the ref must be at from.
func setRef(ref, to, from string) refUpdate {
	if to == "" {
		return refUpdate{"delete", ref, []string{from}}
	}
	return refUpdate{"update", ref, []string{to, from}}
}

// updateRefs makes all of the updates, or none.
func (r *Repo) updateRefs(ctx context.Context, updates ...refUpdate) error {
	var script []string
	for _, u := range updates {
		script = append(append(script, u.command+" "+u.ref), u.values...)
	}
	apply := func() error {
		return r.git.asMuster().withStdinFields(script).run(ctx, "update-ref", "-m", "muster", "--no-deref", "-z", "--stdin")
	}
	err := apply()
	for _, u := range updates {
		// Git has waited seconds for a lock that is held for an instant, so its owner was killed.
		if strings.Contains(stderrOf(err), u.ref+".lock': File exists") && validRef(u.ref) {
			os.Remove(filepath.Join(r.CommonDir, u.ref+".lock"))
			err = apply()
		}
	}
	return err
}

// MoveBranch moves a run's branch, if it is still at from, and with it the private refs in also. With from "" it makes
// the branch, and with to "" it deletes it. A branch that is at to already is left so.
func (r *Repo) MoveBranch(ctx context.Context, branch, from, to string, also ...string) error {
	ref := branches + branch
	inUse, err := r.CheckedOut(ctx, branch)
	if err != nil {
		return err
	}
	updates := []refUpdate{setRef(ref, to, from)}
	if from == "" {
		updates[0] = refUpdate{"create", ref, []string{to}}
	}
	for _, private := range also {
		if err := mustBePrivate(private); err != nil {
			return err
		}
		updates = append(updates, setRef(private, to, ""))
	}
	if inUse || from+to == "" {
		err = ErrCheckedOut
	} else {
		err = r.updateRefs(ctx, updates...)
	}
	if err == nil {
		return nil
	}
	switch now, unknown := r.Ref(ctx, ref); {
	case unknown != nil:
		return unknown
	case now == to && len(also) > 0:
		return r.updateRefs(ctx, updates[1:]...)
	case now == to:
		return nil
	case now != from && !inUse:
		err = ErrMoved
	}
	return fmt.Errorf("cannot move the branch %s: %w", branch, err)
}

// Reflog lists the commits that a branch has been at, newest first, as far as git remembers.
func (r *Repo) Reflog(ctx context.Context, branch string) []string {
	out, _ := r.git.output(ctx, "rev-list", "--walk-reflogs", "--end-of-options", branches+branch, "--")
	return strings.Fields(out)
}

// CheckedOut says whether any worktree is on the branch, or is rebasing it.
func (r *Repo) CheckedOut(ctx context.Context, branch string) (bool, error) {
	ref := branches + branch
	for _, gitDir := range append(r.linkedGitDirs(), r.CommonDir) {
		for _, file := range []string{"HEAD", "rebase-merge/head-name", "rebase-apply/head-name"} {
			if strings.TrimPrefix(readLine(filepath.Join(gitDir, file)), "ref: ") == ref {
				return true, nil
			}
		}
	}
	if !paths.Exists(filepath.Join(r.CommonDir, "reftable")) {
		return false, nil
	}
	// Only git can read a HEAD that is kept in a table.
	var fields []string
	err := withWorktreeLock(ctx, r.CommonDir, func() (err error) {
		fields, err = r.git.fields(ctx, "worktree", "list", "--porcelain", "-z")
		return err
	})
	return slices.Contains(fields, "branch "+ref), err
}

// ValidBranch says why a new branch cannot have that name.
func (r *Repo) ValidBranch(name string) error {
	const wayOut = "set another `branch` in muster.yaml"
	if !validRef(name) || name == "HEAD" || name[0] == '-' {
		return fail.Invalid("%q is not a name that git allows for a branch: %s", name, wayOut)
	}
	top, _, _ := strings.Cut(name, "/")
	refs, err := r.Refs(context.Background(), branches+top)
	for ref := range refs {
		switch other := strings.TrimPrefix(ref, branches); {
		case other == name:
			return fail.Invalid("the branch %s exists already: delete or rename it, or %s", name, wayOut)
		case paths.Below(name, other), paths.Below(other, name):
			return fail.Invalid("git cannot have a branch %s beside the branch %s: rename that one, or %s", name, other, wayOut)
		}
	}
	return err
}

// validRef follows git-check-ref-format(1), and the disk's limit on a name.
func validRef(name string) bool {
	forbidden := func(r rune) bool { return r <= ' ' || strings.ContainsRune("\x7f~^:?*[\\", r) }
	if name == "@" || strings.HasSuffix(name, ".") || strings.Contains(name, "..") || strings.Contains(name, "@{") ||
		strings.ContainsFunc(name, forbidden) {
		return false
	}
	return !slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
		return part == "" || part[0] == '.' || strings.HasSuffix(part, ".lock") || len(part) > 250
	})
}
