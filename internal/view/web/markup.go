package web

import (
	"bytes"
	"cmp"
	"fmt"
	"html"
	"html/template"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/alecthomas/chroma/v2"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/util"

	"muster/internal/core/document"
	"muster/internal/core/text"
)

// This file and links.go alone turn other people's text into HTML. Past these sizes, it stays plain.
const (
	maxMarkdown  = 256 << 10
	maxHighlight = 48 << 10
	// maxMarks bounds the links and quotes of one line, on which goldmark takes quadratic time.
	maxMarks = 200
)

// markdownParser has no part for HTML, which therefore stays text.
var markdownParser = sync.OnceValue(func() parser.Parser {
	blocks := slices.DeleteFunc(parser.DefaultBlockParsers(), func(p util.PrioritizedValue) bool { return p.Value == parser.NewHTMLBlockParser() })
	inlines := slices.DeleteFunc(parser.DefaultInlineParsers(), func(p util.PrioritizedValue) bool { return p.Value == parser.NewRawHTMLParser() })
	const beforeEmphasis = 450
	return goldmark.New(
		goldmark.WithParser(parser.NewParser(parser.WithBlockParsers(blocks...), parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
			parser.WithInlineParsers(append(inlines, util.Prioritized(literalParser{}, beforeEmphasis))...))),
		goldmark.WithExtensions(extension.Table, extension.Strikethrough, extension.Linkify),
	).Parser()
})

// prose renders a text of a run. path is empty unless it is a document.
func prose(from origin, path, source string) template.HTML {
	from.Path = path
	return from.Markdown(source)
}

// cited shows a run's text as it is, but for its citations.
func cited(from origin, plain string) template.HTML { return from.linked(text.Plain(plain)) }

// Markdown renders a text from this origin.
func (o origin) Markdown(source string) template.HTML {
	source = strings.TrimPrefix(text.Plain(source), "\ufeff")
	var out bytes.Buffer
	body := text.WithoutFrontMatter(source)
	if keys := strings.Trim(strings.TrimSuffix(source, body), "-+. \t\n"); keys != "" {
		out.WriteString(`<pre class="front-matter">` + html.EscapeString(keys) + "</pre>\n")
	}
	converter := goldmark.New(goldmark.WithRendererOptions(renderer.WithNodeRenderers(
		util.Prioritized(safeRenderer{o, map[string]int{}}, 0),
		util.Prioritized(extension.NewTableHTMLRenderer(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)), 1),
		util.Prioritized(extension.NewStrikethroughHTMLRenderer(), 1),
	)), goldmark.WithParser(markdownParser()))
	tooManyMarks := func(line string) bool { return strings.Count(line, "[")+strings.Count(line, ">") > maxMarks }
	if len(source) > maxMarkdown || slices.ContainsFunc(strings.Split(source, "\n"), tooManyMarks) || converter.Convert([]byte(body), &out, o.withCitations(body)) != nil {
		return "<pre>" + highlighted("", source) + "</pre>"
	}
	return template.HTML(out.String())
}

// safeRenderer renders all that could lead or load from anywhere.
type safeRenderer struct {
	origin
	// headings counts the uses of each id.
	headings map[string]int
}

// markup is the HTML around a node's children or, if it is whole, in their place.
type markup struct {
	before, after string
	whole         bool
}

func (r safeRenderer) RegisterFuncs(registry renderer.NodeRendererFuncRegisterer) {
	for kind, render := range map[ast.NodeKind]func(ast.Node, []byte) markup{
		ast.KindLink: r.link, ast.KindImage: r.image, ast.KindAutoLink: r.autoLink, kindLiteral: r.literal,
		ast.KindCodeSpan: r.codeSpan, ast.KindFencedCodeBlock: r.codeBlock, ast.KindHeading: r.heading,
	} {
		made := map[ast.Node]markup{}
		registry.Register(kind, func(w util.BufWriter, source []byte, n ast.Node, entering bool) (ast.WalkStatus, error) {
			if !entering {
				_, err := w.WriteString(made[n].after)
				return ast.WalkContinue, err
			}
			made[n] = render(n, source)
			if _, err := w.WriteString(made[n].before); made[n].whole || err != nil {
				return ast.WalkSkipChildren, err
			}
			return ast.WalkContinue, nil
		})
	}
}

func (r safeRenderer) linkAround(n ast.Node, to target) markup {
	if tag := r.openLink(to); tag != "" && !inLink(n) {
		return markup{before: tag, after: "</a>"}
	}
	return markup{}
}

func (r safeRenderer) link(n ast.Node, source []byte) markup {
	destination := string(n.(*ast.Link).Destination)
	to := r.targetOf(destination)
	m := r.linkAround(n, to)
	// Where a citation points is part of what it says.
	if to.place.Line > 0 && !strings.Contains(textOf(n, source), to.place.Path) {
		m.after += " (<code>" + html.EscapeString(destination) + "</code>)"
	}
	return m
}

// image shows a picture among the run's files. Any other is a link.
func (r safeRenderer) image(n ast.Node, source []byte) markup {
	to, alt := r.targetOf(string(n.(*ast.Image).Destination)), textOf(n, source)
	if imageType(to.place.Path) != "" {
		return markup{before: `<img src="` + html.EscapeString(r.url("image", to.place)) + `" alt="` + html.EscapeString(alt) + `">`, whole: true}
	}
	m := r.linkAround(n, to)
	m.before, m.whole = m.before+html.EscapeString(cmp.Or(alt, to.web)), true
	return m
}

func (r safeRenderer) autoLink(n ast.Node, source []byte) markup {
	m := r.linkAround(n, target{web: r.targetOf(string(n.(*ast.AutoLink).URL(source))).web})
	m.before += html.EscapeString(string(n.(*ast.AutoLink).Label(source)))
	return m
}

func (r safeRenderer) literal(n ast.Node, source []byte) markup {
	last, isCode := n.LastChild().(*ast.Text)
	if inLink(n) || isCode && bytes.HasPrefix(source[last.Segment.Stop:], []byte("`"+document.NotFound)) {
		return markup{before: html.EscapeString(textOf(n, source)), whole: true}
	}
	return markup{before: string(r.linked(textOf(n, source))), whole: true}
}

func (r safeRenderer) codeSpan(n ast.Node, source []byte) markup {
	return markup{before: "<code>" + r.literal(n, source).before, after: "</code>", whole: true}
}

func (safeRenderer) codeBlock(n ast.Node, source []byte) markup {
	language, code := string(n.(*ast.FencedCodeBlock).Language(source)), string(n.Lines().Value(source))
	if strings.EqualFold(language, "mermaid") {
		return markup{before: diagram(code)}
	}
	return markup{before: "<pre>" + string(highlighted(language, code)) + "</pre>\n"}
}

func (r safeRenderer) heading(n ast.Node, source []byte) markup {
	level, id := n.(*ast.Heading).Level, headingID(r.Path, textOf(n, source))
	if r.headings[id]++; r.headings[id] > 1 {
		id += strconv.Itoa(r.headings[id] - 1)
	}
	return markup{before: fmt.Sprintf(`<h%d id="%s">`, level, id), after: fmt.Sprintf("</h%d>\n", level)}
}

func inLink(n ast.Node) bool {
	return n.Parent() != nil && (n.Parent().Kind() == ast.KindLink || inLink(n.Parent()))
}

func textOf(n ast.Node, source []byte) (plain string) {
	switch n := n.(type) {
	case *literal:
		return n.text
	case *ast.Text:
		return strings.ReplaceAll(string(n.Value(source)), "\n", " ")
	}
	for child := n.FirstChild(); child != nil; child = child.NextSibling() {
		plain += textOf(child, source)
	}
	return plain
}

var diagramTemplate = sync.OnceValue(func() *template.Template { return template.Must(template.ParseFS(files, "templates/mermaid.html")) })

func diagram(source string) string {
	var out strings.Builder
	_ = diagramTemplate().ExecuteTemplate(&out, "mermaid", struct { // Writing to memory cannot fail.
		Chart  *chart
		Source string
	}{parseChart(source), source})
	return out.String()
}

// lexers highlight what most languages have in common. Importing Chroma's own lexers would slow every start of muster by tens of milliseconds.
var lexers = sync.OnceValue(func() map[string]chroma.Lexer {
	const keywords = `\b(as|async|await|break|case|catch|class|const|continue|def|default|defer|do|done|elif|else|end|enum|esac|except|export|` +
		`false|False|fi|finally|fn|for|from|func|function|if|impl|import|in|interface|let|match|mut|new|nil|None|null|package|private|` +
		`pub|public|raise|range|return|static|struct|switch|then|throw|true|True|try|type|use|var|void|while|with|yield)\b`
	byName := map[string]chroma.Lexer{}
	for comment, names := range map[string]string{
		`//.*|/\*.*?\*/`: "c cc cpp cs go h java javascript js json jsx kt php rs rust scala swift ts tsx typescript",
		`#.*`:            "bash mk pl py python rb ruby sh shell tf toml yaml yml",
		`--.*`:           "hs lua sql",
	} {
		lexer := chroma.MustNewLexer(&chroma.Config{}, func() chroma.Rules {
			return chroma.Rules{"root": {
				{Pattern: comment, Type: chroma.Comment},
				{Pattern: `"(\\.|[^"\\\n])*"?|'(\\.|[^'\\\n]){0,80}'|` + "`[^`\\n]*`?", Type: chroma.String},
				{Pattern: keywords, Type: chroma.Keyword},
				{Pattern: `\d[\w.]*`, Type: chroma.Number},
				{Pattern: `\w*[\s(){}\[\],.:;=]+|\w+|.`, Type: chroma.Text},
			}}
		})
		for name := range strings.FieldsSeq(names) {
			byName[name] = lexer
		}
	}
	return byName
})

// highlighted returns code as HTML. language is a name or a file extension; an unknown one is left uncoloured.
func highlighted(language, code string) template.HTML {
	tokens := []chroma.Token{{Type: chroma.Text, Value: code}}
	if lexer := lexers()[strings.ToLower(language)]; lexer != nil && len(code) <= maxHighlight {
		if found, err := chroma.Tokenise(lexer, nil, code); err == nil {
			tokens = found
		}
	}
	var out strings.Builder
	for _, token := range tokens {
		if token.Type == chroma.Text {
			out.WriteString(html.EscapeString(token.Value))
		} else {
			fmt.Fprintf(&out, `<span class="%s">%s</span>`, chroma.StandardTypes[token.Type], html.EscapeString(token.Value))
		}
	}
	return template.HTML(out.String())
}
