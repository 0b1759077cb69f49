package web_test

import (
	"context"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"muster/internal/app"
	"muster/internal/core/run"
	"muster/internal/core/triage"
	"muster/internal/view/cli"
	"muster/internal/view/web"
)

// afterTests is set by the tests that start a browser.
var afterTests = func() {}

func TestMain(m *testing.M) {
	// A detached run is driven by this same program.
	if len(os.Args) > 1 && !strings.HasPrefix(os.Args[1], "-") {
		os.Exit(cli.Main())
	}
	m.Run()
	afterTests()
}

// markup is what the agent adds to all that it says. No page may take it for more than text.
const markup = "<img src=x onerror=alert(1)><script>alert(2)</script> ![i](/static/icon.svg?leak) [l](javascript:alert(3))"

var (
	project = triage.Pins{Entry: triage.NewProject, Level: triage.Complex, Autonomy: triage.Auto}
	gated   = triage.Pins{Entry: triage.NewProject, Level: triage.Complex, Autonomy: triage.Guided}
	fix     = triage.Pins{Entry: triage.FixBug, Level: triage.Moderate}
)

// site is a served repository, whose agent is testdata/agent.sh.
type site struct {
	testing.TB
	app *app.App
	// base is the server's address, and entry the one with the token.
	base, entry string
	client      *http.Client
	// Builds wait while the file hold exists.
	hold string
	stop func()
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func serve(t testing.TB, env ...string) *site {
	home, dir := t.TempDir(), t.TempDir()
	s := &site{TB: t, hold: filepath.Join(home, "hold")}
	env = append(env, "PATH="+os.Getenv("PATH"), "HOME="+home, "HOLD="+s.hold, "GIT_CONFIG_NOSYSTEM=1")
	s.write(filepath.Join(home, ".gitconfig"), "[user]\nname = Test\nemail = test@example.com\n")
	s.write(filepath.Join(dir, "muster.yaml"), "agent: sh\nprobe: false\nchecks: ['test -z \"$BROKEN\" && ! grep -qs BUG notes.go']\nagents: {sh: {command: [sh, "+strconv.Quote(must(filepath.Abs("testdata/agent.sh"))(t))+"]}}\n")
	git := exec.Command("sh", "-ec", "git init -q; git add .; git commit -qm Start")
	git.Dir, git.Env = dir, env
	must(git.Output())(t)

	s.app = must(app.Open(t.Context(), dir, env))(t)
	s.listen()
	t.Cleanup(func() {
		s.stop()
		_ = os.Remove(s.hold)
		for _, view := range must(s.app.Runs(context.Background(), 0))(t) {
			s.wait(view.ID)
		}
		_ = s.app.Close()
	})
	s.get(strings.TrimPrefix(s.entry, s.base), http.StatusOK)
	return s
}

// listen starts a server, with a new token.
func (s *site) listen() {
	server := must(web.Listen(s.app, "127.0.0.1:0"))(s)
	ctx, stop := context.WithCancel(context.Background())
	served := make(chan struct{})
	go func() {
		defer close(served)
		if err := server.Serve(ctx); err != nil {
			s.Error(err)
		}
	}()
	s.entry, s.client = server.URL(), &http.Client{Jar: must(cookiejar.New(nil))(s), Transport: &http.Transport{}}
	s.base, _, _ = strings.Cut(s.entry, "/?")
	s.stop = func() { s.client.CloseIdleConnections(); stop(); <-served }
}

// neighbour is another repository of the same person, which the site's server was not started in.
func (s *site) neighbour(name string) *site {
	other, dir := *s, filepath.Join(s.TempDir(), name)
	s.shell("git clone -q . '" + dir + "'")
	other.app = must(app.Open(s.Context(), dir, s.app.Env))(s)
	s.Cleanup(func() {
		_ = os.Remove(s.hold)
		views, _ := other.app.Runs(context.Background(), 0)
		for _, view := range views {
			other.wait(view.ID)
		}
		_ = other.app.Close()
	})
	return &other
}

func (s *site) write(path, content string) {
	must(0, os.WriteFile(path, []byte(content), 0o600))(s)
}

// shell runs a script in the site's repository, and returns what it printed.
func (s *site) shell(script string) string {
	s.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = s.app.Dir, s.app.Env
	out, err := cmd.CombinedOutput()
	if err != nil {
		s.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (s *site) start(request string, pins triage.Pins) string {
	return must(s.app.Start(s.Context(), app.Request{Text: request, Options: app.Options{Pins: pins}}))(s)
}

// drive takes a new run as far as it goes alone.
func (s *site) drive(request string, pins triage.Pins) run.View {
	return must(s.app.Drive(s.Context(), s.start(request, pins)))(s)
}

// wait waits for whichever process drives the run.
func (s *site) wait(id string) run.View {
	ctx, stop := context.WithTimeout(context.Background(), 2*time.Minute)
	defer stop()
	return must(s.app.Wait(ctx, id))(s)
}

func (s *site) get(path string, status int, texts ...string) string {
	s.Helper()
	return s.send(must(http.NewRequest(http.MethodGet, s.base+path, nil))(s), status, texts)
}

func (s *site) post(path string, form url.Values, status int, texts ...string) string {
	s.Helper()
	request := must(http.NewRequest(http.MethodPost, s.base+path, strings.NewReader(form.Encode())))(s)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("Origin", s.base)
	return s.send(request, status, texts)
}

// send returns the answer, which must have the status and hold the texts.
func (s *site) send(request *http.Request, status int, texts []string) string {
	s.Helper()
	response, err := s.client.Do(request)
	if err != nil {
		s.Fatal(err)
	}
	defer response.Body.Close()
	body := string(must(io.ReadAll(response.Body))(s))
	if response.StatusCode != status {
		s.Fatalf("%s %s: status %d, want %d\n%s", request.Method, request.URL, response.StatusCode, status, body)
	}
	for _, text := range texts {
		if !strings.Contains(body, text) {
			s.Fatalf("%s %s lacks %q:\n%s", request.Method, request.URL, text, body)
		}
	}
	return body
}

// pagesOf lists every page that shows something of a run of split work.
func pagesOf(id string) []string {
	pages := []string{"/", "/memory"}
	for _, tab := range []string{"", "/timeline", "/diff", "/criteria", "/documents", "/decisions", "/step?id=t1%2Freview-reviewer"} {
		pages = append(pages, "/runs/"+id+tab)
	}
	return pages
}
