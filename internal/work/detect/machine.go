package detect

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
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
	var folders []string
	for _, entry := range env {
		if value, ok := strings.CutPrefix(entry, "PATH="); ok {
			folders = filepath.SplitList(value)
		}
	}
	m := Machine{Has: func(program string) bool {
		return slices.ContainsFunc(folders, func(dir string) bool { return isProgram(filepath.Join(dir, program)) })
	}}
	for _, name := range []string{".venv", "venv", "env", ".env"} {
		venv := filepath.Join(root, name)
		if _, err := os.Stat(filepath.Join(venv, "pyvenv.cfg")); err != nil {
			continue
		}
		m.Venv = name
		m.InVenv = func(name string) bool { return isProgram(filepath.Join(venv, "bin", name)) || hasModule(venv, name) }
		break
	}
	return m
}

func isProgram(file string) bool {
	info, err := os.Stat(file)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

func hasModule(venv, name string) bool {
	versions, _ := os.ReadDir(filepath.Join(venv, "lib")) // Without the folder there are no modules.
	for _, version := range versions {
		for _, file := range []string{name, name + ".py"} {
			if _, err := os.Stat(filepath.Join(venv, "lib", version.Name(), "site-packages", file)); err == nil {
				return true
			}
		}
	}
	return false
}
