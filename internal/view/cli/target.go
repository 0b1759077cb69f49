package cli

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"muster/internal/app"
	"muster/internal/core/fail"
	"muster/internal/core/run"
)

// targetRule says how to read the arguments of a command that changes a run.
type targetRule struct {
	// words may follow RUN, or stand alone.
	words bool
	// appliesTo picks the runs that the command can do something with. If it is nil, all do.
	appliesTo func(run.View) bool
}

func unfinished(v run.View) bool { return !v.Status.Over() }
func hasBranch(v run.View) bool  { return v.Branch != "" }

// errEmptyRun keeps a script's unset variable from standing for the latest run.
var errEmptyRun = fail.Invalid("RUN is an empty word\ngive a run's id, or leave the argument out; list the runs with: muster status")

// findTarget finds the run that a command changes, and the words for it if it takes any.
// A single argument is those words, unless it is plainly a run.
func findTarget(ctx context.Context, a *app.App, args []string, rule targetRule) (id, words string, err error) {
	switch {
	case rule.words && len(args) == 1 && !namesRun(ctx, a, args[0]):
		args = []string{"", args[0]}
	case len(args) > 0 && args[0] == "":
		return "", "", errEmptyRun
	}
	named := argument(args, 0)
	if id, err = a.FindToChange(ctx, named); err == nil && named == "" && rule.appliesTo != nil {
		suggestOtherRun(ctx, a, id, rule.appliesTo)
	}
	return id, argument(args, 1), err
}

// suggestOtherRun names the run that the person may have meant, if the command does not apply to the latest.
// That run is not taken instead: a repeated approve or cancel would reach one that they have not looked at.
func suggestOtherRun(ctx context.Context, a *app.App, latest string, appliesTo func(run.View) bool) {
	if view, err := a.View(ctx, latest); err != nil || appliesTo(view) {
		return
	}
	views, _, _ := a.Overview(ctx, recentRuns)
	if i := slices.IndexFunc(views, func(v run.Listed) bool { return appliesTo(v.View) }); i >= 0 {
		a.Notice(fmt.Sprintf("with no RUN, this is the latest run, %s; if you meant %s (%s), name it", latest, views[i].ID, views[i].Status))
	}
}

// withRunToChange adapts a function of a target to cobra.
func (c *console) withRunToChange(rule targetRule, do func(ctx context.Context, a *app.App, id, words string) error) func(*cobra.Command, []string) error {
	return c.withApp(func(ctx context.Context, a *app.App, args []string) error {
		id, words, err := findTarget(ctx, a, args, rule)
		if err != nil {
			return err
		}
		return do(ctx, a, id, words)
	})
}

// wordsAfterRun matches the usage of a command whose only argument may be its words, and not a run.
var wordsAfterRun = regexp.MustCompile(`\[RUN\] [A-Z]+$`)

// locateRun returns muster in the repository of the run that a command line names, and else a.
func locateRun(cmd *cobra.Command, a *app.App, args []string) (*app.App, error) {
	var named string
	mayBeWords := len(args) == 1 && wordsAfterRun.MatchString(cmd.Use)
	if after := cmd.Flag("after"); after != nil {
		named = after.Value.String()
	} else if strings.Contains(cmd.Use, "[RUN") && (cmd.Name() != "exec" || cmd.ArgsLenAtDash() > 0) {
		named = argument(args, 0)
	}
	if named == "" || mayBeWords && tooShortForRun(named) {
		return a, nil
	}
	home, err := a.Locate(cmd.Context(), named)
	if err == nil && home != a && home.Root() != "" {
		a.Notice(fmt.Sprintf("run %s is in %s", named, home.Root()))
	}
	return home, err
}

// tooShortForRun is true of a word, such as the answer "2", that might begin an id by chance.
func tooShortForRun(word string) bool {
	return len(word) < 3 || len(word) < 5 && strings.Trim(word, "0123456789") == ""
}

func namesRun(ctx context.Context, a *app.App, word string) bool {
	if tooShortForRun(word) {
		return false
	}
	_, err := a.Find(ctx, word)
	return err == nil
}

func argument(args []string, i int) string {
	if i < len(args) {
		return args[i]
	}
	return ""
}

// withRunToRead adapts a function of the named run, or the latest, to cobra.
func (c *console) withRunToRead(do func(ctx context.Context, a *app.App, id string) error) func(*cobra.Command, []string) error {
	return c.withApp(func(ctx context.Context, a *app.App, args []string) error {
		id, err := a.Find(ctx, argument(args, 0))
		if err != nil {
			return err
		}
		return do(ctx, a, id)
	})
}
