package environ

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/BurntSushi/toml"

	"muster/internal/core/text"
	"muster/internal/work/proc"
)

// An .envrc may have Nix build a whole toolchain.
const envrcTimeout = 5 * time.Minute

// envrc is the checkout's own .envrc, as the person allowed it.
type envrc struct {
	direnv  string
	content []byte
}

// loadEnvrc applies the .envrc that rules the checkout, if it is allowed. It runs
// there, so that nothing of an agent's is sourced, and its paths are then rewritten like any other.
func (c *Checkout) loadEnvrc(ctx context.Context) {
	env := c.env.list()
	loaded, _ := c.resolve(strings.TrimPrefix(c.env["DIRENV_DIR"], "-"))
	// With these, direnv would put back the shell's old PATH before it loads anything.
	defer maps.DeleteFunc(c.env, func(name, _ string) bool {
		return slices.Contains([]string{"DIRENV_DIFF", "DIRENV_DIR", "DIRENV_FILE", "DIRENV_WATCHES"}, name)
	})
	folder := c.root
	for ; !exists(filepath.Join(folder, ".envrc")); folder = filepath.Dir(folder) {
		if folder == filepath.Dir(folder) {
			return
		}
	}
	program, err := proc.LookPath("direnv", c.root, env)
	if err != nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, envrcTimeout)
	defer cancel()
	direnv := func(args ...string) ([]byte, error) {
		return proc.Output(ctx, proc.Command{Args: append([]string{program}, args...), Dir: c.root, Env: env})
	}
	content, err := os.ReadFile(filepath.Join(folder, ".envrc"))
	// direnv before 2.33 says true, and later ones 0.
	if status, _ := direnv("status"); err != nil ||
		!bytes.Contains(status, []byte("\nFound RC allowed true\n")) && !bytes.Contains(status, []byte("\nFound RC allowed 0\n")) {
		return
	}
	if folder == c.root {
		c.envrc = &envrc{program, content}
	}
	if loaded != "" && loaded != "." {
		return // The shell has loaded a subfolder's own.
	}

	var changes map[string]*string
	out, err := direnv("export", "json")
	if err == nil && len(bytes.TrimSpace(out)) > 0 {
		err = json.Unmarshal(out, &changes)
	}
	if err != nil {
		c.notices = append(c.notices, "your .envrc failed, so its variables are not set: run `direnv exec . true` to see why")
		return
	}
	c.applyEnvrc(changes)
}

func (c *Checkout) applyEnvrc(changes map[string]*string) {
	var withheld []string
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		switch value := changes[name]; {
		case strings.HasPrefix(name, "MUSTER_"):
		case c.affectsBilling(name):
			withheld = append(withheld, name)
		case value == nil:
			delete(c.env, name)
		default:
			c.env[name] = *value
		}
	}
	if len(withheld) > 0 {
		c.notices = append(c.notices, text.Plain("left out of what .envrc sets, so that agents bill the account they do in your shell: "+
			strings.Join(withheld, ", ")+"; export in the shell any that the checks need"))
	}
}

// affectsBilling reports whether a variable can change whose account an agent uses.
func (c *Checkout) affectsBilling(name string) bool {
	return text.HasAnyPrefix(name, "ANTHROPIC_", "CLAUDE_", "OPENAI_", "CODEX_", "GEMINI_", "AZURE_OPENAI_", "OPENROUTER_", "OPENCODE_",
		"GOOGLE_API_KEY", "GOOGLE_GENAI_", "GOOGLE_GEMINI_", "GOOGLE_GENERATIVE_AI_", "GOOGLE_VERTEX_", "AWS_BEARER_TOKEN_BEDROCK",
		"MISTRAL_", "DEEPSEEK_", "GROQ_", "XAI_", "MOONSHOT_", "DASHSCOPE_", "CURSOR_API_KEY", "COPILOT_") ||
		// A cloud's own credentials count only where an agent goes through that cloud.
		c.env["CLAUDE_CODE_USE_BEDROCK"] != "" && strings.HasPrefix(name, "AWS_") ||
		c.env["CLAUDE_CODE_USE_VERTEX"]+c.env["GOOGLE_GENAI_USE_VERTEXAI"] != "" && text.HasAnyPrefix(name, "GOOGLE_", "GCLOUD_", "CLOUDSDK_")
}

// direnvSettings is direnv.toml.
type direnvSettings struct {
	Global struct {
		BashPath   string `toml:"bash_path,omitempty"`
		StrictEnv  bool   `toml:"strict_env"`
		LoadDotenv bool   `toml:"load_dotenv"`
	} `toml:"global"`
	Whitelist struct {
		Prefix []string `toml:"prefix"`
		Exact  []string `toml:"exact"`
	} `toml:"whitelist"`
}

// allowEnvrc lets direnv load the worktree's .envrc while that is the allowed one.
// `direnv allow` would leave a file among the person's for each worktree, so a script
// in front of direnv compares the content, and only then uses settings that trust it.
func (w *worktree) allowEnvrc() {
	if w.envrc == nil {
		return
	}
	file := filepath.Join(w.dir, ".envrc")
	if content, err := os.ReadFile(file); err == nil && !bytes.Equal(content, w.envrc.content) {
		w.notice(".envrc on the branch is not the one that you allowed: commands get the variables of yours, and direnv refuses the branch's")
	}

	theirs := cmp.Or(w.env["DIRENV_CONFIG"], filepath.Join(cmp.Or(w.env["XDG_CONFIG_HOME"], w.env["HOME"]+"/.config"), "direnv"))
	var settings direnvSettings
	_, _ = toml.DecodeFile(filepath.Join(theirs, "direnv.toml"), &settings) // direnv has read it, if it is there.
	settings.Whitelist.Exact = append(settings.Whitelist.Exact, file)
	if resolved, err := filepath.EvalSymlinks(w.dir); err == nil {
		settings.Whitelist.Exact = append(settings.Whitelist.Exact, filepath.Join(resolved, ".envrc"))
	}
	encoded, err := toml.Marshal(settings)
	ours := filepath.Dir(w.write("direnv/direnv.toml", encoded, 0o600))
	for _, name := range []string{"lib", "direnvrc"} {
		err = errors.Join(err, os.Symlink(filepath.Join(theirs, name), filepath.Join(ours, name)))
	}
	w.err = errors.Join(w.err, err)

	quote := text.ShellQuote
	w.env.prepend("PATH", filepath.Dir(w.write("direnv/bin/direnv", script(
		"export DIRENV_CONFIG="+quote(theirs),
		"cmp -s "+quote(file)+" "+quote(w.write("direnv/allowed", w.envrc.content, 0o600))+" && DIRENV_CONFIG="+quote(ours),
		"exec "+quote(w.envrc.direnv)+` "$@"`), 0o700)))
}
