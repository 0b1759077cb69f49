package proc

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/core/fail"
	"muster/internal/core/text"
)

// Getenv returns a variable of env. Where it is set twice the last value counts, as it does for a child.
func Getenv(env []string, name string) string {
	for _, pair := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value
		}
	}
	return ""
}

// Setenv returns env with a variable set or, for no value, removed. It leaves env itself alone.
func Setenv(env []string, name, value string) []string {
	env = slices.DeleteFunc(slices.Clone(env), func(pair string) bool { return strings.HasPrefix(pair, name+"=") })
	if value == "" {
		return env
	}
	return append(env, name+"="+value)
}

// LookPath finds a program as a child in dir with env would: a path from dir,
// or a name on env's PATH (muster's own, if env has none). Its error is a fail.MissingTool.
func LookPath(program, dir string, env []string) (string, error) {
	if strings.Contains(program, "/") {
		path := program
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		path, err := filepath.Abs(path)
		if err == nil {
			_, err = exec.LookPath(path)
		}
		switch {
		case err == nil:
			return path, nil
		case errors.Is(err, fs.ErrNotExist):
			return "", fail.New(fail.MissingTool, "%s does not exist: correct its path", program)
		}
		return "", fail.New(fail.MissingTool, "%s cannot be run: name a program, and allow it with: chmod +x %s", program, text.ShellQuote(program))
	}
	for _, folder := range filepath.SplitList(Getenv(append(os.Environ(), env...), "PATH")) {
		// A relative entry would let a repository's files stand in for the user's tools.
		if !filepath.IsAbs(folder) {
			continue
		}
		if path, err := exec.LookPath(filepath.Join(folder, program)); err == nil {
			return path, nil
		}
	}
	return "", fail.New(fail.MissingTool, "%s is not on PATH: install it, or add its folder to PATH", program)
}
