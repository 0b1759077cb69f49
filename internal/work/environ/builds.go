package environ

import (
	"cmp"
	"path/filepath"

	"muster/internal/work/paths"

	"github.com/BurntSushi/toml"
)

// buildFolders name where a tool builds or installs. Shared between trees, one would get the other's work.
var buildFolders = []string{
	"CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "CARGO_BUILD_BUILD_DIR", "UV_PROJECT_ENVIRONMENT", "TOX_WORK_DIR",
	"MIX_BUILD_ROOT", "MIX_BUILD_PATH", "MIX_DEPS_PATH", "COMPOSER_VENDOR_DIR", "MAKEOBJDIR", "MAKEOBJDIRPREFIX", "KBUILD_OUTPUT",
}

// separateBuilds makes tools build and install inside the worktree.
func (w *worktree) separateBuilds() {
	outside := func(path string) bool {
		return path != "" && !filepath.IsLocal(path) && !paths.Within(filepath.Clean(path), w.dir)
	}
	for _, name := range buildFolders {
		if outside(w.env[name]) {
			delete(w.env, name)
		}
	}
	w.env["POETRY_VIRTUALENVS_IN_PROJECT"], w.env["PIPENV_VENV_IN_PROJECT"] = "true", "1"

	var cargo struct {
		Build struct {
			TargetDir string `toml:"target-dir"`
			BuildDir  string `toml:"build-dir"`
		}
	}
	// Cargo itself reports a file that cannot be read.
	_, _ = toml.DecodeFile(filepath.Join(cmp.Or(w.env["CARGO_HOME"], w.env["HOME"]+"/.cargo"), "config.toml"), &cargo)
	for name, shared := range map[string]string{"CARGO_BUILD_TARGET_DIR": cargo.Build.TargetDir, "CARGO_BUILD_BUILD_DIR": cargo.Build.BuildDir} {
		if shared != "" && w.env[name] == "" {
			w.env[name] = filepath.Join(w.dir, "target")
		}
	}
}
