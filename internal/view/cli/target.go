package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"muster/internal/app"
	"muster/internal/core/fail"
	"muster/internal/core/run"
)

// aim is what a command that changes a run takes.
type aim struct {
	// words may follow RUN, or stand alone.
	words bool
	// suits picks the runs that the command can do something with. If it is nil, all do.
	suits func(run.View) bool
}

func unfinished(v run.View) bool { return !v.Status.Over() }
func branched(v run.View) bool   { return v.Branch != "" }

// errEmptyRun keeps a script's unset variable from standing for the latest run.
var errEmptyRun = fail.Invalid("RUN is an empty word\ngive a run's id, or leave the argument out; list the runs with: muster status")

// target finds the run that a command changes, and the words for it if it takes any.
// A single argument is those words, unless it is plainly a run.
func target(ctx context.Context, a *app.App, args []string, aim aim) (id, words string, err error) {
	switch {
	case aim.words && len(args) == 1 && !namesRun(ctx, a, args[0]):
		args = []string{"", args[0]}
	case len(args) > 0 && args[0] == "":
		return "", "", errEmptyRun
	}
	named := argument(args, 0)
	if id, err = a.FindToChange(ctx, named); err == nil && named == "" && aim.suits != nil {
		pointPast(ctx, a, id, aim.suits)
	}
	return id, argument(args, 1), err
}

// pointPast names the run that the person may have meant, if the latest does not suit.
// That run is not taken instead: a repeated approve or cancel would reach one that they have not looked at.
func pointPast(ctx context.Context, a *app.App, latest string, suits func(run.View) bool) {
	if view, err := a.View(ctx, latest); err != nil || suits(view) {
		return
	}
	views, _, _ := a.Overview(ctx, listed)
	if i := slices.IndexFunc(views, suits); i >= 0 {
		a.Notice(fmt.Sprintf("with no RUN, this is the latest run, %s; if you meant %s (%s), name it", latest, views[i].ID, views[i].Status))
	}
}

// toChange adapts a function of a target to cobra.
func (c *console) toChange(aim aim, do func(ctx context.Context, a *app.App, id, words string) error) func(*cobra.Command, []string) error {
	return c.withApp(func(ctx context.Context, a *app.App, args []string) error {
		id, words, err := target(ctx, a, args, aim)
		if err != nil {
			return err
		}
		return do(ctx, a, id, words)
	})
}

// namesRun is false for a word so short, such as the answer "2", that it might begin an id by chance.
func namesRun(ctx context.Context, a *app.App, word string) bool {
	if len(word) < 3 || len(word) < 5 && strings.Trim(word, "0123456789") == "" {
		return false
	}
	_, err := a.Find(ctx, word)
	return err == nil
}
