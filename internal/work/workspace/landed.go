package workspace

import (
	"context"
	"math"
	"slices"
	"strings"

	"muster/internal/core/lists"
)

// Landing asks whether the change from Base to Commit is in the history of any of the Targets.
type Landing struct {
	Base, Commit string
	// BranchAt is where the change's branch is now. It takes Commit's place if someone has added to it, or rebased it.
	BranchAt string
	Targets  []string
}

// Fate is the answer to a Landing.
type Fate struct {
	// Landed is set while the targets have the change, and Reverted once they have had it and a revert took it out.
	Landed, Reverted bool
	// Revert is the commit, if any, that undid commits of the change itself. Git has those already, so no merge brings their work back.
	Revert string
}

// clockSlack is by how many seconds a copy of a commit may seem to be older than it.
const clockSlack = 24 * 60 * 60

// Landed answers each: a change has landed as its very commits, in a squash, or with each commit made again by a rebase.
// It starts git four times at most, however many are asked about. cache names a file in which it keeps what it has read.
// originals lists commits that are work of their own, and so no copy of another's, whatever they change.
func (r *Repo) Landed(ctx context.Context, changes []Landing, cache string, originals func() ([]string, error)) ([]Fate, error) {
	fates := make([]Fate, len(changes))
	var tips, bases []string
	for _, c := range changes {
		if len(lists.Without(c.Targets, c.Base)) > 0 {
			tips, bases = append(append(tips, c.Commit, c.BranchAt), c.Targets...), lists.Union(bases, c.Base)
		}
	}
	if len(tips) == 0 {
		return fates, nil
	}
	g, err := r.readGraph(ctx, lists.Without(slices.Compact(slices.Sorted(slices.Values(tips))), ""), bases)
	if err != nil || len(g) == 0 {
		return fates, err
	}
	claimed, err := r.readClaims(ctx, g)
	if err != nil {
		return nil, err
	}
	reached, searches := map[string]history{}, map[int]copySearch{}
	for i, c := range changes {
		key, tip := strings.Join(c.Targets, " "), c.Commit
		if reached[key].commits == nil {
			reached[key] = g.historyOf(c.Targets, claimed.reverts)
		}
		if at := g[c.BranchAt]; at != nil && at.id != tip && !g.leadsTo(at, tip) && !g.leadsTo(at, c.Base) {
			tip = at.id
		}
		if g[tip] == nil {
			continue
		}
		has, revert := reached[key].commits[tip] != nil, reached[key].revertOf(g, c, tip)
		// Whoever merged the branch after the revert has dealt with that.
		if fates[i].Landed = has && (revert == nil || !g.leadsTo(g[tip], revert.id)); fates[i].Landed {
			continue
		}
		if searches[i] = g.newSearch(c.Base, tip, reached[key]); revert != nil {
			fates[i] = Fate{Reverted: has, Revert: revert.id}
		}
	}
	if len(searches) == 0 {
		return fates, nil
	}
	copies, err := r.findCopies(ctx, g, reached, searches, cache, originals)
	copies.squashes = claimed.squashes
	for i, search := range searches {
		ever := func(id string) bool { return search.targets.commits[id] != nil }
		still := func(id string) bool { return ever(id) && search.targets.undoneBy[id] == nil }
		if copies.holdAll(search, still) {
			fates[i] = Fate{Landed: true}
		} else if len(search.targets.undoneBy) > 0 && copies.holdAll(search, ever) {
			fates[i].Reverted = true
		}
	}
	return fates, err
}

// copySearch is the search for a change whose own commits are not in the targets' history, or were reverted.
type copySearch struct {
	tip     string
	targets history
	// whole is the change from each commit where it may be said to begin, and parts is its commits.
	whole, parts []span
	// since is the time of the oldest of those.
	since int
}

func (g graph) newSearch(base, tip string, targets history) copySearch {
	s := copySearch{tip: tip, targets: targets, whole: []span{between(base, tip)}, since: g[tip].time}
	own := g.walk([]string{tip}, func(n *node) bool { return targets.commits[n.id] == nil && n.id != base })
	for _, n := range own {
		if s.since = min(s.since, n.time); len(n.parents) == 1 {
			s.parts = append(s.parts, n.span())
		}
		for _, parent := range n.parents {
			if own[parent] == nil {
				s.whole = lists.Union(s.whole, between(parent, tip))
			}
		}
	}
	return s
}

func (n *node) span() span { return between(n.parents[0], n.id) }

// copies knows which of the targets' commits have each hunk.
type copies struct {
	graph    graph
	hunks    hunks
	having   map[uint64][]*node
	squashes map[string][]string
}

func (r *Repo) findCopies(ctx context.Context, g graph, reached map[string]history, searches map[int]copySearch, cache string, originals func() ([]string, error)) (copies, error) {
	var spans []span
	since := math.MaxInt
	for _, s := range searches {
		spans, since = append(append(spans, s.whole...), s.parts...), min(since, s.since)
	}
	candidates := graph{}
	for _, targets := range reached {
		for id, n := range targets.commits {
			if len(n.parents) == 1 && n.time >= since-clockSlack {
				candidates[id] = n
			}
		}
	}
	others, err := originals()
	for _, id := range others {
		delete(candidates, id)
	}
	c := copies{graph: g, having: map[uint64][]*node{}}
	if err != nil || len(candidates) == 0 {
		return c, err
	}
	for _, n := range candidates {
		spans = append(spans, n.span())
	}
	c.hunks, err = r.readHunks(ctx, spans, cache)
	for _, n := range candidates {
		for _, hunk := range c.hunks[n.span()] {
			c.having[hunk] = append(c.having[hunk], n)
		}
	}
	return c, err
}

// holdAll says whether the commits that count have the change as a whole, or each part of it.
func (c copies) holdAll(s copySearch, counts func(id string) bool) bool {
	if slices.ContainsFunc(c.squashes[s.tip], counts) {
		return true
	}
	held := func(change span) bool { return c.hold(s, c.hunks[change], counts) }
	parts := lists.Filter(s.parts, func(part span) bool { return len(c.hunks[part]) > 0 })
	return slices.ContainsFunc(s.whole, held) || len(parts) > 0 && lists.Count(parts, held) == len(parts)
}

// hold says whether one commit that counts has all the hunks, perhaps among others.
// One from before the change does not count: the change may bring back what was reverted.
func (c copies) hold(s copySearch, wanted []uint64, counts func(id string) bool) bool {
	return len(wanted) > 0 && slices.ContainsFunc(c.having[wanted[0]], func(n *node) bool {
		lacks := func(hunk uint64) bool { return !slices.Contains(c.having[hunk], n) }
		return counts(n.id) && !slices.ContainsFunc(wanted, lacks) && !c.graph.leadsTo(n, s.tip)
	})
}
