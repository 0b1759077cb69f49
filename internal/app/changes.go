package app

import (
	"context"
	"slices"

	"muster/internal/core/document"
	"muster/internal/core/fail"
	"muster/internal/core/lists"
	"muster/internal/core/run"
	"muster/internal/work/workspace"
)

// DiffRoom bounds how much of a patch is read.
type DiffRoom = workspace.DiffRoom

// Changes are the files in which two of a run's commits differ.
type Changes struct {
	run.Span
	Files []workspace.FileDiff
	// Findings are keyed by the Path of the file that they are about. Those about none of Files are under "".
	Findings map[string][]PlacedFinding
}

// PlacedFinding is a finding beside code that may have moved since it was raised.
type PlacedFinding struct {
	run.Finding
	// Line is where the line that it names is now. Outdated is set if that has been changed or removed.
	Line     int
	Outdated bool
}

// Changes returns what changed within a span of the run's own commits, or with an empty one, all that the run changed.
func (a *App) Changes(ctx context.Context, state *run.State, span run.Span, room DiffRoom) (c Changes, err error) {
	if c.Span, err = a.ownSpan(ctx, state, span); err != nil {
		return c, err
	}
	if c.Files, err = a.Repo.FileDiffs(ctx, c.From, c.To, room); err != nil {
		return c, err
	}
	c.Findings, err = a.placeFindings(ctx, state, c)
	return c, err
}

func (a *App) ownSpan(ctx context.Context, state *run.State, span run.Span) (run.Span, error) {
	span, err := state.OwnSpan(span)
	if err != nil {
		return span, err
	}
	if gone, _ := a.Repo.Lacks(ctx, []string{span.From, span.To}); len(gone) > 0 {
		return span, fail.Invalid("this clone does not have commit %.12s of run %s\nit was cleaned away, or made on another machine", gone[0], state.Start.ID)
	}
	return span, nil
}

// placeFindings follows each finding to the file that it is about, under the name that the file has now, and to its line.
func (a *App) placeFindings(ctx context.Context, state *run.State, c Changes) (map[string][]PlacedFinding, error) {
	findings := state.FindingsOn(c.To)
	if len(findings) == 0 {
		return nil, nil
	}
	listing, err := a.Repo.List(ctx, c.To)
	files := document.FilesOf(slices.Concat(listing.Files, oldPaths(c.Files)))
	placed, since := map[string][]PlacedFinding{}, map[string][]workspace.FileDiff{}
	for _, f := range findings {
		place, judged := files.Place(f.Path), f.Commit
		name := files.Find(place.Path)
		nameThen := name
		if name == "" && place.Path != "" {
			if _, ok := since[judged]; !ok {
				since[judged], _ = a.Repo.FileDiffs(ctx, judged, c.To, DiffRoom{}) // The commit may be gone.
			}
			nameThen = document.FilesOf(oldPaths(since[judged])).Find(place.Path)
			name = nameAfter(since[judged], nameThen)
		}
		name = nameAfter(c.Files, name)
		now := PlacedFinding{Finding: f, Line: place.Line}
		if name != "" && place.Line > 0 && judged != c.To && (f.IsOpen() || f.State == run.Waived) {
			// A judge may name a renamed file as the base has it. The line stays as it was named if the file, or the commit, is not there.
			for _, then := range []string{nameThen, name} {
				if line, err := a.Repo.LineAfter(ctx, judged+":"+then, c.To+":"+name, place.Line); err == nil {
					now.Line, now.Outdated = line, line == 0
					break
				}
			}
		}
		placed[name] = append(placed[name], now)
	}
	return placed, err
}

func oldPaths(files []workspace.FileDiff) []string {
	return lists.Map(files, func(file workspace.FileDiff) string { return file.OldPath })
}

// nameAfter returns the name that a change leaves a file with, or "" if it does not touch the file.
func nameAfter(files []workspace.FileDiff, name string) string {
	if i := slices.IndexFunc(files, func(file workspace.FileDiff) bool { return file.Path == name || file.OldPath == name }); i >= 0 {
		return files[i].Path
	}
	return ""
}
