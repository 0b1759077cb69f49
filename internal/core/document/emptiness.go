package document

import "muster/internal/core/text"

// WithoutEmptiness drops the English clauses which say that the repository holds nothing yet. That is the first thing to become untrue.
func WithoutEmptiness(prose string) string {
	const (
		place  = `(git )?(repo|repository|project|codebase|worktree|working (tree|directory))`
		adverb = `((currently|still|essentially|effectively|completely|almost|nearly) )?`
		claim  = `((the|this) )?` + place + ` ` + adverb + `(is ` + adverb + `empty|(has|contains|holds) no (source )?(code|files))` +
			`|(this|it) is an? ` + adverb + `(empty|green-?field) ` + place +
			`|there (is|are) no (existing |source )?(code|files|tests?) yet`
		restOfClause = `\b(\([^)]*\)|[^.;,\n]|\.\w)*[.;,]? *`
	)
	return text.Regexp(`(?im)(^|[.!?:;] +|^[-*] )((`+claim+`)`+restOfClause+`)+`).ReplaceAllString(prose, "$1")
}
