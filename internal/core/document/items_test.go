package document

import (
	"strings"
	"testing"

	"muster/internal/core/lists"
)

func TestItems(t *testing.T) {
	for content, want := range map[string]string{
		"\uFEFF# Lessons\r\n\r\n* Feed the\r\n  heron.\r\n+ Oil\r\nthe gate\r\n\r\n1) One\r\n2. [ ] Two\r\n• Dot":                      "Feed the heron.|Oil the gate|One|Two|Dot",
		"---\ntitle: x\n---\nLessons learned\n===\n\nThis file holds what we learn.\n\n> Pin **all** of src/**/go.mod\n\n---\n":        "Pin all of src/**/go.mod",
		"# L\n\n## Never mock the store\n\nIt hid\na bug.\n\n## Always close the file\n\n## Testing\n\n## 2026-01-02\n- Use -race":     "Never mock the store: It hid a bug.|Always close the file|Use -race",
		"| # | Date | Lesson | Why |\n|--|--|:-:|--|\n| 1 | 2026-01-02 | Use a \\| b | Speed |\n| 2 | | [lesson] | TBD |":              "Use a | b — Speed",
		"<!-- - hidden\n- too -->\n- Keep `<!--` safe <!-- why -->\n- ~~Old~~\n- **[Name]**: [What to do.]\n  - Source: [Where]\n-":    "Keep `<!--` safe",
		"# Lessons\n\n_No lessons yet._\n\n- None\n- TODO\n- <lesson>\n- {{lesson}}\n\n(Add lessons here)\n\n```\n- an example\n```\n": "",
		"- **Errors**: wrap them all.\n  - Source: retro\n  - Example: a.go\n- Never:\n\t- panic\n\t- exit":                            "Errors: wrap them all; Example: a.go|Never: panic|Never: exit",
		"## Tests\n\nWhat works in tests.\n\n- [Pattern]\n\n## Web\n\n-\u00a0Escape: `<b>`":                                            "Web: Escape: `<b>`",
		"Before a release:\n\n- tag it\n- Run this:\n\n  ```sh\n  make dist\n  ```\n\nSee [the guide](x.md).":                          "Before a release: tag it|Before a release: Run this: make dist|See [the guide](x.md).",
	} {
		if got := strings.Join(lists.Map(Items(content), Item.String), "|"); got != want {
			t.Errorf("%q\n got %q\nwant %q", content, got, want)
		}
	}
}

func TestALongParagraphIsSeveralItems(t *testing.T) {
	items := Items(strings.Repeat("The store is one file. ", 40) + "Herons come last.")
	if len(items) != 3 || !strings.HasSuffix(items[2].Text, "Herons come last.") {
		t.Errorf("got %q", lists.Map(items, Item.String))
	}
}
