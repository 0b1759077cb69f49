package web

import (
	"bytes"
	"fmt"
	"html"
	"html/template"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/alecthomas/chroma/v2"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/util"

	"muster/internal/core/text"
)

// This file alone turns other people's text into HTML. Past these sizes, it stays plain.
const (
	maxMarkdown  = 256 << 10
	maxHighlight = 48 << 10
	// maxMarks bounds the links and quotes of one line, on which goldmark takes quadratic time.
	maxMarks = 200
)

// converter has no parser for HTML, which therefore stays text.
var converter = sync.OnceValue(func() goldmark.Markdown {
	blocks := slices.DeleteFunc(parser.DefaultBlockParsers(), func(p util.PrioritizedValue) bool { return p.Value == parser.NewHTMLBlockParser() })
	inlines := slices.DeleteFunc(parser.DefaultInlineParsers(), func(p util.PrioritizedValue) bool { return p.Value == parser.NewRawHTMLParser() })
	return goldmark.New(
		goldmark.WithParser(parser.NewParser(parser.WithBlockParsers(blocks...), parser.WithInlineParsers(inlines...),
			parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...))),
		goldmark.WithExtensions(extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)), extension.Strikethrough),
		goldmark.WithRendererOptions(renderer.WithNodeRenderers(util.Prioritized(safeRenderer{}, 0))),
	)
})

func markdown(source string) template.HTML {
	source = text.Plain(source)
	var out bytes.Buffer
	tooManyMarks := func(line string) bool { return strings.Count(line, "[")+strings.Count(line, ">") > maxMarks }
	if len(source) > maxMarkdown || slices.ContainsFunc(strings.Split(source, "\n"), tooManyMarks) || converter().Convert([]byte(source), &out) != nil {
		return "<pre>" + highlighted("", source) + "</pre>"
	}
	return template.HTML(out.String())
}

// safeRenderer renders an image as a link to it, and a link only if it leads to the web.
type safeRenderer struct{}

func (safeRenderer) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	r.Register(ast.KindLink, func(w util.BufWriter, _ []byte, n ast.Node, entering bool) (ast.WalkStatus, error) {
		return link(w, n.(*ast.Link).Destination, entering)
	})
	r.Register(ast.KindImage, func(w util.BufWriter, _ []byte, n ast.Node, entering bool) (ast.WalkStatus, error) {
		return link(w, n.(*ast.Image).Destination, entering)
	})
	r.Register(ast.KindAutoLink, func(w util.BufWriter, source []byte, n ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			template.HTMLEscape(w, n.(*ast.AutoLink).Label(source))
		}
		return link(w, n.(*ast.AutoLink).URL(source), entering)
	})
	r.Register(ast.KindFencedCodeBlock, func(w util.BufWriter, source []byte, n ast.Node, entering bool) (_ ast.WalkStatus, err error) {
		if entering {
			_, err = fmt.Fprintf(w, "<pre>%s</pre>\n", highlighted(string(n.(*ast.FencedCodeBlock).Language(source)), string(n.Lines().Value(source))))
		}
		return ast.WalkContinue, err
	})
}

func link(w util.BufWriter, destination []byte, entering bool) (ast.WalkStatus, error) {
	target, err := url.Parse(string(destination))
	if err != nil || target.Host == "" || target.Scheme != "https" && target.Scheme != "http" {
		return ast.WalkContinue, nil
	}
	tag := "</a>"
	if entering {
		tag = `<a rel="noreferrer nofollow" href="` + html.EscapeString(target.String()) + `">`
	}
	_, err = w.WriteString(tag)
	return ast.WalkContinue, err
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
