package workspace

import (
	"cmp"
	"context"
	"slices"
	"strings"
)

// A run with --dirty begins from a snapshot: a commit of the user's uncommitted edits. The user may since have
// committed those edits, in whole or in part. This file keeps them on the run's branch without a conflict with themselves.

// FindSnapshot returns the commit in head's history that has a Snapshot's edits: the snapshot
// itself, or the copy that ReplaySnapshot made. It returns "" if there is none.
func (r *Repo) FindSnapshot(ctx context.Context, snapshot, head string) (string, error) {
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

// ReplaySnapshot commits on onto those of a snapshot's edits that onto lacks.
// It returns onto if that has them all, and "" if they conflict.
func (r *Repo) ReplaySnapshot(ctx context.Context, edits, onto string) (string, error) {
	parent, err := r.Parent(ctx, edits)
	if err != nil {
		return "", err
	}
	base, err := r.withCommittedEdits(ctx, edits, parent, onto)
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
	author := r.git.withEnv("GIT_AUTHOR_NAME="+fields[0], "GIT_AUTHOR_EMAIL="+fields[1], "GIT_AUTHOR_DATE="+fields[2])
	return r.commitAsUser(ctx, author, tree, strings.TrimSpace(fields[3]), 0, onto)
}

// SnapshotMergeBase returns the base for merging other with a branch that holds the snapshot edits.
// The edits that the user has since committed to other are put into that base, so that they conflict with nothing.
// It returns "" where git's own merge base will do.
func (r *Repo) SnapshotMergeBase(ctx context.Context, edits, branch, other string) (string, error) {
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
	tree, err := r.withCommittedEdits(ctx, edits, base, other)
	if tree == base {
		return "", err
	}
	return tree, err
}

// withCommittedEdits returns the tree of since, or with "" an empty one, plus those files of the snapshot edits that other has committed.
func (r *Repo) withCommittedEdits(ctx context.Context, edits, since, other string) (string, error) {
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
			return !onlyAddedTo(r.readLines(ctx, e.old), r.readLines(ctx, e.new), r.readLines(ctx, theirs[e.path].new))
		}
		return lacks
	})
	return r.editedTree(ctx, since, taken)
}

// readLines returns none for a file that is missing or cannot be read.
func (r *Repo) readLines(ctx context.Context, v version) []string {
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
