package store

import (
	"errors"
	"syscall"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"muster/internal/core/fail"
	"muster/internal/core/text"
)

var errDamaged = errors.New("not a whole store")

const workIsSafe = "The agents' work is safe on git refs; list them with: git for-each-ref refs/muster refs/heads"

// explain words a failure of SQLite or the disk for the person who has to mend it.
func (s *Store) explain(err error) error {
	if _, worded := errors.AsType[*fail.Error](err); worded || err == nil {
		return err
	}
	code := 0
	if cause, ok := errors.AsType[*sqlite.Error](err); ok {
		code = cause.Code() & 0xff // The rest is detail.
	}
	state, remedy := "cannot be used", "Check that its disk has room and that you may write there, then try again."
	switch {
	case code == sqlite3.SQLITE_FULL, errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		state, remedy = "is on a full disk", "Free some space (muster clean removes old worktrees), then go on with: muster resume"
	case code == sqlite3.SQLITE_CORRUPT, code == sqlite3.SQLITE_NOTADB, errors.Is(err, errDamaged):
		state, remedy = "is damaged", "Restore it from a backup, or set it aside to begin an empty one: mv "+text.ShellQuote(s.dir)+" "+text.ShellQuote(s.dir+".damaged")
	case code == sqlite3.SQLITE_BUSY:
		state, remedy = "is held by another process", "Let that process go on, or end it, then try again."
	}
	return fail.New(fail.Session, "the store in %s %s (%v)\n%s\n%s", s.dir, state, err, workIsSafe, remedy)
}
