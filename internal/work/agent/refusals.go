package agent

import (
	"slices"
	"strings"

	"muster/internal/core/run"
	"muster/internal/core/text"
)

// maxRefusals bounds those that a reply holds. The log has them all.
const maxRefusals = 20

// refuse notes something that the agent was not allowed to do. All four CLIs then carry on, and exit 0.
func (t *turn) refuse(what string) {
	what = text.Line(t.log.clean(strings.ReplaceAll(what, t.Dir+"/", "")), maxAction)
	if slices.Contains(t.refused, what) {
		return
	}
	if t.log.action("Refused:", what); len(t.refused) < maxRefusals {
		t.refused = append(t.refused, what)
	}
}

// block stops an agent that can do nothing here until a person mends the cause.
func (t *turn) block(what, cause, fix string) {
	if t.fail(run.Blocked, "%s (%s): %s", what, cause, fix); t.process != nil {
		t.process.Stop()
	}
}

const policyFix = "ask whoever manages that policy, or choose another agent with --agent"
