package github

import (
	"context"
	"net/url"
	"strconv"
	"strings"
)

// Pull is a pull request.
type Pull struct {
	ID       string `json:"node_id"`
	URL      string `json:"html_url"`
	MergedAt string `json:"merged_at"`
	Number   int
	State    string
	Draft    bool
	Body     string
	Head     struct{ SHA string }
	Base     struct{ Ref string }
}

// Open reports whether the pull request is neither closed nor merged.
func (p Pull) Open() bool {
	return p.MergedAt == "" && (strings.EqualFold(p.State, "open") || p.State == "" && p.URL != "")
}

// in gives a pull request the address that its server left out.
func (p Pull) in(repo Repo) Pull {
	if p.URL == "" && p.Number > 0 {
		p.URL = "https://" + repo.String() + "/pull/" + strconv.Itoa(p.Number)
	}
	return p
}

// Proposal is what a pull request is to say. Head is OWNER:BRANCH.
type Proposal struct {
	Title string `json:"title"`
	Body  string `json:"body"`
	Head  string `json:"head"`
	Base  string `json:"base"`
	Draft bool   `json:"draft"`
}

// Pulls lists the pull requests ever made from OWNER:BRANCH, newest first.
func (c Client) Pulls(ctx context.Context, repo Repo, head string) ([]Pull, error) {
	query := url.Values{"head": {head}, "state": {"all"}, "per_page": {"100"}}
	pulls, err := api[[]Pull](ctx, c, repo, "list pull requests", "GET", repo.path("/pulls?"+query.Encode()), nil)
	for i, pull := range pulls {
		pulls[i] = pull.in(repo)
	}
	return pulls, err
}

// Create opens a pull request.
func (c Client) Create(ctx context.Context, repo Repo, p Proposal) (Pull, error) {
	p.Body = withBody("", p.Body)
	pull, err := api[Pull](ctx, c, repo, "open the pull request", "POST", repo.path("/pulls"), p)
	pull.Draft = pull.Draft || p.Draft
	return pull.in(repo), err
}

// The REST API cannot change whether a pull request is a draft.
const (
	markReady = `mutation Ready($id: ID!) { markPullRequestReadyForReview(input: {pullRequestId: $id}) { clientMutationId } }`
	markDraft = `mutation Draft($id: ID!) { convertPullRequestToDraft(input: {pullRequestId: $id}) { clientMutationId } }`
)

// Update renews muster's part of the body, and whether it is a draft. The title and the base are the person's by now.
func (c Client) Update(ctx context.Context, repo Repo, pull Pull, p Proposal) (Pull, error) {
	doing := "update " + pull.URL
	_, err := api[Pull](ctx, c, repo, doing, "PATCH", repo.path("/pulls/"+strconv.Itoa(pull.Number)), struct {
		Body string `json:"body"`
	}{withBody(pull.Body, p.Body)})
	if err == nil && pull.Draft != p.Draft {
		mutation := markReady
		if p.Draft {
			mutation = markDraft
		}
		_, err = graphQL[struct{}](ctx, c, repo, doing, mutation, pull.ID, "")
	}
	pull.Draft = p.Draft
	return pull, err
}

const (
	// maxBody is GitHub's limit in characters, and so is safe as one in bytes.
	maxBody          = 65536
	opening, closing = "<!-- muster -->\n", "\n<!-- /muster -->"
)

// withBody puts muster's text between its marks in a body, and keeps what people wrote around them.
// Text that does not fit loses its end, so what must stay goes first.
func withBody(body, ours string) string {
	before, rest, _ := strings.Cut(strings.ReplaceAll(body, "\r\n", "\n"), opening)
	_, after, _ := strings.Cut(rest, closing)
	if before != "" && !strings.HasSuffix(before, "\n") {
		before += "\n\n"
	}
	const cut = "\n\n(The rest is too long for GitHub. See it with `muster report`.)"
	ours = strings.ReplaceAll(strings.TrimSpace(ours), "muster -->", "muster --&gt;")
	if room := maxBody - len(before+opening+closing+after); len(ours) > room {
		if room < len(cut) {
			return body
		}
		ours = strings.ToValidUTF8(ours[:room-len(cut)], "") + cut
	}
	return before + opening + ours + closing + after
}
