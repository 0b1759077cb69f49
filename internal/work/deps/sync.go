package deps

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"muster/internal/core/lists"
	"muster/internal/work/paths"
)

var errDamaged = errors.New("it has changed since it was listed")

// syncer makes the folder to match an index, as rsync would: it deletes what is extra, and copies
// what is missing or has changed out of the folder from.
type syncer struct {
	index
	from, to string
	// built says to include what was made from the project's source.
	built bool
	// before says which files in to can be trusted without reading them, and after is the same for the next sync.
	before, after stamps

	rewriter rewriter
	workers  workers
	mu       sync.Mutex // guards after
}

// sync brings the roots and all below them up to date, and returns the stamps of their files.
func (s *syncer) sync(ctx context.Context, roots []string) (stamps, error) {
	roots, err := outermost(roots)
	if err != nil {
		return nil, err
	}
	s.rewriter, s.workers, s.after = newRewriter(s.Origin, s.to), newWorkers(ctx), make(stamps, len(s.Nodes))
	for _, path := range roots {
		if s.wanted(path) != nil {
			if err := makeParents(s.to, path); err != nil {
				return nil, err
			}
		}
	}
	return s.after, s.workers.each(lists.Filter(roots, func(path string) bool { return paths.Reachable(s.to, path) }), s.syncPath)
}

// wanted returns what should be at path, or nil for nothing.
func (s *syncer) wanted(path string) *node {
	if n := s.Nodes[path]; n != nil && (s.built || !n.Built) {
		return n
	}
	return nil
}

func (s *syncer) syncPath(path string) error {
	want, full := s.wanted(path), s.to+"/"+path
	stat, err := lstat(full)
	if ignoreMissing(err) != nil {
		return err
	}
	exists := err == nil
	if exists && !s.isCurrent(path, want, &stat) {
		if err := paths.RemoveAll(full); err != nil {
			return err
		}
		exists = false
	}
	switch {
	case want == nil:
		return nil
	case want.is(unix.S_IFDIR):
		return s.syncFolder(path, want, exists)
	case want.is(unix.S_IFLNK):
		if exists {
			return nil
		}
		if err := os.Symlink(s.rewriter.link(want.Target), full); err != nil {
			return err
		}
		return setAttributes(full, want)
	case want.Moves:
		return copyFile(s.from+"/"+path, full, want, s.rewriter)
	case !exists:
		if err := copyFile(s.from+"/"+path, full, want, nil); err != nil {
			return err
		}
		if stat, err = lstat(full); err != nil {
			return err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.after[path] = stampOf(&stat, want.Sum)
	return nil
}

// isCurrent reports whether what is at path is as the index wants it, and so may stay.
func (s *syncer) isCurrent(path string, want *node, stat *unix.Stat_t) bool {
	have := nodeOf(stat)
	switch {
	case want == nil || want.Moves:
		return false
	case want.is(unix.S_IFDIR):
		return have.is(unix.S_IFDIR)
	case want.is(unix.S_IFLNK):
		target, _ := os.Readlink(s.to + "/" + path)
		return target == s.rewriter.link(want.Target)
	}
	return have.Mode == want.Mode && have.Size == want.Size && have.Mtime == want.Mtime &&
		stat.Nlink == 1 && s.before[path] == stampOf(stat, want.Sum)
}

func (s *syncer) syncFolder(path string, want *node, exists bool) (err error) {
	full := s.to + "/" + path
	var present []string
	if exists {
		makeWritable(full)
		present, err = readNames(full)
	} else {
		err = os.Mkdir(full, 0o700)
	}
	if err != nil {
		return err
	}
	children := slices.Compact(slices.Sorted(slices.Values(slices.Concat(present, want.Children))))
	if err := s.workers.each(children, func(name string) error { return s.syncPath(path + "/" + name) }); err != nil {
		return err
	}
	return setAttributes(full, want)
}

// copyFile shares blocks where the file system can, but never the file. A rewriter, if given, changes the paths in the content.
// A source that is missing or has another size, as after a power cut or a cleaner of old files, is errDamaged.
func copyFile(from, to string, want *node, r rewriter) error {
	source, err := open(from)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s: %w", from, errDamaged)
	} else if err != nil {
		return err
	}
	defer source.Close()
	if info, err := source.Stat(); err != nil || info.Size() != want.Size {
		return fmt.Errorf("%s: %w", from, errDamaged)
	}
	var content io.Reader = source
	if r != nil {
		text, err := io.ReadAll(source)
		if err != nil {
			return err
		}
		content = strings.NewReader(r.text(string(text)))
	}
	err = create(to, func(file io.Writer) error {
		_, err := io.Copy(file, content)
		return err
	})
	if err != nil {
		return err
	}
	return setAttributes(to, want)
}
