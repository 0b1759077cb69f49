package cli

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"muster/internal/app"
	"muster/internal/core/settings"
	"muster/internal/core/text"
	"muster/internal/core/triage"
	"muster/internal/work/agent"
)

// bindOptions adds the flags that run, plan, review and resume share.
func bindOptions(cmd *cobra.Command, o *app.Options) {
	bindPin(cmd, "type", "pin the `TYPE`", &o.Pins.Type, triage.Types)
	bindPin(cmd, "level", "pin the `LEVEL`", &o.Pins.Level, triage.Levels)
	bindPin(cmd, "risk", "pin the `RISK`", &o.Pins.Risk, triage.Risks)
	bindPin(cmd, "entry", "pin the `ENTRY`", &o.Pins.Entry, triage.Entries)
	bindPin(cmd, "autonomy", "pin the `AUTONOMY`", &o.Pins.Autonomy, triage.Autonomies)
	bindPin(cmd, "emergency", "cut the process short, for this `KIND` of emergency", &o.Pins.Emergency, triage.Emergencies)
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&o.Flags.Agent, "agent", "", "the `AGENT` for every role: claude, codex, gemini, opencode, or one of your own")
	completeFlag(cmd, "agent", agent.Names(nil)...)
	flags.StringVar(&o.Flags.Model, "model", "", "the `MODEL` for every role")
	bindPin(cmd, "effort", "how hard the model thinks, as an `EFFORT` for every role", &o.Flags.Effort, settings.Efforts)
	bindPin(cmd, "sandbox", "the `SANDBOX` that holds agents and commands", &o.Flags.Sandbox, settings.Sandboxes)
	bindCount(cmd, "parallel", "at most `N` agents at once", &o.Flags.Parallel, noLimit)
	bindBudget(cmd, "ask before spending more than `USD` dollars", &o.Flags.BudgetUSD)
	if cmd.Name() != "resume" && cmd.Name() != "review" {
		bindCount(cmd, "attempts", "have `N` authors compete for the change; not for resume or review", &o.Flags.Attempts, settings.MaxAttempts)
	}
	flags.StringVar(&o.Step, "step", "", "run the step `NAME` after whatever it lacks, and nothing else")
	flags.BoolVar(&o.Force, "force", false, "with --step: run it even if it has finished")
	if cmd.Name() != "resume" {
		flags.StringVar(&o.Base, "base", "", "start from the commit `REF`")
	}
}

func bindBudget(cmd *cobra.Command, usage string, usd *float64) {
	cmd.Flags().Func("budget", usage, func(typed string) (err error) {
		if *usd, err = strconv.ParseFloat(strings.TrimPrefix(typed, "$"), 64); err == nil && *usd > 0 && *usd < 1e15 {
			return nil
		}
		return errors.New("give a number of dollars above 0, such as 5 or 0.50")
	})
}

// noLimit is the most of a count that has none.
const noLimit = math.MaxInt

// bindCount adds a flag that takes a whole number from 1 to most.
func bindCount(cmd *cobra.Command, name, usage string, count *int, most int) {
	cmd.Flags().Func(name, usage, func(typed string) (err error) {
		switch *count, err = strconv.Atoi(typed); {
		case err == nil && *count >= 1 && *count <= most:
			return nil
		case most == noLimit:
			return errors.New("give a whole number, 1 or more")
		}
		return fmt.Errorf("give a whole number from 1 to %d", most)
	})
}

// bindPin adds a flag that takes one of the values, in any letter case, and with - or _ between words.
func bindPin[T ~string](cmd *cobra.Command, name, usage string, pinned *T, values []T) {
	names := text.Strings(values)
	cmd.Flags().Func(name, usage+": "+strings.Join(names, ", "), func(typed string) error {
		*pinned = T(typed) // An unknown value is kept, for triage to refuse with its own message.
		for _, value := range values {
			if strings.EqualFold(strings.ReplaceAll(typed, "-", "_"), strings.ReplaceAll(string(value), "-", "_")) {
				*pinned = value
			}
		}
		return nil
	})
	completeFlag(cmd, name, names...)
}

func completeFlag(cmd *cobra.Command, flag string, values ...string) {
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
}

// bindTime adds a flag for a length of time, which stays nil unless the flag is given.
func bindTime(cmd *cobra.Command, name, usage string, value **time.Duration) {
	cmd.Flags().Func(name, usage, func(typed string) error {
		if _, err := strconv.ParseFloat(typed, 64); err == nil {
			typed += "s"
		}
		length, err := time.ParseDuration(typed)
		if *value = &length; err != nil || length < 0 {
			return errors.New("give a time such as 90s, 30m or 2h")
		}
		return nil
	})
}

// bindWord adds a flag that refuses an empty value, which is likely a script's unset variable.
func bindWord(cmd *cobra.Command, name, usage string, word *string) {
	cmd.Flags().Var((*wordValue)(word), name, usage)
}

type wordValue string

func (w *wordValue) String() string { return string(*w) }
func (*wordValue) Type() string     { return "string" }

func (w *wordValue) Set(typed string) error {
	if *w = wordValue(strings.TrimSpace(typed)); *w == "" {
		return errors.New("it is empty")
	}
	return nil
}

func bindAttach(cmd *cobra.Command, files *[]string) {
	cmd.Flags().StringArrayVar(files, "attach", nil, "hand the agents a `FILE`, such as a screenshot or a log; may be repeated")
}

func bindDetach(cmd *cobra.Command, detach *bool) {
	cmd.Flags().BoolVar(detach, "detach", false, "print the run and exit, while it goes on in the background")
}

func bindFile(cmd *cobra.Command, file *string) {
	cmd.Flags().StringVarP(file, "file", "f", "", "read the request, or the batch, from `FILE`; - is stdin")
}
