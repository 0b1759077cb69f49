package workspace

import (
	"context"
	"slices"
	"strings"
)

// Remotes are the user's remotes, and their wishes about them.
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

// Record commits work's files as the user, with no hooks: for commits that hold nothing that hooks have not seen.
func (r *Repo) Record(ctx context.Context, work, message string, parents ...string) (string, error) {
	return r.commitAsUser(ctx, r.git, work+"^{tree}", message, 0, parents...)
}

// Pick makes a commit's change again on another, with no worktree. It returns "" if that conflicts.
func (r *Repo) Pick(ctx context.Context, commit Commit, onto string) (string, error) {
	parent, err := r.Resolve(ctx, commit.ID+"^")
	if err != nil || parent == onto {
		return commit.ID, err
	}
	tree, conflicts, err := r.mergeFrom(ctx, parent, onto, commit.ID)
	if err != nil || conflicts != nil {
		return "", err
	}
	return r.commitAsUser(ctx, r.git, tree, commit.Message, 0, onto)
}
