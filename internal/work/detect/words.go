package detect

import (
	"path"
	"slices"
	"strings"

	"muster/internal/core/lists"
	"muster/internal/core/text"
)

// operands returns what is left of args after the leading flags. valued lists the flags that take a value.
func operands(args []string, valued string) []string {
	for len(args) > 0 && match(`^[-+]`, args[0]) {
		if oneOf(args[0], valued) && len(args) > 1 {
			args = args[1:]
		}
		args = args[1:]
	}
	return args
}

// positional returns the arguments before "--" that are neither flags nor their values.
func positional(args []string, valued string) (found []string) {
	args, _ = cutAtDashes(args)
	for args = operands(args, valued); len(args) > 0; args = operands(args[1:], valued) {
		found = append(found, args[0])
	}
	return found
}

// cutAtDashes divides arguments into a program's own and those after "--", which it passes on.
func cutAtDashes(args []string) (own, passed []string) {
	if i := slices.Index(args, "--"); i >= 0 {
		return args[:i], args[i+1:]
	}
	return args, nil
}

// options returns the values of the flags, whether written `-f x` or `-f=x`.
func options(args []string, flags string) (values []string) {
	for i, arg := range args {
		switch flag, value, joined := strings.Cut(arg, "="); {
		case !oneOf(flag, flags):
		case joined:
			values = append(values, value)
		case i+1 < len(args):
			values = append(values, args[i+1])
		}
	}
	return values
}

func option(args []string, flags string) string { return first(options(args, flags)) }

func quote(args ...string) string {
	return strings.Join(lists.Map(args, text.ShellQuote), " ")
}

// first returns the first item, or "".
func first(list []string) string { return orElse(list, "")[0] }

// orElse returns list or, if that is empty, the others.
func orElse[T any](list []T, others ...T) []T {
	if len(list) == 0 {
		return others
	}
	return list
}

// oneOf reports whether word is in a list divided by spaces.
func oneOf(word, list string) bool { return slices.Contains(strings.Fields(list), word) }

// matchesAny reports whether word matches one of the globs in a list divided by "|".
func matchesAny(alternatives, word string) bool {
	for pattern := range strings.SplitSeq(alternatives, "|") {
		if pattern == word {
			return true
		}
		if strings.ContainsAny(pattern, "*?") {
			if ok, _ := path.Match(pattern, strings.ReplaceAll(word, "/", "_")); ok {
				return true
			}
		}
	}
	return false
}

// appendNew appends the items that are not empty, and not in list yet.
func appendNew(list []string, items ...string) []string {
	return lists.Union(list, lists.Without(items, "")...)
}

// every reports whether all of the items meet a condition.
func every[T any](items []T, meets func(T) bool) bool { return lists.Count(items, meets) == len(items) }

func containsAll(all, some []string) bool { return len(lists.Without(some, all...)) == 0 }

func match(pattern, s string) bool { return text.Regexp(pattern).MatchString(s) }

// captures returns the first group of each match.
func captures(pattern, s string) []string {
	return lists.Map(text.Regexp(pattern).FindAllStringSubmatch(s, -1), func(found []string) string { return found[1] })
}

// capture returns the first group of the first match, or "".
func capture(pattern, s string) string { return first(captures(pattern, s)) }
