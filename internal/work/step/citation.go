package step

import (
	"context"
	"strings"

	"muster/internal/core/document"
	"muster/internal/core/result"
)

// checkCitations marks each `path:line` that the commit does not have.
func (t *try) checkCitations(ctx context.Context, commit string, said *result.Result) {
	counted := map[string]int{}
	lines := func(path string) int {
		n, ok := counted[path]
		if !ok {
			content, _, _ := t.Repo.ReadFile(ctx, commit, path)
			for range strings.Lines(content) {
				n++
			}
			counted[path] = n
		}
		return n
	}
	// An agent may cite by the path of its worktree, which means nothing to the reader.
	mark := func(prose string) string {
		return document.MarkCitations(strings.ReplaceAll(prose, t.tree.Dir+"/", ""), lines)
	}
	said.Summary = mark(said.Summary)
	for i, finding := range said.Findings {
		said.Findings[i].Text, said.Findings[i].Path = mark(finding.Text), mark(finding.Path)
	}
}
