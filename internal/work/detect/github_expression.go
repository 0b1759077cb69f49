package detect

import (
	"strconv"
	"strings"

	"muster/internal/core/text"
)

// resolver gives the value of a name in a GitHub expression, or unknown.
type resolver func(name string) string

// fill replaces each ${{ expression }} by its value.
func (resolve resolver) fill(s string) string {
	return text.Regexp(`(?s)\$\{\{.*?\}\}`).ReplaceAllStringFunc(s, func(found string) string { return resolve.value(found[3 : len(found)-2]) })
}

// mayHold reports whether an `if` may hold.
func (resolve resolver) mayHold(condition string) bool {
	return strings.TrimSpace(condition) == "" || !isFalse(resolve.value(text.Regexp(`\$\{\{|\}\}`).ReplaceAllString(condition, "")))
}

func (resolve resolver) value(source string) string {
	e := expression{resolve, captures(`('(?:[^']|'')*'|[\w.*-]+|&&|\|\||[=!<>]=|\S)`, source[:min(len(source), maxValue)])}
	return e.or()
}

func isFalse(value string) bool { return value == "" || value == "false" || value == "0" }

// expression evaluates the tokens of a GitHub expression. Every value is a text, and unknown spreads to the result.
type expression struct {
	resolver
	tokens []string
}

func (e *expression) take(wanted string) string {
	token := first(e.tokens)
	if token == "" || wanted != "" && !oneOf(token, wanted) {
		return ""
	}
	e.tokens = e.tokens[1:]
	return token
}

func (e *expression) or() string {
	left := e.and()
	for e.take("||") != "" {
		if right := e.and(); isFalse(left) {
			left = right
		}
	}
	return left
}

func (e *expression) and() string {
	left := e.comparison()
	for e.take("&&") != "" {
		if right := e.comparison(); !isFalse(left) && (!isUnknown(left) || isFalse(right)) {
			left = right
		}
	}
	return left
}

func (e *expression) comparison() string {
	left := e.term()
	operator := e.take("== != < > <= >=")
	if operator == "" {
		return left
	}
	right := e.term()
	switch {
	case isUnknown(left, right):
		return unknown
	case operator == "==" || operator == "!=":
		return strconv.FormatBool((strings.EqualFold(left, right) || isFalse(left) && isFalse(right)) == (operator == "=="))
	}
	order := compareVersions(left, right)
	return strconv.FormatBool(order < 0 && operator[0] == '<' || order > 0 && operator[0] == '>' || order == 0 && len(operator) == 2)
}

func (e *expression) term() string {
	token := e.take("")
	switch {
	case token == "!":
		value := e.term()
		if isUnknown(value) {
			return unknown
		}
		return strconv.FormatBool(isFalse(value))
	case token == "(":
		defer e.take(")")
		return e.or()
	case strings.HasPrefix(token, "'"):
		return strings.Trim(token, "'")
	case token == "null" || token == "":
		return ""
	case match(`^(true|false|[\d.]+)$`, token):
		return token
	case e.take("(") != "":
		var args []string
		for len(e.tokens) > 0 && e.take(")") == "" {
			args = append(args, e.or())
			e.take(",")
		}
		return callFunction(strings.ToLower(token), append(args, "", ""))
	}
	for e.take("[") != "" {
		token += "." + e.or()
		e.take("]")
	}
	return e.resolver(token)
}

func callFunction(name string, args []string) string {
	a, b := strings.ToLower(args[0]), strings.ToLower(args[1])
	switch {
	case name == "format":
		for i, arg := range args[1:] {
			args[0] = strings.ReplaceAll(args[0], "{"+strconv.Itoa(i)+"}", arg)
			args[0] = args[0][:min(len(args[0]), maxValue)]
		}
		return args[0]
	case isUnknown(args...):
	case name == "contains":
		return strconv.FormatBool(strings.Contains(a, b))
	case name == "startswith":
		return strconv.FormatBool(strings.HasPrefix(a, b))
	case name == "endswith":
		return strconv.FormatBool(strings.HasSuffix(a, b))
	case name == "fromjson":
		return args[0]
	case oneOf(name, "always success failure cancelled"):
		return strconv.FormatBool(oneOf(name, "always success"))
	}
	return unknown
}

// compareVersions orders texts by the numbers in them.
func compareVersions(a, b string) int {
	pad := func(s string) (padded string) {
		for _, number := range captures(`(\d+)`, s) {
			padded += strings.Repeat("0", max(0, 9-len(number))) + number
		}
		return padded
	}
	return strings.Compare(pad(a), pad(b))
}
