package report

import (
	"fmt"
	"regexp"
	"strings"

	"muster/internal/core/text"
)

// Joiner has no width. It keeps GitHub from seeing a mention or a reference.
const Joiner = "\u2060"

var (
	// A code span is kept only after a space, where no link can swallow its opening mark.
	markup    = regexp.MustCompile("(?:^| )`[^`]+`|[\\\\`<\\[]|&#?\\w+;|^[#>~=+*_|-]|^\\d+[.)]")
	reference = regexp.MustCompile(`(?i)(#|GH-)(\d)`)
	mention   = regexp.MustCompile(`(?:^|[^A-Za-z0-9@])@+|@@+`)
	closing   = regexp.MustCompile(`(?i)(clo|fi|resol)(se|x|ve)`)
)

// inert keeps s from mentioning anybody, and from closing an issue.
func inert(s string) string {
	s = reference.ReplaceAllString(mention.ReplaceAllString(text.Plain(s), "${0}"+Joiner), "${1}"+Joiner+"${2}")
	if lower := strings.ToLower(s); strings.Contains(lower, "/issues/") || strings.Contains(lower, "/pull/") {
		s = closing.ReplaceAllString(s, "${1}"+Joiner+"${2}")
	}
	return s
}

// Inline returns someone else's text as one line of Markdown that shows it and does nothing.
func Inline(s string) string {
	return markup.ReplaceAllStringFunc(strings.Join(strings.Fields(inert(s)), " "), func(found string) string {
		switch last := len(found) - 1; {
		case last > 0 && found[last] == '`':
			return found
		case found[0] >= '0' && found[0] <= '9':
			return found[:last] + `\` + found[last:]
		}
		return `\` + found
	})
}

func code(s string) string {
	s = strings.Join(strings.Fields(inert(s)), " ")
	mark := text.Fence(s, 1)
	if len(mark) > 1 || s == "" {
		s = " " + s + " "
	}
	return mark + s + mark
}

// page is Markdown being written. What it is given is safe already, but for block.
type page struct {
	strings.Builder
	// most bounds the bytes of one list or block, unless it is 0.
	most int
}

func (p *page) paragraph(s string) {
	if s != "" {
		p.WriteString(s + "\n\n")
	}
}

// list writes a section, unless it is empty.
func (p *page) list(title string, items []string) {
	if len(items) == 0 {
		return
	}
	p.paragraph("## " + title)
	start := p.Len()
	for i, item := range items {
		if p.most > 0 && p.Len()-start+len(item) > p.most {
			fmt.Fprintf(p, "- and %d more, in the full report\n", len(items)-i)
			break
		}
		p.WriteString("- " + item + "\n")
	}
	p.WriteString("\n")
}

// block writes a section of someone else's text, line for line.
func (p *page) block(title, s string) {
	if s = strings.TrimSpace(inert(s)); s == "" {
		return
	}
	if p.most > 0 && len(s) > p.most {
		s = strings.ToValidUTF8(s[:p.most], "") + "…"
	}
	mark := text.Fence(s, 3)
	p.paragraph("## " + title)
	p.paragraph(mark + "text\n" + s + "\n" + mark)
}

func (p *page) done() string { return strings.TrimSuffix(p.String(), "\n") }
