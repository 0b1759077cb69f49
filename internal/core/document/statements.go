package document

import (
	"strings"

	"muster/internal/core/text"
)

// longStatement is, in bytes, how long a paragraph may be before its sentences count one by one.
const longStatement = 500

// Statements cuts prose into parts that can each be quoted alone: paragraphs, items and rows. Code stays with what leads to it.
func Statements(content string) (statements []string) {
	var current []string
	hasCode := false
	flush := func() {
		switch whole := strings.TrimSpace(strings.Join(current, "\n")); {
		case len(whole) > longStatement && !hasCode:
			statements = append(statements, strings.Split(text.Regexp(`([.!?])\s+(\p{Lu})`).ReplaceAllString(whole, "$1\x00$2"), "\x00")...)
		case whole != "":
			statements = append(statements, whole)
		}
		current, hasCode = nil, false
	}
	afterBlank := false
	for _, l := range parse(content) {
		blank := strings.TrimSpace(l.text) == ""
		switch {
		case l.code:
			current, hasCode = append(current, l.text), true
		case l.startsSection():
			flush()
		case !blank:
			if afterBlank || listItem.MatchString(l.text) || strings.HasPrefix(l.text, "|") {
				flush()
			}
			current = append(current, listItem.ReplaceAllString(l.text, ""))
		}
		afterBlank = blank
	}
	flush()
	return statements
}

// WithoutEmptiness drops the clauses that call the repository empty, which is the first thing to become untrue.
func WithoutEmptiness(prose string) string {
	const place, adverbs = `(repo|repository|project|codebase|worktree|working (tree|directory))`, `((currently|still|essentially|effectively|completely|almost|nearly) )?`
	return text.Regexp(`(?im)(^|[.!?:;] +|^[-*] )(the|this) `+place+` `+adverbs+`(is `+adverbs+`empty|(has|contains|holds) no (source )?(code|files))\b(\([^)]*\)|[^.;,\n]|\.\w)*[.;,]? *`).ReplaceAllString(prose, "$1")
}
