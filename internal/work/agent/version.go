package agent

import (
	"context"
	"slices"
	"strconv"

	"muster/internal/core/lists"
	"muster/internal/core/run"
	"muster/internal/core/text"
)

// isOlder and isAtLeast compare the version in a program's answer to --version with another. One that cannot be read is neither.
func isOlder(printed, than string) bool {
	return isAtLeast(printed, "0.0.1") && !isAtLeast(printed, than) // A build from source calls itself 0.0.0.
}

func isAtLeast(printed, least string) bool {
	numbers := func(s string) []int {
		found := text.Regexp(`(\d+)\.(\d+)\.(\d+)`).FindStringSubmatch(s)
		return lists.Map(found[min(len(found), 1):], func(digits string) int {
			n, _ := strconv.Atoi(digits) // Too many digits give the largest number.
			return n
		})
	}
	have := numbers(printed)
	return len(have) > 0 && slices.Compare(have, numbers(least)) >= 0
}

func (a Agent) tooOld(version string) string {
	return "is too old: muster needs " + a.oldest + " or later, and this is " + text.Line(version, maxAction)
}

// blameVersion turns a crash at the start of a CLI that is too old into a fault that is not tried again.
func (t *turn) blameVersion(ctx context.Context) {
	if t.oldest == "" || t.began || t.fault.Class != run.Crash {
		return
	}
	if version, _ := t.query(ctx, "--version"); isOlder(version, t.oldest) {
		t.fault = nil
		t.fail(run.Blocked, "%s; update it with `%s`", t.tooOld(version), t.install)
	}
}
