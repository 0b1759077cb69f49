package suite

import "strings"

// surefire reads Maven's console.
func surefire(t *parser) []rule {
	var class string
	return []rule{
		{has: "Tests run: ", pattern: `Tests run: (\d+), Failures: \d+, Errors: \d+, Skipped: (\d+), Time.* in (.+)$`, do: func(_ line, m []string) {
			if class, t.captured = m[3], nil; m[1] != m[2] {
				t.addRan(class)
			}
		}},
		{has: "Tests run: ", pattern: `Tests run: (\d+), Failures: (\d+), Errors: (\d+), Skipped: (\d+)(?:, Flakes: \d+)?$`, do: func(_ line, m []string) {
			t.finish(number(m[1])-number(m[4]), number(m[2])+number(m[3]))
			t.finished, t.open = 1, len(t.failed) > 0 // --quiet hides the verdict, and the modules that were skipped
		}},
		{has: "<<< ", pattern: `^(?:\[ERROR\] )?(.*?)(?: --)? *Time elapsed: .*<<< (?:FAILURE|ERROR)!$`, do: func(_ line, m []string) {
			name := m[1]
			if strings.HasPrefix(name, "Tests run: ") {
				return
			}
			t.cut = t.cut || name == "" || name == class || strings.Contains(name, "initializationError") // the class's tests never ran
			if !strings.Contains(name, class) {
				name = class + "." + name
			}
			t.addFailure(name, t.capture())
		}},
		{starts: "[INFO] BUILD ", do: func(line, []string) { t.open = false }},
		{starts: "[INFO] ", pattern: `\. ?SKIPPED$| SKIPPED$`, do: t.markCut},
		{starts: "[ERROR] Failed to execute goal ", do: func(l line, _ []string) {
			t.cut = t.cut || !strings.Contains(l.text, "There are test failures")
		}},
		{starts: "[ERROR] ", pattern: `forked VM terminated|error in the forked process|timeout .*in the fork|COMPILATION ERROR`, do: t.markCut},
		{starts: "[INFO]", do: t.stopCapture},
		{starts: "at ", pattern: `^at (?:org\.junit|java\.base/)`, do: func(line, []string) {}},
	}
}
