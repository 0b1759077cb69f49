package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"muster/internal/app"
)

func (c *console) manualCommand() *cobra.Command {
	return &cobra.Command{
		Use: "manual markdown|man", Short: "Print docs/commands.md, or the man page", Hidden: true,
		ValidArgs: []string{"markdown", "man"}, Args: cobra.MatchAll(between(1, 1), cobra.OnlyValidArgs),
		RunE: func(cmd *cobra.Command, args []string) error {
			_, err := fmt.Fprint(c.out, manual(cmd.Root(), map[string]manualFormat{"markdown": markdownManual, "man": manPage}[args[0]]))
			return err
		},
	}
}

// manualFormat holds the fmt format of each part of a page.
type manualFormat struct {
	top, section, command, paragraph, literal, flag, afterFlags string
	escape                                                      func(string) string
}

var (
	markdownManual = manualFormat{
		top:     "<!-- Generated: go run ./cmd/muster manual markdown > docs/commands.md -->\n\n# Commands\n\n%s.\n\n",
		section: "## %s\n\n", command: "### `%s`\n\n", paragraph: "%s\n\n", literal: "```sh\n%s\n```\n\n", flag: "- `%s`: %s\n", afterFlags: "\n",
		escape: func(s string) string { return s },
	}
	manPage = manualFormat{
		top:     ".TH MUSTER 1\n.SH NAME\nmuster \\- %s\n.SH DESCRIPTION\n",
		section: ".SH %s\n", command: ".SS %s\n", paragraph: ".PP\n%s\n", literal: ".PP\n.EX\n%s\n.EE\n", flag: ".TP\n.B %s\n%s\n",
		escape: func(s string) string {
			return strings.NewReplacer(`\`, `\e`, "-", `\-`, `"`, `\(dq`, "\n.", "\n\\&.", "\n'", "\n\\&'").Replace(s)
		},
	}
)

func manual(root *cobra.Command, f manualFormat) string {
	var b strings.Builder
	put := func(format, words string) {
		if words != "" {
			fmt.Fprintf(&b, format, f.escape(words))
		}
	}
	shared := &cobra.Command{}
	bindOptions(shared, &app.Options{})
	listFlags := func(flags *pflag.FlagSet, listed func(*pflag.Flag) bool) {
		before := b.Len()
		flags.VisitAll(func(flag *pflag.Flag) {
			if value, usage := pflag.UnquoteUsage(flag); !flag.Hidden && flag.Name != "help" && listed(flag) {
				name := strings.TrimSpace("--" + flag.Name + " " + value)
				if flag.Shorthand != "" {
					name = "-" + flag.Shorthand + ", " + name
				}
				if !slices.Contains([]string{"", "0", "0s", "false", "[]"}, flag.DefValue) {
					usage += " (default " + flag.DefValue + ")"
				}
				fmt.Fprintf(&b, f.flag, f.escape(name), f.escape(usage))
			}
		})
		if b.Len() > before {
			b.WriteString(f.afterFlags)
		}
	}
	var describe func(cmd *cobra.Command)
	describe = func(cmd *cobra.Command) {
		if cmd.HasParent() {
			put(f.command, strings.TrimSuffix(cmd.UseLine(), " [flags]"))
		}
		put(f.paragraph, strings.TrimSpace(cmp.Or(cmd.Long, cmd.Short+".")))
		put(f.literal, strings.ReplaceAll(strings.TrimSpace(cmd.Example), "\n  ", "\n"))
		takesShared := cmd.Flag("emergency") != nil
		listFlags(cmd.LocalFlags(), func(flag *pflag.Flag) bool {
			common := shared.Flag(flag.Name)
			return !takesShared || common == nil || common.Usage != flag.Usage
		})
		if takesShared {
			put(f.paragraph, "It also takes the flags of a request, listed at the end.")
		}
		for _, sub := range cmd.Commands() {
			if cmd.HasParent() && cmd.Name() != "completion" && !sub.Hidden {
				describe(sub)
			}
		}
	}
	put(f.top, root.Short)
	describe(root)
	for _, group := range root.Groups() {
		put(f.section, group.ID)
		for _, cmd := range root.Commands() {
			if cmd.GroupID == group.ID && cmd.Name() != "help" {
				describe(cmd)
			}
		}
	}
	put(f.section, "The flags of a request")
	put(f.paragraph, "resume takes all but --base and --attempts. A flag that is left out is decided by triage, or by your configuration.")
	listFlags(shared.Flags(), func(*pflag.Flag) bool { return true })
	return strings.TrimRight(b.String(), "\n") + "\n"
}
