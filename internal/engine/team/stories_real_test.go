//go:build real

package team_test

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"muster/internal/engine/team"
	"muster/internal/test/story"
)

// TestStories runs the project's own stories, with one worker in another clone.
func TestStories(t *testing.T) {
	server := newServer(t)
	params := teamParams("../../test/story/testdata", func(*testscript.Env) *team.Server { return server }, func(c *crew) error { return c.work("w1", "--parallel", "8") })
	configure := params.Cmds["config"]
	params.Cmds["config"] = func(ts *testscript.TestScript, negated bool, args []string) {
		configure(ts, negated, args)
		if c := crewOf(ts); strings.Contains(strings.Join(args, " "), "agents:") {
			c.kill("w1")
			ts.Check(c.work("w1", "--parallel", "8"))
		}
	}
	testscript.Run(t, params)
}

// TestTeam runs the stories that only a team has. Each has its own server, which it may kill.
func TestTeam(t *testing.T) {
	testscript.Run(t, teamParams("testdata", func(*testscript.Env) *team.Server { return newServer(t) }, func(*crew) error { return nil }))
}

func newServer(t testing.TB) *team.Server {
	server, err := team.NewServer(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Kill)
	return server
}

// crew is a story's server and workers. Each worker has a clone, $WORK/NAME, a home, and a log, $WORK/NAME.log.
type crew struct {
	env     *testscript.Env
	server  *team.Server
	workers map[string]*exec.Cmd
}

type crewKey struct{}

func crewOf(ts *testscript.TestScript) *crew { return ts.Value(crewKey{}).(*crew) }

func teamParams(dir string, server func(*testscript.Env) *team.Server, begin func(*crew) error) testscript.Params {
	params := story.Params(story.Options{
		Dir: dir, Team: true,
		Config: func(env *testscript.Env) string {
			c := &crew{env: env, server: server(env), workers: map[string]*exec.Cmd{}}
			env.Values[crewKey{}] = c
			return c.engine()
		},
		Setup: func(env *testscript.Env) error {
			c := env.Values[crewKey{}].(*crew)
			env.Defer(func() {
				for name := range c.workers {
					c.kill(name)
					log, _ := os.ReadFile(filepath.Join(env.WorkDir, name+".log"))
					env.T().Log(name + ":\n" + string(log))
				}
			})
			if err := c.addRemote(); err != nil {
				return err
			}
			return begin(c)
		},
	})
	for name, do := range map[string]func(c *crew, ts *testscript.TestScript, args []string) error{
		"clone":  func(c *crew, _ *testscript.TestScript, args []string) error { return c.clone(args[0]) },
		"worker": func(c *crew, _ *testscript.TestScript, args []string) error { return c.work(args[0], args[1:]...) },
		"send":   (*crew).send,
		"left":   func(c *crew, ts *testscript.TestScript, args []string) error { return c.worker(ts, args[0]).Wait() },
		"get":    (*crew).get,
		"server": (*crew).serve,
	} {
		params.Cmds[name] = func(ts *testscript.TestScript, _ bool, args []string) { ts.Check(do(crewOf(ts), ts, args)) }
	}
	return params
}

// engine returns the line of muster.yaml, with a queue, $QUEUE, of the story's own.
func (c *crew) engine() string {
	queue := rand.Text()
	c.env.Setenv("QUEUE", queue)
	return fmt.Sprintf("engine: {temporal: %q, queue: %s, remote: team}", c.server.Address, queue)
}

func (c *crew) addRemote() error {
	return c.sh(`git init -q --bare -b trunk "$WORK/team.git"; git remote add team "$WORK/team.git"; git push -q "$WORK/team.git" trunk`)
}

func (c *crew) sh(script string, args ...string) error {
	cmd := exec.Command("sh", append([]string{"-ec", script, "sh"}, args...)...)
	cmd.Dir, cmd.Env = c.env.Cd, c.env.Vars
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return nil
}

// clone makes $WORK/NAME, where NAME is the user.
func (c *crew) clone(name string) error {
	return c.sh(`test -d "$WORK/$1" || git clone -q --no-local -o team -c user.name=$1 -c user.email=$1@example.com "$WORK/team.git" "$WORK/$1"
		mkdir -p "$WORK/$1.home"; cp "$HOME/.gitconfig" "$WORK/$1.home"; cp muster.yaml "$WORK/$1"`, name)
}

func (c *crew) work(name string, args ...string) error {
	if err := c.clone(name); err != nil {
		return err
	}
	dir := filepath.Join(c.env.WorkDir, name)
	log, err := os.Create(dir + ".log")
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command("muster", append([]string{"worker"}, args...)...)
	cmd.Dir, cmd.Stderr = dir, log
	cmd.Env = append(append([]string{}, c.env.Vars...), "HOME="+dir+".home", "MUSTER_HOME="+dir+".home/state", "WORKER="+name)
	if err := cmd.Start(); err != nil {
		return err
	}
	c.workers[name] = cmd
	_, err = c.logged(name, "worker ready")
	return err
}

// logged waits for the worker to log something that matches.
func (c *crew) logged(name, pattern string) (string, error) {
	for began := time.Now(); time.Since(began) < time.Minute; time.Sleep(50 * time.Millisecond) {
		log, _ := os.ReadFile(filepath.Join(c.env.WorkDir, name+".log"))
		if found := regexp.MustCompile(pattern).Find(log); found != nil {
			return string(found), nil
		}
	}
	return "", fmt.Errorf("%s never logged %q", name, pattern)
}

func (c *crew) kill(name string) {
	if cmd := c.workers[name]; cmd.Process.Kill() == nil {
		_ = cmd.Wait()
	}
}

// worker returns one that is named outright, or by a file that holds its name.
func (c *crew) worker(ts *testscript.TestScript, name string) *exec.Cmd {
	if c.workers[name] == nil {
		name = strings.TrimSpace(ts.ReadFile(name))
	}
	return c.workers[name]
}

func (c *crew) send(ts *testscript.TestScript, args []string) error {
	signals := map[string]syscall.Signal{"KILL": syscall.SIGKILL, "TERM": syscall.SIGTERM, "STOP": syscall.SIGSTOP, "CONT": syscall.SIGCONT}
	return c.worker(ts, args[1]).Process.Signal(signals[args[0]])
}

// get prints the status and the body of a worker's page.
func (c *crew) get(ts *testscript.TestScript, args []string) error {
	url, err := c.logged(args[0], `http://127\.0\.0\.1:\d+`)
	if err != nil {
		return err
	}
	response, err := http.Get(url + args[1])
	if err != nil {
		return err
	}
	defer response.Body.Close()
	fmt.Fprintln(ts.Stdout(), response.Status)
	_, err = io.Copy(ts.Stdout(), response.Body)
	return err
}

// serve kills or starts the server, or runs the temporal program against it.
func (c *crew) serve(ts *testscript.TestScript, args []string) error {
	switch args[0] {
	case "kill":
		c.server.Kill()
		return nil
	case "start":
		return c.server.Start()
	}
	cmd := c.server.Command(args...)
	cmd.Stdout, cmd.Stderr = ts.Stdout(), ts.Stderr()
	return cmd.Run()
}
