package web

import (
	"cmp"
	"fmt"
	"html"
	"regexp"
	"strings"
	"testing"

	"muster/internal/core/document"
)

var runR = origin{Run: "r", files: document.FilesOf([]string{"my __notes__.md", "[id]/(g)/p.ts", "a.go"})}

// links are texts of the document docs/plan.md of run r. In what they become, @ stands for /runs/r/.
var links = map[string]string{
	"see src/__init__.py:2.":                          `see <a href="@file?last=2&line=2&path=src%2F__init__.py#L2">src/__init__.py:2</a>.`,
	"__init__.py and src/__main__.py, _so_":           `__init__.py and src/__main__.py, <em>so</em>`,
	"**./a.go#L3-L5**":                                `<strong><a href="@file?last=5&line=3&path=a.go#L3">./a.go#L3-L5</a></strong>`,
	"a.go:L3-L5":                                      `<a href="@file?last=5&line=3&path=a.go#L3">a.go:L3-L5</a>`,
	"(`a.go:3`)":                                      `(<code><a href="@file?last=3&line=3&path=a.go#L3">a.go:3</a></code>)`,
	"[the pager](a.go:3)":                             `<a href="@file?in=docs%2Fplan.md&last=3&line=3&path=a.go#L3">the pager</a> (<code>a.go:3</code>)`,
	"[a.go:3](a.go#L3)":                               `<a href="@file?in=docs%2Fplan.md&last=3&line=3&path=a.go#L3">a.go:3</a>`,
	"s/__a__.go:9 [not found in the repository]":      `s/__a__.go:9 [not found in the repository]`,
	"`a.go:9` [not found in the repository]":          `<code>a.go:9</code> [not found in the repository]`,
	"at 10:30, on example.com:80, as AD-100 and D-1":  `at 10:30, on example.com:80, as AD-100 and D-1`,
	"in my __notes__.md:2":                            `in <a href="@file?last=2&line=2&path=my+__notes__.md#L2">my __notes__.md:2</a>`,
	"`my __notes__.md:2`":                             `<code><a href="@file?last=2&line=2&path=my+__notes__.md#L2">my __notes__.md:2</a></code>`,
	"in [id]/(g)/p.ts:2":                              `in <a href="@file?last=2&line=2&path=%5Bid%5D%2F%28g%29%2Fp.ts#L2">[id]/(g)/p.ts:2</a>`,
	"[/a.go](/a.go#L3)":                               `<a href="@file?in=docs%2Fplan.md&last=3&line=3&path=%2Fa.go#L3">/a.go</a>`,
	"as D-042 says":                                   `as <a href="@decisions/D-042">D-042</a> says`,
	"[up](#Don't-Panic)":                              `<a href="#h-planmd-dontpanic">up</a>`,
	"[prd](../my%20prd.md#goals)":                     `<a href="@file?in=docs%2Fplan.md&path=..%2Fmy+prd.md#h-myprdmd-goals">prd</a>`,
	"![a *flow*](flow.PNG)":                           `<img src="@image?in=docs%2Fplan.md&path=flow.PNG" alt="a flow">`,
	"[![ci](https://a.test/b.svg)](https://a.test)":   `<a rel="noreferrer nofollow" href="https://a.test">ci</a>`,
	"![x](//a.test/b.png) ![y](data:image/png,a.png)": `x y`,
	"at https://a.test/__b__/c.go#L1.":                `at <a rel="noreferrer nofollow" href="https://a.test/__b__/c.go#L1">https://a.test/__b__/c.go#L1</a>.`,
}

func TestLinksAndCitations(t *testing.T) {
	for source, want := range links {
		got := strings.ReplaceAll(html.UnescapeString(string(prose(runR, "docs/plan.md", source))), "/runs/r/", "@")
		if want = "<p>" + want + "</p>\n"; got != want {
			t.Errorf("%q:\n got %swant %s", source, got, want)
		}
	}
}

func TestFrontMatterIsNoHeading(t *testing.T) {
	want := "<pre class=\"front-matter\">title: &lt;b&gt;</pre>\n<h1 id=\"h--a\">A</h1>\n<h1 id=\"h--a1\">A</h1>\n"
	if got := prose(runR, "", "\ufeff---\r\ntitle: <b>\r\n---\r\n# A\r\n# A"); string(got) != want {
		t.Errorf("got %s", got)
	}
}

const flowchart = "flowchart LR\n  %% a note\n  A[Read] --> B{\"Valid (yet)?\"} -->|yes| C([Save<br>it]);B -- no --> A\n  A -.-> C\n  style A fill:red\n"

const sequence = "sequenceDiagram\n  actor U as The user\n  U->>+API: save\n  loop each note\n    API-->>DB: put\n  end\n  Note over U,API: saved\n"

func TestFlowchartsAreDrawn(t *testing.T) {
	for source, want := range map[string]string{
		flowchart:                        "Read -> Valid (yet)?, Valid (yet)? -yes> Save/it, Valid (yet)? -no> Read, Read -> Save/it",
		"graph TD\nA & B-->C & endpoint": "A -> C, A -> endpoint, B -> C, B -> endpoint",
		"graph TD;A--yes-->B-. late .->C<-->D --- E-.-F": "A -yes> B, B -late> C, C -> D, D -> E, E -> F",
		"---\ntitle: T\n---\ngraph LR\nsubgraph be [\"Back end\"]\n direction TB\n subgraph Data\n DB\n end\n API --> DB\nend\nUI --> be": "API/Back end -> DB/Back end / Data, UI -> Back end",
	} {
		var got []string
		for _, a := range cmp.Or(parseChart(source), &chart{}).Arrows {
			got = append(got, strings.Join(a.from.Lines, "/")+" -"+a.label+"> "+strings.Join(a.to.Lines, "/"))
		}
		if got := strings.Join(got, ", "); got != want {
			t.Errorf("%q became %s", source, got)
		}
	}
}

func TestASequenceIsDrawnInItsOrder(t *testing.T) {
	var got []string
	for _, box := range parseChart(sequence).Boxes {
		got = append(got, fmt.Sprint(box.Lines, box.X, box.Y))
	}
	if got, want := strings.Join(got, ", "), "[The user] 66 31, [API] 198 31, [DB] 330 31, [save] 132 70, [loop each note] 198 108, [put] 264 146, [end] 198 184, [saved] 132 234"; got != want {
		t.Errorf("got %s", got)
	}
}

func TestWhatIsNotUnderstoodIsNotDrawn(t *testing.T) {
	many := strings.Repeat("A & ", 900)
	for _, source := range []string{"pie\n\"a\": 1", "sequenceDiagram\nA->>B: hi\ndestroy B", "graph TD\nA -->", "graph TD\nA --> A", "graph TD\n", "graph TD\n" + many + "A --> " + many + "B"} {
		if page := string(prose(runR, "", "```mermaid\n"+source+"\n```")); strings.Contains(page, "<svg") || !strings.Contains(page, "as its source") {
			t.Errorf("%q became %s", source, page)
		}
	}
}

func FuzzMarkdown(f *testing.F) {
	for _, sources := range []map[string]string{markdowns, links} {
		for source := range sources {
			f.Add(source)
		}
	}
	f.Add("```mermaid\n" + flowchart + "D[\"<img src=x>\"]\n```")
	f.Add("```mermaid\n" + sequence + "A->>A: <img src=x>\n```")
	allowed := regexp.MustCompile(`</?(p|h[1-6]|[uo]l|li|em|strong|del|code|pre|blockquote|hr|br|table|thead|tbody|t[rhd]|span|a|img|figure|figcaption|div|details|summary|svg|marker|path|g|text)` +
		`( (class|align|start|id|alt|tabindex|role|aria-label|width|height|viewBox|ref[XY]|marker(Width|Height|-end|-start)|orient|transform|d|y)="[^"<>]*"` +
		`| rel="noreferrer nofollow" href="https?://[^"<>]*"| href="(#h-|/runs/r/)[^"<>]*"| src="/runs/r/image\?[^"<>]*")*/?>`)
	f.Fuzz(func(t *testing.T, source string) {
		if page := string(prose(runR, "plan.md", source)); strings.ContainsAny(allowed.ReplaceAllString(page, ""), "<>") {
			t.Errorf("%q became %s", source, page)
		}
	})
}
