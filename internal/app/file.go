package app

import (
	"cmp"
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"

	"muster/internal/core/document"
	"muster/internal/core/fail"
	"muster/internal/core/lists"
	"muster/internal/core/run"
)

// MaxFile bounds what is read of a run's file.
const MaxFile = 10 << 20

// File is a file or folder of a run.
type File struct {
	// Commit is empty for a document that only the run's log holds.
	Path, Commit string
	Content      string
	// Cut is set if the file is longer than MaxFile.
	Cut bool
	// Entries are the names in a folder.
	Entries []string
}

// Citable returns the files that a run's texts may speak of: those that it has, and those that it began with.
func (a *App) Citable(ctx context.Context, state *run.State) document.Files {
	base, _ := state.DiffRange("")
	return a.Repo.Citable(ctx, state.CitedCommit(), base)
}

// File returns what a link or citation names, from one of the run's own commits and never from a disk.
// commit may be empty for the run's latest. in is the document that holds the link, if one does.
func (a *App) File(ctx context.Context, state *run.State, commit, in, name string) (f File, err error) {
	span, err := a.ownSpan(ctx, state, run.Span{To: cmp.Or(commit, state.CitedCommit())})
	if err != nil {
		return f, err
	}
	listing, err := a.Repo.List(ctx, span.To)
	if err != nil {
		return f, err
	}
	documents := state.Documents()
	names := slices.Concat(listing.Files, lists.Map(documents, func(d run.Document) string { return d.Path }))
	beside := path.Join(path.Dir(in), name)
	if path.IsAbs(name) {
		beside = path.Join(".", name)
	}
	if f.Path, f.Commit = beside, span.To; !slices.Contains(names, beside) {
		if entries, _ := listing.ReadDir(beside); len(entries) > 0 {
			f.Entries = lists.Map(entries, fs.DirEntry.Name)
			return f, nil
		}
		f.Path = document.FilesOf(names).Find(name)
	}
	if slices.Contains(listing.Files, f.Path) {
		f.Content, f.Cut, err = a.Repo.FileStart(ctx, f.Commit, f.Path, MaxFile)
		return f, err
	}
	if i := slices.IndexFunc(documents, func(d run.Document) bool { return d.Path == f.Path }); i >= 0 {
		return File{Path: f.Path, Content: documents[i].Text}, nil
	}
	// The run may have renamed or deleted it.
	changed, _ := a.Repo.FileDiffs(ctx, span.From, span.To, DiffRoom{})
	old := document.FilesOf(oldPaths(changed)).Find(name)
	if f.Path = nameAfter(changed, old); f.Path != "" {
		if f.Path == old {
			f.Commit = span.From
		}
		f.Content, f.Cut, err = a.Repo.FileStart(ctx, f.Commit, f.Path, MaxFile)
		return f, err
	}
	return f, fail.New(fail.Session, "run %s has no file %q at commit %.12s", state.Start.ID, strings.TrimPrefix(name, "./"), f.Commit)
}
