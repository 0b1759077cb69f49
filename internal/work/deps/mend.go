package deps

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync"

	"golang.org/x/sys/unix"
)

var errDamaged = errors.New("it has changed since it was listed")

// mender makes paths in the tree to what an index says, with files from the tree from.
type mender struct {
	index
	from, to string
	built    bool
	// before says which files in to can be trusted without reading them.
	before stamps

	move    move
	workers crew
	mu      sync.Mutex
	after   stamps
}

func (m *mender) mend(ctx context.Context, paths []string) (stamps, error) {
	paths, err := outermost(paths)
	if err != nil {
		return nil, err
	}
	m.move, m.workers, m.after = newMove(m.Origin, m.to), newCrew(ctx), make(stamps, len(m.Nodes))
	for _, path := range paths {
		if m.wanted(path) != nil {
			if err := makeParents(m.to, path); err != nil {
				return nil, err
			}
		}
	}
	return m.after, m.workers.each(slices.DeleteFunc(paths, func(path string) bool { return !reachable(m.to, path) }), m.path)
}

func (m *mender) wanted(path string) *node {
	if n := m.Nodes[path]; n != nil && (m.built || !n.Built) {
		return n
	}
	return nil
}

func (m *mender) path(path string) error {
	want, full := m.wanted(path), m.to+"/"+path
	stat, err := lstat(full)
	if ignoreMissing(err) != nil {
		return err
	}
	have, exists := nodeOf(&stat), err == nil
	if exists && !m.holds(path, want, &stat) {
		if err := remove(full); err != nil {
			return err
		}
		exists = false
	}
	switch {
	case want == nil:
		return nil
	case want.is(unix.S_IFDIR):
		return m.folder(path, want, exists, have)
	case want.is(unix.S_IFLNK):
		if exists {
			return nil
		}
		if err := os.Symlink(m.move.link(want.Target), full); err != nil {
			return err
		}
		return setMtime(full, want)
	case want.Moves:
		return m.moved(path, want)
	case !exists:
		if err := copyFile(m.from+"/"+path, full, want); err != nil {
			return err
		}
		if stat, err = lstat(full); err != nil {
			return err
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.after[path] = stampOf(&stat, want.Sum)
	return nil
}

// holds reports whether what is at path may stay.
func (m *mender) holds(path string, want *node, stat *unix.Stat_t) bool {
	have := nodeOf(stat)
	switch {
	case want == nil || want.Moves:
		return false
	case want.is(unix.S_IFDIR):
		return have.is(unix.S_IFDIR)
	case want.is(unix.S_IFLNK):
		target, _ := os.Readlink(m.to + "/" + path)
		return target == m.move.link(want.Target)
	}
	return have.Mode == want.Mode && have.Size == want.Size && have.Mtime == want.Mtime &&
		stat.Nlink == 1 && m.before[path] == stampOf(stat, want.Sum)
}

func (m *mender) folder(path string, want *node, exists bool, have node) (err error) {
	full, children := m.to+"/"+path, want.Children
	if exists {
		if have.Mode&0o700 != 0o700 {
			unlock(full)
		}
		if children, err = names(full); !slices.Equal(children, want.Children) {
			children = slices.Compact(slices.Sorted(slices.Values(slices.Concat(children, want.Children))))
		}
	} else {
		err = os.Mkdir(full, 0o700)
	}
	if err != nil {
		return err
	}
	if err := m.workers.each(children, func(name string) error { return m.path(path + "/" + name) }); err != nil {
		return err
	}
	stat, err := lstat(full)
	if have = nodeOf(&stat); err != nil || have.Mode == want.Mode && have.Mtime == want.Mtime {
		return err
	}
	return setAttributes(full, want)
}

// moved writes a text file with its new worktree's name in it.
func (m *mender) moved(path string, want *node) error {
	content, err := os.ReadFile(m.from + "/" + path)
	if err = intact(m.from+"/"+path, int64(len(content)), want, err); err != nil {
		return err
	}
	err = create(m.to+"/"+path, func(to *os.File) error {
		_, err := to.WriteString(m.move.text(string(content)))
		return err
	})
	if err != nil {
		return err
	}
	return setAttributes(m.to+"/"+path, want)
}

// copyFile shares blocks where the file system can, but never the file.
func copyFile(from, to string, want *node) error {
	source, err := open(from)
	if err != nil {
		return intact(from, 0, want, err)
	}
	defer source.Close()
	err = create(to, func(to *os.File) error {
		size, err := io.Copy(to, source)
		if err != nil {
			return err
		}
		return intact(from, size, want, nil)
	})
	if err != nil {
		return err
	}
	return setAttributes(to, want)
}

// intact notices a source that a power cut or a cleaner of old files has damaged.
func intact(path string, size int64, want *node, err error) error {
	if errors.Is(err, fs.ErrNotExist) || err == nil && size != want.Size {
		return fmt.Errorf("%s: %w", path, errDamaged)
	}
	return err
}
