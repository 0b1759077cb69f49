//go:build real

package web_test

import (
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"muster/internal/core/run"
)

const jobEnded = "document.querySelector('#job:not(.running)')"

// commitByHand puts an empty commit on a branch that is not checked out.
func (s *site) commitByHand(branch string) {
	s.shell("git update-ref refs/heads/" + branch + " $(git commit-tree -m Mine -p " + branch + " " + branch + "^{tree})")
}

func TestBrowserMergesOnlyWhatWasShown(t *testing.T) {
	home := serve(t)
	s := home.neighbour("shop")
	view := s.drive("Fix the crash", fix)
	at, onto := "/runs/"+view.ID, s.shell("git branch --show-current")
	shown := url.Values{"onto": {onto}, "shown": {view.ID + ":" + view.Commit}}
	b := visit(t, s, at)
	refused := func(words string) {
		t.Helper()
		b.do(chromedp.Reload())
		b.until("document.querySelector('#job.failed')?.innerText.includes('" + words + "')")
		if head := s.shell("git rev-parse HEAD"); head != view.Base {
			t.Fatalf("the checkout has moved to %s", head)
		}
	}

	s.post(at+"/merge", nil, http.StatusBadRequest, "which commit")
	foreign := must(http.NewRequest(http.MethodPost, s.base+at+"/merge", strings.NewReader(shown.Encode())))(t)
	foreign.Header.Set("Sec-Fetch-Site", "cross-site")
	s.send(foreign, http.StatusForbidden, nil)

	s.commitByHand(view.Branch)
	s.post(at+"/merge", shown, http.StatusOK)
	refused("has changed since it was shown")
	b.reads("#branch", "Merge unverified", "which the diff does not show")
	s.shell("git branch -f " + view.Branch + " " + view.Commit + " && git switch -qc other")
	s.post(at+"/merge", shown, http.StatusOK)
	refused("to other")
	s.shell("git switch -q - && echo mine >notes.go")
	s.post(at+"/merge", shown, http.StatusOK)
	refused("notes.go")

	s.shell("rm notes.go")
	b.do(chromedp.Click(css("#merge")))
	b.until("document.querySelector('#job.done')")
	b.reads("main", "merged "+view.Branch, "this is the tree that was verified", "!Merge into")
	if s.shell("git rev-parse HEAD") != view.Commit || home.shell("git rev-parse HEAD") != view.Base {
		t.Error("the run's own checkout, and no other, should have moved")
	}
}

func TestBrowserSyncsARunThatConflicts(t *testing.T) {
	s := serve(t)
	view := s.drive("Fix the crash", fix)
	s.shell("echo mine >notes.go && git add . && git commit -qm Mine")
	b := visit(t, s, "/runs/"+view.ID)
	b.do(chromedp.Click(css("#merge")))
	b.until(jobEnded)
	b.reads("#outcome", "conflicts with your branch in notes.go", "!muster sync")
	b.press("#sync", "Sync with")
	s.wait(view.ID)
	b.open(s, "/runs/"+view.ID)
	b.reads("#outcome", "!conflicts", "!Sync with")
	b.reads("#remarks", "You had it synced")
	b.do(chromedp.Click(css("#merge")))
	b.until("document.querySelector('#job.done')")
	s.shell("grep -q 'const size' notes.go")
}

func TestBrowserShowsTheNoticesOfAForm(t *testing.T) {
	s := serve(t)
	view := s.drive("Fix the crash", fix)
	s.shell("git merge -q " + view.Branch + " && echo later >later.go && git add . && git commit -qm Later")
	b := visit(t, s, "/runs/"+view.ID)
	b.do(chromedp.SendKeys(css("#say"), "Rename the constant"))
	b.press("#say-form", "Send")
	s.wait(view.ID)
	b.open(s, "/runs/"+view.ID)
	b.reads("#notices", "which you have merged and since gone past")
}

func TestBrowserOpensAPullRequest(t *testing.T) {
	t.Setenv("PATH", must(filepath.Abs("testdata"))(t)+":"+os.Getenv("PATH"))
	s := serve(t, "GH_HOST=github.localhost", "GIT_ALLOW_PROTOCOL=file")
	view := s.drive("Fix the crash", fix)
	b := visit(t, s, "/runs/"+view.ID)
	b.do(chromedp.Click(css("#publish")))
	b.until(jobEnded)
	b.reads("#job", "this repository has no remote")

	s.shell(`git clone -q --bare --single-branch . ~/acme/notes.git
		git config "url.$HOME/.insteadOf" https://github.localhost/
		git remote add origin https://github.localhost/acme/notes.git`)
	s.post("/runs/"+view.ID+"/pr", url.Values{"shown": {view.ID + ":" + view.Base}}, http.StatusOK)
	b.do(chromedp.Reload())
	b.until("document.querySelector('#job').innerText.includes('has changed since it was shown')")
	if pushed := s.shell("git ls-remote origin " + view.Branch); pushed != "" {
		t.Fatalf("pushed %s", pushed)
	}

	b.do(chromedp.Click(css("#publish")))
	b.until("document.querySelector('#job.done')")
	b.reads("#outcome", "opened the pull request", "Update the pull request")
	b.expect("document.querySelector('#branch [rel]').href", "https://github.localhost/acme/notes/pull/1")
	s.shell("git ls-remote origin " + view.Branch + " | grep " + view.Commit + ` && grep '"draft":false' ~/proposed`)
}

func TestBrowserMergesAll(t *testing.T) {
	script := filepath.Join(t.TempDir(), "script")
	s := serve(t, "SCRIPT="+script)
	s.write(script, `[ "$MUSTER_KIND" != build ] || MUSTER_TASK=$(cat "$HOLD.file")`)
	s.shell(`sed -i 's/^checks.*/checks: ["while test -e $HOLD; do sleep 0.05; done"]/' muster.yaml && git commit -qam Wait`)
	drive := func(request, file string) run.View {
		s.write(s.hold+".file", file)
		return s.drive(request, fix)
	}
	lands, conflicts := drive("Fix the crash", "notes"), drive("Fix the pager "+markup, "pager")
	s.shell("echo mine >pager.go && git add . && git commit -qm Mine")
	b := visit(t, s, "/")
	b.reads("#look", "2 verified runs")

	s.write(s.hold, "")
	b.press("#look", "Merge all")
	b.until("document.querySelector('#job.running')?.innerText.includes('checking your branch')")
	b.reads("#ready", "!Merge all")
	b.do(chromedp.Navigate("about:blank"))
	// A second merge would wait for the first, and say so.
	again := url.Values{"onto": {s.shell("git branch --show-current")}, "shown": {conflicts.ID + ":" + conflicts.Commit}}
	s.post("/merge", again, http.StatusOK, "checking your branch")
	s.get("/", http.StatusOK, "being merged")

	must(0, os.Remove(s.hold))(t)
	b = visit(t, s, "/merge")
	b.until(jobEnded)
	b.reads("#job", "merged 1 run and left 1", "!waiting for another merge")
	b.reads("#left", "<img", "conflicts with your branch in pager.go", "Sync with", "!muster sync")
	b.reads("#merged", "Fix the crash")
	s.shell("git merge-base --is-ancestor " + lands.Commit + " HEAD")
	s.get("/", http.StatusOK, "The last merge left 1")

	unseen := drive("Fix the footer", "footer")
	s.drive("Build a notes app", gated)
	s.post("/merge", again, http.StatusOK)
	b.do(chromedp.Reload())
	b.until(jobEnded)
	b.reads("#left", unseen.ID, "since the runs were shown")
	b.reads("#skipped", "it is waiting", "!muster ")
	s.shell("test ! -e footer.go")
}
