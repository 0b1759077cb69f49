package workspace

import (
	"bufio"
	"io"
	"runtime"
	"strings"
	"testing"
)

func TestChangeDescribesADiff(t *testing.T) {
	w := newWorld(t)
	w.base = w.user.Commit("Add", files{"old.txt": "a\nb\nc\n", "a_link": "x\n", "notes.md": "<<<<<<< in the base already\n"})
	head := w.work(w.base, `mv old.txt 'new "é".txt'; rm a_link; ln -s README.md a_link; printf '\0' > binary; chmod +x README.md
		printf 'Title\n=======\n++ not a header\ndiff --git a b\n' >> notes.md
		printf '<<<<<<< ours\n=======\n>>>>>>> theirs\n' > src/app.txt; echo x > z_test.go`)
	diff := must(w.repo.Change(t.Context(), w.base, head))
	w.is("files", diff.Files, `[README.md a_link binary new "é".txt notes.md old.txt src/app.txt z_test.go]`)
	w.is("the rest", []any{diff.Added, diff.Removed, diff.Markers, diff.Tests, diff.Weakened}, "[9 2 [] [z_test.go] []]")
	w.is("no change", must(w.repo.Change(t.Context(), head, head)), Diff{})
	w.fails(second(w.repo.Change(t.Context(), head, "nosuch")), "nosuch")
}

func TestWeakenedTests(t *testing.T) {
	w := newWorld(t)
	const goTests = "func TestA(t *testing.T) {\n}\nfunc TestB(t *testing.T) {\n}\n"
	cases := []struct{ path, before, after, want string }{
		{"a_test.go", goTests, "func TestB(t *testing.T) {\n\tt.Skip(\"later\")\n}\n", "removed TestA; skips tests with t.Skip"},
		{"b_test.go", "func TestC(t *testing.T) {}\n", "// func TestC(t *testing.T) {}\n", "removed TestC"},
		{"c_test.go", "func TestMoves(t *testing.T) {}\n// c\n", "// c\n", ""},
		{"d_test.go", "// d\n", "// d\nfunc TestMoves(t *testing.T) {}\n", ""},
		{"e_test.go", "t.Skip(\"old words\")\n", "t.Skip(\"new words\")\nreader.Skip(3)\n", ""},
		{"tests/test_gone.py", "def test_gone():\n    pass\n", "", "deleted"},
		{"tests/test_a.py", "def test_a():\n", "@pytest.mark.xfail\ndef test_a(db):\n", "skips tests with pytest.mark.xfail"},
		{"a.test.ts", "it('saves', f)\nit('loads', f)\n", "it.only(\"saves\", f)\n", "removed loads; skips tests with it.only"},
		{"b.spec.js", "  it(`waits`, f)\r\n", "  xit(`waits`, f)\r\n", "skips tests with xit"},
		{"src/lib.rs", "#[test]\nfn a() {}\n#[test]\nfn b() {}\n", "#[test]\n#[ignore]\nfn b() {}\n", "removed 1 of its tests; skips tests with #[ignore"},
		{"AppTest.java", "@Test\nvoid a() {}\n", "@Disabled\n@Test\nvoid a() {}\n", "skips tests with @Disabled"},
		{"spec/a_spec.rb", "it 'works' do\nend\n", "it 'works' do\n  skip\nend\n", "skips tests with skip"},
		{"src/list.js", "x\n", "test.skip(1)\n", ""},
	}
	before, after := files{"tests/test_hidden.py": "def test_hidden():\n    assert True\n"}, files{}
	for _, c := range cases {
		before[c.path], after[c.path] = c.before, c.after
	}
	base := w.user.Commit("Before", before)
	w.user.Write(after)
	w.user.Sh("rm tests/test_gone.py; mv tests/test_hidden.py hidden.py")
	got := map[string][]string{}
	for _, finding := range must(w.repo.Change(t.Context(), base, w.user.Commit("After", nil))).Weakened {
		path, what, _ := strings.Cut(finding, ": ")
		got[path] = append(got[path], what)
	}
	for _, c := range cases {
		w.is(c.path, strings.Join(got[c.path], "; "), c.want)
	}
	w.is("renamed", got["tests/test_hidden.py"], "[renamed to hidden.py, which is not a test file]")
}

const diffStart = ":100644 100644 1 2 M\x00a_test.go\x00\x00diff --git a/a_test.go b/a_test.go\n--- a/a_test.go\n+++ b/a_test.go\n@@ -1 +1 @@\n"

type endless byte

func (e endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(e)
	}
	return len(p), nil
}

func TestAHugeLineIsReadInLittleMemory(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	diff := must(readDiff(bufio.NewReaderSize(io.MultiReader(strings.NewReader(diffStart), io.LimitReader(endless('+'), 100<<20), strings.NewReader("\n-x\n")), 64<<10)))
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; diff.Added != 1 || diff.Removed != 1 || used > 10<<20 {
		t.Errorf("+%d -%d, in %d bytes", diff.Added, diff.Removed, used)
	}
}

func FuzzReadDiff(f *testing.F) {
	f.Add(diffStart + "-func TestA(\n+<<<<<<< ours\n")
	f.Add(":100644 100644 1 2 R90\x00a\x00")
	f.Fuzz(func(t *testing.T, output string) {
		diff, _ := readDiff(bufio.NewReaderSize(strings.NewReader(output), 64<<10))
		if diff.Added+diff.Removed > strings.Count(output, "\n") {
			t.Errorf("+%d -%d is more than there are lines", diff.Added, diff.Removed)
		}
	})
}
