package web_test

import (
	"html"
	"maps"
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

func TestEveryLinkOfMemoryLeadsSomewhere(t *testing.T) {
	t.Parallel()
	s := serve(t, "SAY=See muster.yaml:2 and D-001.")
	id := s.drive("Fix the crash", fix).ID
	s.shell(`mkdir -p artifacts/context
		printf '## D-042: Use UTC\n\n**Run:** zzzzz\n**Rationale:** A teammate says so in muster.yaml:1, after D-001.\n' >artifacts/context/decision-log.md
		git add . && git commit -qm Log`)
	_, listed, _ := strings.Cut(html.UnescapeString(s.get("/memory", http.StatusOK, "muster.yaml:1", "zzzzz", `<a href="#D-001">`)), "<main")
	opens := map[string]string{"muster.yaml:2": `id="L2" class="cited"`, "D-001": `id="D-001"`, id: "Fix the crash"}
	unseen := maps.Clone(opens)
	for _, link := range regexp.MustCompile(`<a href="(/[^"#]*)[^"]*">(.*?)</a>`).FindAllStringSubmatch(listed, -1) {
		s.get(link[1], http.StatusOK, opens[link[2]])
		delete(unseen, link[2])
	}
	if len(unseen) > 0 {
		t.Errorf("these are no links: %v", unseen)
	}
}

func TestAnotherRepositoryIsCalledByItsPath(t *testing.T) {
	t.Parallel()
	s := serve(t)
	name := filepath.Base(s.app.Root())
	namesake := s.neighbour(name)
	s.get("/runs/"+namesake.start("Fix the crash", fix), http.StatusOK, "in <b>"+namesake.app.Root()+"</b>")
	s.get("/new", http.StatusOK, "<small>in "+name+"</small>")
}
