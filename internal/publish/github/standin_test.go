//go:build real

package github_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

type object = map[string]any

// standIn is as much of GitHub as muster uses. Its data are the files in dir: bare repositories
// as OWNER/NAME.git, and what a story writes, such as issue-7.json, threads-1.json and job-5.log.
// It keeps pull request N in pull-N.json, with its body in pull-N.md too. standin_watch_test.go has what changes over time.
type standIn struct {
	t   *testing.T
	dir string
	mu  sync.Mutex
	// limitedUntil is when a client that has met a rate limit may ask again.
	limitedUntil time.Time
}

const (
	host  = "github.localhost"
	token = "made-up-token"
)

// ServeHTTP is gh's proxy for every address, so that gh can reach nothing else.
func (s *standIn) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case r.Host == "logs."+host:
		http.ServeFile(w, r, filepath.Join(s.dir, filepath.Base(r.URL.Path)))
		return
	case r.Host != "api."+host:
		s.t.Errorf("gh tried to reach %s", r.Host)
		reply(w, http.StatusBadGateway, nil)
		return
	case !strings.HasSuffix(r.Header.Get("Authorization"), " "+token):
		reply(w, http.StatusUnauthorized, object{"message": "Bad credentials"})
		return
	case s.troubled(w, r):
		return
	}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /repos/acme/notes/collaborators/{login}/permission", s.permission)
	routes.HandleFunc("POST /repos/acme/notes/pulls/{number}/comments/{comment}/replies", s.comment)
	routes.HandleFunc("POST /repos/acme/notes/issues/{number}/comments", s.comment)
	routes.HandleFunc("POST /graphql", s.graphQL)
	routes.HandleFunc("GET /repos/{owner}/{name}", func(w http.ResponseWriter, r *http.Request) {
		if s.tip(r.PathValue("owner"), "trunk") == "" {
			reply(w, http.StatusNotFound, object{"message": "Not Found"})
			return
		}
		reply(w, http.StatusOK, object{"default_branch": "trunk", "owner": object{"login": r.PathValue("owner")}})
	})
	routes.HandleFunc("GET /repos/acme/notes/pulls", func(w http.ResponseWriter, r *http.Request) {
		pulls := slices.DeleteFunc(s.pulls(), func(pull object) bool { return pull["from"] != r.FormValue("head") })
		slices.Reverse(pulls)
		reply(w, http.StatusOK, pulls)
	})
	routes.HandleFunc("GET /repos/acme/notes/pulls/{number}", func(w http.ResponseWriter, r *http.Request) {
		number, _ := strconv.Atoi(r.PathValue("number"))
		reply(w, http.StatusOK, s.pulls()[number-1])
	})
	routes.HandleFunc("POST /repos/acme/notes/pulls", s.create)
	routes.HandleFunc("PATCH /repos/acme/notes/pulls/{number}", func(w http.ResponseWriter, r *http.Request) {
		number, _ := strconv.Atoi(r.PathValue("number"))
		pull := s.pulls()[number-1]
		_ = json.NewDecoder(r.Body).Decode(&pull)
		s.save(w, pull)
	})
	routes.HandleFunc("GET /repos/acme/notes/actions/jobs/{id}/logs", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "http://logs."+host+"/job-"+r.PathValue("id")+".log", http.StatusFound)
	})
	routes.ServeHTTP(w, r)
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

func invalid(w http.ResponseWriter, why string) {
	reply(w, http.StatusUnprocessableEntity, object{"message": "Validation Failed", "errors": []object{{"code": "custom", "message": why}}})
}

func load[T any](s *standIn, name string) (value T) {
	if data, err := os.ReadFile(filepath.Join(s.dir, name+".json")); err == nil {
		if err := json.Unmarshal(data, &value); err != nil {
			s.t.Errorf("%s: %v", name, err)
		}
	}
	return value
}

func (s *standIn) tip(owner, branch string) string {
	out, _ := exec.Command("git", "--git-dir", filepath.Join(s.dir, owner, "notes.git"), "rev-parse", "-q", "--verify", "refs/heads/"+branch).Output()
	return strings.TrimSpace(string(out))
}

func (s *standIn) pulls() []object {
	pulls := []object{}
	for {
		pull := load[object](s, fmt.Sprint("pull-", len(pulls)+1))
		if pull == nil {
			return pulls
		}
		owner, branch, _ := strings.Cut(pull["from"].(string), ":")
		pull["head"], pulls = object{"sha": s.tip(owner, branch)}, append(pulls, pull)
	}
}

func (s *standIn) create(w http.ResponseWriter, r *http.Request) {
	var pull object
	_ = json.NewDecoder(r.Body).Decode(&pull)
	from, base := pull["head"].(string), pull["base"].(string)
	owner, branch, _ := strings.Cut(from, ":")
	switch head := s.tip(owner, branch); {
	case load[string](s, "refusal") != "":
		invalid(w, load[string](s, "refusal"))
	case head == "" || s.tip("acme", base) == "":
		invalid(w, "head or base is invalid")
	case head == s.tip("acme", base):
		invalid(w, "No commits between "+base+" and "+branch)
	case slices.ContainsFunc(s.pulls(), func(other object) bool { return other["from"] == from && other["state"] == "open" }):
		invalid(w, "A pull request already exists for "+from)
	default:
		number := strconv.Itoa(len(s.pulls()) + 1)
		pull["number"], pull["node_id"], pull["html_url"] = json.Number(number), number, "http://"+host+"/acme/notes/pull/"+number
		pull["from"], pull["head"], pull["base"], pull["state"], pull["merged_at"] = from, object{"sha": head}, object{"ref": base}, "open", nil
		s.save(w, pull)
	}
}

func (s *standIn) save(w http.ResponseWriter, pull object) {
	body := pull["body"].(string)
	if len([]rune(body)) > 65536 {
		invalid(w, "body is too long")
		return
	}
	data, _ := json.Marshal(pull)
	name := filepath.Join(s.dir, fmt.Sprint("pull-", pull["number"]))
	if os.WriteFile(name+".json", data, 0o644) != nil || os.WriteFile(name+".md", []byte(body), 0o644) != nil {
		s.t.Errorf("cannot write %s", name)
	}
	reply(w, http.StatusOK, pull)
}

// page gives out two nodes at a time, so that short stories have several pages.
func page(nodes any, after string) object {
	all, _ := nodes.([]any)
	from, _ := strconv.Atoi(after)
	to := min(from+2, len(all))
	return object{"nodes": all[from:to], "pageInfo": object{"hasNextPage": to < len(all), "endCursor": strconv.Itoa(to)}}
}

func (s *standIn) graphQL(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Query     string
		Variables struct {
			ID, After, EndCursor string
			Number               int
		}
	}
	_ = json.NewDecoder(r.Body).Decode(&request)
	v := request.Variables
	node := func(value object) { reply(w, http.StatusOK, object{"data": object{"node": value}}) }
	switch operation := regexp.MustCompile(`(?:query|mutation) (\w+)`).FindStringSubmatch(request.Query)[1]; operation {
	case "IssueByNumber":
		issue := load[object](s, fmt.Sprint("issue-", v.Number))
		if issue == nil {
			reply(w, http.StatusOK, object{"errors": []object{{"type": "NOT_FOUND", "message": "Could not resolve to an issue or pull request"}}})
			return
		}
		issue["id"], issue["comments"] = strconv.Itoa(v.Number), page(issue["comments"], "")
		reply(w, http.StatusOK, object{"data": object{"repository": object{"hasIssuesEnabled": true, "issue": issue}}})
	case "RepositoryInfo":
		reply(w, http.StatusOK, object{"data": object{"repository": object{"url": "http://" + host + "/acme/notes"}}})
	case "CommentsForIssue":
		node(object{"comments": page(load[object](s, "issue-"+v.ID)["comments"], v.EndCursor)})
	case "Threads":
		threads, _ := load[any](s, "threads-"+v.ID).([]any)
		for i, entry := range threads {
			thread := entry.(object)
			thread["id"], thread["comments"] = fmt.Sprint(v.ID, "/", i), page(thread["comments"], "")
		}
		node(object{"page": page(threads, v.After)})
	case "Comments":
		pull, index, _ := strings.Cut(v.ID, "/")
		i, _ := strconv.Atoi(index)
		node(object{"page": page(load[[]object](s, "threads-"+pull)[i]["comments"], v.After)})
	case "Checks", "Suites":
		if operation == "Suites" && load[any](s, "no-workflows") != nil {
			reply(w, http.StatusOK, object{"errors": []object{{"type": "FORBIDDEN", "message": "Resource not accessible by integration"}}})
			return
		}
		node(object{"page": page(s.checks(v.ID), v.After)})
	case "Reviews", "Conversation":
		node(object{"page": page(load[any](s, strings.ToLower(operation)+"-"+v.ID), v.After)})
	case "Rollup":
		if load[any](s, "fine-grained") != nil {
			reply(w, http.StatusOK, object{"errors": []object{{"type": "FORBIDDEN", "message": "Resource not accessible by personal access token"}}})
			return
		}
		commit := object{"oid": s.head(v.ID), "statusCheckRollup": nil}
		if s.checks(v.ID) != nil {
			commit["statusCheckRollup"] = object{"id": v.ID}
		}
		node(object{"commits": object{"nodes": []object{{"commit": commit}}}})
	case "Ready", "Draft":
		pull := load[object](s, "pull-"+v.ID)
		pull["draft"] = operation == "Draft"
		s.save(w, pull)
	default:
		s.t.Errorf("unknown query: %s", request.Query)
	}
}
