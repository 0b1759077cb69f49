package deps

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"muster/internal/work/paths"

	"github.com/google/go-cmp/cmp"
)

type world struct {
	*testing.T
	Store
	root string
}

func newWorld(t *testing.T) world {
	t.Parallel()
	root := paths.Real(t.TempDir())
	t.Cleanup(func() { _ = paths.RemoveAll(root) })
	return world{t, Store{filepath.Join(root, "store")}, root}
}

func (w world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// sh runs a script in a worktree, which it makes if need be.
func (w world) sh(tree, script string) string {
	w.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = w.tree(tree)
	out, err := cmd.CombinedOutput()
	if err != nil {
		w.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func (w world) tree(name string) string {
	dir := filepath.Join(w.root, name)
	w.must(os.MkdirAll(dir, 0o755))
	return dir
}

func (w world) save(key, tree string, kept Kept) {
	w.Helper()
	w.must(w.Keep(w.Context(), key, w.tree(tree), kept))
}

func (w world) restore(key, tree string, use Use, built bool) {
	w.Helper()
	if _, ok, err := w.Lend(w.Context(), key, w.tree(tree), use, built); !ok || err != nil {
		w.Fatalf("restore %s to %s: %v, %v", key, tree, ok, err)
	}
}

// describe lists all in a folder that a copy must keep.
func describe(dir string) (lines []string) {
	_ = filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		line := strings.TrimPrefix(path, dir)
		switch {
		case err != nil:
			line += err.Error()
		case info.Mode().IsRegular():
			content, _ := os.ReadFile(path)
			line += fmt.Sprintf(" %v %v %q", info.Mode(), info.ModTime(), content)
		case info.IsDir():
			line += fmt.Sprintf(" %v %v", info.Mode(), info.ModTime())
		default:
			target, _ := os.Readlink(path)
			line += " -> " + target
		}
		lines = append(lines, line)
		return nil
	})
	return lines
}

func (w world) wantFiles(want []string, path string) {
	w.Helper()
	if diff := cmp.Diff(want, describe(filepath.Join(w.root, path))); diff != "" {
		w.Errorf("%s differs:\n%s", path, diff)
	}
}

func (w world) stamp(path string) stamp {
	w.Helper()
	stat, err := lstat(filepath.Join(w.root, path))
	w.must(err)
	return stampOf(&stat, 0)
}

func (w world) count(kinds ...string) (n int) {
	for _, f := range w.folders() {
		if slices.Contains(kinds, f.kind) {
			n++
		}
	}
	return n
}

var modules = Kept{Folders: []string{"lib"}}

const install = `mkdir -p lib/a lib/b lib/empty lib/locked; cd lib
	echo one >a/index; echo two >b/index; touch -t 198510260815 a/index b/index
	echo still >untouched; echo run >tool; chmod 755 tool; ln -s a link; ln -s nowhere dangling
	echo fixed >locked/file; chmod 444 locked/file; chmod 555 locked`

func TestNoEditSurvivesARestore(t *testing.T) {
	for name, edit := range map[string]string{
		"none":                    ":",
		"same size and mtime":     "echo ONE >a/index; touch -r b/index a/index",
		"swapped folders":         "mv a c; mv b a; mv c b",
		"extras":                  "mkdir -p new/deep; touch new/deep/file a/extra; mkfifo pipe; chmod 500 new/deep",
		"deletions":               "rm -r a link empty",
		"modes":                   "chmod 644 tool; chmod 500 a; chmod 755 locked",
		"kinds":                   "rm -r a tool link; touch a; mkdir tool link",
		"a link in a folder's":    "rm -r a; ln -s ../../outside a",
		"a link in a file's":      "rm tool; ln -s ../../outside/index tool",
		"another target":          "rm link; ln -s b link",
		"a hard link":             "ln a/index ../../hard",
		"in a read-only folder":   "chmod 755 locked; rm -f locked/file; touch locked/other; chmod 555 locked",
		"the whole folder a link": "cd ..; mv lib gone; ln -s ../outside lib",
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.sh("outside", "echo mine >index")
			w.sh("first", install)
			want, outside := describe(w.root+"/first/lib"), describe(w.root+"/outside")
			w.save("key", "first", modules)
			untouched := w.stamp("first/lib/untouched")

			// The copy that was saved, one that was restored, and one that is restored again in place.
			for _, step := range [][2]string{{"first", "second"}, {"second", "third"}, {"third", "third"}} {
				w.sh(step[0], "rm -f ../hard; cd lib; "+edit)
				if step[0] != step[1] {
					w.must(Store{w.Dir}.Return(w.tree(step[0])))
				}
				w.restore("key", step[1], Agent, false)
				w.sh(".", "echo changed >>hard")
				w.wantFiles(want, step[1]+"/lib")
				if name != "the whole folder a link" && w.stamp(step[1]+"/lib/untouched") != untouched {
					t.Errorf("%s got a new copy of a file that nobody touched", step[1])
				}
			}
			w.wantFiles(outside, "outside")
		})
	}
}

func TestARoomNeverGetsAnAgentsCopy(t *testing.T) {
	w := newWorld(t)
	w.sh("agent", install)
	w.save("key", "agent", modules)
	agents := w.stamp("agent/lib/untouched")
	w.restore("key", "agent", Room, false)
	rooms := w.stamp("agent/lib/untouched")
	w.must(w.Return(w.tree("agent")))
	w.restore("key", "room", Room, false)
	w.restore("key", "other room", Room, false)
	if rooms == agents || w.stamp("room/lib/untouched") != rooms || w.count(string(Agent)) != 1 {
		t.Error("a room got an agent's copy, or not the room's")
	}
}

func TestACopyThatARoomInstalledServesTheNextRoom(t *testing.T) {
	w := newWorld(t)
	if _, ok, err := w.Lend(t.Context(), "key", w.tree("room"), Room, false); ok || err != nil {
		t.Fatalf("got %v, %v from an empty store", ok, err)
	}
	w.sh("room", install)
	w.save("key", "room", modules)
	installed := w.stamp("room/lib/untouched")
	w.must(w.Return(w.tree("room")))
	w.restore("key", "next", Room, false)
	if w.stamp("next/lib/untouched") != installed {
		t.Error("the room's copy was not used")
	}
}

func TestAReplacedEntryUpdatesOlderSpares(t *testing.T) {
	w := newWorld(t)
	w.sh("old", install)
	w.save("key", "old", modules)
	w.must(w.Return(w.tree("old")))
	w.sh("new", install+"; echo ONE >a/index; touch -r b/index a/index")
	w.save("key", "new", Kept{Folders: modules.Folders, Tree: "new", Repeat: true})
	w.restore("key", "next", Agent, false)
	w.wantFiles(describe(w.root+"/new/lib"), "next/lib")
	if kept, ok := w.Look("key"); !ok || kept.Tree != "new" || !kept.Repeat || w.count(kindEntry) != 1 {
		t.Errorf("got %+v, in %d entries", kept, w.count(kindEntry))
	}
}

func TestWhatWasBuiltComesOnlyWhenAskedFor(t *testing.T) {
	w := newWorld(t)
	w.sh("first", "mkdir -p web/lib/cache dist/lib; touch web/lib/file web/lib/cache/page dist/app dist/lib/file .pnp.cjs; mkfifo web/lib/pipe")
	w.save("key", "first", Kept{Folders: []string{"web/lib/", "dist/lib", ".pnp.cjs", "absent"}, Built: []string{"dist", "web/lib/cache"}})
	for built, want := range map[bool]string{
		false: "./.pnp.cjs ./dist/lib/file ./dist/own ./web/lib/file",
		true:  "./.pnp.cjs ./dist/app ./dist/lib/file ./web/lib/cache/page ./web/lib/file",
	} {
		tree := fmt.Sprint(built)
		w.sh(tree, "mkdir dist; touch dist/own absent")
		w.restore("key", tree, Room, built)
		if got := strings.Join(strings.Fields(w.sh(tree, "find . ! -type d | LC_ALL=C sort")), " "); got != want {
			t.Errorf("with built %v: got %s", built, got)
		}
	}
}

func TestSavingEndsAnInstallersHardLinks(t *testing.T) {
	w := newWorld(t)
	w.sh("first", "echo shared >../cache; mkdir lib; ln ../cache lib/file")
	w.save("key", "first", modules)
	if got := w.sh("first", "cat lib/file; echo edit >lib/file; cat ../cache"); got != "shared\nshared\n" {
		t.Errorf("got %q", got)
	}
}

func TestPathsStayInsideTheWorktree(t *testing.T) {
	w := newWorld(t)
	for _, path := range []string{"", ".", "..", "../x", "/etc", ".git/hooks"} {
		if err := w.Keep(t.Context(), "key", w.tree("first"), Kept{Folders: []string{path}}); err == nil {
			t.Errorf("%q was kept", path)
		}
	}
	w.sh("first", "mkdir -p web/lib ../outside/lib; touch web/lib/file ../outside/lib/mine")
	outside := describe(w.root + "/outside")
	w.save("key", "first", Kept{Folders: []string{"web/lib"}})
	w.sh("first", "rm -r web; ln -s ../outside web")
	w.must(w.Return(w.tree("first")))
	if _, ok, err := w.Lend(t.Context(), "key", w.tree("first"), Agent, false); ok || err == nil {
		t.Errorf("got %v, %v behind a link", ok, err)
	}
	w.wantFiles(outside, "outside")
}

func TestADamagedEntryIsNoEntry(t *testing.T) {
	for _, damage := range []string{"rm files/lib/tool", ": >files/lib/tool", "echo junk >index", "rm label"} {
		t.Run(damage, func(t *testing.T) {
			w := newWorld(t)
			w.sh("first", install)
			w.save("key", "first", modules)
			w.sh("store", "cd entry-*; "+damage)
			_, restored, err := w.Lend(t.Context(), "key", w.tree("second"), Agent, false)
			if _, found := w.Look("key"); restored || found || err != nil || w.sh("second", "ls") != "" {
				t.Errorf("restored %v, found %v, error %v", restored, found, err)
			}
		})
	}
}

func TestAnInterruptedSaveLeavesNothing(t *testing.T) {
	w := newWorld(t)
	w.sh("first", install)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := w.Keep(ctx, "key", w.tree("first"), modules); !errors.Is(err, context.Canceled) || len(w.folders()) > 0 {
		t.Errorf("got %v, and %d folders", err, len(w.folders()))
	}
}

func TestTheLeastRecentlyUsedGoesFirst(t *testing.T) {
	w := newWorld(t)
	w.sh("first", install)
	for i := range maxEntries + 1 {
		w.save(fmt.Sprint(i), "first", modules)
		w.restore("0", "user", Agent, false)
	}
	for i := range maxEntries + 1 {
		if _, ok := w.Look(fmt.Sprint(i)); ok == (i == 1) {
			t.Errorf("entry %d is there: %v", i, ok)
		}
	}
	for i := range maxSpares + 2 {
		w.restore("0", fmt.Sprint(i), Agent, false)
	}
	for i := range maxSpares + 2 {
		w.must(w.Return(w.tree(fmt.Sprint(i))))
	}
	if got := w.count(string(Agent)); got != maxSpares {
		t.Errorf("got %d spares", got)
	}
}

func TestWhatIsTooLargeIsNotKept(t *testing.T) {
	w := newWorld(t)
	w.sh("first", install)
	w.save("small", "first", modules)
	w.must(os.Truncate(w.root+"/first/lib/tool", diskLimit))
	w.save("large", "first", modules)
	w.must(w.Return(w.tree("first")))
	if _, ok := w.Look("small"); !ok || len(w.folders()) != 1 {
		t.Errorf("got %d folders", len(w.folders()))
	}
}

func TestCleanFreesAllThatIsNotInUse(t *testing.T) {
	w := newWorld(t)
	w.must(errors.Join(w.Clean(), w.Return(w.tree("first"))))
	w.sh("first", install)
	w.save("key", "first", modules)
	w.restore("key", "second", Room, false)
	w.must(w.Return(w.tree("first")))
	killed, err := w.newDraft()
	w.must(err)
	killed.unlock()

	reading, _ := w.openEntry(digest("key"))
	w.must(w.Clean())
	if left := w.sh("store", "ls"); left != filepath.Base(reading.path)+"\n" {
		t.Errorf("left: %s", left)
	}
	reading.unlock()
	w.must(w.Clean())
	if _, err := os.Stat(w.Dir); err == nil {
		t.Error("the store is still there")
	}
}

func TestOnlyACacheThatLayUnusedIsAbandoned(t *testing.T) {
	w := newWorld(t)
	w.sh("first", install)
	stores := []Store{{w.root + "/stores/old"}, {w.root + "/stores/recent"}}
	for _, s := range stores {
		w.must(s.Keep(t.Context(), "key", w.tree("first"), modules))
	}
	w.sh("stores", "touch -t 202001010000 old")
	w.must(stores[1].CleanAbandoned())
	if left := w.sh("stores", "ls"); left != "recent\n" {
		t.Errorf("left: %s", left)
	}
}

func TestUsersAtOnceEachGetAnExactCopyOrNone(t *testing.T) {
	w := newWorld(t)
	w.sh("first", install)
	want := describe(w.root + "/first/lib")
	var users sync.WaitGroup
	for i := range 4 {
		dir := w.tree(fmt.Sprint(i))
		users.Go(func() {
			for round := range 15 {
				_, ok, err := w.Lend(t.Context(), "key", dir, Agent, false)
				if !ok {
					err = errors.Join(err, Copy(t.Context(), w.root+"/first", dir, modules.Folders))
				}
				w.wantFiles(want, fmt.Sprint(i, "/lib"))
				if !ok || round%4 == i {
					err = errors.Join(err, w.Keep(t.Context(), "key", dir, modules))
				}
				err = errors.Join(err, os.WriteFile(dir+"/lib/tool", []byte("odd\n"), 0o600), w.Return(dir))
				if round%5 == i {
					err = errors.Join(err, w.Clean())
				}
				if err != nil {
					t.Error(err)
				}
			}
		})
	}
	users.Wait()
}

func TestRestoringTouchesOnlyItsOwnFolders(t *testing.T) {
	w := newWorld(t)
	w.sh("first", install+"; mkdir ../vendor; echo old >../vendor/file")
	w.save("new", "first", modules)
	w.save("old", "first", Kept{Folders: []string{"lib", "vendor"}})
	w.sh("first", "echo committed >vendor/file")
	w.restore("new", "first", Agent, false)
	if got := w.sh("first", "cat vendor/file"); got != "committed\n" {
		t.Errorf("got %q", got)
	}
}

func TestTheProjectsOwnCodeIsFoundAmongItsDependencies(t *testing.T) {
	w := newWorld(t)
	w.sh("first", `site=.venv/lib/python3/site-packages; mkdir -p $site/own-1.dist-info $site/linked-1.dist-info
		echo one >own.py; cp own.py $site; echo two >other.py; echo TWO >$site/other.py
		echo 'own.py,,' >$site/own-1.dist-info/RECORD; echo 'other.py,,' >$site/linked-1.dist-info/RECORD
		echo '{"url": "file://'$PWD'", "dir_info": {}}' >$site/own-1.dist-info/direct_url.json
		echo '{"url": "file://'$PWD'", "dir_info": {"editable": true}}' >$site/linked-1.dist-info/direct_url.json`)
	holds := func() bool { return HoldsCopies(w.tree("first"), []string{".venv"}, []string{"own.py", "other.py"}) }
	if !holds() {
		t.Error("the copy was not found")
	}
	w.must(DropOwnPackages(w.tree("first"), []string{".venv"}))
	if left := w.sh("first", "ls .venv/lib/*/*"); holds() || left != "linked-1.dist-info\nother.py\n" {
		t.Errorf("left: %s", left)
	}
}
