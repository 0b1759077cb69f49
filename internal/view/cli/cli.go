// Package cli is the command line: it parses, calls package app, and prints.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"muster/internal/app"
	"muster/internal/core/fail"
	"muster/internal/work/agent"
	"muster/internal/work/proc"
)

// The exit codes, which scripts rely on.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitWaiting     = 3
	exitTimeout     = 124
	exitInterrupted = 130
)

// exit is an error that ends the program with its code, and prints nothing more.
type exit int

func (e exit) Error() string { return fmt.Sprintf("exit %d", int(e)) }

// console holds the streams, the environment and the folder of this process, for every command.
type console struct {
	in       io.Reader
	out, err io.Writer
	env      []string
	dir      string
	json     bool
	// parsed is set once a command has been chosen, and has accepted its flags and arguments.
	parsed bool
	// uselessVerbs are commands that are not suggested for a run, since they could not work.
	uselessVerbs []string

	// notices are those printed so far. The live view hides them, so it shows them again.
	notices   []string
	noticesMu sync.Mutex
}

// Main runs the program, and returns its exit code.
func Main() int {
	agent.ServeResult()
	ctx, stop := interruptible()
	defer stop()
	c := &console{in: os.Stdin, out: os.Stdout, err: os.Stderr, env: os.Environ()}
	c.dir, _ = os.Getwd() // withApp reports a failure, and only to the commands that need a folder.
	cmd, err := c.root().ExecuteContextC(ctx)
	if err == nil && !c.parsed && cmd.HasSubCommands() {
		err = noSuchCommand(cmd, cmd.Flags().Args()) // With --help, cobra passes over a mistyped command.
	}
	if err != nil && !c.parsed {
		c.json, err = asksForJSON(os.Args[1:]), usageError(cmd, os.Args[1:], err)
	}
	return c.printError(err)
}

// interruptible returns a context that the first signal ends. A signal that comes over a second later kills the program.
func interruptible() (context.Context, func()) {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // Under nohup it is ignored, and must stay so.
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, stop) })
	return ctx, stop
}

// asksForJSON looks for --json in a command line that could not be parsed.
func asksForJSON(args []string) bool {
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	return slices.Contains(args, "--json") || slices.Contains(args, "--json=true")
}

func usageError(cmd *cobra.Command, args []string, err error) error {
	cause := strings.TrimSpace(err.Error())
	if slices.ContainsFunc(args, func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		return strings.HasPrefix(name, "-") && strings.Contains(name, " ")
	}) {
		cause += "\nput -- before words that begin with a hyphen"
	}
	return fail.Invalid("%s\nsee: %s --help", cause, cmd.CommandPath())
}

// withApp adapts a function that needs the application to cobra. If the command names a run, that is in the run's repository.
func (c *console) withApp(do func(ctx context.Context, a *app.App, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if c.dir == "" {
			return fail.Invalid("the current folder is gone, or cannot be read\ngo to your project, and try again")
		}
		a, err := app.Open(cmd.Context(), c.dir, c.env)
		if err != nil {
			return err
		}
		defer a.Close()
		a.Notice = c.notice
		home, err := locateRun(cmd, a, args)
		if err != nil {
			return err
		}
		return do(cmd.Context(), home, args)
	}
}

// failure is what --json prints when no run began.
type failure struct {
	Error *fail.Error `json:"error"`
}

// printError prints an error, and returns its exit code.
func (c *console) printError(err error) int {
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exit](err); ok {
		return int(code)
	}
	cause, code := fail.From(err, fail.ToolExec), exitUsage
	switch {
	case errors.Is(err, context.Canceled):
		cause.Message, code = "interrupted", exitInterrupted
	case cause.Code == fail.ToolExec || cause.Code == fail.Timeout:
		code = exitFailed
	}
	if c.json {
		_ = c.printJSON(failure{cause})
	}
	_ = say(c.err, "muster: "+cause.Message)
	return code
}

func (c *console) getenv(name string) string { return proc.Getenv(c.env, name) }

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// interactive reports whether a person is at a terminal that can show the live view.
func (c *console) interactive() bool {
	return !c.json && c.getenv("TERM") != "dumb" && isTerminal(c.in) && isTerminal(c.out) && isTerminal(c.err)
}

// styled reports whether stdout takes colours.
func (c *console) styled() bool {
	return isTerminal(c.out) && c.getenv("TERM") != "dumb" && c.getenv("NO_COLOR") == ""
}
