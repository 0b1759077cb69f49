//go:build real

package web_test

import (
	"net/http"
	"net/url"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"

	"muster/internal/core/run"
	"muster/internal/core/triage"
)

// serveScripted is serve, with a script that takes some of the agent's steps over.
func serveScripted(t *testing.T, script string) *site {
	path := filepath.Join(t.TempDir(), "script")
	s := serve(t, "SCRIPT="+path)
	s.write(path, `finish() { printf '%s\n' "$1" >"$MUSTER_RESULT"; exit; }`+"\n"+script)
	return s
}

func TestBrowserFollowsARevision(t *testing.T) {
	s := serveScripted(t, `case $MUSTER_KIND/$MUSTER_STEP in
	build/build)
		printf 'alpha\nbeta\ngamma\n' >notes.go; mv old.txt new.txt; rm gone.txt
		finish '{"summary":"## Summary\n\nIt is untested on Windows. See app/[id]/(g)/page.tsx:1 and docs/my notes.md:1.","questions":[{"text":"Which port?","default":"8080"}]}' ;;
	build/*) printf 'top\ntop\nalpha\nbeta\nGAMMA\n' >notes.go; finish '{"summary":"It never changes."}' ;;
	review/review-reviewer) finish '{"verdict":"approve","summary":"Fine.","criteria":['"$rulings"'],"findings":[
		{"severity":"advisory","path":"notes.go:2","text":"Bad beta."},{"severity":"advisory","path":"notes.go:3","text":"Bad gamma."},
		{"severity":"advisory","path":"old.txt:1","text":"Renamed."},{"severity":"advisory","path":"gone.txt:1","text":"Deleted."}]}' ;;
	review/*) finish '{"verdict":"approve","summary":"Fine.","criteria":['"$rulings"']}' ;;
	esac`)
	s.shell(`mkdir -p 'app/[id]/(g)' docs; echo the route >'app/[id]/(g)/page.tsx'; echo my notes >'docs/my notes.md'
		echo kept words >old.txt; echo lost >gone.txt; git add .; git commit -qm Files`)
	before := s.drive("Add a constant", triage.Pins{Type: triage.Feature, Level: triage.Simple})
	at := "/runs/" + before.ID
	b := visit(t, s, "/")
	b.reads("#look", "4 open findings")
	for link, content := range map[string]string{"#finding-F3 [href*=file]": "kept words", "#finding-F4 [href*=file]": "lost", "#remarks [href*=tsx]": "the route", "#remarks [href*=md]": "my notes"} {
		b.open(s, at)
		b.follow(link)
		b.reads("main", content)
	}

	s.post(at+"/review", url.Values{`line:1:"notes.go":"sql injection xss csrf"`: {"Use a longer name"}}, http.StatusOK)
	if after := s.wait(before.ID); after.Type == triage.Security || after.Risk != before.Risk {
		t.Errorf("the quoted code has made the run %s, of %s risk", after.Type, after.Risk)
	}
	b.open(s, at)
	b.reads("#remarks", "The developer said", "It is untested on Windows", "sql injection", "It never changes", "!not found")
	b.reads("#open", "assumed", "Which port? → 8080")
	b.open(s, at+"/diff")
	b.expect("document.querySelector('#finding-F1').closest('tr').previousElementSibling.lastElementChild.innerText.trim()", "beta")
	b.reads(".file > #finding-F2", "its line has changed since")

	s.shell("git branch -D " + before.Branch)
	b.open(s, at)
	b.reads("#branch", "has been deleted", "!On the branch")
}

func TestBrowserKeepsARejectionInView(t *testing.T) {
	s := serveScripted(t, `[ $MUSTER_KIND != build ] || SAY=$MUSTER_STEP
	[ $MUSTER_KIND != review ] || finish '{"verdict":"reject","summary":"No.","criteria":['"$rulings"'],"findings":[{"path":"notes.go:4","text":"Never good."}]}'`)
	id := s.drive("Fix the crash", simpleFix).ID
	b := visit(t, s, "/")
	b.reads("#waiting", "Never good")
	b.open(s, "/runs/"+id)
	b.do(chromedp.SendKeys(css("#reply-A1"), "Unsent words"), chromedp.SendKeys(css("#say"), "Try harder"))
	b.press("#say-form", "Tell")
	b.reads("#notices", "your words are kept")

	b.open(s, "/runs/"+id+"/diff")
	// The words that were told buy more tries, which are rejected too.
	for range 2 {
		must(0, s.app.Reply(t.Context(), id, run.Reply{Action: run.Approve, Waive: true}))(t)
		must(s.app.Drive(t.Context(), id))(t)
	}
	b.open(s, "/runs/"+id)
	b.until("document.querySelector('.answered textarea')?.value == 'Unsent words'")
	b.reads("#outcome", "!your words are kept")
	b.reads("#open", "waived", "Never good", "Fix")
}

func TestBrowserKeepsThePinsOfARequest(t *testing.T) {
	b := visit(t, serve(t), "/new")
	b.do(chromedp.SendKeys(css("#pin-risk"), "high"))
	b.submit(chromedp.Reload())
	b.until("document.getElementById('pin-risk').value == 'high'")
}

func TestBrowserSaysThatARepositoryHasMoved(t *testing.T) {
	home := serve(t)
	s := home.neighbour(filepath.Base(home.app.Root()))
	view := s.drive("Fix the crash", simpleFix)
	b := visit(t, s, "/runs/"+view.ID)
	b.reads("#run", "in "+s.app.Root())
	s.shell(`mv "$PWD" "$PWD.moved"`)
	t.Cleanup(func() { home.shell("mv '" + s.app.Root() + ".moved' '" + s.app.Root() + "'") })
	b.until("problem.innerText.includes('has moved') && offline.hidden")
}

func TestBrowserBuildsAnIdea(t *testing.T) {
	s := serve(t)
	idea := s.drive("A notes app", triage.Pins{Entry: triage.Brainstorm, Autonomy: triage.Auto})
	for len(idea.Asks) > 0 && idea.Asks[0].Kind == run.AskDialogue {
		must(0, s.app.Reply(t.Context(), idea.ID, run.Reply{Action: run.Approve}))(t)
		idea = must(s.app.Drive(t.Context(), idea.ID))(t)
	}
	if !idea.Buildable() {
		t.Fatalf("the idea is %s, and asks %+v", idea.Status, idea.Asks)
	}
	s.get("/runs/"+idea.ID, 200, "Build it", `id="merge"`)
	s.shell("git merge -q " + idea.Branch)
	b := visit(t, s, "/runs/"+idea.ID)
	b.press("#land", "Build it")
	b.reads("#remarks", "You had it go on")
	b.expect("remarks.querySelector('.prose.quiet').innerText.startsWith('Finished')", "true")
	if view := s.wait(idea.ID); view.Entry != triage.NewProject {
		t.Errorf("the run came to %+v", view)
	}
}

func TestBrowserTakesAQuestionBesideTheDiff(t *testing.T) {
	s := serve(t)
	before := s.drive("Fix the crash", simpleFix)
	b := visit(t, s, "/runs/"+before.ID+"/diff")
	b.do(chromedp.SendKeys(css("#review-text"), "Why is the size 42?"))
	b.press("#send-review", "Send")
	if after := s.wait(before.ID); after.Commit != before.Commit || after.Answer == "" {
		t.Errorf("the run came to %+v", after)
	}
}

func TestBrowserSaysThatARunAtWorkTakesNoScreenshot(t *testing.T) {
	_, b := atWork(t, serve(t))
	b.expect(`(data => (data.items.add(new File(["x"], "image.png")), say.dispatchEvent(new ClipboardEvent("paste", {clipboardData: data, bubbles: true}))))(new DataTransfer())`, "true")
	b.reads("#problem", "That was not attached")
}
