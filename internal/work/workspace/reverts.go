package workspace

import (
	"context"
	"maps"
	"slices"
	"strings"

	"muster/internal/core/lists"
	"muster/internal/core/text"
)

// claims are what the messages that git proposes say about other commits.
type claims struct {
	// squashes are the commits that say they have a commit, by its id. They tell of a squash whose lines were altered, as in a conflict.
	squashes map[string][]string
	// reverts are newest first.
	reverts []revert
}

type revert struct{ by, of *node }

// readClaims reads the messages of `git merge --squash` and `git revert` in g.
func (r *Repo) readClaims(ctx context.Context, g graph) (claims, error) {
	ids := slices.Sorted(maps.Keys(g))
	out, err := r.git.withStdin(strings.Join(ids, "\n")+"\n").output(ctx, "rev-list", "--no-walk", "--stdin",
		"--grep=^Squashed commit of the following:", "--grep=This reverts commit ", "--format=%x00%H %B")
	c := claims{squashes: map[string][]string{}}
	for _, entry := range strings.Split(out, "\x00")[1:] {
		id, message, _ := strings.Cut(entry, " ")
		for _, named := range text.Regexp(`(?m)^commit (\w+).*\n(?:Merge|Author): `).FindAllStringSubmatch(message, -1) {
			c.squashes[named[1]] = append(c.squashes[named[1]], id)
		}
		// With revert.reference, the id is cut short.
		for _, named := range text.Regexp(`This reverts commit ([0-9a-f]{7,})`).FindAllStringSubmatch(message, -1) {
			if i, _ := slices.BinarySearch(ids, named[1]); i < len(ids) && strings.HasPrefix(ids[i], named[1]) {
				c.reverts = append(c.reverts, revert{by: g[id], of: g[ids[i]]})
			}
		}
	}
	slices.SortStableFunc(c.reverts, func(x, y revert) int { return x.by.order - y.by.order })
	return c, err
}

// history is what leads to some targets.
type history struct {
	commits graph
	// undoneBy holds the revert of each commit that has one. A revert that was itself reverted undoes nothing.
	undoneBy map[string]*node
}

func (g graph) historyOf(targets []string, reverts []revert) history {
	h := history{commits: g.walk(targets, func(*node) bool { return true }), undoneBy: map[string]*node{}}
	for _, r := range reverts {
		if h.commits[r.by.id] == nil || h.undoneBy[r.by.id] != nil || len(r.of.parents) == 0 {
			continue
		}
		// To revert a merge is to revert all that it brought.
		for id := range g.since(r.of.parents[0], r.of.id) {
			if h.undoneBy[id] == nil {
				h.undoneBy[id] = r.by
			}
		}
	}
	return h
}

// revertOf returns the latest revert, if any, of the change's own commits. One that is part of the change does not count.
func (h history) revertOf(g graph, c Landing, tip string) *node {
	if len(h.undoneBy) == 0 {
		return nil
	}
	// What a merge brought into the branch is not its own.
	own, unshared := []string{tip}, g.since(c.Base, c.Commit)
	for n := unshared[c.Commit]; n != nil && len(n.parents) > 0; n = unshared[n.parents[0]] {
		own = append(own, n.id)
	}
	reverts := lists.Filter(lists.Map(own, func(id string) *node { return h.undoneBy[id] }), func(n *node) bool { return n != nil && !g.leadsTo(n, tip) })
	if len(reverts) == 0 {
		return nil
	}
	return slices.MinFunc(reverts, func(x, y *node) int { return x.order - y.order })
}
