package github

import (
	"context"
	"encoding/json"
	"net/url"
	"strings"

	"muster/internal/core/fail"
	"muster/internal/core/text"
	"muster/internal/work/proc"
)

// Repo names a repository on GitHub, or on a server of GitHub Enterprise.
type Repo struct{ Host, Owner, Name string }

func (r Repo) String() string { return r.Host + "/" + r.Owner + "/" + r.Name }

// Is reports whether both name one repository. GitHub ignores letter case.
func (r Repo) Is(other Repo) bool { return strings.EqualFold(r.String(), other.String()) }

func (r Repo) path(rest string) string { return "repos/" + r.Owner + "/" + r.Name + rest }

const repoPattern = `^(\w[\w.-]*(?::\d+)?)/(\w[\w.-]*)/([\w.-]*[\w-][\w.-]*)$`

// ParseRepo reads HOST/OWNER/NAME, where the host may have a port.
func ParseRepo(name string) (Repo, bool) {
	parts := text.Regexp(repoPattern).FindStringSubmatch(name)
	if parts == nil {
		return Repo{}, false
	}
	host := strings.ToLower(parts[1])
	if host == "www.github.com" || host == "ssh.github.com" {
		host = public
	}
	return Repo{host, parts[2], parts[3]}, true
}

// RepoAt returns the repository at a git remote's address, if it has the shape of one on GitHub.
// An insteadOf rule may spell a short name out, or send a true name to a mirror.
func (c Client) RepoAt(ctx context.Context, address string) (Repo, bool) {
	written, ok := c.repoAt(ctx, address)
	if ok && (written.Host == public || written.Host == c.Host()) {
		return written, true
	}
	rewritten, _ := proc.Output(ctx, proc.Command{Args: []string{"git", "ls-remote", "--get-url", "--", address}, Dir: c.Dir, Env: c.Env})
	if repo, ok := c.repoAt(ctx, strings.TrimSpace(string(rewritten))); ok {
		return repo, true
	}
	return written, ok
}

func (c Client) repoAt(ctx context.Context, address string) (Repo, bool) {
	if host, path, short := strings.Cut(address, ":"); short && !strings.HasPrefix(path, "//") {
		address = "ssh://" + host + "/" + strings.TrimPrefix(path, "/")
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.Hostname() == "" {
		return Repo{}, false
	}
	host, path := parsed.Hostname(), strings.TrimSuffix(strings.TrimRight(parsed.Path, "/"), ".git")
	if strings.HasPrefix(parsed.Scheme, "http") {
		host = strings.TrimSuffix(parsed.Host, ":443")
	}
	repo, ok := ParseRepo(host + path)
	if !ok || parsed.Scheme != "ssh" || repo.Host == public {
		return repo, ok
	}
	// People with two accounts give the host another name in their ssh configuration.
	settings, _ := proc.Output(ctx, proc.Command{Args: []string{"ssh", "-G", repo.Host}, Dir: c.Dir, Env: c.Env})
	for line := range strings.Lines(string(settings)) {
		if named, found := strings.CutPrefix(line, "hostname "); found {
			host = strings.TrimSpace(named)
		}
	}
	if !strings.Contains(host, ".") && host != c.Host() {
		return Repo{}, false // A nickname that nothing here explains.
	}
	return ParseRepo(host + path)
}

// Default asks gh which repository it takes the folder's to be.
func (c Client) Default(ctx context.Context) (Repo, error) {
	const doing = "tell which repository on GitHub this is"
	out, err := c.run(ctx, Repo{}, doing, proc.Command{Args: []string{"repo", "view", "--json", "url"}})
	if err != nil {
		return Repo{}, err
	}
	var answer struct{ URL string }
	_ = json.Unmarshal(out, &answer)
	repo, ok := c.repoAt(ctx, answer.URL)
	if !ok {
		return repo, fail.Invalid("cannot %s: gh answered %q\nname it with GH_REPO=OWNER/NAME", doing, text.Line(string(out), 200))
	}
	return repo, nil
}

// about is what GitHub says of a repository.
type about struct {
	DefaultBranch string `json:"default_branch"`
	// Owner is today's, where the repository has moved.
	Owner struct{ Login string }
}

func (c Client) about(ctx context.Context, repo Repo) (about, error) {
	return api[about](ctx, c, repo, "look up "+repo.String(), "GET", repo.path(""), nil)
}
