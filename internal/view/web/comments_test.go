package web_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
)

func TestCommentsReachARunAtWork(t *testing.T) {
	t.Parallel()
	s := serve(t)
	id := s.start("Fix the crash", fix)
	at := "/runs/" + id + "/review"
	s.post(at, url.Values{`line:1:"a.go":""`: {" "}}, http.StatusBadRequest, "nothing to send")
	s.post(at, url.Values{`line:1:"a.go":""`: {"Not lost"}, "fix": {"F1"}}, http.StatusBadRequest, "has not ended", "Not lost")
	s.post(at, url.Values{"text": {"Nearly."}, `line:10:"a:\"b\".go":"x := ` + "`y`" + `"`: {"Why?\r\nSay."}, `line:-9:"a\n.go":""`: {"Keep it"}}, http.StatusOK)
	state, _, _ := s.app.State(t.Context(), id)
	if got, want := strings.Join(state.Notes(), "|"), "Nearly.\n\nAt removed line 9 of a\\n.go: Keep it\n\nAt a:\"b\".go:10 (`` x := `y` ``): Why?\nSay."; got != want {
		t.Errorf("the authors were told %q", got)
	}
}
