package workspace

import (
	"strings"
	"testing"
)

func TestOnlyAnswersAboutIDsAreRemembered(t *testing.T) {
	w := newWorld(t)
	ctx := t.Context()
	ask := func(revision string) []any {
		return []any{len(must(w.repo.List(ctx, revision)).Files), must(w.repo.Tree(ctx, revision)), w.repo.Convention(ctx, revision), len(must(w.repo.Log(ctx, w.base, revision)))}
	}
	before := ask("trunk")
	w.is("by id", ask(w.base), before)
	w.user.Write(files{"more.txt": "more\n"})
	w.user.Sh("git add . && git commit -qm More")
	w.is("a branch that has moved", ask("trunk"), ask(w.user.Head()))
	w.is("its new commit", ask("trunk")[3], 1)

	w.repo.git = w.repo.git.withEnv("PATH=/nowhere")
	w.is("by id, with no git to ask", ask(w.base), before)
}

func TestAnswersStayWithinTheirBound(t *testing.T) {
	var known answers
	half := strings.Repeat("x", maxAnswerBytes/2)
	known.put([]string{"first"}, half)
	known.put([]string{"second"}, half)
	known.put([]string{"too large"}, half+half)
	for question, want := range map[string]bool{"first": false, "second": true, "too large": false} {
		if _, got := known.get([]string{question}); got != want {
			t.Errorf("%s: remembered is %v, want %v", question, got, want)
		}
	}
}
