// Package yamlfile reads a YAML file that a person wrote into a plain tree, and
// reports its mistakes with their line. It is pure.
package yamlfile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"muster/internal/core/text"
)

// The limits keep a hostile file from costing more than a moment.
const (
	MaxBytes  = 256 << 10
	maxValues = 20_000
	maxDepth  = 32
	maxKey    = 1024
	// Another tool's file is often generated, and far longer.
	maxForeignValues = 200_000
)

// Kind is the type of a node, worded for use in an error message.
type Kind string

// The kinds.
const (
	Null   Kind = "nothing"
	Text   Kind = "text"
	Number Kind = "a number"
	Bool   Kind = "true or false"
	List   Kind = "a list"
	Map    Kind = "keys with values"
)

// Node is one value, with aliases and merge keys resolved.
type Node struct {
	Kind Kind
	Line int
	// Key is the node's name in its map, and Line is then the key's.
	Key string
	// Text is a scalar as it was written, less any quotes.
	Text string
	// Tag is such as "!reference". Only ParseForeign lets one through.
	Tag string
	// Items are the entries of a list or a map.
	Items []Node
}

// Error is a mistake in a file. Line is 0 when it is not on any one line.
type Error struct {
	Line    int
	Message string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.Message
	}
	return fmt.Sprintf("line %d: %s", e.Line, e.Message)
}

// Errorf returns an error at the node's line.
func (n Node) Errorf(format string, args ...any) error {
	return &Error{Line: n.Line, Message: fmt.Sprintf(format, args...)}
}

// Get follows keys down through maps, and returns a Null node where they lead nowhere.
func (n Node) Get(keys ...string) Node {
	for _, key := range keys {
		at := slices.IndexFunc(n.Items, func(item Node) bool { return item.Key == key })
		if at < 0 {
			return Node{Kind: Null, Line: n.Line}
		}
		n = n.Items[at]
	}
	return n
}

// Choices lists the valid words, and the nearest one first, for the end of a message about an invalid word.
func Choices(word string, valid []string) string {
	if nearest := text.Nearest(word, valid); nearest != "" {
		return fmt.Sprintf("did you mean %q? Valid: %s", nearest, strings.Join(valid, ", "))
	}
	return "valid: " + strings.Join(valid, ", ")
}

// Parse reads one document; an empty one is a Null node. Its errors are of type *Error.
func Parse(source string) (Node, error) {
	if len(source) > MaxBytes {
		return Node{}, &Error{0, fmt.Sprintf("it is larger than %d KB; shorten it", MaxBytes>>10)}
	}
	return (&builder{maxValues: maxValues}).parse(source)
}

// ParseForeign is Parse for another tool's file. It takes tags and repeated keys, and of several documents the last that is not empty.
func ParseForeign(source string) (Node, error) {
	return (&builder{maxValues: maxForeignValues, foreign: true}).parse(source)
}

func (b *builder) parse(source string) (Node, error) {
	tokens, err := tokenize(source, b.maxValues)
	if err != nil {
		return Node{}, err
	}
	file, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	if err != nil {
		return Node{}, syntaxError(source, err)
	}
	root := Node{Kind: Null}
	b.anchors = map[string]anchor{}
	for _, document := range file.Docs {
		if _, directive := document.Body.(*ast.DirectiveNode); directive || document.Body == nil {
			continue
		}
		if root.Kind != Null && !b.foreign {
			return Node{}, &Error{lineOf(document.Body.GetToken()), "a second document begins; remove the --- above it"}
		}
		if root, err = b.build(document.Body); err != nil {
			return Node{}, err
		}
	}
	return root, nil
}

func syntaxError(source string, err error) error {
	syntax, ok := errors.AsType[yaml.Error](err)
	if !ok {
		return &Error{0, "not valid YAML: " + text.Line(err.Error(), 200)}
	}
	invalid := &Error{lineOf(syntax.GetToken()), "not valid YAML: " + text.Line(syntax.GetMessage(), 200)}
	if lines := strings.Split(source, "\n"); invalid.Line > 0 && invalid.Line <= len(lines) {
		line := lines[invalid.Line-1]
		invalid.Message += fmt.Sprintf(", at %.80q", line) // Quoted, so that odd spaces show.
		if strings.HasPrefix(strings.TrimLeft(line, " "), "\t") {
			invalid.Message += "; indent with spaces, not tabs"
		}
	}
	return invalid
}

// tokenize refuses what the parser would take more than linear time over.
func tokenize(source string, maxValues int) (token.Tokens, error) {
	lines := strings.Split(source, "\n")
	for i, line := range lines {
		if strings.Trim(line, " \t") == "" { // The lexer refuses a tab even on a blank line.
			lines[i] = ""
		} else if strings.Contains(line, strings.Repeat("\t", maxDepth)) {
			return nil, &Error{i + 1, "too many tabs in a row; use spaces"}
		}
	}
	tokens := lexer.Tokenize(strings.Join(lines, "\n"))
	if len(tokens) > maxValues {
		return nil, &Error{0, fmt.Sprintf("it has more than %d keys, values and marks; shorten it", maxValues)}
	}
	brackets, dashes := 0, 0
	for _, t := range tokens {
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			brackets++
		case token.SequenceEndType, token.MappingEndType:
			brackets--
		case token.SequenceEntryType, token.MappingKeyType:
			dashes++
		default:
			dashes = 0
		}
		switch {
		case brackets > maxDepth || dashes > maxDepth:
			return nil, &Error{lineOf(t), fmt.Sprintf("values are nested more than %d deep", maxDepth)}
		case t.NextType() == token.MappingValueType && len(t.Value) > maxKey:
			return nil, &Error{lineOf(t), "the text before the colon is too long for a key; if it is a value, put it in quotes"}
		}
	}
	return rejoinColons(tokens), nil
}

// rejoinColons mends the lexer, which splits at every colon inside braces, and so takes the text in {hosts: [localhost:80]} for a key.
func rejoinColons(split token.Tokens) (tokens token.Tokens) {
	var open []token.Type
	for i := 0; i < len(split); i++ {
		t := split[i]
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			open = append(open, t.Type)
		case token.SequenceEndType, token.MappingEndType:
			open = open[:max(len(open)-1, 0)]
		default:
		}
		inList := len(open) > 0 && open[len(open)-1] == token.SequenceStartType
		if inList && i+2 < len(split) && split[i+1].Type == token.MappingValueType && t.Indicator == token.NotIndicator &&
			split[i+2].Indicator == token.NotIndicator && strings.HasPrefix(split[i+2].Origin, split[i+2].Value) {
			origin := t.Origin + ":" + split[i+2].Origin
			t, i = token.String(strings.TrimSpace(origin), origin, t.Position), i+2
		}
		tokens.Add(t)
	}
	return tokens
}

func lineOf(t *token.Token) int {
	if t == nil {
		return 0
	}
	return t.Position.Line
}
