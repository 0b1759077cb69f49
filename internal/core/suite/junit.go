package suite

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"muster/internal/core/lists"
	"muster/internal/core/text"
)

// maxXML bounds a report, because the decoder holds an element's text whole.
const maxXML = 64 << 20

// JUnit adds a JUnit XML report that the command wrote. One that cannot be read
// to its end sets Cut; other XML is an error and changes nothing.
func (r *Reader) JUnit(report io.Reader) error {
	// Runners copy control characters from a test's output, which XML forbids.
	d := xml.NewDecoder(transform.NewReader(io.LimitReader(report, maxXML), transform.Chain(
		encoding.BOMOverride(encoding.UTF8.NewDecoder()),
		runes.Remove(runes.Predicate(func(c rune) bool { return c < ' ' && !strings.ContainsRune("\t\n\r", c) })))))
	d.CharsetReader = func(_ string, in io.Reader) (io.Reader, error) { return in, nil }
	t := &r.xml
	var isReport bool
	var claimed, found int
	for {
		token, err := d.Token()
		if errors.Is(err, io.EOF) && isReport {
			t.finished, t.cut = 1, t.cut || claimed > found
			return nil
		}
		if e, ok := token.(xml.StartElement); ok {
			switch kind := e.Name.Local; {
			case kind == "testsuite" || kind == "testsuites":
				// Suites nest, so only the largest claim is sure to count nothing twice.
				isReport, claimed = true, max(claimed, number(attribute(e, "failures"))+number(attribute(e, "errors")))
			case !isReport:
				return fmt.Errorf("not a JUnit report: it starts with <%s>", text.Line(kind, 40))
			case kind == "testcase":
				var c testCase
				if err = d.DecodeElement(&c, &e); err == nil {
					found += c.addTo(t)
				}
			case kind == "error" || kind == "failure": // outside any test
				t.cut = true
			}
		}
		if err != nil {
			t.cut = true
			return fmt.Errorf("reading a JUnit report: %w", err)
		}
	}
}

func attribute(e xml.StartElement, name string) string {
	for _, a := range e.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

type testCase struct {
	Name     string    `xml:"name,attr"`
	Class    string    `xml:"classname,attr"`
	Skipped  *struct{} `xml:"skipped"`
	Failures []problem `xml:"failure"`
	Errors   []problem `xml:"error"`
}

type problem struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// addTo returns how many problems the case holds.
func (c testCase) addTo(t *parser) int {
	problems := slices.Concat(c.Failures, c.Errors)
	name := strings.TrimSpace(c.Name)
	if c.Class != "" && !strings.HasPrefix(name, c.Class) {
		name = c.Class + "." + name
	}
	name = strings.Join(strings.Fields(text.Plain(name)), " ")
	if c.Skipped == nil || len(problems) > 0 {
		t.count++
		t.addRan(name)
	}
	for _, p := range problems {
		// These stand for tests that never ran.
		t.cut = t.cut || c.Name == "" || p.Message == "collection failure" ||
			text.Regexp(`initializationError|Test suite failed to run|^TestMain$|\.[cm]?[jt]sx?$`).MatchString(c.Name)
		var output excerpt
		if !strings.Contains(p.Text, p.Message) {
			output.add(text.Plain(p.Message))
		}
		output.add(text.Plain(p.Text))
		output.kept = slices.Clone(output.kept)
		t.addFailure(name, &output)
		if n := len(t.failed); n > 0 && t.failed[n-1].output == &output {
			t.failed[n-1].nameWords = words(shorten(c.Name))
		}
	}
	return len(problems)
}

// unmatched returns the failures of XML reports that the console did not name.
// The two spell a test differently, and each of the console's accounts for one.
func unmatched(reported, console []failure) []failure {
	names := lists.Map(console, func(f failure) string { return words(f.name) })
	return slices.DeleteFunc(slices.Clone(reported), func(f failure) bool {
		i := slices.IndexFunc(names, func(name string) bool { return strings.Contains(name, f.nameWords) })
		if i >= 0 {
			names = slices.Delete(names, i, i+1)
		}
		return i >= 0
	})
}

// words reduces a name to its words, with a space around each.
func words(name string) string {
	return " " + strings.Join(strings.FieldsFunc(name, func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) && c != '_' }), " ") + " "
}
