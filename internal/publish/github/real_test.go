//go:build real

package github_test

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/rogpeppe/go-internal/testscript"

	"muster/internal/publish"
	"muster/internal/publish/github"
	"muster/internal/test/story"
)

func TestMain(m *testing.M) { story.Main(m) }

// TestStories runs the real gh against the stand-in, whose files are in $HUB. origin is $ORIGIN, a bare repository.
func TestStories(t *testing.T) {
	if _, err := exec.LookPath("gh"); err != nil {
		t.Fatal(err)
	}
	params := story.Params(story.Options{Dir: "testdata", Setup: func(env *testscript.Env) error {
		hub := filepath.Join(env.WorkDir, "hub")
		server := httptest.NewServer(&standIn{t: t, dir: hub})
		env.Defer(server.Close)
		for name, value := range map[string]string{
			"HUB": hub, "ORIGIN": filepath.Join(hub, "acme", "notes.git"), "GIT_ALLOW_PROTOCOL": "file",
			"HTTP_PROXY": server.URL, "HTTPS_PROXY": server.URL, "GH_HOST": host, "GH_TOKEN": token,
			"GH_CONFIG_DIR": filepath.Join(env.WorkDir, "gh"), "GH_NO_UPDATE_NOTIFIER": "1", "GH_TELEMETRY": "false",
		} {
			env.Setenv(name, value)
		}
		git := exec.Command("sh", "-ec", `git clone -q --bare . "$ORIGIN"
			git config --global "url.$HUB/.insteadOf" "https://$GH_HOST/"
			git remote add origin "https://$GH_HOST/acme/notes.git"`)
		git.Dir, git.Env = env.Cd, env.Vars
		if out, err := git.CombinedOutput(); err != nil {
			return fmt.Errorf("make the remote: %w: %s", err, out)
		}
		return nil
	}})
	steps := workflowSteps(t)
	// workflow NAME runs that step of the example, with the token only if the step is given it.
	params.Cmds["workflow"] = func(ts *testscript.TestScript, _ bool, args []string) {
		step, ok := steps[args[0]]
		if !ok {
			ts.Fatalf("the workflow has no step %q", args[0])
		}
		if step.Env["GH_TOKEN"] == "" {
			step.Run = "unset GH_TOKEN\n" + step.Run
		}
		ts.Check(ts.Exec("sh", "-ec", step.Run))
	}
	testscript.Run(t, params)
}

// TestSparseServerOnAPort has gh talk to a host with a port, which leaves out all that it can.
func TestSparseServerOnAPort(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/graphql") {
			reply(w, http.StatusOK, object{"data": object{"repository": object{"hasIssuesEnabled": true, "issue": object{"title": "Crash"}}}})
			return
		}
		reply(w, http.StatusOK, []object{{"number": 3}})
	}))
	defer server.Close()
	dir := t.TempDir()
	trusted := filepath.Join(dir, "server.pem")
	if err := os.WriteFile(trusted, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	client := github.Client{Dir: dir, Env: []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "SSL_CERT_FILE=" + trusted, "GH_ENTERPRISE_TOKEN=" + token, "GH_TELEMETRY=false", "HTTPS_PROXY=" + server.URL,
	}}
	ref, _ := github.ParseIssueRef(server.URL+"/acme/notes/issues/7", "")
	if issue, err := client.ReadIssue(t.Context(), nil, server.URL+"/acme/notes/issues/7"); err != nil || issue.URL != server.URL+"/acme/notes/issues/7" {
		t.Errorf("%+v, %v", issue, err)
	}
	if pulls, err := github.ForgeAt(client, ref.Repo).Pulls(t.Context(), "fix"); err != nil || len(pulls) != 1 || pulls[0].State != publish.Open || pulls[0].URL != server.URL+"/acme/notes/pull/3" {
		t.Errorf("%+v, %v", pulls, err)
	}
}

const workflow = "../../../docs/examples/muster.yml"

type workflowStep struct {
	Name, Run, Uses string
	Env             map[string]string
	With            struct {
		Persist *bool `yaml:"persist-credentials"`
	}
}

func workflowSteps(t *testing.T) map[string]workflowStep {
	var file struct {
		Jobs map[string]struct{ Steps []workflowStep }
	}
	data, err := os.ReadFile(workflow)
	if err == nil {
		err = yaml.Unmarshal(data, &file)
	}
	if err != nil {
		t.Fatal(err)
	}
	steps := map[string]workflowStep{}
	for name, job := range file.Jobs {
		for _, step := range job.Steps {
			steps[name+"/"+step.Name+step.Uses] = step
		}
	}
	return steps
}

func TestWorkflow(t *testing.T) {
	if out, err := exec.Command("actionlint", workflow).CombinedOutput(); err != nil {
		t.Errorf("actionlint: %v\n%s", err, out)
	}
	for name, step := range workflowSteps(t) {
		if strings.Contains(step.Run, "${{") {
			t.Errorf("%s pastes an expression into the shell", name)
		}
		if strings.HasPrefix(step.Uses, "actions/checkout") && (step.With.Persist == nil || *step.With.Persist) {
			t.Errorf("%s leaves the token in the checkout", name)
		}
	}
}
