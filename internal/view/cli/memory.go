package cli

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"muster/internal/app"
	"muster/internal/core/fail"
	"muster/internal/core/lists"
	"muster/internal/core/records"
	"muster/internal/core/run"
	"muster/internal/core/text"
)

func (c *console) decisionsCommand() *cobra.Command {
	return &cobra.Command{
		Use: "decisions", Short: "List the repository's decisions", Args: between(0, 0),
		Long: "List the committed decision log, and then what else runs have decided here. One that no longer stands is marked.", Example: "  muster decisions",
		RunE: c.withApp(func(ctx context.Context, a *app.App, _ []string) error {
			memory, err := a.Memory(ctx)
			if err != nil {
				return err
			}
			var lines []string
			for _, d := range memory.Decisions {
				source, status := d.Source, ""
				if d.Run != "" {
					source += ", in run " + d.Run
				}
				if d.Status != "" {
					status = "[" + d.Status + "] "
				}
				lines = append(lines, fmt.Sprintf("%-5s  %s%s (%s)", cmp.Or(d.ID, "-"), status, d.Title, strings.TrimPrefix(source, ", ")))
				if d.Conflict != nil {
					lines = append(lines, "       a ruling on: "+d.Conflict.Topic)
				}
				if d.Rationale != "" {
					lines = append(lines, indent(d.Rationale, "       "))
				}
			}
			return c.show(memory.Decisions, cmp.Or(strings.Join(lines, "\n"), "there are no decisions here yet"))
		}),
	}
}

func (c *console) lessonsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "lessons", Short: "List what runs are told of earlier work", Args: noSuchCommand,
		Long: "List the lessons that later runs are told, committed or learned here, and then the decisions that stand, " +
			"the known issues and the project's context. The JSON holds the lessons. Drop one that is wrong.",
		Example: "  muster lessons\n  muster lessons drop 3\n  muster lessons save",
		RunE: c.withApp(func(ctx context.Context, a *app.App, _ []string) error {
			memory, err := a.Memory(ctx)
			if err != nil {
				return err
			}
			return c.show(memory.Lessons, memoryLines(memory)...)
		}),
	}
	cmd.AddCommand(c.dropLessonCommand(), c.saveLessonsCommand())
	return cmd
}

func memoryLines(m app.Memory) []string {
	lines := lists.Map(m.Lessons, func(lesson app.Lesson) string {
		from := lists.Without([]string{"run " + lesson.Run, lesson.File}, "run ", "")
		return fmt.Sprintf("%4d  %s (%s)", lesson.ID, lesson.Text, strings.Join(from, ", "))
	})
	if len(lines) == 0 {
		lines = []string{"there are no lessons here yet"}
	}
	part := func(title string, items []string) {
		if len(items) > 0 {
			lines = append(lines, "", title+":", indent(strings.Join(items, "\n"), "      "))
		}
	}
	standing := lists.Filter(m.Decisions, func(d run.Decision) bool { return d.Status == "" && !d.Assumed() })
	part("Decisions", lists.Map(standing, func(d run.Decision) string { return strings.TrimSpace(d.ID + " " + text.Line(d.Title, 200)) }))
	part("Known issues", m.Committed.Issues)
	part("Project context", append(m.Committed.Context, lists.Map(m.Committed.Observed, records.Observation.String)...))
	return lines
}

func (c *console) dropLessonCommand() *cobra.Command {
	return &cobra.Command{
		Use: "drop N", Short: "Forget a lesson for good", Args: between(1, 1),
		RunE: c.withApp(func(ctx context.Context, a *app.App, args []string) error {
			number, err := strconv.Atoi(args[0])
			if err != nil {
				return fail.Invalid("%q is not a lesson's number\nsee the numbers: muster lessons", args[0])
			}
			lesson, err := a.Forget(ctx, number)
			if err != nil {
				return err
			}
			lines := []string{"dropped lesson " + args[0]}
			if lesson.File != "" {
				lines = append(lines, "to drop it for every clone, delete it from "+lesson.File)
			}
			return c.show(map[string]int{"dropped": number}, lines...)
		}),
	}
}

func (c *console) saveLessonsCommand() *cobra.Command {
	var message string
	cmd := &cobra.Command{
		Use: "save", Short: "Commit what this clone has learned and decided, on a branch to merge", Args: between(0, 0),
		Long:    "Add the lessons and decisions that HEAD lacks to the repository's files, on a new branch. Your checkout stays as it is.",
		Example: "  muster lessons save",
		RunE: c.withApp(func(ctx context.Context, a *app.App, _ []string) error {
			saved, err := a.SaveMemory(ctx, message)
			if err != nil {
				return err
			}
			if saved.Branch == "" {
				return c.show(saved, "there is nothing to save: the repository has all that was learned and decided here")
			}
			said := "there is nothing new to save: all of it is on " + saved.Branch
			if saved.Saved {
				said = fmt.Sprintf("saved %s and %s on %s", text.Count(saved.Lessons, "lesson"), text.Count(saved.Decisions, "decision"), saved.Branch)
			}
			if saved.Saved && saved.Renumbered > 0 {
				said += ", and renumbered " + text.Count(saved.Renumbered, "decision") + " whose id another had"
			}
			return c.show(saved, said, "next: git merge "+text.ShellQuote(saved.Branch))
		}),
	}
	cmd.Flags().StringVarP(&message, "message", "m", "", "the commit's message, for a hook that refuses muster's own")
	return cmd
}
