package document

import "testing"

func TestWhereAFindingPoints(t *testing.T) {
	files := FilesOf([]string{"src/a.go", "b/real.go", "real.go", "x/twin.go", "y/twin.go", "C#/my file.cs", "a", "a#b?c%20&d.txt", "c:12", "new\nline 2.txt"})
	for written, want := range map[string]Place{
		"src/a.go": {"src/a.go", 0, 0}, "./src/a.go:4:2": {"src/a.go", 4, 4}, "b/src/a.go:4-9": {"src/a.go", 4, 9},
		"src/a.go#L4-L9": {"src/a.go", 4, 9}, "`a.go` line 4": {"src/a.go", 4, 4}, "src/a.go:Save": {"src/a.go", 0, 0},
		"/home/me/app/src/a.go:4" + NotFound: {"src/a.go", 4, 4}, "b/real.go": {"b/real.go", 0, 0}, "C#/my file.cs": {"C#/my file.cs", 0, 0},
		"twin.go:1": {"", 1, 1}, "other/real.go": {}, "": {},
		"a#b?c%20&d.txt:2": {"a#b?c%20&d.txt", 2, 2}, "c:12": {"c:12", 0, 0}, "c:12:3": {"c:12", 3, 3}, "new\nline 2.txt:1": {"new\nline 2.txt", 1, 1},
		"/app/real.go:4, /app/src/a.go:5": {"real.go", 4, 4}, "/Jo Smith/src/a.go (line 4)": {"src/a.go", 4, 4}, "C#/my%20file.cs:2": {"C#/my file.cs", 2, 2},
	} {
		got := files.Place(written)
		if got.Path = files.Find(got.Path); got != want {
			t.Errorf("%q is %+v, want %+v", written, got, want)
		}
	}
}
