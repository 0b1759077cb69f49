//go:build real

package web_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"muster/internal/core/run"
)

type css = chromedp.CSS

// browser is a tab of real Chromium.
type browser struct {
	*testing.T
	ctx context.Context
}

// chromium is started once, and each test gets a tab of it.
var chromium = sync.OnceValues(func() (context.Context, error) {
	path, err := exec.LookPath("chromium")
	if err != nil {
		return nil, err
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.Flag("no-sandbox", os.Getuid() == 0), chromedp.WindowSize(1280, 800))
	for flag := range strings.FieldsSeq("headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update disable-sync") {
		options = append(options, chromedp.Flag(flag, true))
	}
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, _ = chromedp.NewContext(ctx)
	afterTests = stop
	return ctx, chromedp.Do(ctx)
})

func browse(t *testing.T) browser {
	ctx, stop := chromedp.NewContext(must(chromium())(t))
	t.Cleanup(stop)
	must(0, chromedp.Do(ctx))(t)
	ctx, stop = context.WithTimeout(ctx, 2*time.Minute)
	t.Cleanup(stop)
	return browser{t, ctx}
}

func (b browser) do(actions ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	must(0, chromedp.Do(b.ctx, actions...))(b)
}

// submit does what leads to another page, and waits for that page.
func (b browser) submit(actions ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	must(chromedp.RunResponse(b.ctx, actions...))(b)
}

func (b browser) expect(expression, want string) {
	b.Helper()
	if got := must(chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")")))(b); got != want {
		b.Errorf("%s is %q, want %q", expression, got, want)
	}
}

func TestBrowserUpdatesAroundWhatIsTyped(t *testing.T) {
	s, b := serve(t), browse(t)
	s.write(s.hold, "")
	b.do(chromedp.Navigate(s.entry))
	b.expect("location.href + document.cookie", s.base+"/")

	id := s.start("Fix the crash", fix)
	must(s.app.Detach(t.Context(), id))(t)
	b.do(chromedp.WaitVisible(css("#working a")))
	b.submit(chromedp.Click(css("#working a")))
	b.do(chromedp.WaitVisible(css("#step-build .running")), chromedp.Click(css("#why summary")), chromedp.SendKeys(css("#say"), "Half a thou"))
	must(0, os.Remove(s.hold))(t)
	b.do(chromedp.WaitVisible(css("#status.done")), chromedp.KeyEvent("ght"))
	b.expect("[say.value, why.open, say.form.action.split('/').pop()]", "Half a thought,true,revise#say")

	// What the updates made is what a fresh load makes.
	updated := must(chromedp.Run(b.ctx, chromedp.OuterHTML(css("#graph"))))(t)
	s.wait(id)
	b.submit(chromedp.Reload())
	b.expect("graph.outerHTML", updated)

	// Only news makes the page fetch itself now.
	b.expect("'busy' in main.dataset", "false")
	s.stop()
	b.do(chromedp.WaitVisible(css("#offline")))
}

func TestBrowserApproves(t *testing.T) {
	s, b := serve(t), browse(t)
	id := s.drive("Build a notes app", gated).ID
	b.do(chromedp.Navigate(s.entry))
	b.submit(chromedp.Click(css("#waiting a")))
	b.submit(chromedp.Focus(css("#reply-A1")), chromedp.KeyEvent("\t\r"))
	b.do(chromedp.SendKeys(css("#reply-A2"), "Not yet sent"))

	must(0, s.app.Reply(t.Context(), id, run.Reply{Ask: "A2", Action: run.Approve}))(t)
	must(s.app.Detach(t.Context(), id))(t)
	b.do(chromedp.WaitVisible(css("#reply-A3")))
	b.expect("[...document.querySelectorAll('.ask')].map(ask => ask.matches('.answered') + ':' + ask.querySelector('textarea').value)", "true:Not yet sent,false:")
	b.expect("[...document.querySelectorAll('.node.done title')].filter(tip => tip.textContent.endsWith('gate (done)\\napprove')).length", "2")
}

func TestBrowserWithoutScripts(t *testing.T) {
	s, b := serve(t), browse(t)
	must(chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true}))(t)
	b.do(chromedp.Navigate(s.entry), chromedp.WaitNotPresent(css("noscript")))
	b.expect("location.href", s.base+"/")
	b.do(chromedp.Navigate(s.base+"/new"), chromedp.SendKeys(css("#text"), "Fix the crash in the pager"))
	b.submit(chromedp.Click(css(".primary")))
	b.submit(chromedp.Click(css("[name=start]")))
	if view := s.wait(must(s.app.Find(t.Context(), ""))(t)); !view.Verified {
		t.Errorf("the run came to %+v", view)
	}
}

func TestBrowserShowsEveryPageOnAPhone(t *testing.T) {
	s, b := serve(t, "SAY="+markup+strings.Repeat("W", 200)), browse(t)
	id := s.drive(markup, project).ID
	// The console tells of errors in scripts, and of whatever the security policy had to stop.
	var complaints atomic.Value
	console := chromedp.Console(b.ctx)
	go console(func(message chromedp.ConsoleMessage, err error) bool {
		if err == nil {
			complaints.Store(fmt.Sprint(message))
		}
		return err == nil
	})
	b.do(chromedp.EmulateViewport(360, 640), chromedp.Navigate(s.entry))
	for _, path := range append(pagesOf(id), "/new", "/stats") {
		t.Log(path)
		b.do(chromedp.Navigate(s.base + path))
		b.expect("document.querySelectorAll('main :is(img, script)').length", "0")
		b.expect("document.documentElement.scrollWidth > innerWidth", "false")
	}
	if complaint := complaints.Load(); complaint != nil {
		t.Error(complaint)
	}
}
