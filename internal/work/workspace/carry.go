package workspace

import (
	"cmp"
	"context"
	"slices"
	"strings"
)

// This file keeps the uncommitted edits that a run began from on its branch, whatever the user has done with them since.

// HeldEdits returns the commit in head's history that has a Snapshot's edits: the snapshot
// itself, or the copy that CarryEdits made. It returns "" if there is none.
func (r *Repo) HeldEdits(ctx context.Context, snapshot, head string) (string, error) {
	if snapshot == "" {
		return "", nil
	}
	if held, err := r.IsAncestor(ctx, snapshot, head); err != nil || held {
		return snapshot, err
	}
	// A copy has the snapshot's author, date and subject, also after a rebase by hand.
	const identity = "%at %ae %s"
	about, err := r.revList(ctx, snapshot, "%ct "+identity, "--max-count=1")
	if err != nil {
		return "", err
	}
	made, wanted, _ := strings.Cut(about, " ")
	later, err := r.revList(ctx, head, "%H "+identity, "--first-parent", "--max-age="+made)
	for line := range strings.Lines(later) {
		if commit, found, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " "); found == wanted {
			return commit, nil
		}
	}
	return "", err
}

// Parent returns a commit's first parent, or "" if it has none.
func (r *Repo) Parent(ctx context.Context, commit string) (string, error) {
	parents, err := r.revList(ctx, commit, "%P", "--max-count=1")
	first, _, _ := strings.Cut(parents, " ")
	return first, err
}

// CarryEdits makes on onto those of a HeldEdits commit's edits that onto lacks.
// It returns onto if that has them all, and "" if they conflict.
func (r *Repo) CarryEdits(ctx context.Context, edits, onto string) (string, error) {
	parent, err := r.Parent(ctx, edits)
	if err != nil {
		return "", err
	}
	base, err := r.parting(ctx, edits, parent, onto)
	if err != nil {
		return "", err
	}
	tree, conflicts, err := r.mergeFrom(ctx, base, onto, edits)
	if err != nil || conflicts != nil {
		return "", err
	}
	if same, err := r.Tree(ctx, onto); err != nil || same == tree {
		return onto, err
	}
	about, err := r.revList(ctx, edits, "%an%x00%ae%x00%aI%x00%B", "--max-count=1")
	if err != nil {
		return "", err
	}
	fields := strings.SplitN(about, "\x00", 4)
	author := r.git.with("GIT_AUTHOR_NAME="+fields[0], "GIT_AUTHOR_EMAIL="+fields[1], "GIT_AUTHOR_DATE="+fields[2])
	return r.commitAsUser(ctx, author, tree, strings.TrimSpace(fields[3]), 0, onto)
}

// PartingOf returns what to merge a branch and other from, when the branch has a HeldEdits commit.
// Edits that the user has since committed to other are common ground, and so conflict with nothing.
// It returns "" where git's own merge base will do.
func (r *Repo) PartingOf(ctx context.Context, edits, branch, other string) (string, error) {
	if edits == "" {
		return "", nil
	}
	base, err := r.MergeBase(ctx, branch, other)
	if err != nil {
		return "", err
	}
	if parent, err := r.Parent(ctx, edits); err != nil || base == "" && parent != "" && !r.startsEmpty(ctx, parent) {
		return "", err
	}
	tree, err := r.parting(ctx, edits, base, other)
	if tree == base {
		return "", err
	}
	return tree, err
}

// parting returns since, or with "" an empty tree, with those files of edits that other has taken in.
func (r *Repo) parting(ctx context.Context, edits, since, other string) (string, error) {
	empty, err := r.emptyTree(ctx)
	parent, unknown := r.Parent(ctx, edits)
	if err := cmp.Or(err, unknown); err != nil {
		return "", err
	}
	history := other
	if since != "" {
		history = since + ".." + other
	}
	since, parent = cmp.Or(since, empty), cmp.Or(parent, empty)
	mine, err := diffTrees(ctx, r.git, parent, edits)
	theirs, unknown := r.changesSince(ctx, since, other)
	mine = slices.DeleteFunc(mine, func(e edit) bool {
		their, changed := theirs[e.path]
		return !changed || their.old != e.old
	})
	if err := cmp.Or(err, unknown); err != nil || len(mine) == 0 {
		return since, err
	}

	merged, conflicts, err := r.mergeFrom(ctx, parent, other, edits)
	if err != nil {
		return "", err
	}
	lacking, err := r.changesSince(ctx, other, merged)
	objects, unknown := r.git.output(ctx, "rev-list", "--objects", "--end-of-options", history, "--")
	if err := cmp.Or(err, unknown); err != nil {
		return "", err
	}
	committed, conflicting := setOf(strings.Split(objects, "\n")), setOf(conflicts)
	taken := slices.DeleteFunc(mine, func(e edit) bool {
		_, lacks := lacking[e.path]
		switch {
		case committed[e.new.object()+" "+e.path]:
			return false
		case conflicting[e.path]:
			return !onlyAddedTo(r.lines(ctx, e.old), r.lines(ctx, e.new), r.lines(ctx, theirs[e.path].new))
		}
		return lacks
	})
	return r.editedTree(ctx, since, taken)
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

func (v version) object() string {
	_, id, _ := strings.Cut(string(v), " ")
	return id
}

// lines returns none for a file that is missing or cannot be read.
func (r *Repo) lines(ctx context.Context, v version) []string {
	if v == "" {
		return nil
	}
	content, _ := r.git.output(ctx, "cat-file", "blob", v.object())
	return slices.Collect(strings.Lines(content))
}

// onlyAddedTo says whether later is edited with more lines put in, none of which the edit took out of old.
// An edit that wrote no line of its own leaves no trace to know it by.
func onlyAddedTo(old, edited, later []string) bool {
	was, is := setOf(old), setOf(edited)
	if !slices.ContainsFunc(edited, func(line string) bool { return !was[line] && strings.TrimSpace(line) != "" }) {
		return false
	}
	for _, line := range later {
		if len(edited) > 0 && line == edited[0] {
			edited = edited[1:]
		} else if was[line] && !is[line] {
			return false
		}
	}
	return len(edited) == 0
}

// mergeFrom merges two commits as if they had parted at base, a commit or a tree. With "", git finds the base.
func (r *Repo) mergeFrom(ctx context.Context, base, ours, theirs string) (tree string, conflicts []string, err error) {
	if base == "" {
		return r.mergeTree(ctx, ours, theirs)
	}
	// Before git 2.40, the only way to name a merge's base is to make it the parent of both sides.
	if base, err = r.checkpoint(ctx, base+"^{tree}", "Where the two sides part"); err != nil {
		return "", nil, err
	}
	for _, side := range []*string{&ours, &theirs} {
		if *side, err = r.checkpoint(ctx, *side+"^{tree}", "The files of "+*side, base); err != nil {
			return "", nil, err
		}
	}
	return r.mergeTree(ctx, ours, theirs)
}
