package store

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/core/fail"
	"muster/internal/core/run"
	"muster/internal/core/text"
)

// knownFile is a plain file beside the database, so that a person can read it, and take an entry back.
func (s *Store) knownFile() string { return filepath.Join(s.dir, "known-failures.json") }

// KnownFailures returns the old test failures that the person has accepted in this repository.
func (s *Store) KnownFailures() (known []run.KnownFailure, err error) {
	data, err := os.ReadFile(s.knownFile())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err == nil {
		err = json.Unmarshal([]byte(cmp.Or(strings.TrimSpace(text.Decode(data)), "[]")), &known)
	}
	if err != nil {
		return nil, fail.New(fail.Session, "%s cannot be read: %v\nmend it, or delete it to be asked about old failures again", s.knownFile(), err)
	}
	return known, nil
}

// ChangeKnownFailures replaces them with what change makes of them. A transaction keeps other writers out meanwhile.
func (s *Store) ChangeKnownFailures(change func([]run.KnownFailure) []run.KnownFailure) error {
	return s.write(func(*sql.Tx) error {
		known, err := s.KnownFailures()
		if err != nil {
			return err
		}
		known = append([]run.KnownFailure{}, change(known)...)
		slices.SortFunc(known, func(a, b run.KnownFailure) int {
			return cmp.Or(cmp.Compare(a.Check, b.Check), cmp.Compare(a.Test, b.Test))
		})
		data, err := json.MarshalIndent(slices.Compact(known), "", "  ")
		if err == nil {
			err = os.WriteFile(s.knownFile()+".new", append(data, '\n'), 0o600)
		}
		if err != nil {
			return err
		}
		return os.Rename(s.knownFile()+".new", s.knownFile())
	})
}
