//go:build real

package web_test

import (
	"net/http"
	"net/url"
	"slices"
	"testing"

	"github.com/chromedp/chromedp"

	"muster/internal/app"
	"muster/internal/core/run"
)

func TestBrowserInboxCoversAllRepositories(t *testing.T) {
	s := serve(t, "MUSTER_MACHINE_AGENTS=1")
	b := visit(t, s, "/")
	other, broken := s.neighbour("shop & <i>"), s.neighbour("broken")
	done := other.drive("Fix the crash", fix)
	b.until("document.querySelector('#look #run-" + done.ID + "')")
	b.reads("#look", "Needs a look", "shop & <i>")

	broken.shell("mkdir .git/muster && yes damaged | head -n 999 >.git/muster/muster.db")
	must(0, must(app.Open(t.Context(), broken.app.Dir, s.app.Env))(t).Close())(t)
	s.drive("Build a notes app", gated)
	s.write(s.hold, "")
	working := must(s.app.Detach(t.Context(), s.start("Fix the title", fix)))(t).ID
	// Only a build keeps the slot.
	must(0, s.app.Follow(t.Context(), working, func(u app.Update) bool {
		return !slices.ContainsFunc(u.State.View(u.Owned).Steps, func(step run.StepView) bool { return step.ID == "build" && step.Status == run.Running })
	}))(t)
	b.until("document.querySelector('#working')")
	first, second := other.start("Fix the pager", fix), s.start("Fix the footer", fix)
	must(s.app.Detach(t.Context(), second))(t)
	must(other.app.Detach(t.Context(), first))(t)
	b.until("[...document.querySelectorAll('#queued li')].map(li => li.id) == 'run-" + first + ",run-" + second + "'")
	b.reads("#waiting", "Needs an answer", "Build a notes app")
	b.do(chromedp.Click(css("#left-out summary")))
	b.reads("#left-out", broken.app.Dir, "left out")

	// The pages, streams and forms of a run are those of its own repository.
	for _, tab := range []string{"/timeline", "/criteria", "/documents", "/decisions", "/step?id=build"} {
		s.get("/runs/"+done.ID+tab, http.StatusOK)
	}
	s.get("/runs/"+done.ID+"/diff", http.StatusOK, "notes.go")
	s.get("/runs/"+done.ID+"/file?path=notes.go", http.StatusOK, "size")
	s.get("/memory?repository="+url.QueryEscape(t.TempDir()), http.StatusNotFound)
	s.post("/runs/"+second+"/cancel", nil, http.StatusOK)
	s.post("/runs/"+first+"/cancel", nil, http.StatusOK)
	b.press("#look", "Fix the crash")
	b.reads("#run", "in "+other.app.Root())
	other.shell("git merge -q " + done.Branch)
	b.until("document.querySelector('#run').innerText.includes('merged')")
	other.shell("sed -i 's/^checks.*/checks: [echo of the shop]/' muster.yaml && git commit -qam Check")
	b.press(".bar", "New")
	b.expect("text.value = 'Fix the cart'", "Fix the cart")
	b.do(chromedp.Click(css(".primary")))
	b.until("document.querySelector('#plan')")
	b.reads("main", "echo of the shop")
}
