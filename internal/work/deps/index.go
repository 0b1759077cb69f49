package deps

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// largestText bounds the files that are read whole, to be searched for their worktree's name.
const largestText = 16 << 20

// index describes some paths of a worktree and all below them.
type index struct {
	// Origin is that worktree, as it was named and without links.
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
	// Moves says that a file is text that names the origin.
	Moves bool
	// Built says that it was made from the project's source.
	Built bool
}

func nodeOf(stat *unix.Stat_t) node {
	return node{Mode: uint32(stat.Mode), Size: stat.Size, Mtime: stat.Mtim.Nano()} //nolint:unconvert // Mode is narrower on macOS.
}

func (n *node) is(kind uint32) bool { return n.Mode&unix.S_IFMT == kind }

// list indexes paths without reading a file. It leaves out what is missing, behind a link, or a FIFO, socket or device.
func list(ctx context.Context, dir string, paths []string) (index, error) {
	x := index{Origin: [2]string{filepath.Clean(dir), realPath(dir)}, Nodes: map[string]*node{}}
	paths, err := outermost(paths)
	if err != nil {
		return x, err
	}
	var mu sync.Mutex
	var visit func(path string) error
	workers := newCrew(ctx)
	visit = func(path string) error {
		full := dir + "/" + path
		stat, err := lstat(full)
		n := nodeOf(&stat)
		switch {
		case err != nil:
		case n.is(unix.S_IFDIR):
			if n.Children, err = names(full); err == nil {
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
	return x, workers.each(slices.DeleteFunc(paths, func(path string) bool { return !reachable(dir, path) }), visit)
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
func (x index) files() (paths []string) {
	for path, n := range x.Nodes {
		if n.is(unix.S_IFREG) {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

// inspect finds the files of a checkout that name it.
func (x index) inspect(ctx context.Context, dir string) error {
	defer x.dropStaleBytecode()
	return newCrew(ctx).each(x.files(), func(path string) error {
		// A checkout may have a name as common as /app, which a library's code has for other reasons.
		if _, inside, _ := strings.Cut(path, "/site-packages/"); strings.Contains(inside, "/") && !strings.HasSuffix(path, "/direct_url.json") {
			return nil
		}
		return x.read(dir, path, io.Discard)
	})
}

// store copies the files into a draft, and returns the stamps of those in dir.
func (x index) store(ctx context.Context, dir string, work *folder) (stamps, error) {
	defer x.dropStaleBytecode()
	made := map[string]bool{}
	files := x.files()
	for _, path := range files {
		if parent := filepath.Dir(path); !made[parent] {
			made[parent] = true
			if err := os.MkdirAll(filepath.Join(work.in(filesFolder), parent), 0o700); err != nil {
				return nil, err
			}
		}
	}
	var mu sync.Mutex
	found := stamps{}
	return found, newCrew(ctx).each(files, func(path string) error {
		n, original, pristine := x.Nodes[path], dir+"/"+path, work.in(filesFolder)+"/"+path
		stat, err := lstat(original)
		if err != nil {
			return err
		}
		if err := create(pristine, func(to *os.File) error { return x.read(dir, path, to) }); err != nil {
			return err
		}
		if stat.Nlink > 1 {
			// From the same folder, so that workers do not queue for one.
			own := filepath.Dir(pristine) + "/" + rand.Text()
			if copyFile(pristine, own, n) != nil || os.Rename(own, original) != nil {
				return remove(own) // With no stamp, it is replaced before it is lent.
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

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// read passes a file on, and notes in its node what it holds.
func (x index) read(dir, path string, to io.Writer) error {
	file, err := open(dir + "/" + path)
	if err != nil {
		return err
	}
	defer file.Close()
	n, sum := x.Nodes[path], crc32.NewIEEE()
	var content io.Reader = file
	if n.Size <= largestText {
		buffer, _ := buffers.Get().(*bytes.Buffer)
		defer buffers.Put(buffer)
		buffer.Reset()
		if _, err := buffer.ReadFrom(file); err != nil {
			return err
		}
		n.Moves, content = namesOrigin(buffer.Bytes(), x.Origin), buffer
	}
	size, err := io.Copy(io.MultiWriter(to, sum), content)
	if n.Sum = sum.Sum32(); err == nil && size != n.Size {
		err = &fs.PathError{Op: "read", Path: file.Name(), Err: errors.New("it is still being written")}
	}
	return err
}
