package proof

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"muster/internal/test/gittest"
)

// page is what a Markdown file holds that can be tried.
type page struct {
	path    string
	blocks  []block
	links   []string
	anchors []string
}

// block is a code block, or inline code, which has no language.
type block struct{ heading, language, code string }

func TestDocs(t *testing.T) {
	paths, err := filepath.Glob("../../../docs/*.md")
	must(t, err)
	tried := map[string]int{}
	for _, path := range append(paths, "../../../README.md") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			p := readPage(t, path)
			for _, link := range p.links {
				tried["link"]++
				p.follow(t, link)
			}
			for _, b := range p.blocks {
				for _, args := range commandLines(b.code) {
					tried["command"]++
					tryCommand(t, args)
				}
				if b.language == "yaml" {
					tried["configuration"]++
					tryConfiguration(t, b.code, filepath.Base(path) == "triage.md")
				}
				if b.language == "sh" && b.heading == "command-agents" {
					tried["agent"]++
					tryAgent(t, b.code)
				}
				if b.language == "gitignore" {
					tried["worktreeinclude"]++
					tryWorktreeInclude(t, b.code)
				}
			}
		})
	}
	if t.Log(tried); len(tried) != 5 {
		t.Error("a kind of example is no longer found")
	}
}

func readPage(t *testing.T, path string) page {
	source, err := os.ReadFile(path)
	must(t, err)
	p, heading := page{path: path}, ""
	must(t, ast.Walk(goldmark.DefaultParser().Parse(text.NewReader(source)), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Heading:
			heading = anchor(string(node.Lines().Value(source)))
			p.anchors = append(p.anchors, heading)
		case *ast.Link:
			p.links = append(p.links, string(node.Destination))
		case *ast.Image:
			p.links = append(p.links, string(node.Destination))
		case *ast.FencedCodeBlock:
			p.blocks = append(p.blocks, block{heading, string(node.Language(source)), string(node.Lines().Value(source))})
		case *ast.CodeSpan:
			code := source[node.FirstChild().(*ast.Text).Segment.Start:node.LastChild().(*ast.Text).Segment.Stop]
			p.blocks = append(p.blocks, block{code: strings.ReplaceAll(string(code), "\n", " ")})
		}
		return ast.WalkContinue, nil
	}))
	return p
}

// anchor names a heading as GitHub does.
func anchor(heading string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == ' ' || r == '-':
			return '-'
		case r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r):
			return unicode.ToLower(r)
		}
		return -1
	}, heading)
}

func (p page) follow(t *testing.T, link string) {
	if strings.Contains(link, "://") {
		return
	}
	file, fragment, _ := strings.Cut(link, "#")
	target := p.path
	if file != "" {
		target = filepath.Join(filepath.Dir(p.path), file)
	}
	if _, err := os.Stat(target); err != nil {
		t.Errorf("link %s: %v", link, err)
	} else if fragment != "" && !slices.Contains(readPage(t, target).anchors, fragment) {
		t.Errorf("link %s: no such heading", link)
	}
}

// commandLines returns the arguments of each call of muster. A synopsis loses its brackets.
func commandLines(code string) (calls [][]string) {
	const word = `"[^"]*"|'[^']*'|[^\s"'&|;<>#]+`
	call, words := regexp.MustCompile(`(?m)(?:^ *|(?:[$&|;]|--) |/)muster((?: +(?:`+word+`))+)`), regexp.MustCompile(word)
	for _, match := range call.FindAllStringSubmatch(code, -1) {
		args := words.FindAllString(match[1], -1)
		for i, arg := range args {
			args[i] = strings.Trim(arg, `"'[]`)
		}
		calls = append(calls, args)
	}
	return calls
}

// tryCommand has muster parse the line and then, instead of acting, print the help of the command that it found.
func tryCommand(t *testing.T, args []string) {
	cmd := project{Repo: gittest.At(t, t.TempDir())}.command(append([]string{"muster", "--help=true"}, args...)...)
	help, err := cmd.CombinedOutput()
	if err != nil {
		t.Errorf("muster %q: %v: %s", args, err, help)
		return
	}
	// A command that has others under it prints its own help for a word that names none of them.
	if group := regexp.MustCompile(`(?m)^  muster((?: \w+)*) \[command\]$`).FindSubmatch(help); group != nil {
		if rest := args[len(strings.Fields(string(group[1]))):]; len(rest) > 0 && !strings.HasPrefix(rest[0], "-") {
			t.Errorf("muster %q: there is no command %q", args, rest[0])
		}
	}
}

// tryConfiguration plans a request with the example in force.
func tryConfiguration(t *testing.T, example string, routes bool) {
	files := gittest.Files{"muster.yaml": example, "policy.yaml": "{}", ".claude/agents/auditor.md": "---\nname: auditor\n---\nAudit it.\n"}
	switch {
	case routes:
		files["muster.yaml"], files["routes.yaml"] = "routes: routes.yaml", example
	case strings.HasPrefix(example, "# policy.yaml"):
		files["muster.yaml"], files["policy.yaml"] = "{}", example
	}
	p := newProject(t, scriptedEnv(t, nil), "", files)
	p.env = append(p.env, "MUSTER_POLICY="+filepath.Join(p.Dir, "policy.yaml"))
	if out, err := p.command("muster", "plan", "Fix the crash on save").CombinedOutput(); err != nil {
		t.Errorf("%s\n%v: %s", example, err, out)
	}
}

// tryAgent gives a typo to the example, with a stand-in for the program that it calls.
func tryAgent(t *testing.T, example string) {
	p := newProject(t, scriptedEnv(t, nil), "agent: mine\nagents: {mine: {command: [tools/agent.sh]}}", gittest.Files{
		"tools/agent.sh":     example,
		"tools/my-model-cli": "#!/bin/sh\ngrep -q 'Fix the typo' && echo 'A small notes app.' > README.md\n",
	})
	p.env = append(p.env, "PATH="+filepath.Join(p.Dir, "tools")+string(os.PathListSeparator)+os.Getenv("PATH"))
	v := p.view(0, "run", "Fix the typo in README.md")
	wantVerified(t, v)
	if readme := p.file(v, "README.md"); !strings.Contains(readme, "A small notes app.") || v.CostUSD == nil || *v.CostUSD == 0 {
		t.Errorf("the example's edit or its cost is lost: %q, %v", readme, v.CostUSD)
	}
}

// tryWorktreeInclude has the checks look for the files that the example means to bring in, and for the key that it means to keep out.
func tryWorktreeInclude(t *testing.T, example string) {
	const config = `checks: [test -e .env, test -e config/db.local.yml, test -e certs/test.pem, test ! -e certs/production.pem]`
	p := newProject(t, scriptedEnv(t, nil), "", gittest.Files{"muster.yaml": config, ".gitignore": ".env\n*.local.yml\ncerts/\n", ".worktreeinclude": example})
	p.Write(gittest.Files{".env": "", "config/db.local.yml": "", "certs/test.pem": "", "certs/production.pem": ""})
	if out, err := p.command("muster", "checks").CombinedOutput(); err != nil {
		t.Errorf("%s\n%v: %s", example, err, out)
	}
}
