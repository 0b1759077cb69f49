//go:build real

package web_test

import (
	"cmp"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"muster/internal/app"
	"muster/internal/core/run"
)

// visit opens one of the site's pages in a new tab.
func visit(t *testing.T, s *site, path string) browser {
	b := browse(t)
	b.open(s, path)
	return b
}

// until waits for the expression to hold, on whichever page the tab then has.
func (b browser) until(expression string) {
	b.Helper()
	for {
		if holds, _ := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("!!("+expression+")")); holds {
			return
		}
		if b.ctx.Err() != nil {
			b.Fatalf("waited in vain for %s", expression)
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// reads holds the visible text of an element to some words. Those after a ! must be missing.
func (b browser) reads(selector string, texts ...string) {
	b.Helper()
	got := must(chromedp.Run(b.ctx, chromedp.Evaluate[string]("document.querySelector("+strconv.Quote(selector)+").innerText")))(b)
	for _, text := range texts {
		if words, unwanted := strings.CutPrefix(text, "!"); strings.Contains(got, words) == unwanted {
			b.Errorf("want %q of %s, which reads:\n%s", text, selector, got)
		}
	}
}

// press clicks the button or link that has the words, and waits for the page that it leads to.
func (b browser) press(within, words string) {
	b.Helper()
	b.expect("(window.left = true, [...document.querySelectorAll("+strconv.Quote(within+" :is(a, button)")+")].find(it => it.innerText.includes("+strconv.Quote(words)+")).click())", "undefined")
	b.until("!window.left && document.readyState == 'complete'")
}

func inView(selector string) string {
	return "(box => box.height > 0 && box.top >= 0 && box.bottom <= innerHeight && box.left >= 0 && box.right <= innerWidth)(document.querySelector(" +
		strconv.Quote(selector) + ").getBoundingClientRect())"
}

// atWork starts a fix, and opens its page once the author has written half of it.
func atWork(t *testing.T, s *site) (string, browser) {
	s.write(s.hold, "")
	id := s.start("Fix the crash", fix)
	must(s.app.Detach(t.Context(), id))(t)
	b := visit(t, s, "/runs/"+id)
	b.until("document.querySelector('#step-build')?.innerText.includes('half done')")
	return id, b
}

func TestBrowserSaysWhatBecameOfACancelledRun(t *testing.T) {
	s := serve(t)
	id, b := atWork(t, s)
	b.do(chromedp.SendKeys(css("#say"), "Mind the pager"))
	b.press("#say-form", "Tell")
	b.expect("say.value", "")
	b.do(chromedp.Navigate(s.base + "/runs/" + id + "/step?id=build&try=2"))
	b.until("document.querySelector('.tries') && transcript.innerText.includes('half done')")
	b.do(chromedp.Navigate(s.base+"/runs/"+id), chromedp.Click(css("#cancel summary")))
	b.press("#cancel", "Cancel for good")
	b.reads("main", "3 agent calls", "This run was cancelled", "Mind the pager", "stopped before it finished", "!No step has run yet", "!muster ")
	b.reads("#stopped", "is kept as commit")
	b.press(".tabs", "Diff")
	b.reads("main", "!changed nothing")
	b.press("#stopped", "See what it changed")
	b.reads("main", "notes.go", "half done")
}

func TestBrowserSaysWhatBecameOfAFailedRun(t *testing.T) {
	s := serve(t, "BROKEN=yes")
	b := visit(t, s, "/runs/"+s.drive("Fix the crash", fix).ID)
	b.reads(".ask", "buys the author one more try", "!muster answer", "!muster approve", "!muster resume")
	b.do(chromedp.Click(css(".ask .danger")))
	b.until("problem.innerText.includes('say why')")
	b.do(chromedp.SendKeys(css(".ask textarea"), "Wrong approach"))
	b.press(".ask", "Reject")
	b.until("document.querySelector('#status.failed')")
	b.reads("main", "This run failed", "You rejected it", "Wrong approach", "On the branch", "retry 2/2", "!muster revise")
}

func TestBrowserOutlivesARestartOfTheServer(t *testing.T) {
	s := serve(t)
	id := s.drive("Fix the crash", fix).ID
	b := visit(t, s, "/runs/"+id)
	b.do(chromedp.EmulateViewport(800, 400), chromedp.SendKeys(css("#say"), "Name it better"))
	base := s.base
	for _, change := range []func(){s.stop, s.listen} {
		change()
		b.until("!offline.hidden && (problem.textContent = '', true)")
		b.do(chromedp.Click(css("#say-form button")))
		b.until("problem.innerText.includes('not sent')")
		b.expect("[scrollY > 0, "+inView("#offline")+", say.value]", "true,true,Name it better")
		b.reads("#offline", "muster serve", "open the address")
	}
	if s.base != base {
		t.Fatalf("the server moved from %s to %s", base, s.base)
	}
	s.post("/runs/"+id+"/revise", url.Values{"text": {"Sent with no script"}}, http.StatusUnauthorized, "Sent with no script")
	s.post("/runs/"+id+"/review", url.Values{`line:4:"notes.go":"size"`: {"Why 42?"}}, http.StatusUnauthorized, "notes.go:4", "Why 42?")

	// The new address is opened elsewhere, and the old tab carries on.
	must(chromedp.Run(b.ctx, chromedp.Evaluate[bool]("!!fetch("+strconv.Quote(s.entry)+")")))(t)
	b.until("offline.hidden")
	b.press("#say-form", "Send")
	b.reads("#remarks", "Name it better")
}

func TestBrowserSendsAllAnswersAndLosesNothing(t *testing.T) {
	s := serve(t, "QUESTIONS=yes")
	id := s.drive("Fix the crash", fix).ID
	b := visit(t, s, "/runs/"+id)
	b.do(chromedp.Click(css("#option-A1-1")), chromedp.SendKeys(css("#reply-A1"), "with WAL"), chromedp.SendKeys(css("#reply-A2"), "unless it is taken"),
		chromedp.SendKeys(css("#reply-A3"), "jotter"), chromedp.SendKeys(css("#say"), "Not yet sent"))
	b.press(".tabs", "Diff")
	b.press(".tabs", "Overview")
	b.press("#ask-A2", "Take the default")
	if view := s.wait(id); view.Status != run.Done {
		t.Fatalf("the run still asks: %+v", view.Asks)
	}
	b.expect("[document.querySelectorAll('.ask').length, say.value]", "0,Not yet sent")
	for _, path := range []string{"", "/step?id=build"} {
		s.get("/runs/"+id+path, http.StatusOK, "SQLite", "with WAL", "8080", "unless it is taken", "jotter")
	}
}

func TestBrowserShowsEachTryAndWhatARetryChanged(t *testing.T) {
	s := serve(t)
	s.write(s.hold+".crash", "")
	s.write(s.hold+".bug", "")
	at := "/runs/" + s.drive("Fix the crash", fix).ID
	b := visit(t, s, at+"/step?id=build")
	b.reads("#step .pill", "done")
	b.press(".tries", "try 1")
	b.reads("#step .pill", "failed")
	b.reads("main", "exited with status 7", "out of luck", "!Finished build")

	b.do(chromedp.Navigate(s.base + at + "/step?id=check"))
	b.press("#code", "The work that it looked at")
	b.expect("[...document.querySelectorAll('.diff .added')].some(line => line.textContent.includes('BUG'))", "true")
	b.do(chromedp.Navigate(s.base + at))
	b.press(`[id="step-build/2"]`, "changes")
	b.expect("[...document.querySelectorAll('.diff .removed')].some(line => line.textContent.includes('BUG'))", "true")
	b.expect("[...document.querySelectorAll('.diff .added')].some(line => line.textContent.includes('const size'))", "false")
}

func TestBrowserSeesACommitToTheBranch(t *testing.T) {
	s := serve(t)
	view := s.drive("Fix the crash", fix)
	b := visit(t, s, "/runs/"+view.ID)
	b.reads("#run", "verified", "!not verified")
	s.commitByHand(view.Branch)
	b.until("run.innerText.includes('not verified')")
	b.reads("#unverified", "the branch has changed", "!muster resume")
	b.press("#unverified", "Verify again")
	if after := s.wait(view.ID); !after.Verified || after.Commit == view.Commit {
		t.Errorf("the run came to %+v", after)
	}
	b.open(s, "/runs/"+view.ID)
	b.expectTexts(".lane > title", "Gather the criteria", "Make the change", "Judge the whole branch")
	b.expectTexts("#remarks li:nth-last-child(-n+3) b", "The run ended: done, verified", "You had it verified again", "The run ended: done, verified")
}

func TestBrowserSeesWhatChangedBeforeItWatched(t *testing.T) {
	s, b := serve(t), browse(t)
	view := s.drive("Fix the crash", fix)
	const holdStream = "const Real = EventSource; EventSource = class { constructor(url) { window.watch = () => (new Real(url).onmessage = this.onmessage) } }"
	must(chromedp.Call(b.ctx, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: holdStream}))(t)
	b.open(s, "/runs/"+view.ID)
	s.shell("git branch -D " + view.Branch)
	b.until("window.watch?.()")
	b.until("branch.innerText.includes('has been deleted')")
	s.shell("git branch elsewhere && git switch -q elsewhere")
	b.until("merge.innerText.endsWith('into elsewhere')")
	s.shell("git switch -q -")
	b.until("!merge.innerText.endsWith('into elsewhere')")
}

func TestBrowserSaysWhyAnEditedPlanDidNotStart(t *testing.T) {
	s := serve(t)
	b := visit(t, s, "/new")
	b.do(chromedp.SendKeys(css("#text"), "Fix the crash"))
	b.do(chromedp.Click(css(".primary")), chromedp.WaitVisible(css("#plan")))
	b.do(chromedp.SendKeys(css("#text"), " in the pager"), chromedp.Click(css("[name=start]")))
	b.until("window.replanned && " + inView("#replanned"))
	b.expectTexts(".lane > title", "Make the change")
	b.press("main", "Start this plan")
	b.reads("h1", "Fix the crash in the pager")
	b.do(chromedp.Navigate(s.base + "/new"))
	b.expect("text.value", "")
}

func TestBrowserRaisesTheLimitThatWasReached(t *testing.T) {
	s := serve(t)
	request := app.Request{Text: "Fix the crash", Options: app.Options{Pins: fix}}
	request.Flags.BudgetSteps = 1
	id := must(s.app.Start(t.Context(), request))(t)
	must(s.app.Drive(t.Context(), id))(t)
	b := visit(t, s, "/runs/"+id)
	b.reads(".ask", "all 1 of its agent calls", "in agent calls", "!dollars", "!muster")
	b.expect("document.querySelector('.ask [type=number]').min", "2")
	b.do(chromedp.SendKeys(css(".ask textarea"), "Keep it short"))
	b.submit(chromedp.SendKeys(css(".ask [type=number]"), "20\r"))
	if view := s.wait(id); !view.Verified {
		t.Errorf("the run came to %+v", view)
	}
	s.get("/runs/"+id, http.StatusOK, "You changed the budget", "20 agent calls")
	s.get("/runs/"+id+"/step?id=build", http.StatusOK, "Keep it short")
}

func TestBrowserKeepsTheCriticalPathThroughABriefWait(t *testing.T) {
	s := serve(t)
	// A real run's log is given other times: the long task's check waits 0.11 s for the short one's.
	events := must(s.app.Store.Events(s.drive("Build a notes app", project).ID, 0))(t)
	worked := map[string][2]time.Duration{"t1/build": {0, 10_000}, "t2/check": {9_000, 10_110}, "t1/check": {10_110, 11_000}}
	began, clock := time.Unix(1e9, 0), time.Duration(0)
	for i, e := range events {
		step, end := cmp.Or(e.Began, &run.Begin{}).Step, 0
		if e.Finished != nil {
			step, end = e.Finished.Step, 1
		}
		at := clock
		if when, given := worked[step]; given {
			at = when[end]
		} else if strings.HasPrefix(step, "t2/") {
			at = 1
		} else if clock > 0 {
			clock++
		}
		if step == "t1/check" {
			clock = at
		}
		events[i].At = began.Add(at * time.Millisecond)
	}
	events[0].Started.ID = "timed"
	must(0, s.app.Store.Create(events))(t)
	b := visit(t, s, "/runs/timed/timeline")
	b.expect("[...document.querySelectorAll('.timeline > .critical > a')].map(a => a.innerText).filter(id => /^t\\d.(build|check)$/.test(id))", "t1/build,t1/check")
}

func TestBrowserShowsFailedStepsOnAPhone(t *testing.T) {
	s := serve(t, "BROKEN=yes")
	b := visit(t, s, "/runs/"+s.drive("Fix the crash", fix).ID)
	b.do(chromedp.EmulateViewport(360, 640))
	b.expect(`[...graph.querySelectorAll('a.failed')].map(step => step.getBoundingClientRect()).filter(box => box.width && box.right <= innerWidth).length`, "3")
}

func TestBrowserShowsAGatesWholeDocument(t *testing.T) {
	s := serve(t)
	b := visit(t, s, "/runs/"+s.drive("Build a notes app", gated).ID)
	b.expect("(text => [text.clientHeight > innerHeight, text.scrollHeight > text.clientHeight])(document.querySelector('.ask article'))", "true,false")
}

func TestBrowserKeepsSelectionAndFocusThroughUpdates(t *testing.T) {
	s := serve(t)
	_, b := atWork(t, s)
	// Both are in a row that is to move down the list, and whose line is to change.
	b.expect(`(document.querySelector('#step-build a').focus(), getSelection().selectAllChildren(document.querySelector('#step-build p')), getSelection())`, "half done")
	must(0, os.Remove(s.hold))(t)
	b.until("document.querySelector('#status.done')")
	b.expect("[getSelection(), document.activeElement.innerText, document.querySelector('#activity li').id == 'step-build']", "half done,build,false")
	b.expect("getSelection().removeAllRanges()", "undefined")
	b.until("document.querySelector('#step-build').innerText.includes('Finished build')")
}

func TestBrowserShowsAQueuedRun(t *testing.T) {
	s := serve(t, "MUSTER_MACHINE_AGENTS=1")
	atWork(t, s)
	must(s.app.Detach(t.Context(), s.start("Fix the pager", fix)))(t)
	b := visit(t, s, "/")
	b.until("document.querySelector('#queued .pill')?.innerText == 'queued'")
	b.press("#queued", "Fix the pager")
	b.reads("main", "queued", "waits for its turn", "!running")
}

func TestBrowserHoldsAConversation(t *testing.T) {
	s := serve(t)
	view := s.drive("Fix the crash", fix)
	b := visit(t, s, "/runs/"+view.ID)
	for i, question := range []string{"Why is the size 42?", "What does notes.go do?"} {
		b.do(chromedp.SendKeys(css("#say"), question))
		b.press("#say-form", "Send")
		s.wait(view.ID)
		b.until("document.querySelector('#status.done') && document.querySelectorAll('#remarks article.result').length == " + strconv.Itoa(i+1))
		b.reads("#remarks", question)
	}
	b.reads("#graph .listed", "Answer your question")
	b.reads("#open", "Name the constant better")
	b.press("#open", "Fix")
	if after := s.wait(view.ID); after.Commit == view.Commit || !after.Findings[0].Requested {
		t.Errorf("the run came to %+v", after)
	}
}
