package story_test

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"muster/internal/test/story"
)

func TestMain(m *testing.M) { story.Main(m) }

func TestStories(t *testing.T) { testscript.Run(t, story.Params(story.Options{Dir: "testdata"})) }
