package web_test

import (
	"bufio"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"muster/internal/app"
	"muster/internal/core/run"
	"muster/internal/core/triage"
)

func TestAsksAndEvidenceCiteCode(t *testing.T) {
	t.Parallel()
	s := serve(t, "SAY=See muster.yaml:2")
	const link = `line=2&amp;path=muster.yaml#L2"`
	s.get("/runs/"+s.drive("Fix the crash", fix).ID+"/criteria", http.StatusOK, link)
	s = serve(t, "QUESTION=Keep muster.yaml:2 as it is?")
	s.get("/runs/"+s.drive("Fix the crash", fix).ID, http.StatusOK, link)
}

func TestAPlanNamesItsStages(t *testing.T) {
	t.Parallel()
	s := serve(t)
	for _, entry := range triage.Entries {
		form := url.Values{"text": {"Notes are lost"}, "entry": {string(entry)}, "level": {string(triage.Complex)}}
		for _, lane := range regexp.MustCompile(`id="lane-(.*)">\s*<g.*<title>(.*)</title>`).FindAllStringSubmatch(s.post("/new", form, http.StatusOK, `id="lane-`), -1) {
			if lane[1] == lane[2] {
				t.Errorf("the plan for %s has a lane called %s", entry, lane[1])
			}
		}
	}
}

func TestPagesShowARunAsText(t *testing.T) {
	t.Parallel()
	s := serve(t, "SAY="+markup, "TASKS=7")
	id := s.drive("<script>alert(0)</script> Build a notes app", project).ID
	for _, path := range pagesOf(id) {
		page := s.get(path, http.StatusOK, "&lt;script&gt;alert(")
		for _, live := range []string{"<script>", "<img src=x", `src="/static/icon.svg?`, `href="javascript`, "ZgotmplZ"} {
			if strings.Contains(page, live) {
				t.Errorf("%s holds %s", path, live)
			}
		}
	}
	at := "/runs/" + id
	if page := s.get(at, http.StatusOK, "7 of 7 tasks", "verified", "Merge into"); strings.Count(page, `class="tile done"`) != 7 || strings.Contains(page, "lane-t3") {
		t.Error("finished tasks are not folded into tiles")
	}
	s.get(at+"?task=t3", http.StatusOK, "lane-t3", "step?id=t3%2Fmerge")
	s.get(at+"/timeline", http.StatusOK, "is-split critical")
	s.get(at+"/documents", http.StatusOK, "prd.md", "<strong>plain files</strong>")
	s.get(at+"/criteria", http.StatusOK, "Notes can be saved", "qa: Seen to hold", "Part 7 works")
	s.get(at+"/step?id=t1/build", http.StatusOK, "Finished t1/build", "working on t1/build", "Part 1 works")
	s.get(at+"/step?id=../../muster", http.StatusNotFound)
	s.get("/memory", http.StatusOK, "D-001", "Run the checks first")
	s.get("/stats", http.StatusOK, "developer", "$0.14", "7 of 7", "complex")

	_, file, _ := strings.Cut(s.get(at+"/diff", http.StatusOK), `id="file-t2.go"`)
	if file, _, _ = strings.Cut(file, "</details>"); !strings.Contains(file, ">t2.go:4</a>") || !strings.Contains(file, `<span class="k">const</span>`) {
		t.Errorf("t2.go lacks its finding or its code:\n%s", file)
	}
}

func TestARunStartsFromItsPlanAndOutlivesTheServer(t *testing.T) {
	t.Parallel()
	s := serve(t)
	s.write(s.hold, "")
	s.get("/new", http.StatusOK, "Show the plan")
	s.post("/new", url.Values{"text": {" \r\n"}}, http.StatusBadRequest, "the request is empty")
	s.post("/new", url.Values{"text": {"Keep me"}, "budget": {"NaN"}}, http.StatusBadRequest, "not an amount", "Keep me</textarea>")
	s.post("/new", url.Values{"text": {"Keep me"}, "level": {"huge"}}, http.StatusBadRequest, "--level", "Keep me</textarea>")

	form := url.Values{"text": {"Fix the crash\r\nin the pager"}, "level": {"simple"}, "budget": {"3"}}
	page := s.post("/new", form, http.StatusOK, "developer", "reviewer", `value="simple" selected`)
	form.Set("start", regexp.MustCompile(`name="start" value="(\w+)"`).FindStringSubmatch(page)[1])
	form.Set("level", "moderate")
	s.post("/new", form, http.StatusOK, "Start this plan")
	if runs := must(s.app.Runs(t.Context(), 0))(t); len(runs) > 0 {
		t.Fatal("a run started from a plan that was not shown")
	}
	form.Set("level", "simple")
	s.post("/new", form, http.StatusOK, `class="pill running"`)

	s.stop()
	must(0, os.Remove(s.hold))(t)
	view := s.wait(must(s.app.Find(t.Context(), ""))(t))
	if state, _, _ := s.app.State(t.Context(), view.ID); !view.Verified || view.BudgetUSD != 3 || state.Start.Request != "Fix the crash\nin the pager" {
		t.Errorf("request %q came to %+v", state.Start.Request, view)
	}
}

func TestGates(t *testing.T) {
	t.Parallel()
	s := serve(t)
	view := s.drive("Build a notes app", gated)
	at, first := "/runs/"+view.ID, view.Asks[0]
	s.get("/", http.StatusOK, "Needs an answer", "(1) Runs")
	s.get(at, http.StatusOK, first.Document, "<strong>plain files</strong>", "Send back")

	s.post(at+"/reject", url.Values{"ask": {first.ID}, "text": {"Say more of search"}}, http.StatusOK)
	second := s.wait(view.ID).Asks[0]
	s.get(at+"/step?id="+strings.Replace(first.Step, "gate", "2", 1), http.StatusOK, "Say more of search")
	s.get(at, http.StatusOK, first.Step+" (rejected)")
	// A page left open cannot reply to an ask that it has not shown.
	s.post(at+"/approve", url.Values{"ask": {first.ID}, "text": {"Looks fine"}}, http.StatusBadRequest, "Looks fine")

	s.post(at+"/approve", url.Values{"ask": {second.ID}}, http.StatusOK)
	if third := s.wait(view.ID).Asks[0]; second.Document != first.Document || third.Document == first.Document {
		t.Errorf("gates: %s, %s, %s", first.Document, second.Document, third.Document)
	}
	s.post(at+"/cancel", nil, http.StatusOK, `class="pill cancelled"`)
	s.post(at+"/deploy", nil, http.StatusNotFound)
}

func TestAQuestionThenARejection(t *testing.T) {
	t.Parallel()
	s := serve(t, "QUESTION=Which database?", "BROKEN=yes")
	view := s.drive("Fix the crash", fix)
	at := "/runs/" + view.ID
	if page := s.get(at, http.StatusOK, "Which database?", `value="SQLite"`); strings.Contains(page, "A1 approve") {
		t.Error("a question with no default can be approved")
	}
	s.post(at+"/answer", url.Values{"option": {"SQLite"}, "text": {"with WAL"}}, http.StatusOK)
	s.wait(view.ID)
	s.get(at+"/step?id=build", http.StatusOK, "with WAL")

	s.get(at, http.StatusOK, "Accept it unverified", "developer ↻2", `class="node failed"`)
	s.get("/stats", http.StatusOK, "0 of 1")
	s.post(at+"/approve", nil, http.StatusBadRequest)
	s.post(at+"/approve", url.Values{"waive": {"yes"}}, http.StatusOK)
	s.wait(view.ID)
	s.get(at, http.StatusOK, `class="pill done">done`, "Not verified")
}

func TestBudgetAndRevision(t *testing.T) {
	t.Parallel()
	s := serve(t)
	request := app.Request{Text: "Fix the crash", Options: app.Options{Pins: fix}}
	request.Flags.BudgetUSD = 0.01
	id := must(s.app.Start(t.Context(), request))(t)
	at := "/runs/" + id
	s.get(at, http.StatusOK, "Nothing is driving this run", "<button>Tell</button>")
	s.post(at+"/resume", nil, http.StatusOK)
	s.wait(id)
	s.get(at, http.StatusOK, `name="budget"`)
	s.post(at+"/resume", url.Values{"budget": {"5"}}, http.StatusOK)
	before := s.wait(id)
	s.post(at+"/tell", url.Values{"text": {"Too late"}}, http.StatusBadRequest, "has ended", "Too late")
	s.post(at+"/revise", url.Values{"text": {"Name it better"}}, http.StatusOK)
	if after := s.wait(id); before.Status != run.Done || after.Status != run.Done || after.Commit == before.Commit {
		t.Errorf("before: %+v\nafter: %+v", before, after)
	}
}

func TestEventsFollowATell(t *testing.T) {
	t.Parallel()
	s := serve(t)
	s.write(s.hold, "")
	id := s.start("Fix the crash", fix)
	var streams []*bufio.Scanner
	message := regexp.MustCompile(`^data: (changed|\d+-(true|false))$`)
	for _, path := range []string{"/events?run=" + id, "/events"} {
		response, err := s.client.Get(s.base + path)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		lines := bufio.NewScanner(response.Body)
		if lines.Scan(); !message.MatchString(lines.Text()) || (path == "/events") != (lines.Text() == "data: changed") || !lines.Scan() {
			t.Fatalf("%s began with %q", path, lines.Text())
		}
		streams = append(streams, lines)
	}
	s.post("/runs/"+id+"/tell", url.Values{"text": {"Mind the pager"}}, http.StatusOK)
	for _, lines := range streams {
		if !lines.Scan() || !message.MatchString(lines.Text()) {
			t.Errorf("after a change: %q", lines.Text())
		}
	}
	must(0, os.Remove(s.hold))(t)
	s.post("/runs/"+id+"/resume", nil, http.StatusOK)
	s.wait(id)
	s.get("/runs/"+id+"/step?id=build", http.StatusOK, "Mind the pager")
}

// BenchmarkRunPage loads the pages of two real runs in turn, so that both meet the same load.
func BenchmarkRunPage(b *testing.B) {
	sizes := []int{20, 200}
	var loads []func()
	for _, tasks := range sizes {
		s := serve(b, fmt.Sprint("TASKS=", tasks))
		id := s.drive("Build a notes app", project).ID
		loads = append(loads, func() { s.get("/runs/"+id, http.StatusOK, fmt.Sprintf("%d of %[1]d tasks", tasks)) })
	}
	var took [2]time.Duration
	for b.Loop() {
		for i, load := range loads {
			began := time.Now()
			load()
			took[i] += time.Since(began)
		}
	}
	for i, tasks := range sizes {
		b.ReportMetric(took[i].Seconds()*1000/float64(b.N), fmt.Sprintf("ms/%d-tasks", tasks))
	}
	b.ReportMetric(float64(took[1])/float64(took[0]), "ratio")
}

func TestKeysAreMasked(t *testing.T) {
	t.Parallel()
	const key = "made+up_*key*_0123456789"
	s := serve(t, "MY_API_KEY="+key)
	id := s.drive("Build "+key+"\n\n```sh\nlogin "+key+"\n```", project).ID
	for _, page := range pagesOf(id) {
		if body := s.get(page, http.StatusOK); strings.Contains(body, "_0123456789") {
			t.Errorf("%s shows the key:\n%s", page, body)
		}
	}
	s.get("/runs/"+id, http.StatusOK, "Build ***")
	s.post("/new", url.Values{"text": {"Fix " + key}}, http.StatusOK, "_0123456789</textarea>")
}
