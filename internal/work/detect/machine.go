package detect

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"muster/internal/work/paths"
	"muster/internal/work/proc"
)

// Machine is what this machine offers. The zero Machine has every program and no virtual environment.
type Machine struct {
	// Has says whether a program is on PATH.
	Has func(program string) bool
	// Venv is the checkout's virtual environment, such as ".venv", or "". Every worktree gets a copy before set-up.
	Venv string
	// InVenv says whether Venv has a program or a top-level module.
	InVenv func(name string) bool
}

func (m Machine) has(program string) bool { return m.Has == nil || m.Has(program) }

func (m Machine) inVenv(name string) bool { return m.InVenv != nil && m.InVenv(name) }

// Here describes this machine, for the checkout at root and commands that run with env.
func Here(root string, env []string) Machine {
	m := Machine{Has: func(program string) bool {
		return slices.ContainsFunc(filepath.SplitList(proc.Getenv(env, "PATH")), func(dir string) bool { return paths.IsProgram(filepath.Join(dir, program)) })
	}}
	for _, name := range []string{".venv", "venv", "env", ".env"} {
		if venv := filepath.Join(root, name); paths.Exists(filepath.Join(venv, "pyvenv.cfg")) {
			m.Venv, m.InVenv = name, func(name string) bool {
				modules, _ := doublestar.Glob(os.DirFS(venv), "lib/*/site-packages/"+name+"{,.py}") // The names are muster's own, and hold no wildcard.
				return len(modules) > 0 || paths.IsProgram(filepath.Join(venv, "bin", name))
			}
			break
		}
	}
	return m
}
