package workspace_test

import (
	"io/fs"
	"slices"
	"testing"

	"muster/internal/test/gittest"
	"muster/internal/work/workspace"
)

func TestAListingHoldsTheCommitsFilesAndNotTheCheckouts(t *testing.T) {
	checkout := gittest.New(t, gittest.Files{"a.txt": "a", "a/b/c.txt": "c", "a/d.txt": "d", "a0": "", "gradlew": "#!/bin/sh"})
	checkout.Sh("echo edited > a.txt; echo new > Makefile")
	repo, err := workspace.Open(t.Context(), checkout.Dir)
	if err != nil {
		t.Fatal(err)
	}
	listing, err := repo.List(t.Context(), checkout.Head())
	if err != nil {
		t.Fatal(err)
	}
	var walked []string
	err = fs.WalkDir(listing, ".", func(name string, _ fs.DirEntry, err error) error {
		walked = append(walked, name)
		return err
	})
	if want := []string{".", "a", "a/b", "a/b/c.txt", "a/d.txt", "a.txt", "a0", "gradlew"}; err != nil || !slices.Equal(walked, want) {
		t.Errorf("walked %q (%v), want %q", walked, err, want)
	}
	if content, err := fs.ReadFile(listing, "a.txt"); err != nil || string(content) != "a" {
		t.Errorf("read %q (%v)", content, err)
	}
	if info, err := fs.Stat(listing, "gradlew"); err != nil || info.Mode() != 0o755 {
		t.Errorf("gradlew is %v (%v)", info, err)
	}
}
