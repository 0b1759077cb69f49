package proc

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"sync"
	"time"

	"muster/internal/work/paths"
)

// Confinement leaves a child everything as the user has it, but for some paths. Without
// Strict, it guards against accidents, and not against a program that sets out to escape.
type Confinement struct {
	// Of ReadOnly, Writable and Strict.Hidden, the longest path that matches decides.
	ReadOnly, Writable []string
	// OwnSandbox says that the child sandboxes its commands. Where sandboxes do
	// not nest, as on macOS, it is left to do so, and is not confined.
	OwnSandbox bool
	Strict     *Strict
}

// Strict makes read-only all that is not Writable, and keeps the child from other processes and from the machine's network.
type Strict struct {
	Hidden  []string
	Network *Network
	// Env returns the variables that the child gets, given those that it would have got.
	Env func([]string) []string
}

// IsStrict reports whether there is a confinement, and a strict one.
func (c *Confinement) IsStrict() bool { return c != nil && c.Strict != nil }

type access int

// Of two rules for one path, the later access wins.
const (
	hidden access = iota
	readOnly
	writable
)

// rule is what a child may do at and below a path that has no symbolic link in it.
type rule struct {
	path   string
	access access
	isFile bool
}

// sandbox is a system's way to apply a confinement.
type sandbox struct {
	name, program, fix string
	flags              func(Confinement) []string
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
	if err := s.tryOut(Confinement{}); err != nil {
		return s, fmt.Errorf("%s may not run here (%w): %s", s.name, err, s.fix)
	}
	return s, nil
})

var sandboxNests = sync.OnceValue(func() bool {
	s, err := systemSandbox()
	return err == nil && s.name == bubblewrap.name && s.tryOut(Confinement{}, Confinement{}) == nil
})

// Confined names the system's way to confine children, or says why there is none, and the fix.
func Confined() (how string, err error) {
	s, err := systemSandbox()
	if err != nil {
		return "", err
	}
	return s.name, nil
}

// TryStrict says why a strict confinement cannot be had here, and the fix. It tries once.
var TryStrict = sync.OnceValue(func() error {
	s, err := systemSandbox()
	if err != nil {
		return err
	}
	network, err := NewNetwork()
	if err == nil {
		defer network.Close()
		err = s.tryOut(Confinement{Strict: &Strict{Network: network}})
	}
	if err != nil {
		return fmt.Errorf("%s cannot give a command its own network and processes (%w): %s", s.name, err, strictFix)
	}
	return nil
})

// tryOut runs an empty command inside a sandbox for each confinement.
func (s sandbox) tryOut(nested ...Confinement) error {
	args := []string{"/bin/sh", "-c", ":"}
	for _, c := range nested {
		args = s.command(args, c)
	}
	// Even this is supervised: bubblewrap's inner process waits for ever if its outer one is killed early.
	p, err := supervise(context.Background(), &exec.Cmd{Path: args[0], Args: args}, Spec{Args: args, Dir: "/", Timeout: 10 * time.Second})
	if err != nil {
		return err
	}
	exit, err := p.Wait()
	if err == nil && exit.Code != 0 {
		err = &Failure{Program: s.program, Code: exit.Code, Stderr: exit.Tail}
	}
	return err
}

func (s sandbox) command(args []string, c Confinement) []string {
	args = slices.Concat([]string{s.program}, s.flags(c), args)
	if c.Strict != nil {
		return c.Strict.Network.enter(args)
	}
	return args
}

// wrap makes cmd run confined, where the system has a way. Only a strict confinement insists on one.
func (c *Confinement) wrap(cmd *exec.Cmd) error {
	if c == nil || len(c.ReadOnly) == 0 && c.Strict == nil {
		return nil
	}
	s, err := systemSandbox()
	switch {
	case c.Strict != nil && err != nil:
		return err
	case c.Strict != nil:
		cmd.Env = c.Strict.Env(cmd.Environ())
	case err != nil, c.OwnSandbox && !sandboxNests():
		return nil
	}
	cmd.Args = s.command(append([]string{cmd.Path}, cmd.Args[1:]...), *c)
	cmd.Path = cmd.Args[0]
	return nil
}

// rules lists outer paths first, because in both sandboxes the last rule wins.
// A path that does not exist is left out. So is the null device, which settings name to turn
// something off, as core.hooksPath does: under any rule, no command could open it.
func (c Confinement) rules() []rule {
	byAccess := [...][]string{readOnly: c.ReadOnly, writable: c.Writable}
	if c.Strict != nil {
		byAccess[hidden] = c.Strict.Hidden
	}
	var rules []rule
	for granted, list := range byAccess {
		for _, path := range list {
			info, err := os.Stat(path)
			if path = paths.Real(path); err == nil && path != os.DevNull {
				rules = slices.DeleteFunc(rules, func(r rule) bool { return r.path == path })
				rules = append(rules, rule{path, access(granted), !info.IsDir()})
			}
		}
	}
	slices.SortStableFunc(rules, func(a, b rule) int { return len(a.path) - len(b.path) })
	return rules
}
