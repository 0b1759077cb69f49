package github

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"muster/internal/core/text"
	"muster/internal/core/watch"
	"muster/internal/publish"
)

const (
	rollupQuery = `query Rollup($id: ID!) { node(id: $id) { ... on PullRequest { commits(last: 1) { nodes { commit { oid statusCheckRollup { id } } } } } } }`
	checksQuery = `query Checks($id: ID!, $after: String) { node(id: $id) { ... on StatusCheckRollup { page: contexts` + paged + `{
		... on CheckRun { databaseId name conclusion summary detailsUrl }
		... on StatusContext { context state description targetUrl } } } } } }`
)

// check is a check run or, with the second row of fields, a commit status.
type check struct {
	Name, Conclusion, Summary, DetailsURL  string
	Context, State, Description, TargetURL string
	DatabaseID                             int64
}

func (c check) state() watch.CheckState {
	switch c.Conclusion + c.State {
	case "SUCCESS", "NEUTRAL", "SKIPPED":
		return watch.Passed
	case "FAILURE", "ERROR", "TIMED_OUT", "STARTUP_FAILURE":
		return watch.Failed
	case "CANCELLED", "ACTION_REQUIRED", "STALE":
		return watch.Halted
	}
	return watch.Pending
}

// Checks returns the check runs and statuses of the pull request's last commit.
func (f Forge) Checks(ctx context.Context, pull publish.Pull) (commit string, checks []watch.Check, err error) {
	doing := "read the checks of " + pull.URL
	last, err := graphQL[struct {
		Commits page[struct {
			Commit struct {
				OID               string
				StatusCheckRollup struct{ ID string }
			}
		}]
	}](ctx, f.Client, f.base, doing, rollupQuery, pull.ID, "")
	var all []check
	commit = pull.Commit
	for _, node := range last.Commits.Nodes {
		if commit = cmp.Or(node.Commit.OID, commit); node.Commit.StatusCheckRollup.ID != "" {
			all, err = pages[check](ctx, f.Client, f.base, doing, checksQuery, node.Commit.StatusCheckRollup.ID, "")
			all = f.withoutReplaced(ctx, node.Commit.StatusCheckRollup.ID, all)
		}
	}
	// A fine-grained token may read all the rest of a private repository, and not this.
	if err != nil && text.Regexp(`Resource not accessible|required scopes|HTTP 403`).MatchString(err.Error()) {
		return "", nil, publish.ErrChecksUnreadable
	}
	for _, c := range all {
		checks = append(checks, watch.Check{
			ID: c.DatabaseID, Commit: commit, Name: c.Name + c.Context, URL: c.DetailsURL + c.TargetURL,
			Summary: text.Tail(c.Summary+c.Description, logQuote/10), State: c.state(),
		})
	}
	return commit, checks, err
}

// Bounds on a CI log: how much of its end is looked at, and how much is quoted.
const logWindow, logQuote = 1 << 20, 6000

// Log returns what led up to the last error of a job of GitHub Actions, which has the id of its check run.
func (f Forge) Log(ctx context.Context, check watch.Check) (string, error) {
	if !strings.Contains(check.URL, "/actions/runs/") {
		return "", nil
	}
	var end logEnd
	fetch := func(flags ...string) error {
		command := request(f.base, f.base.path(fmt.Sprintf("/actions/jobs/%d/logs", check.ID)))
		command.Args, command.Stdout = append(command.Args, flags...), &end
		_, err := f.run(ctx, f.base, "fetch its log", command)
		return err
	}
	// A new gh withholds a log with colours unless it is given this flag, which an old one does not know.
	err := fetch("--allow-escape-sequences")
	if err != nil && strings.Contains(err.Error(), "unknown flag") {
		err = fetch()
	}
	if err != nil {
		return "", err
	}
	log := text.Decode(end)
	if at := strings.LastIndex(log, "##[error]"); at >= 0 {
		line, _, _ := strings.Cut(log[at:], "\n")
		log = log[:at] + line
	}
	timestamps := text.Regexp(`(?m)^\d{4}-\d\d-\d\dT[\d:.]+Z `)
	return text.Tail(text.Plain(timestamps.ReplaceAllString(text.Tail(log, 4*logQuote), "")), logQuote), nil
}

// logEnd keeps at least the last logWindow bytes written to it.
type logEnd []byte

func (l *logEnd) Write(p []byte) (int, error) {
	if *l = append(*l, p...); len(*l) > 2*logWindow {
		*l = slices.Delete(*l, 0, len(*l)-logWindow)
	}
	return len(p), nil
}
