// Package story runs user stories: testscript files with the real program,
// real git and a scripted agent.
//
// A story starts in $WORK/repo, a repository on the branch trunk with one
// commit: README.md, src/app.txt, a check.sh that fails while anything in src
// says BROKEN, a muster.yaml, and the story's own files under repo/.
// $CALLS holds the briefs, as package scripted names them. commands.go lists
// what a story can do besides what testscript offers.
package story

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"muster/internal/tool/demo/scripted"
	"muster/internal/view/cli"
	"muster/internal/work/agent"
)

// Main is the TestMain of a package that runs stories.
func Main(m *testing.M) {
	agent.ServeResult()
	testscript.Main(m, map[string]func(){
		"muster": func() { os.Exit(cli.Main()) },
		"scripted-agent": func() {
			if err := scripted.Serve(context.Background(), os.Args[1]); err != nil {
				fmt.Fprintln(os.Stderr, err)
				os.Exit(1)
			}
		},
	})
}

// Options say which stories run, and on what.
type Options struct {
	// Dir holds the stories.
	Dir string
	// Config returns lines for the story's muster.yaml, such as its engine.
	Config func(env *testscript.Env) string
	// Setup is called for each story once its repository, env.Cd, has its commit.
	Setup func(env *testscript.Env) error
	// Team makes the condition [team] true, and [local] false.
	Team bool
}

// Params returns what testscript.Run needs to run the stories.
func Params(o Options) testscript.Params {
	return testscript.Params{
		Dir: o.Dir, Cmds: commands(), Setup: o.setup, RequireUniqueNames: true,
		Condition: func(name string) (bool, error) {
			if name != "team" && name != "local" {
				return false, fmt.Errorf("unknown condition %q", name)
			}
			return o.Team == (name == "team"), nil
		},
	}
}

func (o Options) setup(env *testscript.Env) error {
	work := env.WorkDir
	env.Cd = filepath.Join(work, "repo")
	config := fmt.Sprintf("agent: scripted\nagents: {scripted: {command: [scripted-agent, %q]}}\nchecks: [sh check.sh]\n", filepath.Join(work, "agent"))
	if o.Config != nil {
		config += o.Config(env) + "\n"
	}
	for name, content := range map[string]string{
		"home/.gitconfig":   "[user]\nname = Test\nemail = test@example.com\n[protocol \"file\"]\nallow = always\n",
		"agent/calls/order": "",
		"repo/README.md":    "# Notes\n\nA smal notes app.\n",
		"repo/src/app.txt":  "version 1\n",
		"repo/check.sh":     "if grep -rq BROKEN src; then echo 'the widget is broken'; exit 1; fi\n",
		"repo/muster.yaml":  config,
	} {
		path := filepath.Join(work, name)
		if _, missing := os.Stat(path); missing != nil {
			if err := write(path, content); err != nil {
				return err
			}
		}
	}
	for name, path := range map[string]string{"HOME": "home", "MUSTER_HOME": "state", "CALLS": "agent/calls", "REPO": "repo"} {
		env.Setenv(name, filepath.Join(work, path))
	}
	env.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	env.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(work))
	git := exec.Command("sh", "-ec", "git init -q -b trunk; git add -A; git commit -qm 'Start the notes app'")
	git.Dir, git.Env = env.Cd, env.Vars
	if out, err := git.CombinedOutput(); err != nil {
		return fmt.Errorf("make the repository: %w: %s", err, out)
	}
	env.Values[sceneKey{}] = &scene{env: env, started: map[string]*background{}}
	if o.Setup == nil {
		return nil
	}
	return o.Setup(env)
}

func write(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), 0o644)
}
