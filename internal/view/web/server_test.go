package web_test

import (
	"bufio"
	"encoding/json"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"muster/internal/view/web"
)

func TestEveryRouteNeedsTheToken(t *testing.T) {
	s, other := serve(t), serve(t)
	_, othersToken, _ := strings.Cut(other.entry, "?")
	s.client.Jar = other.client.Jar
	for _, path := range []string{"/", "/new", "/events", "/static/style.css", "/runs/x", "/nowhere", "//", "/?token=", "/?" + othersToken} {
		s.get(path, http.StatusUnauthorized)
		s.post(path, nil, http.StatusUnauthorized)
	}

	// One browser can then use both servers.
	_, token, _ := strings.Cut(s.entry, "?")
	if page := s.get("/stats?"+token, http.StatusOK, `content="0; url=/stats"`); strings.Contains(page, token[len("token="):]) {
		t.Error("the page repeats the token")
	}
	s.get("/static/style.css", http.StatusOK)
	other.get("/", http.StatusOK)
	for _, path := range []string{"/nowhere", "/runs/x", "/events?run=x", "/static/", "/templates/run.html"} {
		s.get(path, http.StatusNotFound)
	}
}

func TestHeaders(t *testing.T) {
	s := serve(t)
	response, err := s.client.Get(s.entry)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if cookie := response.Cookies()[0]; !cookie.HttpOnly || cookie.SameSite != http.SameSiteLaxMode {
		t.Errorf("cookie: %v", cookie)
	}
	if policy := response.Header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
		t.Errorf("policy: %s", policy)
	}
}

// These names only stand in headers: every request goes to the test's own server.
func TestForeignRequestsAreRefused(t *testing.T) {
	s := serve(t)
	for _, c := range []struct {
		method, header, value string
		status                int
	}{
		{"GET", "Host", "localhost:7070", 200},
		{"GET", "Host", "[::1]:7070", 200},
		{"GET", "Host", "other.example", 403},
		{"GET", "Host", "127.0.0.1.other.example", 403},
		{"GET", "Host", "192.0.2.1", 403},
		{"GET", "Origin", s.base, 200},
		{"GET", "Origin", "http://other.example", 403},
		{"POST", "Origin", "http://127.0.0.1:1", 403},
		{"POST", "Origin", "null", 403},
		{"POST", "Sec-Fetch-Site", "same-site", 403},
	} {
		request := must(http.NewRequest(c.method, s.entry, nil))(t)
		if request.Header.Set(c.header, c.value); c.header == "Host" {
			request.Host = c.value
		}
		t.Log(c)
		s.send(request, c.status, nil)
	}
}

func TestBadAddresses(t *testing.T) {
	s := serve(t)
	for address, want := range map[string]string{"7070": "is not HOST:PORT", must(url.Parse(s.base))(t).Host: "name another address"} {
		if _, err := web.Listen(s.app, address); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", address, err, want)
		}
	}
}

func TestCommandPrintsItsAddressFirst(t *testing.T) {
	s := serve(t)
	for _, args := range [][]string{{"serve"}, {"serve", "--json"}} {
		cmd := exec.CommandContext(t.Context(), must(os.Executable())(t), args...)
		cmd.Dir, cmd.Env = s.app.Dir, s.app.Env
		out := must(cmd.StdoutPipe())(t)
		must(0, cmd.Start())(t)
		printed := struct{ URL string }{strings.TrimSpace(must(bufio.NewReader(out).ReadString('\n'))(t))}
		if len(args) > 1 {
			must(0, json.Unmarshal([]byte(printed.URL), &printed))(t)
		}
		if !regexp.MustCompile(`^http://127\.0\.0\.1:\d+/\?token=\w{26}$`).MatchString(printed.URL) {
			t.Fatalf("first line: %q", printed.URL)
		}
		s.send(must(http.NewRequest(http.MethodGet, printed.URL, nil))(t), http.StatusOK, []string{"no runs here yet"})
		must(0, cmd.Process.Signal(os.Interrupt))(t)
		must(0, cmd.Wait())(t)
	}
}
