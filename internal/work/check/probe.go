package check

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"muster/internal/core/run"
	"muster/internal/core/triage"
)

// sourceExtensions are those of programming languages. Markup, styles, queries and data are not among them.
const sourceExtensions = " go py pyi pyx js jsx mjs cjs ts tsx mts cts vue svelte astro coffee rs java kt scala groovy clj cljs cljc " +
	"c h cc cpp cxx hh hpp hxx cu m mm swift cs fs vb rb php pl pm lua ex exs erl hrl gleam hs ml mli elm dart r jl zig nim cr sol f90 sh bash zsh ps1 " +
	"bats fish awk tcl rake el lisp scm rkt vim pas adb ads f95 inl ipp gd purs "

// notCode matches the files that configure a tool or are a test's data, though they are written in a programming language.
var notCode = regexp.MustCompile(`/(\.[^/]*|(gulpfile|gruntfile)\.[^/]*|noxfile\.py|mix\.exs|package\.swift)$|^(/[^/]*)?/setup\.py$|/docs?/(.*/)?conf\.py$|/(testdata|__fixtures__)/`)

// IsSource reports whether a file that starts with this content is code, a test too.
func IsSource(file string, content []byte) bool {
	name, folders := strings.ToLower(path.Base(file)), "/"+path.Dir(file)+"/"
	configuresTool := (strings.Contains(name, ".config.") || strings.Contains(name, ".conf.")) && !strings.Contains(folders, "/src/")
	if configuresTool || notCode.MatchString("/"+strings.ToLower(file)) {
		return false
	}
	if extension := path.Ext(name); extension != "" {
		return strings.Contains(sourceExtensions, " "+extension[1:]+" ")
	}
	// Hooks and the like, in hidden folders, are configuration.
	return bytes.HasPrefix(content, []byte("#!")) && !strings.Contains(folders, "/.")
}

// Unparsable returns text that no language can parse. The file's opening comments
// stay, since they may name its interpreter or keep it out of the build.
func Unparsable(content []byte) []byte {
	// The tags are for languages that take everything outside them as text.
	return slices.Concat(openingComments.Find(content), []byte("\n<?php ) ] } "+probeMark+" <script> ) ] } </script>\n"))
}

const probeMark = "muster probe"

var openingComments = regexp.MustCompile(`\A(?:\s+|(?://|#!).*|/\*(?s:.*?)\*/)*`)

// Blames reports whether a failure's output shows that it comes from the corrupted files.
func (r Result) Blames(files []string) bool {
	output := r.Start + "\n" + r.Output
	return strings.Contains(output, probeMark) || strings.Contains(output, "SyntaxError: ") || len(filesNamedIn(output, files)) > 0
}

// ProbeTime is how long all probes may take: about one more run of the suite, and the set-up of a few that fail at once.
func ProbeTime(suite, setUp time.Duration) time.Duration {
	return suite*3/2 + 4*setUp + 2*time.Second
}

// Search decides which files to corrupt next, and what each probe shows.
type Search struct {
	// groups are yet to be probed, each in one go.
	groups [][]string
	reach  run.Reach
}

// NewSearch puts the source files before the tests: they matter more, and a test that cannot parse would hide them.
func NewSearch(files []string) *Search {
	s := &Search{}
	s.push(slices.DeleteFunc(slices.Clone(files), triage.IsTest), slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !triage.IsTest(file) }))
	return s
}

func (s *Search) push(groups ...[]string) {
	s.groups = append(slices.DeleteFunc(groups, func(group []string) bool { return len(group) == 0 }), s.groups...)
}

// Next returns the files for the next probe, or none when all are decided.
func (s *Search) Next() []string {
	if len(s.groups) == 0 {
		return nil
	}
	return s.groups[0]
}

// Learn takes the command that failed with Next's files corrupted, or nil if none did.
func (s *Search) Learn(failed *Result) {
	group := s.groups[0]
	s.groups = s.groups[1:]
	switch {
	case failed == nil:
		s.reach.Unchecked = append(s.reach.Unchecked, group...)
	case len(group) == 1:
		s.reach.Read = append(s.reach.Read, group...)
	default:
		named := filesNamedIn(failed.Start+"\n"+failed.Output, group)
		if s.reach.Read = append(s.reach.Read, named...); len(named) == 0 {
			s.push(group[:len(group)/2], group[len(group)/2:])
			return
		}
		s.push(slices.DeleteFunc(slices.Clone(group), func(file string) bool { return slices.Contains(named, file) }))
	}
}

// Reach returns what the probes have shown so far.
func (s *Search) Reach() run.Reach {
	sorted := func(files []string) []string { return slices.Sorted(slices.Values(files)) }
	return run.Reach{Read: sorted(s.reach.Read), Unchecked: sorted(s.reach.Unchecked), Undecided: sorted(slices.Concat(s.groups...))}
}

// location matches a path and then a line's number, as compilers and interpreters print them. A path alone may just be listed.
var location = regexp.MustCompile(`([^\s"'():\[\]]+)(?:", line | on line |: line |:\[|: ?|\(|: [^:\n]* \()\d`)

// filesNamedIn returns the files that an output points into. A command may print their paths from a folder further down.
func filesNamedIn(output string, files []string) (found []string) {
	for _, match := range location.FindAllStringSubmatch(output, -1) {
		name := strings.TrimLeft(path.Clean(match[1]), "./")
		fits := slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !strings.HasSuffix("/"+file, "/"+name) })
		if slices.Contains(fits, name) {
			fits = []string{name}
		}
		if len(fits) == 1 && !slices.Contains(found, fits[0]) {
			found = append(found, fits[0])
		}
	}
	return found
}
