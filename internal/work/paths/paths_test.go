package paths_test

import (
	"os"
	"path/filepath"
	"testing"

	"muster/internal/work/paths"
)

func TestWithinAndBelowGoByWholeNames(t *testing.T) {
	for path, want := range map[string][2]bool{"a/b": {true, false}, "a/b/c": {true, true}, "a/bc": {}, "a": {}} {
		if got := [2]bool{paths.Within(path, "a/b"), paths.Below(path, "a/b")}; got != want {
			t.Errorf("%s: within and below a/b are %v, want %v", path, got, want)
		}
	}
}

func TestLinks(t *testing.T) {
	dir := paths.Real(t.TempDir())
	link, broken := filepath.Join(dir, "link"), filepath.Join(dir, "broken")
	for name, target := range map[string]string{link: dir, broken: "missing"} {
		if err := os.Symlink(target, name); err != nil {
			t.Fatal(err)
		}
	}
	if !paths.Exists(broken) || paths.Exists(filepath.Join(dir, "missing")) {
		t.Error("a broken link should exist, and its target should not")
	}
	if !paths.IsFolder(dir) || paths.IsFolder(link) {
		t.Error("a folder should be one, and a link to it should not")
	}
	if got, want := paths.Real(link+"/not/yet"), dir+"/not/yet"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
