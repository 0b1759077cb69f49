//go:build real

package environ

import (
	"strings"
	"testing"
)

const withEnvrc = `echo .env >.gitignore; printf 'TOKEN=dotenv\nANTHROPIC_API_KEY=made-up\n' >.env; program bin/greet 'echo checkout'
	printf 'export MODE=$(mode)\nPATH_add bin\ndotenv_if_exists\ntouch @/ran\n' >.envrc
	mkdir -p ../home/.config/direnv; echo 'mode() { echo test; }' >../home/.config/direnv/direnvrc`

func TestAnAllowedEnvrcApplies(t *testing.T) {
	w := newWorld(t, withEnvrc+"; direnv allow")
	before := w.sh("find home")
	env, notices := w.in(false)
	w.want(env, `echo $MODE $TOKEN ${ANTHROPIC_API_KEY-none} $(command -v greet)`, "test dotenv none @/tree/bin/greet")
	w.want(env, `MODE= direnv exec . sh -c 'echo $MODE'`, "test")
	if len(notices) != 1 || !strings.Contains(notices[0], "ANTHROPIC_API_KEY") || w.sh("find home") != before {
		t.Errorf("got %q, and at home: %s", notices, w.sh("find home"))
	}

	w.sh("echo 'touch @/edit-ran' >>tree/.envrc")
	w.want(env, "direnv exec . true || echo refused", "refused")
	env, notices = w.in(false)
	w.want(env, "echo $MODE; direnv exec . true || echo refused; ls @/edit-ran || :", "test\nrefused")
	if len(notices) != 2 || !strings.Contains(notices[1], "not the one that you allowed") {
		t.Errorf("got %q", notices)
	}
}

func TestAnEnvrcThatTheShellLoadedMovesToo(t *testing.T) {
	w := newWorld(t, withEnvrc+"; direnv allow")
	w.env = strings.Split(w.fill(w.sh(`cd app; direnv exec . env`)), "\n")
	env, _ := w.in(false)
	w.want(env, `echo $MODE $(command -v greet); direnv exec . sh -c 'command -v greet; echo $PATH | grep -c /app/bin || :'`,
		"test @/tree/bin/greet\n@/tree/bin/greet\n0")
}

func TestAnEnvrcThatIsNotAllowedNeverRuns(t *testing.T) {
	for name, then := range map[string]string{"never": ":", "edited since": "direnv allow; echo >>.envrc", "denied": "direnv allow; direnv deny"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, withEnvrc+"; "+then)
			env, _ := w.in(false)
			w.want(env, "direnv exec . true || :; ls @/ran || echo ${MODE-none}", "none")
		})
	}
}

func TestAnEnvrcThatFailsIsNamed(t *testing.T) {
	w := newWorld(t, "echo 'exit 3' >.envrc; direnv allow")
	if _, notices := w.in(false); len(notices) != 1 || !strings.Contains(notices[0], ".envrc failed") {
		t.Errorf("got %q", notices)
	}
}
