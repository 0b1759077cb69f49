package deps

import (
	"strings"
	"testing"
)

func TestOnlyWholePathsAreRewritten(t *testing.T) {
	m := newRewriter([2]string{"/old/wt", "/private/old/wt"}, "/new/a b")
	for before, want := range map[string]string{
		"/old/wt":                          "/new/a b",
		`"/old/wt/a:/private/old/wt/b"`:    `"/new/a b/a:/new/a b/b"`,
		"-L/old/wt/out native=/old/wt":     "-L/new/a b/out native=/new/a b",
		`"a\n/old/wt"`:                     `"a\n/new/a b"`,
		"path+file:///old/wt#a":            "path+file:///new/a%20b#a",
		"export VIRTUAL_ENV=/old/wt/.venv": "export VIRTUAL_ENV='/new/a b'/.venv",
		"/old/wt2 /old/wt.bak /old/wt-1":   "",
		"/x/old/wt ../old/wt x/old/wt":     "",
	} {
		if want == "" {
			want = before
		}
		if got := m.text(before); got != want {
			t.Errorf("%s became %s", before, got)
		}
	}
}

func TestACopyNamesItsNewWorktree(t *testing.T) {
	for name, tree := range map[string]string{"plain": "second", "space": "it's second", "long": strings.Repeat("long/", 60) + "second"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.sh("first", `mkdir -p env/bin env/site-packages/library env/site-packages/__pycache__; cd env
				ln -s /bin/echo bin/python
				printf '#!%s/bin/python -E\n' "$PWD" >bin/tool; chmod +x bin/tool
				ln -s "$PWD/bin" link; printf '\0%s' "$PWD" >binary
				cd site-packages; dirname "$OLDPWD" | tee finder.py >library/routes.py
				touch __pycache__/finder.cpython-312.pyc __pycache__/other.cpython-312.pyc`)
			first, second := w.tree("first"), w.tree(tree)
			w.must(Copy(t.Context(), first, second, []string{"env"}))
			got := w.sh(tree, "cd env; readlink link; tr -d '\\0' <binary; echo; cd site-packages; cat finder.py library/routes.py; ls __pycache__")
			if want := second + "/env/bin\n" + first + "/env\n" + second + "\n" + first + "\nother.cpython-312.pyc\n"; got != want {
				t.Errorf("got %s", got)
			}
			if got := w.sh(tree, "rm -r '"+first+"'; env/bin/tool argument"); !strings.HasSuffix(got, "env/bin/tool argument\n") {
				t.Errorf("got %s", got)
			}
		})
	}
}
