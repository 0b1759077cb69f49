package app

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/core/lists"
	"muster/internal/core/plan"
	"muster/internal/core/run"
	"muster/internal/core/text"
	"muster/internal/core/triage"
)

// This file reads the documents that the person's words say to work from.

const maxInputFiles, maxInputBytes = 20, 1 << 20

// assess makes the first guess at some words, and reads the documents that they say to work from.
// Words that are not all the person's own, such as an issue's, reach only what is committed.
func (p *Planner) assess(words string, own bool) (triage.Assessment, []run.Document) {
	preferences := triage.Preferences{Autonomy: p.Settings.Autonomy, Style: p.Settings.Style}
	a := p.routes.Assess(words, p.facts, p.options.Pins, preferences)
	var documents []run.Document
	for _, name := range a.Evidence.Inputs {
		found, err := p.readInput(name, own)
		if err != nil {
			a = a.WithHint(fmt.Sprintf("the agents get no copy of %s, since %v; --attach FILE hands them any file", name, err))
		}
		documents = append(documents, found...)
	}
	// A question may be about a file that git ignores.
	for _, name := range a.Evidence.Paths {
		if !a.Entry.ChangesCode() && triage.IsProse(name) && !slices.Contains(p.files.Files, name) && len(documents) < maxInputFiles {
			found, _ := p.readInput(name, own)
			documents = append(documents, lists.Map(found, func(d run.Document) run.Document { d.Product = plan.ProductInput; return d })...)
		}
	}
	return p.routes.WithInputs(a, lists.Map(documents, func(d run.Document) triage.Input {
		return triage.Input{Path: strings.TrimPrefix(d.Path, plan.InputCopies+"/"), Text: d.Text, MayHaveTasks: d.Product == plan.ProductInput}
	}), preferences), documents
}

var errNoSuchInput = errors.New("there is no such file")

// readInput reads a file, or the documents in a folder: as the checkout has it, unless the run starts from another commit that has it too.
func (p *Planner) readInput(name string, own bool) ([]run.Document, error) {
	a := p.app
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		name = filepath.Join(a.Getenv("HOME"), rest)
	}
	onDisk := name
	if !filepath.IsAbs(name) {
		onDisk = filepath.Join(a.Dir, name)
	}
	sources, root := []fs.FS{p.files}, cmp.Or(a.Root(), a.Dir)
	if checkout, err := os.OpenRoot(root); err == nil && own {
		defer checkout.Close()
		if sources = append(sources, checkout.FS()); p.options.Base == "" {
			slices.Reverse(sources)
		}
	}
	fromRoot, _ := filepath.Rel(root, onDisk)
	for _, candidate := range []string{fromRoot, path.Clean(name)} {
		for _, source := range sources {
			if found, err := p.readDocuments(source, candidate); !errors.Is(err, errNoSuchInput) {
				return found, err
			}
		}
	}
	if !own || filepath.IsLocal(fromRoot) {
		return nil, errNoSuchInput
	}
	if !triage.IsProse(name) {
		return nil, errors.New("only prose is read from outside the repository")
	}
	return p.readDocuments(os.DirFS(filepath.Dir(onDisk)), filepath.Base(onDisk))
}

func (p *Planner) readDocuments(source fs.FS, name string) (documents []run.Document, err error) {
	if _, err := fs.Stat(source, name); err != nil {
		return nil, errNoSuchInput
	}
	err = fs.WalkDir(source, name, func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || !entry.Type().IsRegular() || !triage.IsInputFile(file):
			return err
		// What merely lies in a named folder may be anything, such as keys that git ignores.
		case p.routes.MayHoldSecrets(file) || file != name && !triage.IsProse(file) && !slices.Contains(p.files.Files, file):
			return nil
		case len(documents) == maxInputFiles:
			return fmt.Errorf("only the first %d files are read", maxInputFiles)
		}
		data, err := readInputFile(source, file)
		if err != nil {
			return err
		}
		content, at := text.Decode(data), file
		if content != p.read(file) {
			at = path.Join(plan.InputCopies, file)
		}
		documents = append(documents, run.Document{Product: plan.ProductOf(file, content), Path: at, Text: p.app.Masker().Mask(content)})
		return nil
	})
	return documents, err
}

func readInputFile(source fs.FS, name string) ([]byte, error) {
	tooLarge := fmt.Errorf("%s is larger than %d MB", name, maxInputBytes>>20)
	if info, err := fs.Stat(source, name); err == nil && info.Size() > maxInputBytes {
		return nil, tooLarge
	}
	// A commit's listing knows no sizes.
	data, err := fs.ReadFile(source, name)
	if len(data) > maxInputBytes {
		return nil, tooLarge
	}
	if problem := text.CheckEncoding(data); problem != nil {
		return nil, fmt.Errorf("it %w", problem)
	}
	return data, err
}
