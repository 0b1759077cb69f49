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

	"muster/internal/app"
	"muster/internal/core/run"
	"muster/internal/core/triage"
)

const planDocument = "---\ntitle: The plan\n---\n# Plan\n\nSee [the flow](#the-flow), [the code](../src) and https://example.invalid/spec.\n\n" +
	"![a dot](dot.svg) ![far](https://example.invalid/far.png)\n\n## The flow\n\n" +
	"```mermaid\nflowchart TD\nA[Read the note] --> B{Valid?}\nB -->|yes| C([Save it])\nB -->|no| D[Ask again] -.-> A\nA --> E[(Log)]\nC --> E\n```\n\n" +
	"```mermaid\nsequenceDiagram\nA->>B: hello\n```\n"

var simpleFix = triage.Pins{Entry: triage.FixBug, Level: triage.Simple}

// serveCase serves a repository with a few files, whose agent plays a case of testdata/reading.sh.
func serveCase(t *testing.T, name string) *site {
	s := serve(t, "CASE="+name, "SCRIPT="+must(filepath.Abs("testdata/reading.sh"))(t))
	for file, content := range map[string]string{
		"src/__init__.py": "one\ntwo\nthree\n", "old.py": "import os\n", "run.sh": "true\n", "docs/plan.md": planDocument,
		"docs/dot.svg":                         `<svg xmlns="http://www.w3.org/2000/svg" width="24" height="24"><circle cx="12" cy="12" r="9"/></svg>`,
		"artifacts/context/decision-log.md":    "## D-042: Keep notes in files\n\nNo server is needed.\n\n## D-043: Use UTC\n\nNo zones.\n",
		"artifacts/context/lessons-learned.md": "- Run the linter first.\n- Mind the pager.\n",
	} {
		file = filepath.Join(s.app.Root(), file)
		must(0, os.MkdirAll(filepath.Dir(file), 0o700))(t)
		s.write(file, content)
	}
	s.commitAll()
	return s
}

func (s *site) commitAll() (commit string) {
	return s.shell("git add .; git commit -qm More; git rev-parse HEAD")
}

func (b browser) open(s *site, path string) {
	b.Helper()
	b.do(chromedp.Navigate(s.entry), chromedp.Navigate(s.base+path))
}

func (b browser) follow(selector string) {
	b.Helper()
	b.submit(b.clickClear(selector))
}

// clickClear brings an element to the middle of the window, where nothing sticks on top of it, and returns the click.
func (b browser) clickClear(selector string) chromedp.Action[chromedp.Void] {
	b.Helper()
	b.expect("document.querySelector(`"+selector+"`).scrollIntoView({block: 'center'}) && undefined", "undefined")
	return chromedp.Click(css(selector))
}

// expectTexts compares the texts of all that the selector finds.
func (b browser) expectTexts(selector string, want ...string) {
	b.Helper()
	b.expect("[...document.querySelectorAll(`"+selector+"`)].map(e => e.textContent.trim().replace(/\\s+/g, ' ')).join('|')", strings.Join(want, "|"))
}

func (b browser) expectFitsAPhone() {
	b.Helper()
	b.do(chromedp.EmulateViewport(360, 640))
	b.expect("document.documentElement.scrollWidth > innerWidth", "false")
	b.do(chromedp.EmulateViewport(1200, 800))
}

func TestBrowserReading(t *testing.T) {
	for name, test := range map[string]func(browser){
		"diff": readADiff, "comments": commentAndFix, "comments on two pages": commentOnTwoPages,
		"citations": followCitations, "memory": dropALesson, "criteria": seeAWaivedTask, "attempts": takeAnAttempt,
	} {
		t.Run(name, func(t *testing.T) { b := browse(t); b.do(chromedp.EmulateViewport(1200, 800)); test(b) })
	}
}

func readADiff(b browser) {
	s := serveCase(b.T, "big-diff")
	id := s.drive("Fix the crash", simpleFix).ID
	at := "/runs/" + id
	b.open(s, at+"/diff")
	b.expectTexts(".file > summary", "+20 −0final.txt new file", "+0 −0new.py renamed from old.py 1 open finding",
		"+0 −0run.sh mode changed: 100644 (file) → 100755 (executable)", "+1 −1src/__init__.py 2 open findings", "+60000 −0a-lock.json new file", "+2000 −0big.txt new file")
	b.expect("[...document.querySelectorAll('.finding')].map(f => [f.id, f.closest('.file, section').id, f.closest('tr')?.previousSibling.cells[2].textContent].join(' '))",
		"finding-F1 file-final.txt ,finding-F4 file-new.py ,finding-F2 file-src/__init__.py TWO,finding-F3 file-src/__init__.py three,finding-F5 elsewhere ")
	b.expectTexts(".file:not([open]) > summary code", "big.txt")
	b.expectFitsAPhone()
	// A finding leads to the same code from the overview.
	const placeOfF2 = "document.querySelector('#finding-F2 [href*=file]').href"
	place := must(chromedp.Run(b.ctx, chromedp.Evaluate[string](placeOfF2)))(b)
	b.open(s, at)
	b.expect(placeOfF2, place)

	state, _, _ := s.app.State(b.Context(), id)
	// The retry's change, and the code that was rejected.
	first, second := state.Step("build").Outcome.Work, state.Step("build/2").Outcome.Work
	b.open(s, at+"/diff?from="+first+"&to="+second)
	b.expectTexts(".file > summary, #diff-facts span a, .diff textarea", "build", "build/2", "+0 −0final.txt renamed from draft.txt")
	s.get(at+"/diff?to="+state.Saw("review-reviewer"), http.StatusOK, `id="file-draft.txt"`, "finding-F1")
	s.get(at+"/diff?file=a-lock.json", http.StatusOK, "package-19999", "40001 changed lines not shown")

	s.write(filepath.Join(s.app.Root(), "private.txt"), "mine")
	for _, other := range []string{s.commitAll(), "HEAD", "--output=x", first + "^"} {
		for _, page := range []string{"/diff?to=", "/diff?from=", "/file?path=private.txt&at=", "/image?path=docs/dot.svg&at="} {
			s.get(at+page+url.QueryEscape(other), http.StatusBadRequest, "commit of run "+id)
		}
	}
}

func commentAndFix(b browser) {
	s := serveCase(b.T, "diff")
	id := s.drive("Fix the crash", simpleFix).ID
	at := "/runs/" + id
	b.open(s, at+"/diff")
	const file = "[id='file-src/__init__.py'] "
	b.do(b.clickClear(file+".removed a"), chromedp.KeyEvent("Keep this"))
	b.do(b.clickClear(file+".same a"), chromedp.WaitVisible(css(file+".same textarea:focus")))
	b.do(b.clickClear(file+".added a"), chromedp.KeyEvent("Why <b>?"))
	b.submit(chromedp.Reload())
	b.expect("[...document.querySelectorAll('.diff textarea')].filter(box => box.checkVisibility()).map(box => box.value)", "Keep this,Why <b>?")
	b.expectFitsAPhone()

	// The comments stay with their lines while someone else's revision moves those.
	must(0, s.app.Revise(b.Context(), id, app.Message{Text: "Add a line", Change: true}))(b)
	must(s.app.Drive(b.Context(), id))(b)
	b.do(chromedp.WaitVisible(css(`textarea[name^='line:3:'][name*=TWO]`)))
	b.follow("#send-review button")
	s.wait(id)
	b.open(s, at+"/diff")
	b.follow("#finding-F2 .fix")
	view := s.wait(id)
	state, _, _ := s.app.State(b.Context(), id)
	want := "Add a line|At removed line 2 of src/__init__.py (`two`): Keep this\n\nAt src/__init__.py:3 (`TWO`): Why <b>?|Fix finding F2"
	if said := strings.Join(state.Notes(), "|"); said != want || !view.Findings[1].Requested || !view.Verified {
		b.Errorf("the run was told %q, and came to %+v", said, view)
	}
}

func commentOnTwoPages(b browser) {
	s := serveCase(b.T, "diff")
	id := s.drive("Fix the crash", simpleFix).ID
	at := "/runs/" + id
	b.open(s, at+"/diff?file=src/__init__.py")
	b.do(b.clickClear(".added a"), chromedp.KeyEvent("Why?"))
	b.open(s, at+"/diff?file=run.sh")
	b.reads("#unshown", "src/__init__.py:2")
	b.expectFitsAPhone()
	b.follow("#send-review button")
	s.wait(id)
	s.get(at, http.StatusOK, "At src/__init__.py:2 (`TWO`): Why?")
	b.open(s, at+"/diff?file=run.sh")
	b.expectTexts("#unshown label")
}

func followCitations(b browser) {
	s := serveCase(b.T, "answer")
	at := "/runs/" + s.drive("Where are notes saved?", triage.Pins{Entry: triage.Question, Level: triage.Simple}).ID
	s.write(filepath.Join(s.app.Root(), "src/__init__.py"), "changed since\n")
	s.write(filepath.Join(s.app.Root(), "later.svg"), "<svg/>")
	s.commitAll()

	b.open(s, at)
	b.follow(".prose a[href*=__init__]")
	b.expectTexts(".source tr:target.cited td", "2", "two")
	b.expectFitsAPhone()
	b.open(s, at)
	b.follow(".prose a[href*=D-042]")
	b.expectTexts("li:target b", "Keep notes in files")

	b.open(s, at)
	b.follow(".prose a[href*='plan.md']")
	b.expectTexts(".prose :is(h1, h2:target, .front-matter)", "title: The plan", "Plan", "The flow")
	b.expect("[...document.querySelectorAll('.prose img')].map(image => image.naturalWidth)", "24")
	b.expectTexts(".prose a[href^=https]", "https://example.invalid/spec", "far")
	b.expect("document.querySelector('.prose a').hash", "#h-planmd-theflow")
	b.expectTexts(".diagram .shape, .diagram figcaption + pre", "Read the note", "Valid?", "Save it", "Ask again", "Log", "A", "B")
	b.expectFitsAPhone()
	b.follow(".prose a[href$=src]")
	b.expectTexts("#shown-file li", "__init__.py")

	for _, page := range []string{"/file?path=.git/config", "/file?path=../hold", "/image?path=later.svg", "/image?path=old.py", "/decisions/D-999"} {
		s.get(at+page, http.StatusNotFound)
	}
}

func dropALesson(b browser) {
	s := serveCase(b.T, "memory")
	b.open(s, "/memory")
	b.expectTexts(".rows p:first-child", "D-042 Keep notes in files strategic", "D-043 Use UTC strategic", "1001 Run the linter first.", "1002 Mind the pager.")
	b.do(chromedp.Click(css("#lessons li:first-child summary")))
	b.expectFitsAPhone()
	b.follow("#lessons li:first-child button")
	b.expectTexts("#lessons p:first-child", "1002 Mind the pager.")
}

func seeAWaivedTask(b browser) {
	s := serveCase(b.T, "waived")
	id := s.drive("Build a notes app", project).ID
	must(0, s.app.Reply(b.Context(), id, run.Reply{Action: run.Approve, Waive: true}))(b)
	must(s.app.Drive(b.Context(), id))(b)
	b.open(s, "/runs/"+id+"/criteria")
	b.expectTexts("#stories .figure.waiting, #task-t1[open] .output", "waived", "got 5, want 4 (exit code 1)")
	b.expectTexts("#stories .figure.done", "done")
	b.expectFitsAPhone()
	b.open(s, "/runs/"+id)
	b.expectTexts(":is(#lane-t1, #lane-t2) .lane.done > title", "Part 2")
}

func takeAnAttempt(b browser) {
	s := serveCase(b.T, "attempts")
	request := app.Request{Text: "Fix the crash", Options: app.Options{Pins: simpleFix}}
	request.Flags.Attempts = 2
	id := must(s.app.Drive(b.Context(), must(s.app.Start(b.Context(), request))(b)))(b).ID
	b.open(s, "/runs/"+id)
	b.follow(".tabs a[href$=attempts]")
	b.expectTexts(".attempts .c", "// Saved by build-1.", "// Saved by build-2.")
	b.expect("new Set([...document.querySelectorAll('.attempts .file')].map(file => file.offsetTop)).size", "1")
	b.expectTexts(".attempts .chosen .facts b, .attempts button", "Attempt 1", "Take this attempt")
	b.expectFitsAPhone()
	b.follow("#attempt-2 button")
	if view := s.wait(id); !view.Attempts[1].Chosen || !view.Verified {
		b.Errorf("the run came to %+v", view)
	}
	s.get("/runs/"+id, http.StatusOK, "You took another attempt")
	s.get("/runs/"+id+"/diff", http.StatusOK, "Saved by build-2")
	s.post("/runs/"+id+"/take", url.Values{"attempt": {"2"}}, http.StatusBadRequest, "holds the work of attempt 2 already")
}
