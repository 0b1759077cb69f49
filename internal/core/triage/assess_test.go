package triage

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
)

const (
	typo  = "Fix the typo in README.md"
	crash = "Fix the crash when saving twice"
	login = "Fix the crash in src/Auth/login.txt"
)

func TestPins(t *testing.T) {
	for _, c := range []struct {
		request string
		pins    Pins
		want    string
	}{
		{login, Pins{Risk: Low}, "risk=low"},
		{login, Pins{Level: Trivial}, "level=trivial risk=critical"},
		{"make it better", Pins{Type: Refactoring}, "certainty=sure entry=refactor"},
		{"make it better", Pins{Entry: AddFeature}, "certainty=sure type=feature"},
		{"Why is saving slow?", Pins{Type: BugFix}, "entry=bug-fix"},
		{"Why is saving slow?", Pins{Entry: Debug}, "type=bug_fix risk=medium"},
		{crash, Pins{Type: Research}, "entry=question risk=low"},
		{crash, Pins{Type: Strategic}, "entry=strategy"},
		{crash, Pins{Entry: Question}, "type=research"},
		{typo, Pins{Entry: FixBug}, "type=documentation"},
		{typo, Pins{Entry: Question}, "type=research"},
		{"Audit the uploads", Pins{Type: Security}, "entry=audit"},
		{"Migrate from Flask to FastAPI", Pins{Type: Feature}, "entry=migrate"},
		{crash, Pins{Type: BugFix, Level: Simple, Risk: Medium, Entry: FixBug}, "breadth=simple mode=parallel"},
		{"Build a notes service with saving, search and export", Pins{Type: Feature, Level: Complex, Risk: Medium, Entry: NewProject}, "breadth=simple"},
		{"Keep me involved and fix the crash", Pins{Autonomy: Auto}, "autonomy=auto"},
		{"Why is the site down?", Pins{Emergency: Incident}, "entry=bug-fix type=bug_fix certainty=sure"},
		{"Who read our data?", Pins{Emergency: Breach}, "entry=bug-fix type=security risk=high"},
		{typo, Pins{Emergency: Breach}, "type=documentation risk=high"},
		{"Revert the last release", Pins{Emergency: Revert, Type: Research}, "entry=bug-fix type=research"},
	} {
		expect(t, c.request, assess(t, c.request, c.pins), c.want)
	}
}

func TestEveryCombinationOfPinsHolds(t *testing.T) {
	for _, request := range []string{"Change how notes are saved", "Redesign the database schema", "Why?", login} {
		for _, kind := range Types {
			for _, level := range Levels {
				for _, risk := range Risks {
					a := assess(t, request, Pins{Type: kind, Level: level, Risk: risk})
					changes := kind != Research && kind != Strategic
					inRange := a.Score >= scoreRanges[level][0] && a.Score <= scoreRanges[level][1] && a.Score == a.Scores.Sum()
					if a.Type != kind || a.Level != level || a.Risk != risk || a.Unsure || !inRange || a.Entry.ChangesCode() != changes {
						t.Fatalf("%q as %s, %s, %s: %+v", request, kind, level, risk, a)
					}
				}
			}
		}
	}
}

func TestValidate(t *testing.T) {
	for pins, want := range map[Pins]string{
		{Type: "bug"}:                        `--type cannot be "bug": use one of security, infrastructure`,
		{Level: "huge"}:                      "--level",
		{Risk: "none"}:                       "--risk",
		{Entry: "bug_fix"}:                   "--entry",
		{Autonomy: "full"}:                   "--autonomy",
		{Emergency: "fire"}:                  "--emergency",
		{Emergency: Revert, Entry: Question}: "changes nothing",
	} {
		if err := pins.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", pins, err, want)
		}
	}
	if err := (Pins{Type: Research, Entry: FixBug, Level: Trivial, Risk: Critical}).Validate(); err != nil {
		t.Error(err)
	}
}

func TestPreferences(t *testing.T) {
	r := routes(t)
	for _, c := range []struct {
		request string
		facts   []string
		p       Preferences
		want    string
	}{
		{crash, tree, Preferences{Autonomy: Collaborative}, "autonomy=auto"},
		{login, tree, Preferences{}, "autonomy=guided"},
		{"Add a --verbose flag", tree, Preferences{Autonomy: Collaborative}, "autonomy=guided"},
		{"Add user authentication", tree, Preferences{Autonomy: Collaborative}, "autonomy=collaborative"},
		{"Redesign the database schema", tree, Preferences{Autonomy: Auto}, "autonomy=guided"},
		{"Redesign the database schema", []string{"README.md", ".gitignore"}, Preferences{Autonomy: Auto}, "autonomy=auto"},
		{"Add a Redis cache", tree, Preferences{Style: Business}, "style=business"},
	} {
		expect(t, c.request, r.Assess(c.request, NewRepository(c.facts), Pins{}, c.p), c.want)
	}
}

func TestCorrect(t *testing.T) {
	for _, c := range []struct {
		request string
		pins    Pins
		c       Correction
		want    string
	}{
		{crash, Pins{}, Correction{Risk: High}, "risk=high autonomy=guided"},
		{crash, Pins{}, Correction{Type: Security}, "type=security risk=high entry=bug-fix"},
		{crash, Pins{}, Correction{Type: Feature}, "entry=feature"},
		{crash, Pins{}, Correction{Scores: Scores{Scope: 3, Codebase: 9, Risk: 3}}, "level=complex mode=hybrid"},
		{crash, Pins{}, Correction{Files: []string{"src/Auth/login.txt"}}, "risk=critical"},
		{crash, Pins{}, Correction{Files: []string{"a", "b", "c", "d"}}, "breadth=multi_step"},
		{"Build a settings page", Pins{}, Correction{Level: Simple}, "level=simple breadth=simple"},
		{crash, Pins{}, Correction{Type: "nonsense", Risk: "nonsense"}, "type=bug_fix risk=medium"},
		{"Fix the XSS in the form", Pins{}, Correction{Risk: Medium}, "risk=medium"},
		{login, Pins{}, Correction{Risk: Low, Type: Documentation}, "risk=critical"},
		{crash, Pins{Type: BugFix, Level: Moderate, Risk: Low}, Correction{Type: Feature, Risk: High, Scores: Scores{3, 3, 3, 3, 3}}, "type=bug_fix level=moderate risk=low"},
		{crash, Pins{Emergency: Incident}, Correction{Type: Research}, "entry=bug-fix"},
	} {
		before := assess(t, c.request, c.pins)
		after := routes(t).Correct(stored(t, before), c.c, Preferences{})
		expect(t, c.request, after, c.want)
		if !slices.Equal(after.Reasons[:len(before.Reasons)], before.Reasons) {
			t.Errorf("%q: earlier reasons were lost: %q", c.request, after.Reasons)
		}
		if same := routes(t).Correct(before, Correction{}, Preferences{}); !reflect.DeepEqual(same, before) {
			t.Errorf("%q: an empty correction gave %+v", c.request, same)
		}
	}
}

// stored returns an assessment as it comes back from a run's log.
func stored(t *testing.T, a Assessment) (back Assessment) {
	t.Helper()
	data, err := json.Marshal(a)
	if err == nil {
		err = json.Unmarshal(data, &back)
	}
	if err != nil {
		t.Fatal(err)
	}
	return back
}

func TestInspect(t *testing.T) {
	for _, c := range []struct {
		request string
		pin     Risk
		changed string
		want    Risk
	}{
		{typo, "", "README.md src/app.txt docs/auth/README.md src/authors.go src/secretary.go", Low},
		{typo, "", "README.md .githooks/pre-commit", Critical},
		{typo, "", "services/api/Dockerfile", High},
		{typo, "", "db/migrations/001.sql", High},
		{typo, "", "pkg/auth.go", High},
		{typo, "", "web/.env", Critical},
		{typo, "", "deep/SECURITY/nested/x.c", Critical},
		{login, "", "Dockerfile", Critical},
		{login, Low, "src/Auth/login.txt", Low},
		{login, Low, "src/Auth/login.txt src/Auth/other.txt", Critical},
		{"Tidy up src/Auth/", Low, "src/Auth/other.txt", Low},
		{crash, Medium, ".github/workflows/ci.yml", High},
	} {
		before := assess(t, c.request, Pins{Risk: c.pin})
		after := routes(t).Inspect(before, strings.Fields(c.changed))
		if explained := len(after.Reasons) > len(before.Reasons); after.Risk != c.want || explained != (after.Risk != before.Risk) {
			t.Errorf("%q changing %s: got %s, want %s; %q", c.request, c.changed, after.Risk, c.want, after.Reasons)
		}
	}
}

func TestRepinKeepsOtherPinsAndWhatTheDiffShowed(t *testing.T) {
	r := routes(t)
	a := r.Inspect(assess(t, typo, Pins{Autonomy: Guided}), []string{".githooks/pre-commit"})
	a = r.Repin(stored(t, a), Pins{Level: Complex, Risk: Low}, Preferences{})
	expect(t, typo, a, "level=complex risk=critical autonomy=guided")
}

func TestAPathDeepInALongRequestStillCounts(t *testing.T) {
	var filler strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&filler, "see also src/part%d.go and Dockerfile.%d for more\n", i, i)
	}
	request := "Fix the crash\n" + filler.String() + "and .githooks/pre-commit\n" + filler.String()
	expect(t, request, assess(t, request, Pins{}), "risk=critical")
}

func TestOneOfManyFilesWithOneNameIsFoundByItsPath(t *testing.T) {
	var facts []string
	for i := range 200 {
		facts = append(facts, fmt.Sprintf("Part%d/index.js", i))
	}
	r := routes(t)
	a := r.Assess("Fix index.js, part3/index.js and part150/index.js", NewRepository(facts), Pins{}, Preferences{})
	if want := []string{"index.js", "Part3/index.js", "Part150/index.js"}; !slices.Equal(a.Evidence.Paths, want) {
		t.Errorf("got %q, want %q", a.Evidence.Paths, want)
	}
}

func TestNamesWithSpaces(t *testing.T) {
	r := routes(t)
	repo := NewRepository([]string{"README.md", "notes/Export Plan.md", "src/auth/sign in.go"})
	for _, c := range []struct{ request, inputs, paths string }{
		{`Implement "notes/Export Plan.md"`, "notes/Export Plan.md", ""},
		{"Follow `export plan.md`, and keep README.md true", "notes/Export Plan.md", "README.md"},
		{`Execute the plan in 'My Plan (1).md'.`, "My Plan (1).md", ""},
		{`Implement “./drafts/Dark mode.md”`, "drafts/Dark mode.md", ""},
		{`Implement ~/My\ Notes/plan\ \(1\).md, please`, "~/My Notes/plan (1).md", ""},
		{`Tidy "src/auth/sign in.go"`, "", "src/auth/sign in.go"},
		{`Fix the message "cannot open TODO.md"`, "", "TODO.md"},
		{`Implement "a link to README.md"`, "", "README.md"},
		{`Implement "the steps in plans/a.md"`, "plans/a.md", ""},
	} {
		e := r.Assess(c.request, repo, Pins{}, Preferences{}).Evidence
		if inputs, paths := strings.Join(e.Inputs, "|"), strings.Join(e.Paths, "|"); inputs != c.inputs || paths != c.paths {
			t.Errorf("%s: the inputs are %q and the paths %q, want %q and %q", c.request, inputs, paths, c.inputs, c.paths)
		}
	}
}

func TestALinkedPlanOfNumberedStepsIsSplit(t *testing.T) {
	const name = "docs/plans/2025-01-02-export.md"
	a := assess(t, "Implement [the plan]("+name+")", Pins{})
	if !slices.Equal(a.Evidence.Inputs, []string{name}) {
		t.Fatalf("the inputs are %q", a.Evidence.Inputs)
	}
	a = routes(t).WithInputs(a, []Input{{Path: name, Text: "1. Write it\n2. Add a flag\n3. Test it\n", MayHaveTasks: true}}, Preferences{})
	expect(t, name, a, "level=complex")
}

func TestKindsOfFile(t *testing.T) {
	for name, want := range map[string][2]bool{
		"README": {true, false}, "docs/A.MD": {true, false}, "LICENSE.txt": {true, false}, "tests/README.md": {true, false},
		"requirements.txt": {}, "docs/conf.py": {}, "src/contest.go": {}, "Latest.java": {},
		".github/workflows/test.yml": {}, ".github/actions/e2e/action.yaml": {}, ".github/scripts/test_label.py": {false, true}, "tests/cases.yml": {false, true},
		"a/b_test.go": {false, true}, "test_save.py": {false, true}, "ui/a.spec.ts": {false, true}, "SaveTests.cs": {false, true}, "tests/x.sh": {false, true},
	} {
		if got := [2]bool{IsProse(name), IsTest(name)}; got != want {
			t.Errorf("%s: prose and test are %v, want %v", name, got, want)
		}
	}
}

func TestStyleOf(t *testing.T) {
	for text, want := range map[string]Style{
		"Use Postgres": Technical, "Warmer colors, please": Design, "Revenue matters most": Business, "yes": "",
		"Two spaces in a title": "", "More letter spacing": Design,
	} {
		if got := StyleOf(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func FuzzAssess(f *testing.F) {
	for _, seed := range []string{"", "'", typo, "[x] a's' <!-- b\n```\n#1 (c:2)", "- \n1. \n## ?", "\xff:// ./ ../ .../", "at (", "?? ,"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, request string) {
		a := assess(t, request, Pins{})
		valid := slices.Contains(Types, a.Type) && slices.Contains(Entries, a.Entry) && a.Score >= 5 && a.Score <= 15 && len(a.Reasons) >= 8
		if !valid || a.Level == Trivial && (a.Unsure || a.Risk != Low) {
			t.Errorf("%+v", a)
		}
	})
}

func BenchmarkAssess(b *testing.B) {
	r := routes(b)
	repo := NewRepository(tree)
	const line = "When I save src/app.txt twice, the editor shows an error. See fmt.Println(x) for more.\n"
	for _, size := range []int{0, 1000, 100_000, 1_000_000} {
		request := crash + "\n" + strings.Repeat(line, size/len(line))
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				r.Assess(request, repo, Pins{}, Preferences{})
			}
		})
	}
}
