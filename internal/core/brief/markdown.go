package brief

import (
	"fmt"
	"strings"

	"muster/internal/core/lists"
	"muster/internal/core/text"
)

// join makes paragraphs of the parts that are not empty.
func join(parts ...string) string { return joinWith("\n\n", parts...) }

func joinWith(separator string, parts ...string) string {
	return strings.Join(lists.Without(parts, ""), separator)
}

// section puts a heading over its parts, if there are any.
func section(heading string, parts ...string) string {
	return labelled("## "+heading+"\n\n", join(parts...))
}

// introduced puts a line over a body, if there is one.
func introduced(line, body string) string { return labelled(line+"\n", body) }

// labelled puts a label before a value, or returns "" if the value is empty.
func labelled(label, value string) string {
	if value == "" {
		return ""
	}
	return label + value
}

// when returns s if it is wanted, and otherwise "".
func when(wanted bool, s string) string {
	if !wanted {
		return ""
	}
	return s
}

// quoteMaterial quotes lines that came from an issue, a program or an agent.
func quoteMaterial(lines ...string) string {
	return fence("material", text.Plain(joinWith("\n", lines...)))
}

// quotePerson quotes the person's own words, exactly.
func quotePerson(words string) string { return fence("person", words) }

// fence is longer than any run of backticks in s, so s cannot close it.
func fence(label, s string) string {
	if strings.TrimSpace(s) == "" {
		return ""
	}
	bar := text.Fence(s, 3)
	return bar + label + "\n" + strings.TrimSuffix(s, "\n") + "\n" + bar
}

// indentRest indents all lines but the first, so that no item can pass for the next.
func indentRest(s string) string {
	return strings.ReplaceAll(strings.TrimSpace(text.Plain(s)), "\n", "\n  ")
}

// bullets lists every item.
func bullets(items []string) string {
	return strings.Join(lists.Map(items, func(item string) string { return "- " + indentRest(item) }), "\n")
}

// bulletsWithin lists the first items that fit in about so many bytes, and counts the rest.
func bulletsWithin(items []string, limit int) string {
	for i, item := range items {
		if len(item) > limit && i == 0 {
			return joinWith("\n", bullets([]string{clip(item, limit)}), andMore(len(items)-1))
		}
		if limit -= len(item) + len("- \n"); limit < 0 && i > 0 {
			return joinWith("\n", bullets(items[:i]), andMore(len(items)-i))
		}
	}
	return bullets(items)
}

func andMore(n int) string { return when(n > 0, fmt.Sprintf("… and %d more", n)) }

// clip shortens s to about so many bytes, and shows that it did.
func clip(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:limit], "") + " […]"
}
