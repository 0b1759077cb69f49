package proc

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"muster/internal/work/paths"
)

// Confinement leaves a child everything as the user has it, but for some paths.
// It guards against accidents, not against a program that sets out to escape.
type Confinement struct {
	ReadOnly []string
	// Writable are paths inside ReadOnly ones that stay writable. The longest path that matches decides.
	Writable []string
	// OwnSandbox says that the child sandboxes its commands. Where sandboxes do
	// not nest, as on macOS, it is left to do so, and is not confined.
	OwnSandbox bool
}

// rule is what a child may do at and below a path that has no symbolic link in it.
type rule struct {
	path     string
	writable bool
}

// sandbox is a system's way to apply rules.
type sandbox struct {
	name, program, fix string
	flags              func([]rule) []string
}

var (
	bubblewrap = sandbox{
		name: "bubblewrap", program: "bwrap", flags: bubblewrapFlags,
		fix: "install the package bubblewrap, and allow it user namespaces (on Ubuntu by an AppArmor profile, in a container by its seccomp profile)",
	}
	seatbelt = sandbox{
		name: "seatbelt", program: "/usr/bin/sandbox-exec", flags: seatbeltFlags,
		fix: "start muster outside any other sandbox",
	}
)

var systemSandbox = sync.OnceValues(func() (sandbox, error) {
	s := bubblewrap
	if runtime.GOOS == "darwin" {
		s = seatbelt
	}
	path, err := exec.LookPath(s.program)
	if s.program = path; err != nil {
		return s, fmt.Errorf("%s is not installed: %s", s.name, s.fix)
	}
	if err := s.tryOut(1); err != nil {
		return s, fmt.Errorf("%s may not run here (%w): %s", s.name, err, s.fix)
	}
	return s, nil
})

var sandboxNests = sync.OnceValue(func() bool {
	s, err := systemSandbox()
	return err == nil && s.name == bubblewrap.name && s.tryOut(2) == nil
})

// Confined names the system's way to confine children, or says why there is none, and the fix.
func Confined() (how string, err error) {
	s, err := systemSandbox()
	if err != nil {
		return "", err
	}
	return s.name, nil
}

// tryOut runs an empty command inside depth sandboxes.
func (s sandbox) tryOut(depth int) error {
	args := []string{"/bin/sh", "-c", ":"}
	for range depth {
		args = s.command(args, nil)
	}
	// Even this is supervised: bubblewrap's inner process waits for ever if its outer one is killed early.
	p, err := supervise(context.Background(), &exec.Cmd{Path: s.program, Args: args}, Spec{Args: args, Dir: "/", Timeout: 10 * time.Second})
	if err != nil {
		return err
	}
	exit, err := p.Wait()
	if err == nil && exit.Code != 0 {
		err = &Failure{Program: s.program, Code: exit.Code, Stderr: exit.Tail}
	}
	return err
}

func (s sandbox) command(args []string, rules []rule) []string {
	return slices.Concat([]string{s.program}, s.flags(rules), args)
}

// wrap makes cmd run confined, where the system has a way.
func (c *Confinement) wrap(cmd *exec.Cmd) {
	if c == nil || len(c.ReadOnly) == 0 {
		return
	}
	s, err := systemSandbox()
	if err != nil || c.OwnSandbox && !sandboxNests() {
		return
	}
	cmd.Path, cmd.Args = s.program, s.command(append([]string{cmd.Path}, cmd.Args[1:]...), c.rules())
}

// rules lists outer paths first, because in both sandboxes the last rule wins.
// A path that does not exist is left out.
func (c *Confinement) rules() []rule {
	var rules []rule
	for i, path := range slices.Concat(c.ReadOnly, c.Writable) {
		_, err := os.Stat(path)
		if r := (rule{paths.Real(path), i >= len(c.ReadOnly)}); err == nil && !slices.Contains(rules, r) {
			rules = append(rules, r)
		}
	}
	slices.SortStableFunc(rules, func(a, b rule) int { return len(a.path) - len(b.path) })
	return rules
}

func bubblewrapFlags(rules []rule) []string {
	flags := []string{"--dev-bind", "/", "/"}
	for _, r := range rules {
		bind := "--ro-bind"
		if r.writable {
			bind = "--bind"
		}
		flags = append(flags, bind, r.path, r.path)
	}
	return append(flags, "--")
}

func seatbeltFlags(rules []rule) []string {
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	lines := []string{"(version 1)", "(allow default)"}
	for _, r := range rules {
		verdict := "deny"
		if r.writable {
			verdict = "allow"
		}
		lines = append(lines, fmt.Sprintf(`(%s file-write* (subpath "%s"))`, verdict, quote.Replace(r.path)))
	}
	return []string{"-p", strings.Join(lines, "\n")}
}
