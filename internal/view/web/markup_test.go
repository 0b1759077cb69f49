package web

import (
	"slices"
	"strings"
	"testing"

	"muster/internal/core/plan"
	"muster/internal/core/run"
)

var markdowns = map[string]string{
	"<div onclick=x>\nhi\n</div>":                                   "<p>&lt;div onclick=x&gt;\nhi\n&lt;/div&gt;</p>",
	"a Vec<T> <!-- hidden -->":                                      "<p>a Vec&lt;T&gt; &lt;!-- hidden --&gt;</p>",
	"![cat](https://example.com/a.png)":                             `<p><a rel="noreferrer nofollow" href="https://example.com/a.png">cat</a></p>`,
	"<https://example.com/?a=\"b>":                                  `<p><a rel="noreferrer nofollow" href="https://example.com/?a=&#34;b">https://example.com/?a=&#34;b</a></p>`,
	"[a](JavaScript:x) [b](//example.com) [c](/new?x) <vbscript:x>": "<p>a b c vbscript:x</p>",
	"```Go\nreturn \"<b>\" // 1\n```":                               `<pre><span class="k">return</span> <span class="s">&#34;&lt;b&gt;&#34;</span> <span class="c">// 1</span>` + "\n</pre>",
	"```\"><b>\n<i>\n```":                                           "<pre>&lt;i&gt;\n</pre>",
	"|a|\n|-:|":                                                     "<table>\n<thead>\n<tr>\n<th align=\"right\">a</th>\n</tr>\n</thead>\n</table>",
	"# Title\r\n\r\ntext\r\n":                                       `<h1 id="h--title">Title</h1>` + "\n<p>text</p>",
}

func TestMarkdown(t *testing.T) {
	if got := prose(runR, "", strings.Repeat(">", maxMarks+1)); !strings.HasPrefix(string(got), "<pre>&gt;") {
		t.Errorf("a tangled line became %.40s", got)
	}
	for source, want := range markdowns {
		if got := strings.TrimSpace(string(prose(runR, "", source))); got != want {
			t.Errorf("%q:\n got %s\nwant %s", source, got, want)
		}
	}
}

func TestTheRailLeavesOutImpliedNeeds(t *testing.T) {
	step := func(id string, needs ...string) run.StepView {
		return run.StepView{Step: plan.Step{ID: id, Stage: id, Needs: needs}}
	}
	lanes := lanesOf([]run.StepView{step("a"), step("b", "a"), step("c", "a"), step("d", "a", "b", "c")}, strings.ToUpper, "")
	var got []string
	for _, from := range lanes {
		for _, to := range lanes {
			if to.follows(from) {
				got = append(got, from.ID+to.ID)
			}
		}
	}
	if want := []string{"ab", "ac", "bd", "cd"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAnAskOffersToCheckAgainWhereTheCoreDoes(t *testing.T) {
	for _, environment := range []bool{true, false} {
		var form strings.Builder
		open := run.Ask{Kind: run.AskRejection, Waivable: true, Environment: environment}
		if err := templates().ExecuteTemplate(&form, "ask", ask{Ask: open, Run: "7k2ab"}); err != nil {
			t.Fatal(err)
		}
		if offered := strings.Contains(form.String(), "Check again"); offered != environment {
			t.Errorf("with choices %v, the form is:\n%s", open.Choices(), &form)
		}
	}
}

func TestALostAttemptDoesNotColourItsStage(t *testing.T) {
	steps := []run.StepView{{Status: run.Done, Tries: 1}, {Status: run.Failed, Tries: 1}, {Status: run.Done, Tries: 1}}
	steps[0].Attempt, steps[1].Attempt = 1, 2
	if before, after := combinedTone(steps[:2]), combinedTone(steps); before != "failed" || after != "done" {
		t.Errorf("the stage is %s before the pick, and %s after it", before, after)
	}
}
