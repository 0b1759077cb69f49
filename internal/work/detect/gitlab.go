package detect

import (
	"cmp"
	"slices"
	"strings"

	"muster/internal/core/text"
)

// gitlabReference is the tag of a list of keys that lead to another job's script. The list has it as its text.
const gitlabReference = "!reference"

// gitlab returns the jobs that GitLab CI runs for a merge request.
func gitlab(root folder) (jobs []ciJob) {
	doc := root.data(".gitlab-ci.yml")
	for _, include := range doc.get("include").list() {
		for _, file := range root.glob(strings.TrimPrefix(cmp.Or(include.str(), include.str("local")), "/")) {
			doc = root.data(file).with(doc)
		}
	}
	for _, name := range doc.names() {
		d := doc.get("default").with(withExtends(doc, name, 0))
		if strings.HasPrefix(name, ".") || d.get("script") == nil || match(sideJob, name) || !forMergeRequests(d) {
			continue
		}
		s := ciStep{name: name, env: map[string]string{"CI_PROJECT_DIR": "${PWD}"}}
		firstCombination := cmp.Or(d.get("parallel", "matrix").list()...)
		variables := doc.get("variables").with(d.get("variables")).with(firstCombination)
		for _, key := range variables.names() {
			s.env[key] = cmp.Or(first(variables.get(key).strings()), variables.str(key, "value"))
		}
		before := doc.with(d).get("before_script")
		s.script = strings.Join(slices.Concat(scriptLines(doc, before, 0), scriptLines(doc, d.get("script"), 0)), "\n")
		j := ciJob{name: name, steps: []ciStep{s}}
		if len(doc.with(d).get("services").list()) > 0 {
			j.why = whyService
		}
		jobs = append(jobs, j)
	}
	return jobs
}

// withExtends returns a job of GitLab's, merged with those that it extends.
func withExtends(doc *data, name string, depth int) (d *data) {
	for _, base := range doc.get(name, "extends").strings() {
		if depth < maxDepth {
			d = d.with(withExtends(doc, base, depth+1))
		}
	}
	return d.with(doc.get(name))
}

func scriptLines(doc, script *data, depth int) (lines []string) {
	switch {
	case depth > maxDepth:
	case script.str() == gitlabReference:
		return scriptLines(doc, doc.get(script.strings()...), depth+1)
	case script.str() != "":
		return []string{script.text}
	default:
		for _, item := range script.list() {
			lines = append(lines, scriptLines(doc, item, depth+1)...)
		}
	}
	return lines
}

func forMergeRequests(d *data) bool {
	if d.str("when") == "manual" || d.str("allow_failure") == "true" || d.get("environment") != nil || match(`deploy|release|publish`, d.str("stage")) {
		return false
	}
	only := slices.Concat(d.get("only").strings(), d.get("only", "refs").strings())
	if len(only) > 0 && !slices.Contains(only, "merge_requests") && !slices.Contains(only, "branches") {
		return false
	}
	resolve := resolver(func(name string) string {
		switch name {
		case "CI_PIPELINE_SOURCE":
			return "merge_request_event"
		case "CI_COMMIT_TAG":
			return ""
		case "CI_COMMIT_BRANCH", "CI_COMMIT_REF_NAME":
			return "topic"
		case "CI_DEFAULT_BRANCH":
			return "main"
		}
		return unknown
	})
	for _, rule := range d.get("rules").list() {
		// Without its dollars and double quotes, a rule reads as an expression of GitHub's.
		condition := text.Regexp(`[=!]~\s*/.*?/`).ReplaceAllString(strings.NewReplacer("$", "", `"`, "'").Replace(rule.str("if")), "== '~'")
		if refuses := oneOf(rule.str("when"), "never manual"); resolve.mayHold(condition) && (!refuses || !isUnknown(resolve.value(condition))) {
			return !refuses
		}
	}
	return d.get("rules") == nil
}
