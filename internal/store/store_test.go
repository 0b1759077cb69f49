package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"muster/internal/core/fail"
	"muster/internal/core/records"
	"muster/internal/core/run"
)

// TestMain lets a test start this binary as one more process that uses a store.
func TestMain(m *testing.M) {
	dir := os.Getenv("STORE_TEST_DIR")
	if dir == "" {
		os.Exit(m.Run())
	}
	if err := contribute(dir); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

// contribute appends a new decision number to the run "shared".
func contribute(dir string) error {
	s := New(dir)
	if err := s.Create(started("shared", 0)); err != nil && !errors.Is(err, ErrTaken) {
		return err
	}
	number, err := s.NextDecision(0)
	for err == nil {
		if err = add(s, "shared", told(strconv.Itoa(number))...); err == nil {
			return s.Close()
		} else if errors.Is(err, ErrMoved) {
			err = nil
		}
	}
	return err
}

func contributor(dir string) *exec.Cmd {
	cmd := exec.Command(os.Args[0])
	cmd.Env, cmd.Stdout = append(os.Environ(), "STORE_TEST_DIR="+dir), os.Stderr
	return cmd
}

func started(id string, second int) []run.Event {
	return []run.Event{{At: time.Unix(int64(second), 0).UTC(), Started: &run.Start{ID: id, Request: "request of " + id}}}
}

func told(texts ...string) (events []run.Event) {
	for _, text := range texts {
		events = append(events, run.Event{Told: &run.Note{Text: text}})
	}
	return events
}

// add appends to the run as it stands.
func add(s *Store, id string, events ...run.Event) error {
	state, err := s.Load(id)
	if err != nil {
		return err
	}
	state.Apply(events...)
	return s.Append(state, events)
}

// teach appends a step's lessons, with no need for the step.
func teach(s *Store, id string, lessons ...string) error {
	state := must(s.Load(id))
	state.Events++
	return s.Append(state, []run.Event{{Digested: &run.Digest{Lessons: lessons}}})
}

func must[T any](value T, err error) T {
	ok(err)
	return value
}

func ok(err error) {
	if err != nil {
		panic(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func refused(t *testing.T, err error, words ...string) {
	t.Helper()
	if err == nil || fail.From(err, "").Code != fail.Session {
		t.Fatalf("got %v, want a session error", err)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("%q lacks %q", err, word)
		}
	}
}

// with returns a new store with these runs, oldest first, each of one event.
func with(t testing.TB, ids ...string) *Store {
	s := New(filepath.Join(t.TempDir(), "odd ?#%20 name"))
	t.Cleanup(func() { _ = s.Close() })
	for i, id := range ids {
		ok(s.Create(started(id, i)))
	}
	return s
}

func TestALogGrowsOnlyFromItsEnd(t *testing.T) {
	s := with(t, "a", "b")
	equal(t, s.Create(started("a", 9)), ErrTaken)
	stale := must(s.Load("a"))
	ok(add(s, "a", told("2", "3")...))
	for _, length := range []int{3, 5} {
		stale.Events = length
		equal(t, s.Append(stale, []run.Event{{Digested: &run.Digest{Lessons: []string{"x"}}}}), ErrMoved)
	}
	ok(s.Close())

	s = New(s.dir)
	defer func() { ok(s.Close()) }()
	equal(t, must(s.Events("a", 1)), told("2", "3"))
	equal(t, len(must(s.Events("a", 3))), 0)
	equal(t, must(s.Count("b")), 1)
	equal(t, must(s.Start("b")).Request, "request of b")
	equal(t, must(s.Requests()), []string{"request of b", "request of a"})
	equal(t, must(s.Learned()).Lessons, nil)
	_, err := s.Events("c", 0)
	refused(t, err, `"c"`)
	refused(t, s.Append(run.Fold(started("c", 0)), told("1")), `"c"`)
	ok(s.Check())
}

func TestFind(t *testing.T) {
	s := with(t, "7k2", "7k2x", "9ab")
	for prefix, want := range map[string]string{"7k2": "7k2", "7K2X": "7k2x", "9A": "9ab"} {
		equal(t, must(s.Find(prefix)), want)
	}
	for prefix, want := range map[string]string{"7": "7k2x, 7k2", "%": "no run", "": "no run"} {
		_, err := s.Find(prefix)
		refused(t, err, want)
	}
}

func TestASummaryLastsUntilTheNextAppend(t *testing.T) {
	s := with(t, "done", "waiting", "revised")
	done := run.Event{Ended: &run.End{Status: run.Done}}
	ok(add(s, "done", done))
	ok(add(s, "waiting", run.Event{Paused: &run.Pause{}}))
	ok(add(s, "revised", done))
	ok(add(s, "revised", run.Event{Reopened: &run.Reopen{}}))

	equal(t, must(s.Runs(1)), []Row{{ID: "revised"}})
	equal(t, must(s.Runs(0))[2], Row{ID: "done", Summary: must(json.Marshal(must(s.Load("done")).View(false)))})
	equal(t, must(s.Unfinished()), []string{"revised", "waiting"})
	equal(t, must(s.Total()), 3)
}

func TestDecisions(t *testing.T) {
	s := with(t, "a")
	equal(t, []int{must(s.NextDecision(0)), must(s.NextDecision(7)), must(s.NextDecision(2))}, []int{1, 8, 9})
	old, other, replacement := run.Decision{ID: "D-999", Title: "old"}, run.Decision{ID: "D-1000"}, run.Decision{ID: "D-999", Title: "new"}
	ok(add(s, "a", run.Event{Decided: &old}, run.Event{Decided: &other}, run.Event{Decided: &replacement}))
	equal(t, must(s.Decisions()), []run.Decision{replacement, other})
}

func TestLessonsNeitherRepeatNorComeBack(t *testing.T) {
	s := with(t, "a", "b")
	ok(teach(s, "a", "Run the linter.", "Never test", " . "))
	ok(s.Forget("Never test"))
	ok(teach(s, "b", "run  the\nLINTER !", "never test.", "Pin versions"))
	equal(t, must(s.Learned()).Lessons, []records.Lesson{
		{ID: 1, Text: "Run the linter.", Run: "a"}, {ID: 2, Text: "Never test", Run: "a", Dropped: true}, {ID: 3, Text: "Pin versions", Run: "b"}})
}

func TestRenumberedDecisionsKeepTheirOrder(t *testing.T) {
	s := with(t, "a")
	ok(add(s, "a", run.Event{Decided: &run.Decision{ID: "D-001", Title: "Tabs"}}, run.Event{Decided: &run.Decision{ID: "D-002", Title: "Blue"}}))
	moved := []run.Decision{{ID: "D-002", Title: "Tabs"}, {ID: "D-007", Title: "Blue", Replaces: "D-002"}}
	ok(s.RenumberDecisions(func([]run.Decision) []run.Decision { return moved }))
	equal(t, must(s.Decisions()), moved)
	equal(t, must(s.NextDecision(0)), 8)
}

func TestManyProcessesMakeAndShareOneStore(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "store")
	var children []*exec.Cmd
	var want []string
	for i := range 16 {
		children, want = append(children, contributor(dir)), append(want, strconv.Itoa(i+1))
		ok(children[i].Start())
	}
	for _, child := range children {
		equal(t, child.Wait(), nil)
	}
	s := New(dir)
	defer func() { ok(s.Close()) }()
	var got []string
	for _, event := range must(s.Events("shared", 1)) {
		got = append(got, event.Told.Text)
	}
	slices.Sort(got)
	slices.Sort(want)
	equal(t, got, want)
}

func TestWatchSeesAnotherProcess(t *testing.T) {
	s := with(t)
	changed := s.Watch(t.Context())
	for range 2 {
		ok(contributor(s.dir).Run())
		<-changed
	}
	select {
	case <-changed:
		t.Error("a signal with no append")
	case <-time.After(250 * time.Millisecond):
	}
}

func TestReadingMakesNothing(t *testing.T) {
	parent := t.TempDir()
	s := New(filepath.Join(parent, "store"))
	equal(t, must(s.Runs(0)), nil)
	_, err := s.Find("a")
	equal(t, err.Error(), unknownRun("a").Error())
	equal(t, len(must(os.ReadDir(parent))), 0)
}

func TestEverythingIsPrivateAndDurable(t *testing.T) {
	s := with(t, "a")
	must(s.Lock("a")).Release()
	must(os.Stat(s.LogDir("a")))
	ok(filepath.Walk(s.dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		return err
	}))
	equal(t, must(query(s, only[string], "SELECT journal_mode || synchronous FROM pragma_journal_mode, pragma_synchronous")), []string{"wal2"})
}

func TestAnOlderStoreIsUpgradedAndANewerOneRefused(t *testing.T) {
	dir := with(t, "a").dir
	today := migrations
	migrations = append(slices.Clone(today), "ALTER TABLE runs ADD COLUMN later TEXT DEFAULT 'added'")
	newer := New(dir)
	err := newer.Check()
	migrations = today
	ok(err)
	equal(t, must(query(newer, only[string], "SELECT later FROM runs")), []string{"added"})
	ok(newer.Close())
	refused(t, New(dir).Check(), "newer muster", "upgrade")
}

func TestDamageIsNamedAndLeftAlone(t *testing.T) {
	for name, damage := range map[string]func([]byte) []byte{
		"emptied":     func([]byte) []byte { return []byte{} },
		"cut short":   func(b []byte) []byte { return b[:len(b)/2] },
		"overwritten": func(b []byte) []byte { return bytes.Repeat([]byte("x"), len(b)) },
		"a page lost": func(b []byte) []byte { clear(b[4096:8192]); return b },
	} {
		t.Run(name, func(t *testing.T) {
			s := with(t, "a")
			ok(s.Close())
			path := database(s.dir)
			damaged := damage(must(os.ReadFile(path)))
			ok(os.WriteFile(path, damaged, 0o600))
			s = New(s.dir)
			refused(t, errors.Join(s.Check(), s.Close()), "is damaged", "safe on git refs", "mv ")
			equal(t, bytes.Equal(must(os.ReadFile(path)), damaged), true)
		})
	}
}

func TestAFullDiskLosesOnlyTheAppend(t *testing.T) {
	s := with(t, "a")
	must(s.db.Exec("PRAGMA max_page_count = 30")) // SQLite then fails as it does with no space left.
	large := told("2", strings.Repeat("x", 1<<20))
	refused(t, add(s, "a", large...), "full disk", "safe on git refs", "muster resume")
	equal(t, must(s.Count("a")), 1)
	must(s.db.Exec("PRAGMA max_page_count = 1000"))
	ok(add(s, "a", large...))
}
