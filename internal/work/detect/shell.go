package detect

import (
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"muster/internal/core/text"
)

// unknown stands, inside a word, for a value that only running the script would tell.
const unknown = "$UNKNOWN"

func isUnknown(values ...string) bool { return strings.Contains(strings.Join(values, ""), unknown) }

const (
	maxValue = 4096
	maxLoop  = 50
)

func parseShell(script string) ([]*syntax.Stmt, bool) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil, false
	}
	return file.Stmts, true
}

// printShell writes a part of a script on one line.
func printShell(node syntax.Node) string {
	var b strings.Builder
	_ = syntax.NewPrinter(syntax.SingleLine(true)).Print(&b, node) // A builder takes every write.
	return strings.TrimSpace(b.String())
}

// shell follows a script in a shell of its own.
func (t *trace) shell(script string, at shellState) {
	statements, ok := parseShell(script)
	if !ok {
		// Read roughly, so that a dangerous word is still seen.
		at.repeated, at.optional = true, true
		for _, line := range text.Regexp(`[\n;&|()]+`).Split(script, -1) {
			t.run(strings.Fields(line), at)
		}
		return
	}
	t.statements(statements, at.fork())
}

// fork returns a copy, as a subshell has.
func (at shellState) fork() *shellState {
	vars := map[string]string{}
	maps.Copy(vars, at.vars)
	at.vars = vars
	return &at
}

func (t *trace) statements(list []*syntax.Stmt, at *shellState) {
	for _, s := range list {
		t.statement(s, at)
	}
}

// branch follows statements that may not run, or may fail without harm.
func (t *trace) branch(at *shellState, list ...*syntax.Stmt) {
	was := at.optional
	at.optional = true
	t.statements(list, at)
	at.optional = was
}

func (t *trace) statement(s *syntax.Stmt, at *shellState) {
	if !t.countStep() {
		return
	}
	switch c := s.Cmd.(type) {
	case *syntax.CallExpr:
		t.simpleCommand(c, at)
	case *syntax.DeclClause:
		t.assign(c.Args, at)
	case *syntax.BinaryCmd:
		switch {
		case c.Op == syntax.OrStmt && !match(`\b(exit|false)\b`, printShell(c.Y)):
			t.branch(at, c.X, c.Y)
		case c.Op == syntax.OrStmt:
			t.statement(c.X, at)
			t.branch(at, c.Y)
		default:
			t.statements([]*syntax.Stmt{c.X, c.Y}, at)
		}
	case *syntax.Subshell:
		t.statements(c.Stmts, at.fork())
	case *syntax.Block:
		t.statements(c.Stmts, at)
	case *syntax.TimeClause:
		if c.Stmt != nil {
			t.statement(c.Stmt, at)
		}
	case *syntax.IfClause:
		for ; c != nil; c = c.Else {
			t.branch(at, slices.Concat(c.Cond, c.Then)...)
		}
	case *syntax.CaseClause:
		for _, item := range c.Items {
			t.branch(at, item.Stmts...)
		}
	case *syntax.WhileClause:
		inner := at.fork()
		inner.repeated = true
		t.statements(slices.Concat(c.Cond, c.Do), inner)
	case *syntax.ForClause:
		t.loop(c, at)
	case *syntax.FuncDecl:
		t.functions[c.Name.Value] = c.Body
	case *syntax.TestClause:
		syntax.Walk(c, func(node syntax.Node) bool {
			word, ok := node.(*syntax.Word)
			if ok {
				t.fields(word, at)
			}
			return !ok
		})
		t.run([]string{"test"}, *at)
	}
}

func (t *trace) loop(c *syntax.ForClause, at *shellState) {
	name, values := "", []string{}
	if over, ok := c.Loop.(*syntax.WordIter); ok {
		name = over.Name.Value
		for _, value := range t.words(over.Items, at) {
			values = append(values, orElse(at.glob(value), value)...)
		}
	}
	for _, value := range orElse(values[:min(len(values), maxLoop)], unknown) {
		inner := at.fork()
		inner.repeated, inner.vars[name] = true, value
		t.statements(c.Do, inner)
	}
}

func (t *trace) assign(list []*syntax.Assign, at *shellState) {
	for _, a := range list {
		switch {
		case a.Name == nil:
		case a.Array != nil:
			var items []string
			for _, item := range a.Array.Elems {
				items = append(items, t.fields(item.Value, at)...)
			}
			at.vars[a.Name.Value] = strings.Join(items, " ")
		case a.Append:
			at.vars[a.Name.Value] += strings.Join(t.fields(a.Value, at), " ")
		case !a.Naked:
			at.vars[a.Name.Value] = strings.Join(t.fields(a.Value, at), " ")
		}
	}
}

func (t *trace) simpleCommand(c *syntax.CallExpr, at *shellState) {
	args := t.words(c.Args, at)
	if len(args) > 0 && len(c.Assigns) > 0 {
		at = at.fork()
	}
	t.assign(c.Assigns, at)
	switch {
	case len(args) == 0:
	case oneOf(args[0], "cd pushd") && len(args) > 1:
		if dir := args[len(args)-1]; !isUnknown(dir) {
			before := at.dir
			if dir == "-" {
				dir = repoRoot + "/" + at.vars["OLDPWD"]
			}
			at.folder, at.vars["OLDPWD"] = at.in(dir), before
		}
	case args[0] == "popd":
		at.folder = at.in(repoRoot + "/" + at.vars["OLDPWD"])
	case oneOf(args[0], ". source") && len(args) > 1 && at.has(args[1]):
		t.inFile(at.path(args[1]), func() {
			statements, _ := parseShell(t.readScript(at.folder, args[1]))
			t.statements(statements, at)
		})
	case t.functions[args[0]] != nil:
		t.unlessActive(args[0], func() { t.statement(t.functions[args[0]], at.withArgs(args[1:])) })
	default:
		t.run(args, *at)
	}
}

// withArgs returns the state in a script or function that is given these arguments.
func (at shellState) withArgs(args []string) *shellState {
	inner := at.fork()
	inner.vars["@"], inner.vars["*"] = strings.Join(args, " "), strings.Join(args, " ")
	for i := range 9 {
		inner.vars[strconv.Itoa(i+1)] = strings.Join(args[min(i, len(args)):min(i+1, len(args))], "")
	}
	return inner
}

func (t *trace) words(list []*syntax.Word, at *shellState) (all []string) {
	for _, word := range list {
		all = append(all, t.fields(word, at)...)
	}
	return all
}

// fields returns the arguments that a word becomes.
func (t *trace) fields(word *syntax.Word, at *shellState) []string {
	if word == nil {
		return nil
	}
	const gap = "\x00"
	var expand func(parts []syntax.WordPart, quoted bool) string
	expand = func(parts []syntax.WordPart, quoted bool) (s string) {
		for _, part := range parts {
			switch part := part.(type) {
			case *syntax.Lit:
				s += text.Regexp(`\\(.)`).ReplaceAllString(part.Value, "$1")
			case *syntax.SglQuoted:
				s += part.Value
			case *syntax.DblQuoted:
				s += expand(part.Parts, true)
			case *syntax.ParamExp:
				value := t.parameter(part, at)
				if !quoted || part.Index != nil || part.Param != nil && part.Param.Value == "@" {
					value = strings.Join(strings.Fields(value), gap)
				}
				s += value
			case *syntax.CmdSubst:
				s += t.substitution(part.Stmts, at)
			case *syntax.ProcSubst:
				s += t.substitution(part.Stmts, at)
			default:
				s += unknown
			}
		}
		return s[:min(len(s), maxValue)]
	}
	return strings.FieldsFunc(expand(word.Parts, false), func(r rune) bool { return r == 0 })
}

func (t *trace) parameter(p *syntax.ParamExp, at *shellState) string {
	if p.Param == nil {
		return unknown
	}
	value, set := at.vars[p.Param.Value]
	switch {
	case p.Param.Value == "PWD":
		return path.Join(repoRoot, at.dir)
	case p.Exp != nil && oneOf(p.Exp.Op.String(), "- :- = :="):
		if value == "" {
			return strings.Join(t.fields(p.Exp.Word, at), " ")
		}
	case !set || p.Exp != nil || p.Repl != nil || p.Slice != nil || p.Length:
		return unknown
	}
	return value
}

// substitution follows a $(...), and returns its output where that is one of the ways in which scripts find their own folder.
func (t *trace) substitution(list []*syntax.Stmt, at *shellState) string {
	inner, before := at.fork(), len(t.calls)
	t.statements(list, inner)
	if len(t.calls) == before {
		return unknown
	}
	switch last := t.calls[len(t.calls)-1]; {
	case last.program == "pwd":
		return path.Join(repoRoot, inner.dir)
	case last.is("git --show-toplevel"):
		return repoRoot
	case len(last.args) == 0 || isUnknown(last.args[len(last.args)-1]):
	case last.program == "dirname":
		return path.Dir(last.args[len(last.args)-1])
	case oneOf(last.program, "realpath readlink"):
		return last.args[len(last.args)-1]
	}
	return unknown
}
