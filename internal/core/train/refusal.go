package train

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"muster/internal/core/run"
	"muster/internal/core/text"
)

// Cause is the kind of reason for which a run does not land. The values are part of the public contract.
type Cause string

// The causes for which a verified run is left.
const (
	Conflict    Cause = "conflict"
	Breaks      Cause = "breaks"
	FailsOnHead Cause = "fails_on_head"
	OtherBase   Cause = "other_base"
	Uncommitted Cause = "uncommitted"
	Refused     Cause = "refused"
)

// The causes for which a run takes no part.
const (
	Unfinished Cause = "unfinished"
	Unverified Cause = "unverified"
)

// Refusal says why a run does not land, and what the person can do about that.
type Refusal struct {
	Cause  Cause  `json:"cause"`
	Reason string `json:"reason"`
	WayOut string `json:"way_out"`
	// Files are those that conflict, or that would be overwritten.
	Files []string `json:"files,omitempty"`
}

const mostListed = 5

// Last is the run that was added to a stack last, and that a refusal is about.
type Last struct {
	run.Start
	// Onto is the branch that is checked out, if any, and Beneath are the runs between that and this one.
	Onto    string
	Beneath []string
}

// sync is the command that puts the run on the person's branch.
func (l Last) sync() string {
	if l.Onto != "" && l.Onto == l.BaseRef {
		return "muster sync " + l.ID
	}
	return "muster sync " + l.ID + " --base " + text.ShellQuote(cmp.Or(l.Onto, "HEAD"))
}

// Conflicts refuses a run that changed the same lines as the stack beneath it.
func (l Last) Conflicts(files []string) *Refusal {
	return &Refusal{Cause: Conflict, Files: files, Reason: "it conflicts with your branch in " + text.List(files, mostListed),
		WayOut: "have its author resolve that with: " + l.sync()}
}

// Overwrites refuses a run that would cost the person their own edits.
func Overwrites(files []string) *Refusal {
	return &Refusal{Cause: Uncommitted, Files: files, Reason: "it would overwrite your uncommitted " + text.List(files, mostListed),
		WayOut: "commit, stash or move them, then: muster merge --all"}
}

// NotShown refuses a run that the person did not see among those to merge, or saw at another commit.
func NotShown() *Refusal {
	return &Refusal{Cause: Refused, Reason: "it has finished or changed since the runs were shown", WayOut: "look at it, and then merge again"}
}

// LacksBase refuses a run that would bring commits along which the stack lacks. Those are given oldest first, and runs are all that there are.
func (l Last) LacksBase(commits []string, runs []run.View) *Refusal {
	refusal := &Refusal{Cause: OtherBase, WayOut: "put it on your branch as that is now: " + l.sync(),
		Reason: fmt.Sprintf("it began on %s, with %s that your branch lacks", cmp.Or(l.BaseRef, "a detached HEAD"), text.Count(len(commits), "commit"))}
	leader := slices.IndexFunc(runs, func(v run.View) bool {
		return v.ID != l.ID && v.HasChange() && (v.Branch == l.BaseRef || v.Commit == commits[len(commits)-1])
	})
	switch {
	case leader >= 0 && (runs[leader].Merged || slices.Contains(l.Beneath, runs[leader].ID)):
		refusal.Reason = "it builds on another version of run " + runs[leader].ID + " than your branch has"
	case leader >= 0:
		refusal.Reason = "it builds on run " + runs[leader].ID + ", which is not merged"
		refusal.WayOut = "settle run " + runs[leader].ID + " first, then: muster merge --all"
	case l.Onto == "" || l.Onto != l.BaseRef:
		refusal.WayOut = "merge it there, or take it with all that: muster merge " + l.ID
	default:
		refusal.WayOut = "pull, if you are behind; or " + refusal.WayOut
	}
	return refusal
}

// RefusedByGit refuses a run for a hook or a setting of the person's.
func RefusedByGit(why, wayOut string) *Refusal {
	return &Refusal{Cause: Refused, Reason: why, WayOut: wayOut}
}

// NotDeliverable refuses a run as its own merge is refused: by an error whose second line is the way out.
func NotDeliverable(err error) *Refusal {
	why, wayOut, _ := strings.Cut(err.Error(), "\n")
	return &Refusal{Cause: Refused, Reason: why, WayOut: wayOut}
}

// Broken refuses a run with which the stack does not pass.
func (l Last) Broken(why string) *Refusal {
	with := "your branch"
	if len(l.Beneath) > 0 {
		with += " and " + text.List(l.Beneath, mostListed)
	}
	return &Refusal{Cause: Breaks, Reason: "it does not pass together with " + with + "\n" + why, WayOut: "have its author mend that with: " + l.sync()}
}

// UndoneBy refuses a run whose own commits were merged and then reverted. A merge would leave their work out without a word.
func UndoneBy(revert string) *Refusal {
	return &Refusal{
		Cause:  Refused,
		Reason: fmt.Sprintf("commit %.10s reverted its work, and git merges no commit twice", revert),
		WayOut: fmt.Sprintf("bring that work back first with: git revert %.10s", revert),
	}
}

// Boards reports whether a run takes part. If it does not, and the person may have expected it to, it says why.
func Boards(v run.View) (boards bool, skipped *Refusal) {
	switch {
	case !v.Status.Over():
		return false, &Refusal{Cause: Unfinished, Reason: "it is " + string(v.Status), WayOut: "see what it needs: muster status " + v.ID}
	// To delete a run's branch, or to revert its work, is to say that it is not wanted.
	case v.Status != run.Done || !v.HasChange() || v.Merged || v.BranchDeleted || v.Reverted:
		return false, nil
	case !v.Verified:
		return false, &Refusal{Cause: Unverified, Reason: "it is not verified: " + v.Unverified, WayOut: "take it as it is with: muster merge " + v.ID}
	}
	return true, nil
}
