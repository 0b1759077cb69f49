package store

import (
	"bytes"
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
	s, err := Open(dir)
	if err != nil {
		return err
	}
	if err := s.Create("shared", "", time.Now(), nil); err != nil && !errors.Is(err, ErrTaken) {
		return err
	}
	number, err := s.NextDecision(0)
	for after := 0; err == nil; after++ {
		if err := s.Append("shared", after, events(strconv.Itoa(number)), Extra{}); !errors.Is(err, ErrMoved) {
			return errors.Join(err, s.Close())
		}
	}
	return err
}

func contributor(dir string) *exec.Cmd {
	cmd := exec.Command(os.Args[0])
	cmd.Env, cmd.Stdout = append(os.Environ(), "STORE_TEST_DIR="+dir), os.Stderr
	return cmd
}

func events(texts ...string) (all [][]byte) {
	for _, text := range texts {
		all = append(all, []byte(text))
	}
	return all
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
	s := must(Open(filepath.Join(t.TempDir(), "odd ?#%20 name")))
	t.Cleanup(func() { _ = s.Close() })
	for i, id := range ids {
		ok(s.Create(id, "request of "+id, time.Unix(int64(i), 0), events("1")))
	}
	return s
}

func TestALogGrowsOnlyFromItsEnd(t *testing.T) {
	s := with(t, "a", "b")
	equal(t, s.Create("a", "", time.Now(), nil), ErrTaken)
	ok(s.Append("a", 1, events("2", "3"), Extra{}))
	for _, stale := range []int{2, 4} {
		equal(t, s.Append("a", stale, events("x"), Extra{Lessons: []string{"x"}}), ErrMoved)
	}
	ok(s.Close())

	s = must(OpenExisting(s.dir))
	defer func() { ok(s.Close()) }()
	equal(t, must(s.Events("a", 1)), events("2", "3"))
	equal(t, must(s.Events("a", 3)), nil)
	equal(t, must(s.Count("b")), 1)
	equal(t, must(s.Request("b")), "request of b")
	equal(t, must(s.Lessons()), nil)
	_, err := s.Events("c", 0)
	refused(t, err, `"c"`)
	refused(t, s.Append("c", 0, events("1"), Extra{}), `"c"`)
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
	done := &Summary{Status: "done", JSON: []byte("{}")}
	ok(s.Append("done", 1, nil, Extra{Summary: done}))
	ok(s.Append("waiting", 1, nil, Extra{Summary: &Summary{Status: "waiting"}}))
	ok(s.Append("revised", 1, nil, Extra{Summary: done}))
	ok(s.Append("revised", 1, events("2"), Extra{}))

	equal(t, must(s.Runs(1)), []Row{{ID: "revised", Created: time.Unix(2, 0)}})
	equal(t, must(s.Runs(0))[2], Row{ID: "done", Created: time.Unix(0, 0), Summary: done})
	equal(t, must(s.Unfinished()), []string{"revised", "waiting"})
	equal(t, must(s.Total()), 3)
}

func TestDecisions(t *testing.T) {
	s := with(t, "a")
	equal(t, []int{must(s.NextDecision(0)), must(s.NextDecision(7)), must(s.NextDecision(2))}, []int{1, 8, 9})
	ok(s.Append("a", 1, nil, Extra{Decisions: []Decision{{"D-999", []byte("old")}, {"D-1000", []byte("b")}, {"D-999", []byte("new")}}}))
	equal(t, must(s.Decisions()), []Decision{{"D-999", []byte("new")}, {"D-1000", []byte("b")}})
}

func TestLessonsNeitherRepeatNorComeBack(t *testing.T) {
	s := with(t, "a", "b")
	ok(s.Append("a", 1, nil, Extra{Lessons: []string{"Run the linter.", "Never test", " . "}}))
	ok(s.Forget(2))
	ok(s.Append("b", 1, nil, Extra{Lessons: []string{"run  the\nLINTER !", "never test.", "Pin versions"}}))
	equal(t, must(s.Lessons()), []Lesson{{1, "Run the linter.", "a"}, {3, "Pin versions", "b"}})
	if s.Forget(4) == nil {
		t.Error("dropped a lesson that does not exist")
	}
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
	s := must(OpenExisting(dir))
	defer func() { ok(s.Close()) }()
	got := must(s.Events("shared", 0))
	slices.SortFunc(got, bytes.Compare)
	slices.Sort(want)
	equal(t, got, events(want...))
}

func TestWatchSeesAnotherProcess(t *testing.T) {
	s := with(t)
	changed := s.Watch(t.Context())
	for range 2 {
		mark, _ := os.ReadFile(s.signalPath())
		ok(contributor(s.dir).Run())
		equal(t, bytes.Equal(mark, must(os.ReadFile(s.signalPath()))), false)
		<-changed
	}
	select {
	case <-changed:
		t.Error("a signal with no append")
	case <-time.After(250 * time.Millisecond):
	}
}

func TestWatchSeesAWriterThatDiedBeforeItsSignal(t *testing.T) {
	t.Parallel()
	s := with(t, "a")
	changed := s.Watch(t.Context())
	must(s.db.Exec("INSERT INTO events (run, n, json) VALUES (1, 2, '2')"))
	select {
	case <-changed:
	case <-time.After(time.Minute):
		t.Error("no signal")
	}
}

func TestOpenExistingMakesNothing(t *testing.T) {
	parent := t.TempDir()
	_, err := OpenExisting(filepath.Join(parent, "store"))
	equal(t, err, ErrNoStore)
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
	newer, err := Open(dir)
	migrations = today
	ok(err)
	equal(t, must(query(newer, only[string], "SELECT later FROM runs")), []string{"added"})
	ok(newer.Close())
	_, err = Open(dir)
	refused(t, err, "newer muster", "upgrade")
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
			s, err := Open(s.dir)
			if err == nil {
				err = errors.Join(s.Check(), s.Close())
			}
			refused(t, err, "is damaged", "safe on git refs", "mv ")
			equal(t, bytes.Equal(must(os.ReadFile(path)), damaged), true)
		})
	}
}

func TestAFullDiskLosesOnlyTheAppend(t *testing.T) {
	s := with(t, "a")
	must(s.db.Exec("PRAGMA max_page_count = 30")) // SQLite then fails as it does with no space left.
	large := events("2", strings.Repeat("x", 1<<20))
	refused(t, s.Append("a", 1, large, Extra{}), "full disk", "safe on git refs", "muster resume")
	equal(t, must(s.Events("a", 0)), events("1"))
	must(s.db.Exec("PRAGMA max_page_count = 1000"))
	ok(s.Append("a", 1, large, Extra{}))
}

func BenchmarkOpenAppendClose(b *testing.B) {
	first := with(b, "a")
	ok(first.Close())
	for after := 1; b.Loop(); after++ {
		s := must(Open(first.dir))
		ok(s.Append("a", after, events("{}"), Extra{}))
		ok(s.Close())
	}
}

func BenchmarkList(b *testing.B) {
	for _, runs := range []int{10, 1000} {
		s := with(b)
		for i := range runs {
			id := strconv.Itoa(i)
			ok(s.Create(id, strings.Repeat("x", 50_000), time.Now(), nil))
			ok(s.Append(id, 0, events("{}"), Extra{Summary: &Summary{Status: "done", JSON: make([]byte, 2000)}}))
		}
		b.Run(strconv.Itoa(runs), func(b *testing.B) {
			for b.Loop() {
				must(s.Runs(20))
				must(s.Unfinished())
				must(s.Total())
			}
		})
	}
}
