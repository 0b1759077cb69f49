package workspace

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"muster/internal/work/proc"
)

// Env returns env without the variables that tie git to one repository, as a
// hook's environment does. Settings that are passed in variables stay.
func Env(env []string) []string {
	return withoutVariables(env, "GIT_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE",
		"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH", "GIT_PREFIX",
		"GIT_INTERNAL_SUPER_PREFIX", "GIT_GRAFT_FILE", "GIT_SHALLOW_FILE", "GIT_REPLACE_REF_BASE", "GIT_NAMESPACE",
		"GIT_CONFIG", "GIT_REFLOG_ACTION")
}

func withoutVariables(env []string, names ...string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(names, name)
	})
}

// baseOptions keeps git from starting work of its own, and makes it wait for another git's lock.
var baseOptions = []string{
	"-c", "gc.auto=0", "-c", "maintenance.auto=false", "-c", "core.fsmonitor=false", "-c", "submodule.recurse=false",
	"-c", "core.filesRefLockTimeout=2000", "-c", "core.packedRefsTimeout=10000",
}

// git is a way to call git. Its methods return changed copies.
type git struct {
	dir     string
	env     []string
	options []string
	stdin   io.Reader
	stdout  io.Writer
	// hooks lets the user's hooks run, in the user's own language.
	hooks    bool
	terminal bool
}

func newGit(dir string) git {
	env := withoutVariables(Env(os.Environ()), "GIT_DIFF_OPTS",
		"GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS")
	return git{dir: dir, env: append(env, "GIT_OPTIONAL_LOCKS=0")}
}

func (g git) withEnv(variables ...string) git {
	g.env = slices.Concat(g.env, variables)
	return g
}

func (g git) withConfig(settings ...string) git {
	for _, setting := range settings {
		g.options = append(slices.Clip(g.options), "-c", setting)
	}
	return g
}

// at pins the repository, so that git never looks for one in the folders above.
func (g git) at(gitDir, workTree string) git {
	g.dir = workTree
	return g.withEnv("GIT_DIR="+gitDir, "GIT_WORK_TREE="+workTree)
}

// withIndexFile gives git an index of muster's own, which is one plain file that notices every edit.
func (g git) withIndexFile(index string) git {
	return g.withEnv("GIT_INDEX_FILE="+index).
		withConfig("core.splitIndex=false", "index.sparse=false", "core.ignoreStat=false", "core.trustctime=true", "core.checkStat=default", "core.safecrlf=false")
}

func (g git) withHooks() git {
	g.hooks = true
	return g
}

func (g git) asMuster() git {
	return g.withEnv("GIT_AUTHOR_NAME=muster", "GIT_AUTHOR_EMAIL=muster@localhost",
		"GIT_COMMITTER_NAME=muster", "GIT_COMMITTER_EMAIL=muster@localhost")
}

func (g git) withStdin(input string) git {
	g.stdin = strings.NewReader(input)
	return g
}

// withStdinFields gives git the fields as its input, each ended by a NUL.
func (g git) withStdinFields(fields []string) git {
	return g.withStdin(strings.Join(fields, "\x00") + "\x00")
}

func (g git) withStdout(w io.Writer) git {
	g.stdout = w
	return g
}

// output returns what git printed, also when it failed.
func (g git) output(ctx context.Context, args ...string) (string, error) {
	if !g.hooks {
		g = g.withConfig("core.hooksPath=" + os.DevNull).withEnv("LC_ALL=C")
	}
	out, err := proc.Output(ctx, proc.Command{
		Args: slices.Concat([]string{"git"}, baseOptions, g.options, args),
		Dir:  g.dir, Env: g.env, Stdin: g.stdin, Stdout: g.stdout, Terminal: g.terminal,
	})
	if err != nil {
		err = fmt.Errorf("%s in %s: %w", args[0], g.dir, err)
	}
	return string(out), err
}

// stream runs git, and passes its output to read as it comes.
func (g git) stream(ctx context.Context, args []string, read func(*bufio.Reader) error) error {
	reader, writer := io.Pipe()
	ended := make(chan error, 1)
	go func() {
		ended <- g.withStdout(writer).run(ctx, args...)
		writer.Close()
	}()
	err := read(bufio.NewReaderSize(reader, 64<<10))
	reader.Close()
	return errors.Join(err, <-ended)
}

func (g git) run(ctx context.Context, args ...string) error {
	_, err := g.output(ctx, args...)
	return err
}

func (g git) line(ctx context.Context, args ...string) (string, error) {
	out, err := g.output(ctx, args...)
	return strings.TrimSuffix(out, "\n"), err
}

// fields returns the output of a command that was given -z.
func (g git) fields(ctx context.Context, args ...string) ([]string, error) {
	out, err := g.output(ctx, args...)
	return splitFields(out), err
}

func splitFields(out string) []string {
	return slices.DeleteFunc(strings.Split(out, "\x00"), func(field string) bool { return field == "" })
}

// exitCode is git's, or 0 if err is not a failure of git.
func exitCode(err error) int {
	if failure, ok := errors.AsType[*proc.Failure](err); ok {
		return failure.Code
	}
	return 0
}

// stderrOf is what a failed git wrote to its standard error.
func stderrOf(err error) string {
	if failure, ok := errors.AsType[*proc.Failure](err); ok {
		return strings.TrimSpace(failure.Stderr)
	}
	return ""
}
