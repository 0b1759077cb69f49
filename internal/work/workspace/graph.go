package workspace

import (
	"context"
	"slices"
	"strconv"
	"strings"
)

// graph is a part of the history, for asking many questions without starting git for each.
type graph map[string]*node

type node struct {
	id      string
	parents []string
	// time is the committer's, in seconds. A commit's order is lower than that of all its ancestors.
	time, order int
}

// readGraph reads what leads to the tips, back to the commit that all the bases share. Commits that git has thrown away are left out.
func (r *Repo) readGraph(ctx context.Context, tips, bases []string) (graph, error) {
	input := strings.Join(tips, "\n") + "\n"
	// Without such a commit, all of the history is read.
	if shared, err := r.git.line(ctx, append([]string{"merge-base", "--octopus", "--end-of-options"}, bases...)...); err == nil {
		input += "^" + shared + "\n"
	}
	out, err := r.git.withStdin(input).output(ctx, "rev-list", "--date-order", "--timestamp", "--parents", "--ignore-missing", "--stdin")
	g := graph{}
	for line := range strings.Lines(out) {
		if fields := strings.Fields(line); len(fields) >= 2 {
			time, _ := strconv.Atoi(fields[0])
			g[fields[1]] = &node{id: fields[1], parents: fields[2:], time: time, order: len(g)}
		}
	}
	return g, err
}

// walk returns the tips and their ancestors. It goes no further than a commit that enter refuses.
func (g graph) walk(tips []string, enter func(*node) bool) graph {
	found := graph{}
	for left := slices.Clone(tips); len(left) > 0; {
		n := g[left[len(left)-1]]
		if left = left[:len(left)-1]; n != nil && found[n.id] == nil && enter(n) {
			found[n.id], left = n, append(left, n.parents...)
		}
	}
	return found
}

// leadsTo says whether a commit is tip, or one of its ancestors.
func (g graph) leadsTo(commit *node, tip string) bool {
	return g.walk([]string{tip}, func(n *node) bool { return n.order <= commit.order })[commit.id] != nil
}

// since returns the commits that lead to tip and not to base.
func (g graph) since(base, tip string) graph {
	return g.walk([]string{tip}, func(n *node) bool { return !g.leadsTo(n, base) })
}
