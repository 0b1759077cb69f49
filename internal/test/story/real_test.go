//go:build real

package story_test

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"muster/internal/test/story"
)

func TestStoriesWithRealComponents(t *testing.T) {
	home, _ := os.UserHomeDir()
	testscript.Run(t, story.Params(story.Options{Dir: "testdata/real", Setup: func(env *testscript.Env) error {
		// A story has a HOME of its own, where these toolchains would not find themselves.
		for name, folder := range map[string]string{"RUSTUP_HOME": ".rustup", "PYENV_ROOT": ".pyenv", "GOCACHE": ".cache/go-build"} {
			env.Setenv(name, cmp.Or(os.Getenv(name), filepath.Join(home, folder)))
		}
		return nil
	}}))
}
