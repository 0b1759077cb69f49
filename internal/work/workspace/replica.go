package workspace

import (
	"cmp"
	"context"
	"os"
	"strings"
)

// Replicate makes a private repository in dir, or reuses one, and checks out a revision of source there.
// It fetches that commit's history and nothing else, keeps no trace of source, and commits as muster.
func Replicate(ctx context.Context, dir, source, revision string) (r *Repo, commit string, err error) {
	if r, err = Scratch(ctx, dir); err != nil {
		return nil, "", err
	}
	const fetched = private + "fetched"
	// Only this version of the protocol serves any commit by its id.
	g := unattended(r.git).setting("protocol.version=2")
	err = setUpScratch(ctx, g, os.DevNull, []string{"config", "core.logAllRefUpdates", "false"},
		[]string{"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--update-shallow", "--", source, "+" + revision + ":" + fetched},
		[]string{"checkout", "--quiet", "--force", "-B", "main", fetched})
	if err != nil {
		return nil, "", err
	}
	commit, err = r.Resolve(ctx, "HEAD")
	return r, commit, err
}

// Patched returns a commit like work, but where each file that the patch touches is as the patch leaves it on base.
func (r *Repo) Patched(ctx context.Context, base, work, patch string) (string, error) {
	if strings.TrimSpace(patch) == "" {
		return work, nil
	}
	patched, err := buildTree(ctx, r.git, "", func(g git) error {
		return cmp.Or(g.run(ctx, "read-tree", base), g.given(strings.TrimSuffix(patch, "\n")+"\n").run(ctx, "apply", "--cached", "--whitespace=nowarn"))
	})
	if err != nil {
		return "", err
	}
	edits, err := diffTrees(ctx, r.git, base, patched)
	if err != nil {
		return "", err
	}
	tree, err := r.editedTree(ctx, work+"^{tree}", edits)
	if err != nil {
		return "", err
	}
	return r.checkpoint(ctx, tree, "Apply a patch", work)
}
