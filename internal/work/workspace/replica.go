package workspace

import (
	"context"
	"os"
	"path/filepath"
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
	for _, args := range [][]string{
		{"config", "core.logAllRefUpdates", "false"}, {"config", "core.hooksPath", os.DevNull}, {"config", "commit.gpgSign", "false"},
		{"config", "user.name", "muster"}, {"config", "user.email", "muster@localhost"},
		{"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--update-shallow", "--", source, "+" + revision + ":" + fetched},
		{"checkout", "--quiet", "--force", "-B", "main", fetched},
	} {
		if err := g.run(ctx, args...); err != nil {
			return nil, "", err
		}
	}
	commit, err = r.Resolve(ctx, "HEAD")
	return r, commit, err
}

// Patched returns a commit like work, but where each file that the patch touches is as the patch leaves it on base.
func (r *Repo) Patched(ctx context.Context, base, work, patch string) (string, error) {
	if strings.TrimSpace(patch) == "" {
		return work, nil
	}
	index := filepath.Join(r.gitDir, "patched-index")
	defer os.Remove(index)
	g := r.git.using(index).with("GIT_LITERAL_PATHSPECS=1").asMuster()
	var err error
	do := func(g git, args ...string) (out string) {
		if err == nil {
			out, err = g.line(ctx, args...)
		}
		return out
	}
	do(g, "read-tree", base)
	do(g.given(strings.TrimSuffix(patch, "\n")+"\n"), "apply", "--cached", "--whitespace=nowarn")
	patched, paths := do(g, "write-tree"), do(g, "diff-index", "--cached", "--name-only", "--no-renames", "-z", base)
	do(g, "read-tree", work)
	if paths != "" {
		do(g.given(paths), "reset", "--quiet", "--no-refresh", "--pathspec-from-file=-", "--pathspec-file-nul", patched)
	}
	commit := do(g, "commit-tree", "-p", work, "-m", "Apply a patch", do(g, "write-tree"))
	return commit, err
}
