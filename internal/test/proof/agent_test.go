package proof

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"muster/internal/test/gittest"
	"muster/internal/tool/demo/scripted"
)

// The stored fixtures name this command, so it keeps its name.
const (
	agentName   = "proof-agent"
	agentConfig = "agent: proof\nagents: {proof: {command: [" + agentName + "]}}"
)

// witness is a descriptor that muster does not know of, and so hands down to every process that it starts.
const witness = 9

func serveAgent() error {
	if os.Getenv("PROOF_WITNESS") != "" {
		pipe := os.NewFile(witness, "witness")
		defer pipe.Close()
		if _, err := fmt.Fprintln(pipe, "call", os.Getenv("MUSTER_STEP")); err != nil {
			return err
		}
	}
	return scripted.Serve(context.Background(), os.Getenv("PROOF_SCRIPT"))
}

// scriptedEnv is an environment in which the agent gives these replies, named as package scripted names them.
func scriptedEnv(t testing.TB, replies gittest.Files) []string {
	t.Helper()
	home := gittest.TempDir(t)
	for name, reply := range replies {
		gittest.At(t, home).Write(gittest.Files{"agent/replies/" + name: reply})
	}
	return []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "PROOF_SCRIPT=" + filepath.Join(home, "agent")}
}
