package web_test

import (
	"html"
	"net/http"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"muster/internal/core/triage"
)

const oddNames = `finish() { printf '%s\n' "$1" >"$MUSTER_RESULT"; exit; }
case $MUSTER_KIND/$MUSTER_STEP in
build/build)
	echo hashed >'a#b?c%20&d.txt'; echo spaced >'sql injection.txt'; echo named >notes.go
	finish '{"summary":"Done.","decisions":[{"title":"Keep it","rationale":"See sql injection.txt:1 and notes.go:2."}]}' ;;
build/build/2) printf 'above\nnamed\n' >notes.go; finish '{"summary":"Moved."}' ;;
review/review-reviewer) finish '{"verdict":"reject","summary":"No.","criteria":['"$rulings"'],"findings":[
	{"severity":"blocking","path":"notes.go:1","text":"Bad name."},{"severity":"advisory","path":"a#b?c%20&d.txt:1","text":"Unlike sql injection.txt:1."}]}' ;;
review/review-reviewer/2) finish '{"verdict":"approve","summary":"Fine.","criteria":['"$rulings"'],"findings":[{"severity":"advisory","text":"F1: Still so."}]}' ;;
esac`

func TestPlacesWithOddNames(t *testing.T) {
	t.Parallel()
	script := filepath.Join(t.TempDir(), "script")
	s := serve(t, "SCRIPT="+script)
	s.write(script, oddNames)
	before := s.drive("Add a constant", triage.Pins{Type: triage.Feature, Level: triage.Simple})
	at := "/runs/" + before.ID
	for _, link := range []struct{ page, text, opens string }{
		{at, "a#b?c%20&d.txt:1", "hashed"}, {at, "sql injection.txt:1", "spaced"}, {at + "/decisions", "sql injection.txt:1", "spaced"}, {"/memory", "notes.go:2", "named"},
	} {
		found := regexp.MustCompile(`<a href="([^"#]*)[^"]*">` + regexp.QuoteMeta(link.text) + `</a>`).FindStringSubmatch(html.UnescapeString(s.get(link.page, http.StatusOK)))
		if found == nil {
			t.Fatalf("%s has no link %q", link.page, link.text)
		}
		s.get(found[1], http.StatusOK, link.opens)
	}
	// F1 was raised again without a place, so its line is still that of the first commit.
	diff := s.get(at+"/diff", http.StatusOK)
	for _, placed := range []string{`named<textarea[^>]*></textarea></td></tr><tr class="remarks">.*finding-F1`, `hashed<textarea[^>]*></textarea></td></tr><tr class="remarks">.*finding-F2`} {
		if !regexp.MustCompile(placed).MatchString(diff) {
			t.Errorf("the diff lacks %s:\n%s", placed, diff)
		}
	}

	s.post(at+"/review", url.Values{`line:1:"sql injection.txt":"xss csrf"`: {"Use a longer name"}, `line:1:"new\nline.txt":""`: {"Here too"}}, http.StatusOK)
	if after := s.wait(before.ID); after.Type != before.Type || after.Risk != before.Risk {
		t.Errorf("what the comments quote has made the run %s, of %s risk", after.Type, after.Risk)
	}
	state, _, _ := s.app.State(t.Context(), before.ID)
	if said := state.Notes()[0]; !strings.HasPrefix(said, `At new\nline.txt:1: Here too`) {
		t.Errorf("the authors were told %q", said)
	}
}
