package agent

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"muster/internal/work/paths"
	"muster/internal/work/proc"
)

// The modes of codex's own sandbox.
const (
	codexReadOnly   = "read-only"
	codexWorkspace  = "workspace-write"
	codexUnconfined = "danger-full-access"
)

// codexSandbox chooses the mode of codex's own sandbox.
func codexSandbox(c Call) string {
	if c.may("Edit") || c.may("Write") || c.Access == Run && c.may("Bash") {
		return codexWorkspace
	}
	return codexReadOnly
}

// codexSandboxFailure says why codex's sandbox cannot start, or returns "". In a turn, codex would only tell its model.
func codexSandboxFailure(ctx context.Context, a Agent, mode string, where proc.Spec) string {
	_, exit := a.queryIn(ctx, where, "sandbox", "-c", "sandbox_mode="+mode, "--", "/bin/sh", "-c", ":")
	if exit.Code == 0 {
		return ""
	}
	return sandboxFailure(exit.Tail)
}

// openCodexWorkspace returns the options that let commands do what a project's tests need, and a function that tidies up.
func openCodexWorkspace(c Call, config codexConfig) (args []string, tidy func()) {
	// codex would keep these read-only, and can open only a folder that exists. The worktree's repository is its own.
	var writable, made []string
	for _, name := range []string{".git", ".codex", ".agents", ".aws"} {
		path := filepath.Join(c.Dir, name)
		if name != ".git" && c.Access != Write {
			continue
		}
		if os.Mkdir(path, 0o755) == nil {
			made = append(made, path)
		}
		if paths.IsFolder(path) {
			writable = append(writable, path)
		}
	}
	for _, path := range append(writable, packageCaches(c)...) {
		args = append(args, "--add-dir", path)
	}
	// codex has one switch for loopback and registries.
	if config.Workspace.Network == nil {
		args = append(args, "-c", "sandbox_workspace_write.network_access=true")
	}
	return args, func() {
		for _, path := range made {
			_ = os.Remove(path) // One that now holds files stays.
		}
	}
}

// caches are where package managers and compilers keep what they fetch and build: in the folder that a variable names, or else
// below HOME. Where that folder also holds the user's programs, settings or sources, only some parts of it are opened.
// One that is missing is made for a project that has one of the files.
var caches = []struct{ variable, inHome, parts, files string }{
	{"XDG_CACHE_HOME", ".cache", ".", "go.mod pyproject.toml requirements.txt"},
	{"", "Library/Caches", ".", ""},
	{"npm_config_cache", ".npm", ".", "package.json"},
	{"PNPM_HOME", pnpmHome, "store", "pnpm-lock.yaml"},
	{"YARN_GLOBAL_FOLDER", ".yarn/berry", ".", ".yarnrc.yml"},
	{"BUN_INSTALL_CACHE_DIR", ".bun/install/cache", ".", "bun.lock bun.lockb"},
	{"CARGO_HOME", ".cargo", "registry git", "Cargo.toml"},
	{"CARGO_TARGET_DIR", "", ".", ""},
	{"GOPATH", "go", "pkg", "go.mod"},
	{"GOMODCACHE", "", ".", "go.mod"},
	{"GOCACHE", "", ".", "go.mod"},
	{"UV_CACHE_DIR", "", ".", ""},
	{"PIP_CACHE_DIR", "", ".", ""},
	{"GRADLE_USER_HOME", ".gradle", "caches wrapper daemon native workers notifications jdks .tmp", "gradlew build.gradle build.gradle.kts"},
	{"", ".m2", "repository wrapper", "pom.xml"},
	{"NUGET_PACKAGES", ".nuget/packages", ".", ""},
	{"PUB_CACHE", ".pub-cache", "hosted hosted-hashes git active_roots _temp", "pubspec.yaml"},
}

var pnpmHome = cmp.Or(map[string]string{"darwin": "Library/pnpm"}[runtime.GOOS], ".local/share/pnpm")

func packageCaches(c Call) (folders []string) {
	for _, cache := range caches {
		root, _, _ := strings.Cut(proc.Getenv(c.Env, cache.variable), ":") // GOPATH is a list.
		if root == "" && cache.inHome != "" {
			root = filepath.Join(proc.Getenv(c.Env, "HOME"), cache.inHome)
		}
		if !filepath.IsAbs(root) {
			continue
		}
		used := slices.ContainsFunc(strings.Fields(cache.files), func(name string) bool { return paths.Exists(filepath.Join(c.Dir, name)) })
		for part := range strings.FieldsSeq(cache.parts) {
			path := filepath.Join(root, part)
			if used {
				_ = os.MkdirAll(path, 0o755) // Then the tool is about to say so.
			}
			if path = paths.Real(path); paths.IsFolder(path) {
				folders = append(folders, path)
			}
		}
	}
	return folders
}
