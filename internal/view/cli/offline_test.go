package cli_test

import (
	"net"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"muster/internal/test/story"
)

func TestAPlanIsMadeOfflineInATeamToo(t *testing.T) {
	temporal, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { temporal.Close() })
	testscript.Run(t, story.Params(story.Options{
		Dir:    "testdata/team",
		Config: func(*testscript.Env) string { return "engine: {temporal: '" + temporal.Addr().String() + "'}" },
	}))
}
