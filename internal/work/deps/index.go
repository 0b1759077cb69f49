package deps

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"muster/internal/core/lists"
	"muster/internal/work/paths"
)

// largestText bounds the files that are read whole, to be searched for their worktree's path.
const largestText = 16 << 20

// index describes some paths of a worktree and all below them.
type index struct {
	// Origin is that worktree's path: as it was given, and with its links resolved.
	Origin [2]string
	Nodes  map[string]*node
}

// node is a folder, a file or a link.
type node struct {
	Mode        uint32
	Size, Mtime int64
	Children    []string // a folder's, in order
	Target      string   // a link's
	Sum         uint32   // of a file's content
	// Moves says that a file is text that holds the origin's path, which each copy needs rewritten.
	Moves bool
	// Built says that the node was made from the project's source.
	Built bool
}

func nodeOf(stat *unix.Stat_t) node {
	return node{Mode: uint32(stat.Mode), Size: stat.Size, Mtime: stat.Mtim.Nano()} //nolint:unconvert // Mode is narrower on macOS.
}

func (n *node) is(kind uint32) bool { return n.Mode&unix.S_IFMT == kind }

// buildIndex lists the roots in dir and all below them, without reading a file.
// It leaves out what is missing, behind a link, or a FIFO, socket or device.
func buildIndex(ctx context.Context, dir string, roots []string) (index, error) {
	x := index{Origin: [2]string{filepath.Clean(dir), paths.Real(dir)}, Nodes: map[string]*node{}}
	roots, err := outermost(roots)
	if err != nil {
		return x, err
	}
	var mu sync.Mutex
	var visit func(path string) error
	workers := newWorkers(ctx)
	visit = func(path string) error {
		full := dir + "/" + path
		stat, err := lstat(full)
		n := nodeOf(&stat)
		switch {
		case err != nil:
		case n.is(unix.S_IFDIR):
			if n.Children, err = readNames(full); err == nil {
				err = workers.each(n.Children, func(name string) error { return visit(path + "/" + name) })
			}
		case n.is(unix.S_IFLNK):
			n.Target, err = os.Readlink(full)
		case !n.is(unix.S_IFREG):
			return nil
		}
		if err != nil {
			return ignoreMissing(err)
		}
		mu.Lock()
		defer mu.Unlock()
		x.Nodes[path] = &n
		return nil
	}
	return x, workers.each(lists.Filter(roots, func(path string) bool { return paths.Reachable(dir, path) }), visit)
}

// size is about what a copy takes on disk.
func (x index) size() (size int64) {
	const block = 4096
	for _, n := range x.Nodes {
		size += (n.Size + block - 1) / block * block
	}
	return size
}

// files returns the regular files, in order.
func (x index) files() []string {
	return lists.Filter(slices.Sorted(maps.Keys(x.Nodes)), func(path string) bool { return x.Nodes[path].is(unix.S_IFREG) })
}

// findMentions sets Moves on the files that hold the origin's path.
func (x index) findMentions(ctx context.Context, dir string) error {
	defer x.dropStaleBytecode()
	return newWorkers(ctx).each(x.files(), func(path string) error {
		// A checkout may have a name as common as /app, which a library's code has for other reasons.
		if _, inside, _ := strings.Cut(path, "/site-packages/"); strings.Contains(inside, "/") && !strings.HasSuffix(path, "/direct_url.json") {
			return nil
		}
		return x.readFile(dir, path, io.Discard)
	})
}

// copyToDraft copies the files of the worktree dir into a draft, and returns the stamps of the originals.
// An original with several hard links is replaced by a copy.
func (x index) copyToDraft(ctx context.Context, dir string, draft *cacheFolder) (stamps, error) {
	defer x.dropStaleBytecode()
	var mu sync.Mutex
	found := stamps{}
	return found, newWorkers(ctx).each(x.files(), func(path string) error {
		n, original, cached := x.Nodes[path], dir+"/"+path, draft.in(filesFolder)+"/"+path
		stat, err := lstat(original)
		if err := cmp.Or(err, os.MkdirAll(filepath.Dir(cached), 0o700)); err != nil {
			return err
		}
		if err := create(cached, func(to io.Writer) error { return x.readFile(dir, path, to) }); err != nil {
			return err
		}
		if stat.Nlink > 1 {
			unshared := filepath.Dir(cached) + "/" + rand.Text()
			if copyFile(cached, unshared, n, nil) != nil || os.Rename(unshared, original) != nil {
				return paths.RemoveAll(unshared) // The original gets no stamp, so the next sync replaces it.
			}
			if stat, err = lstat(original); err != nil {
				return err
			}
		}
		mu.Lock()
		defer mu.Unlock()
		found[path] = stampOf(&stat, n.Sum)
		return nil
	})
}

// readFile writes a file's content to to, and sets its node's Sum and Moves.
func (x index) readFile(dir, path string, to io.Writer) error {
	file, err := open(dir + "/" + path)
	if err != nil {
		return err
	}
	defer file.Close()
	n, sum := x.Nodes[path], crc32.NewIEEE()
	var content io.Reader = file
	if n.Size <= largestText {
		whole := bytes.NewBuffer(make([]byte, 0, n.Size+bytes.MinRead))
		if _, err := whole.ReadFrom(file); err != nil {
			return err
		}
		n.Moves, content = mentionsOrigin(whole.Bytes(), x.Origin), whole
	}
	size, err := io.Copy(io.MultiWriter(to, sum), content)
	if n.Sum = sum.Sum32(); err == nil && size != n.Size {
		err = &fs.PathError{Op: "read", Path: file.Name(), Err: errors.New("it is still being written")}
	}
	return err
}
