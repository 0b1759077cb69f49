package plan

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"muster/internal/core/fail"
	"muster/internal/core/lists"
	"muster/internal/core/result"
	"muster/internal/core/settings"
	"muster/internal/core/triage"
)

// input reads "TYPE ENTRY LEVEL RISK" and then any breadth, autonomy, emergency or flag.
func input(words string) Input {
	w := strings.Fields(words)
	a := triage.Assessment{Type: triage.Type(w[0]), Entry: triage.Entry(w[1]), Level: triage.Level(w[2]), Risk: triage.Risk(w[3]), Breadth: triage.Narrow, Autonomy: triage.Auto}
	a.Score = scoreOf(a.Level)
	in := Input{Settings: settings.Defaults()}
	for _, word := range w[4:] {
		key, value, _ := strings.Cut(word, "=")
		switch key {
		case "multi_step", "multi_domain":
			a.Breadth = triage.Breadth(key)
		case "guided", "collaborative":
			a.Autonomy = triage.Autonomy(key)
		case "incident", "breach", "revert":
			a.Pins.Emergency = triage.Emergency(key)
		case "unsure":
			a.Unsure = true
		case "hook":
			a.Evidence.Infrastructure = true
		case "requirements":
			a.Evidence.Requirements = true
		case "talk":
			a.Evidence.Talk = true
		case "attempts":
			in.Settings.Attempts = make([]settings.Choice, 2)
		case "review":
			in.Review = true
		case "explore":
			in.Explore = new(value == "yes")
		case "step":
			in.Target = value
		case "skip":
			in.Settings.Skip = strings.Split(value, ",")
		case "approvals":
			in.Settings.Approvals = strings.Split(value, ",")
		case "infer":
			in.Settings.Infer = []string{value}
		case "artifacts":
			in.Settings.Artifacts = value
		case "have":
			in.Have = strings.Split(value, ",")
		case "guards":
			in.Guards = strings.Split(value, ",")
		default:
			panic(word)
		}
	}
	in.Assessment = a
	return in
}

func scoreOf(level triage.Level) int {
	return []int{5, 6, 9, 12, 14}[slices.Index(triage.Levels, level)]
}

func made(t *testing.T, in Input) Plan {
	t.Helper()
	p, err := Make(in)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// sketch writes each stage as id(judges), with ? for a gate.
func sketch(p Plan) string {
	var words []string
	for _, s := range p.Stages {
		word := s.ID
		if len(s.Judges) > 0 {
			word += "(" + strings.Join(s.Judges, ",") + ")"
		}
		if s.Gate {
			word += "?"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func rolesOf(p Plan) []string {
	var roles []string
	for _, step := range Steps(p.Stages, false) {
		if step.Role != "" {
			roles = append(roles, step.Role)
		}
	}
	return roles
}

func TestStages(t *testing.T) {
	const delivery = " tasks(reviewer) docs verify(qa) answer retro"
	for _, c := range [][2]string{
		{"documentation maintain trivial low", "change"},
		{"documentation maintain simple low", "change(critic)"},
		{"bug_fix bug-fix simple medium", "change(reviewer)"},
		{"bug_fix bug-fix simple medium unsure", "gather change(reviewer)"},
		{"bug_fix bug-fix simple medium multi_step", "gather change(reviewer)"},
		{"bug_fix bug-fix simple medium talk infer=checks", "infer talk change(reviewer)"},
		{"bug_fix bug-fix simple high", "advise-security change(reviewer,qa)"},
		{"bug_fix bug-fix moderate medium guided", "gather change(reviewer,qa)"},
		{"bug_fix bug-fix complex medium", "gather split(critic)" + delivery},
		{"bug_fix bug-fix trivial low guards=qa,security", "change(qa,security)"},
		{"refactoring refactor simple medium multi_domain", "gather critique(critic) change(reviewer)"},
		{"refactoring migrate simple medium", "advise-architect critique(critic) change(reviewer)"},
		{"feature feature moderate medium", "gather advise-architect advise-planner critique(critic) change(reviewer,qa)"},
		{"feature feature moderate medium multi_domain", "gather advise-strategist advise-architect advise-planner critique(critic) change(reviewer,qa)"},
		{"feature feature complex medium guided", "gather prd(critic,researcher)? architecture(critic,security)? split(critic)?" + delivery + " records"},
		{"feature feature complex medium approvals=Design,PLAN artifacts=none", "gather prd(critic,researcher) architecture(critic,security)? split(critic)?" + delivery},
		{"feature feature complex medium have=prd,architecture", "gather split(critic)" + delivery},
		{"feature new-project moderate medium", "gather prd(critic) architecture(critic) advise-planner critique(critic) change(reviewer,qa) records"},
		{"feature new-project complex medium skip=design", "gather research exploration(critic) prd(critic,researcher) split(critic)" + delivery + " records"},
		{"feature new-project simple medium have=brief explore=no", "prd(critic) architecture(critic) change(reviewer) records"},
		{"feature new-project simple medium have=brief explore=yes", "research exploration(critic) prd(critic) architecture(critic) change(reviewer) records"},
		{"infrastructure maintain simple high", "advise-devops advise-security change(reviewer,qa)"},
		{"security bug-fix moderate high", "advise-security gather change(reviewer,qa)"},
		{"security bug-fix moderate critical multi_domain", "gather advise-security advise-architect critique(critic) change(reviewer,qa,security)"},
		{"bug_fix bug-fix complex critical", "gather advise-security split(critic) tasks(reviewer) docs verify(qa,security) answer retro"},

		{"research question simple low", "answer"},
		{"research question moderate high", "research answer"},
		{"feature brainstorm trivial low guided skip=ideation have=brief", "ideation brief(critic) records"},
		{"feature explore-idea simple low", "advise-ideator research answer"},
		{"feature explore-idea moderate low guided", "brief(critic) research exploration(critic)? answer records"},
		{"security audit very_complex critical", "research audit"},
		{"strategic strategy simple low", "advise-strategist advise-architect advise-planner critique(critic) answer"},
		{"strategic strategy complex low", "prd(critic,researcher) architecture(critic,security) advise-planner critique(critic) answer records"},

		{"feature feature complex critical incident", "change(reviewer,security,qa)"},
		{"feature feature complex critical revert infer=checks", "change"},
		{"bug_fix bug-fix moderate medium breach", "advise-security gather change(reviewer,qa)"},
		{"bug_fix bug-fix complex medium skip=tech-writer,retro,critic", "gather split tasks(reviewer) verify(qa) answer"},
		{"bug_fix bug-fix complex medium skip=story-engineer", "gather change(reviewer,qa)"},
		{"bug_fix bug-fix complex high skip=delivery", "gather advise-security split(critic) tasks(reviewer) verify(qa)"},
		{"bug_fix bug-fix trivial high review", "change(reviewer,qa,security)"},

		{"bug_fix bug-fix simple medium step=prd", "prd(critic) records"},
		{"bug_fix bug-fix simple medium step=criteria", "gather"},
		{"bug_fix bug-fix simple medium step=review-reviewer", "change(reviewer)"},
		{"bug_fix bug-fix simple medium step=advise-security", "advise-security"},
		{"bug_fix bug-fix complex medium step=tasks", "gather split(critic)"},
		{"bug_fix bug-fix complex medium step=verified", "gather split(critic) tasks(reviewer) docs verify(qa)"},
		{"feature feature complex medium step=architecture have=prd", "gather architecture(critic,security) records"},
		{"research question simple low step=research", "research"},
	} {
		if got := sketch(made(t, input(c[0]))); got != c[1] {
			t.Errorf("%s\n got %s\nwant %s", c[0], got, c[1])
		}
	}
}

func TestShellInjectionInAHook(t *testing.T) {
	p := made(t, input("security bug-fix moderate critical multi_domain hook"))
	want := `flowchart TD
    s0["gather: analyst"]
    s1["advise-security: security"]
    s2["advise-devops: devops"]
    s3["critique/review-critic: critic"]
    s4["build: developer"]
    s5(["check"])
    s6["review-reviewer: reviewer"]
    s7["review-qa: qa"]
    s8["review-security: security"]
    s0 --> s1
    s0 --> s2
    s1 --> s3
    s2 --> s3
    s3 --> s4
    s4 --> s5
    s5 --> s6
    s5 --> s7
    s5 --> s8
`
	if got := Mermaid(Steps(p.Stages, false)); got != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestMermaidKeepsTextAsText(t *testing.T) {
	if got := Mermaid([]Step{{ID: "a", Role: "x\"]\n<b>"}}); !strings.Contains(got, `"a: x#34;#93;#10;#60;b#62;"`) {
		t.Errorf("got:\n%s", got)
	}
}

func TestSideBySide(t *testing.T) {
	for words, beside := range map[string]bool{
		"security bug-fix moderate high":         true,
		"feature explore-idea moderate low":      true,
		"bug_fix bug-fix moderate medium breach": false,
	} {
		if stages := made(t, input(words)).Stages; (len(stages[1].Needs) == 0) != beside {
			t.Errorf("%s: %s needs %v", words, stages[1].ID, stages[1].Needs)
		}
	}
}

func TestSkipLeavesGuardsAndAuthorsAndSaysSo(t *testing.T) {
	p := made(t, input("bug_fix bug-fix moderate high skip=security,qa,reviewer,analyst,implementer"))
	reasons := strings.Join(p.Reasons, "\n")
	if sketch(p) != "advise-security change(qa)" || strings.Count(reasons, "cannot remove a guard") != 2 || !strings.Contains(reasons, "despite `skip`") {
		t.Errorf("%s\n%s", sketch(p), reasons)
	}
}

func TestDocumentPaths(t *testing.T) {
	for artifacts, want := range map[string]string{"./docs/": "docs/planning/prd.md", "none": StoreOnly + "/planning/prd.md"} {
		if got := made(t, input("feature feature simple low step=prd artifacts="+artifacts)).Stages[0].Output; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestGuards(t *testing.T) {
	for _, c := range []struct {
		words           string
		raised          bool
		files, weakened int
		want            string
	}{
		{"documentation maintain trivial low", false, 3, 0, ""},
		{"documentation maintain trivial low", false, 4, 0, "reviewer"},
		{"documentation maintain trivial low", false, 1, 1, "reviewer"},
		{"documentation maintain trivial low skip=reviewer", false, 4, 0, ""},
		{"documentation maintain trivial critical skip=security", true, 1, 0, "qa security"},
		{"bug_fix bug-fix simple high", false, 9, 1, ""},
		{"bug_fix bug-fix simple medium skip=reviewer", false, 1, 1, "reviewer"},
		{"bug_fix bug-fix trivial critical revert", true, 9, 1, ""},
	} {
		in := input(c.words)
		if got := strings.Join(Guards(in.Assessment, c.raised, c.files, c.weakened, in.Settings), " "); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func command(provides string, requires ...string) settings.Step {
	return settings.Step{Run: "true", Provides: []string{provides}, Requires: requires}
}

func withSteps(words string, steps map[string]settings.Step) Input {
	in := input(words)
	in.Settings.Steps = steps
	in.Settings.Roles = map[string]settings.Role{"my-auditor": {Prompt: "Audit."}}
	return in
}

func TestAttemptsComeBeforeTheUsualSteps(t *testing.T) {
	steps := lists.Map(Steps(made(t, input("bug_fix bug-fix simple medium attempts step=build")).Stages, false), func(s Step) string { return s.ID })
	if got := strings.Join(steps, " "); got != "build-1 build-2 check-1 check-2 select check review-reviewer" {
		t.Errorf("got %s", got)
	}
	own := map[string]settings.Step{"select": command("selected", ProductChange)}
	made(t, withSteps("bug_fix bug-fix simple medium", own))
	if _, err := Make(withSteps("bug_fix bug-fix simple medium attempts", own)); err == nil {
		t.Error("two steps are called select")
	}
}

func TestUserSteps(t *testing.T) {
	steps := map[string]settings.Step{
		"ship": command("shipped", "packed"), "pack": command("packed", "linted"), "lint": command("linted"),
		"build":  command("image", "change"),
		"assess": {Role: "my-auditor", Requires: []string{"image"}, Provides: []string{"scanned"}},
		"weigh":  {Role: "Roadmap", Kind: result.Advise, Requires: []string{"prd"}},
	}
	for _, c := range [][2]string{
		{"bug_fix bug-fix simple medium", "change(reviewer) step-build assess(my-auditor)"},
		{"bug_fix bug-fix simple medium revert", "change step-build"},
		{"bug_fix bug-fix simple medium step=pack", "lint pack"},
		{"bug_fix bug-fix simple medium step=shipped", "lint pack ship"},
		{"bug_fix bug-fix simple medium step=build", "change(reviewer) step-build"},
		{"bug_fix bug-fix simple medium step=weigh", "prd(critic) weigh records"},
		{"bug_fix bug-fix simple medium step=weigh have=prd", "weigh"},
		{"research question simple low", "answer"},
		{"research question trivial low step=scanned", "change step-build assess(my-auditor)"},
	} {
		if got := sketch(made(t, withSteps(c[0], steps))); got != c[1] {
			t.Errorf("%s\n got %s\nwant %s", c[0], got, c[1])
		}
	}
	in := withSteps("bug_fix bug-fix simple medium", steps)
	if !IsOwn("step-build", in.Settings) || !IsOwn("assess", in.Settings) || IsOwn(ChangeStage, in.Settings) {
		t.Error("IsOwn does not tell the user's steps from muster's")
	}
	review := made(t, in).Stages[2]
	if !review.JudgeFirst || !review.Checked || !review.Whole || !slices.Equal(review.Authors, oneAuthor(result.Build, developer)) {
		t.Errorf("a rejection could not be mended: %+v", review)
	}
}

func TestAUserStepNeverTakesTheIDOfAnother(t *testing.T) {
	in := withSteps("feature feature moderate medium", map[string]settings.Step{"probe": command("alive", "change"), "design-gate": command("drawn", "change")})
	in.Assessment.Autonomy = triage.Collaborative
	taken := map[string]bool{}
	for _, stage := range made(t, in).Stages {
		for _, step := range slices.Concat(stage.Waves(Pass{Number: 1, Authored: !stage.JudgeFirst, Probe: stage.Checked})...) {
			if taken[step.ID] {
				t.Errorf("two steps are called %s", step.ID)
			}
			taken[step.ID] = true
		}
	}
	if !taken["step-probe"] || !taken["step-design-gate"] || !IsOwn("step-probe", in.Settings) || IsOwn("design-gate", in.Settings) {
		t.Errorf("the user's steps are not told from muster's: %v", taken)
	}
}

func TestBadGraphs(t *testing.T) {
	type steps = map[string]settings.Step
	for _, c := range []struct {
		target string
		steps  steps
		code   fail.Code
		says   string
	}{
		{"api", steps{"api": command("api", "db"), "db": command("db", "api")}, fail.PlanCycle, "api -> db -> api"},
		{"api", steps{"api": command("api", "api")}, fail.PlanCycle, "api -> api"},
		{"api", steps{"api": command("api", "chnage")}, fail.InvalidDeps, `did you mean "change"`},
		{"shp", steps{"ship": command("shipped")}, fail.MissingTool, `did you mean "ship"`},
		{"", steps{"scan": {Role: "securty1"}}, fail.MissingTool, `did you mean "security"`},
		{"", steps{"docs": command("site")}, fail.ParamValidation, "another name"},
		{"", steps{"a/b": command("site")}, fail.ParamValidation, "not a name"},
	} {
		_, err := Make(withSteps("bug_fix bug-fix simple medium step="+c.target, c.steps))
		if got, ok := errors.AsType[*fail.Error](err); !ok || got.Code != c.code || !strings.Contains(got.Message, c.says) {
			t.Errorf("want %s %q, got %v", c.code, c.says, err)
		}
	}
}

func TestRoutesOverrideTheTeams(t *testing.T) {
	in := input("bug_fix bug-fix moderate medium")
	in.Settings.Routes = "\uFEFFtypes: {}\r\n\r\nteams:\r\n  criteria: off\r\n  careful:\r\n    when: {Type: bug_fix}\r\n"
	if _, err := Make(in); err == nil || !strings.Contains(err.Error(), `line 6: unknown key "Type" under when; did you mean "type"`) {
		t.Errorf("got %v", err)
	}
	in.Settings.Routes = strings.Replace(in.Settings.Routes, "Type", "type", 1) + "    why: we are careful\r\n    final: Tech-Writer\r\n"
	if p := made(t, in); sketch(p) != "change(reviewer,writer)" || !slices.Contains(p.Reasons, "writer: we are careful") {
		t.Errorf("%s: %q", sketch(p), p.Reasons)
	}
	in.Assessment.Pins.Emergency = triage.Revert
	if got := sketch(made(t, in)); got != "change" {
		t.Errorf("an emergency comes last, but got %s", got)
	}
}

var badTeams = map[string]string{
	"teams: [a]":                         "line 1: teams must hold rules",
	"teams:\n  a:\n    jugdes: [qa]":     `line 3: unknown key "jugdes" in the rule "a"; did you mean "judges"`,
	"teams:\n  a: {before: [architekt]}": `line 2: before cannot be "architekt"; did you mean "architect"`,
	"teams:\n  a: {when: {type: docs+}}": `line 2: type cannot be "docs+"`,
	"teams:\n  a: {drop: [judges]}":      "line 2: only a rule for an emergency",
	"teams:\n  high-risk: off":           "line 2: the rule \"high-risk\" guards against risk",
	"teams:\n  kriteria: off":            `did you mean "criteria"`,
}

func TestMistakesInTeams(t *testing.T) {
	for routes, want := range badTeams {
		if err := CheckTeams(routes); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", routes, err)
		}
	}
}

func FuzzTeams(f *testing.F) {
	for routes := range badTeams {
		f.Add(routes)
	}
	f.Add("teams: {code: off, a: {phases: [split, design], author: writer, lead: qa, judges: [writer]}}")
	f.Fuzz(func(t *testing.T, routes string) {
		in := input("feature feature moderate critical")
		in.Settings.Routes = routes
		if p, err := Make(in); err == nil {
			if broken := brokenLaw(in.Assessment, p); broken != "" {
				t.Errorf("%s: %s", broken, sketch(p))
			}
		}
	})
}

func BenchmarkMake(b *testing.B) {
	for _, words := range []string{"bug_fix bug-fix simple medium", "feature new-project very_complex critical"} {
		in := input(words)
		b.Run(words, func(b *testing.B) {
			for b.Loop() {
				if _, err := Make(in); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
