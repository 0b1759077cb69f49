package sandbox

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"muster/internal/core/text"
	"muster/internal/work/proc"
)

// leadOutside are variables that name the person's sockets and proxy, or move a tool's folder out of HOME.
// Without them, tools use the scratch HOME and the sandbox's proxy.
var leadOutside = strings.Fields(`SSH_A* GPG_AGENT_INFO DBUS_* DISPLAY WAYLAND_DISPLAY XAUTHORITY DOCKER_HOST *_ASKPASS GIT_CONFIG_GLOBAL
	GIT_CONFIG_COUNT GIT_CONFIG_KEY_* GIT_CONFIG_VALUE_* GIT_CONFIG_PARAMETERS HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY NPM_CONFIG_*PROXY
	XDG_*_HOME XDG_RUNTIME_DIR CLAUDE_CONFIG_DIR CODEX_HOME GEMINI_CLI_HOME GOPATH GOCACHE GOMODCACHE GOBIN GOENV GOTMPDIR CARGO_HOME GRADLE_USER_HOME
	NPM_CONFIG_CACHE YARN_CACHE_FOLDER PIP_CACHE_DIR UV_CACHE_DIR POETRY_CACHE_DIR COREPACK_HOME NODE_COMPILE_CACHE CCACHE_DIR SCCACHE_DIR`)

// environment returns the variables that a command gets, given those that it would get with no sandbox.
func (b *Box) environment(env, logins []string, proxyPort int) []string {
	env = slices.DeleteFunc(slices.Clone(env), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return b.withholds(pair, logins) || text.MatchesAny(leadOutside, name) && !b.Allow.KeepsVariable(name)
	})
	set := func(name, value string) { env = proc.Setenv(env, name, value) }
	set("HOME", b.Home)
	for _, name := range []string{"HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "https_proxy", "YARN_HTTP_PROXY", "YARN_HTTPS_PROXY"} {
		set(name, fmt.Sprintf("http://127.0.0.1:%d", proxyPort))
	}
	set("NO_PROXY", "localhost,127.0.0.1,::1")
	set("no_proxy", "localhost,127.0.0.1,::1")
	// Java reads neither HOME nor those. JAVA_TOOL_OPTIONS would reach every Java program, but each would then say so.
	java := fmt.Sprintf(" -Duser.home=%s -Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort=%d -Dhttps.proxyHost=127.0.0.1 -Dhttps.proxyPort=%[2]d"+
		" -Daether.connector.http.useSystemProperties=true", b.shortHome(), proxyPort)
	for _, name := range []string{"MAVEN_OPTS", "GRADLE_OPTS"} {
		set(name, strings.TrimSpace(proc.Getenv(env, name)+java))
	}
	return env
}

// withholds reports whether a variable looks like a secret, and is neither allowed nor among the logins.
func (b *Box) withholds(pair string, logins []string) bool {
	name, value, _ := strings.Cut(pair, "=")
	return text.LooksSecret(name, value) && !b.Allow.KeepsVariable(name) && !text.MatchesAny(logins, name)
}

// shortHome is a link to HOME in TMPDIR, whose path has no space. Maven's launcher would split its options at one.
func (b *Box) shortHome() string {
	if tmp := proc.Getenv(b.Env, "TMPDIR"); tmp != "" && strings.Contains(b.Home, " ") {
		_ = os.Symlink(b.Home, tmp+"/home") // It may be there already.
		return tmp + "/home"
	}
	return b.Home
}
