package github

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"muster/internal/core/fail"
	"muster/internal/core/text"
	"muster/internal/core/triage"
	"muster/internal/work/proc"
	"muster/internal/work/workspace"
)

// IssueFields are what muster asks `gh issue view --json` for.
const IssueFields = "url,state,title,body,labels,comments"

// IssueRef names an issue. Its Repo is empty when only a number was given.
type IssueRef struct {
	Repo   Repo
	Number string
}

const issuePattern = `^(?i:#?|([^/#]+/[^/#]+)#|(?:https?://)?([^/]+/[^/]+/[^/]+)/(?:issues|pull)/)0*([1-9]\d{0,8})(?:[/?#].*)?$`

// ParseIssueRef reads 123, #123, OWNER/NAME#123 or a URL. The third form is taken to be on host.
func ParseIssueRef(words, host string) (IssueRef, bool) {
	words = strings.TrimSpace(words)
	parts := text.Regexp(issuePattern).FindStringSubmatch(words)
	if parts == nil {
		return IssueRef{}, false
	}
	name := parts[2]
	if name == "" && !strings.HasSuffix(words, parts[3]) {
		return IssueRef{}, false
	}
	if parts[1] != "" {
		name = host + "/" + parts[1]
	}
	repo, ok := ParseRepo(name)
	return IssueRef{repo, parts[3]}, ok || name == ""
}

// From names the issue as text in the given repository must, for GitHub to link it.
func (r IssueRef) From(repo Repo) string {
	switch {
	case r.Repo == Repo{} || r.Repo.Is(repo):
		return "#" + r.Number
	case r.Repo.Host == repo.Host:
		return r.Repo.Owner + "/" + r.Repo.Name + "#" + r.Number
	}
	return "https://" + r.Repo.String() + "/issues/" + r.Number
}

// Issue is an open issue, with all its comments.
type Issue struct {
	URL, State, Title, Body string
	Labels                  []struct{ Name string }
	Comments                []struct {
		Author struct{ Login string }
		Body   string
	}
}

// ReadIssue fetches the issue that the words name, or reads the file that they name. checkout may be nil.
func (c Client) ReadIssue(ctx context.Context, checkout *workspace.Repo, words string) (Issue, error) {
	ref, ok := ParseIssueRef(words, c.Host())
	if !ok {
		return c.savedIssue(words)
	}
	if ref.Repo == (Repo{}) {
		ref.Repo = c.issuesRepo(ctx, checkout)
	}
	args := []string{"issue", "view", ref.Number}
	if ref.Repo != (Repo{}) {
		args = append(args, "--repo", ref.Repo.String())
	}
	out, err := c.run(ctx, ref.Repo, "read issue #"+ref.Number, proc.Command{Args: append(args, "--json", IssueFields)})
	if err != nil {
		return Issue{}, err
	}
	return parseIssue("gh's answer", out, ref.From(Repo{}))
}

func (c Client) savedIssue(name string) (Issue, error) {
	path := name
	if !filepath.IsAbs(path) {
		path = filepath.Join(c.Dir, name)
	}
	var data []byte
	file, err := os.Open(path)
	if err == nil {
		defer file.Close()
		data, err = io.ReadAll(io.LimitReader(file, triage.MaxRequest+1))
	}
	if err != nil {
		return Issue{}, fail.Invalid("--issue %q is neither an issue nor a file that can be read\ngive a number, OWNER/NAME#NUMBER, a URL, or a file from: gh issue view NUMBER --json %s", name, IssueFields)
	}
	if len(data) > triage.MaxRequest {
		return Issue{}, fail.Invalid("%s is over the limit of %d MB for a request\nsave the issue again, without its comments", name, triage.MaxRequest>>20)
	}
	if err := text.CheckEncoding(data); err != nil {
		return Issue{}, fail.Invalid("%s %v\n%s", name, err, text.SaveAsUTF8)
	}
	return parseIssue(name, data, "")
}

// parseIssue reads what `gh issue view --json` printed, and refuses all but an open issue.
// It takes that to be the one that was asked for, unless it gives its own address.
func parseIssue(source string, data []byte, asked string) (Issue, error) {
	var issue Issue
	err := json.Unmarshal([]byte(text.Decode(data)), &issue)
	issue.URL, _, _ = strings.Cut(issue.URL, "#")
	if own, _ := ParseIssueRef(issue.URL, ""); own.Repo == (Repo{}) {
		issue.URL = asked
	}
	ref, ok := ParseIssueRef(issue.URL, "")
	switch {
	case err != nil:
		return Issue{}, fail.Invalid("%s is not an issue in JSON: %v\nsave one with: gh issue view NUMBER --json %s", source, err, IssueFields)
	case !ok || strings.TrimSpace(issue.Title) == "":
		return Issue{}, fail.Invalid("%s lacks an issue's url or title\nsave one with: gh issue view NUMBER --json %s", source, IssueFields)
	case strings.HasSuffix(issue.URL, "/pull/"+ref.Number):
		return Issue{}, fail.Invalid("#%s is a pull request, not an issue: %s\nto have it judged: gh pr checkout %[1]s && muster review; if muster opened it: muster revise RUN --from-pr", ref.Number, issue.URL)
	case strings.EqualFold(issue.State, "closed"):
		return Issue{}, fail.Invalid("issue #%s is closed: %s\nreopen it with: gh issue reopen %[2]s, or say what you want in words: muster run REQUEST", ref.Number, issue.URL)
	}
	return issue, nil
}

// Request is muster's own line for the issue. Only the title, cut to one line, is a stranger's.
func (i Issue) Request() string {
	ref, _ := ParseIssueRef(i.URL, "")
	return fmt.Sprintf("%s (#%s)", text.Line(i.Title, 256), ref.Number)
}

// Material is the whole issue as text, to be quoted to agents.
func (i Issue) Material() string {
	parts := []string{i.Title}
	var labels []string
	for _, label := range i.Labels {
		labels = append(labels, label.Name)
	}
	if labels != nil {
		parts = append(parts, "Labels: "+strings.Join(labels, ", "))
	}
	parts = append(parts, strings.TrimSpace(i.Body))
	for _, comment := range i.Comments {
		parts = append(parts, cmp.Or(comment.Author.Login, "Someone")+" wrote:\n"+strings.TrimSpace(comment.Body))
	}
	return text.Plain(strings.Join(parts, "\n\n"))
}
