package deps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

const permissions = 0o7777

// crew shares out work that may itself hand out more.
type crew struct {
	ctx  context.Context
	busy chan struct{}
}

func newCrew(ctx context.Context) crew {
	return crew{ctx, make(chan struct{}, min(runtime.GOMAXPROCS(0), 8))}
}

// each gives half of what is left to a worker whenever one is idle, so neighbours mostly stay together.
func (c crew) each(names []string, do func(string) error) (err error) {
	var helpers sync.WaitGroup
	var mu sync.Mutex
	var failed error
	for ; len(names) > 0 && err == nil; names = names[1:] {
		if len(names) > 1 {
			select {
			case c.busy <- struct{}{}:
				share := names[len(names)/2:]
				names = names[:len(names)/2]
				helpers.Go(func() {
					err := c.each(share, do)
					<-c.busy
					mu.Lock()
					defer mu.Unlock()
					failed = cmp.Or(failed, err)
				})
			default:
			}
		}
		if err = c.ctx.Err(); err == nil {
			err = do(names[0])
		}
	}
	helpers.Wait()
	return cmp.Or(err, failed)
}

// outermost cleans paths, and leaves out those inside another.
func outermost(paths []string) (outer []string, err error) {
	all := map[string]bool{}
	for _, path := range paths {
		path = filepath.Clean(path)
		if !filepath.IsLocal(path) || path == "." || within(path, ".git") {
			return nil, fmt.Errorf("%q is not a path among a worktree's files", path)
		}
		all[path] = true
	}
	for path := range all {
		parent := filepath.Dir(path)
		for parent != "." && !all[parent] {
			parent = filepath.Dir(parent)
		}
		if parent == "." {
			outer = append(outer, path)
		}
	}
	slices.Sort(outer)
	return outer, nil
}

func within(path, folder string) bool { return path == folder || strings.HasPrefix(path, folder+"/") }

// reachable reports whether all above path in dir is a folder, and no link.
func reachable(dir, path string) bool {
	parent := filepath.Dir(filepath.Clean(path))
	if parent == "." {
		return true
	}
	info, err := os.Lstat(filepath.Join(dir, parent))
	return err == nil && info.IsDir() && reachable(dir, parent)
}

func makeParents(dir, path string) error {
	if reachable(dir, path) {
		return nil
	}
	parent := filepath.Dir(path)
	if err := makeParents(dir, parent); err != nil {
		return err
	}
	err := os.Mkdir(filepath.Join(dir, parent), 0o777)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s is not a folder, so it cannot hold %s", parent, path)
	}
	return err
}

func realPath(dir string) string {
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		return resolved
	}
	return filepath.Clean(dir)
}

func lstat(path string) (stat unix.Stat_t, err error) {
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		err = unix.Lstat(path, &stat)
	}
	return stat, named("lstat", path, err)
}

func names(folder string) ([]string, error) {
	file, err := open(folder)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	found, err := file.Readdirnames(-1)
	slices.Sort(found)
	return found, err
}

// open neither follows a link nor waits for a FIFO that has taken a file's place.
func open(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
}

func create(path string, fill func(*os.File) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL|unix.O_NONBLOCK, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(fill(file), file.Close())
}

func setAttributes(path string, want *node) error {
	if err := unix.Chmod(path, want.Mode&permissions); err != nil {
		return named("chmod", path, err)
	}
	return setMtime(path, want)
}

func setMtime(path string, want *node) error {
	mtime := unix.NsecToTimespec(want.Mtime)
	return named("set the time of", path, unix.UtimesNanoAt(unix.AT_FDCWD, path, []unix.Timespec{mtime, mtime}, unix.AT_SYMLINK_NOFOLLOW))
}

func named(op, path string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: path, Err: err}
}

// unlock lets a folder's owner change it. If that fails, so does the change.
func unlock(path string) {
	if info, err := os.Lstat(path); err == nil && info.IsDir() && info.Mode()&0o700 != 0o700 {
		_ = os.Chmod(path, info.Mode()|0o700)
	}
}

// remove deletes read-only folders too. It mostly waits for the disk, so it has more workers than there are cores.
func remove(path string) error {
	return crew{context.Background(), make(chan struct{}, 16)}.remove(path)
}

func (c crew) remove(path string) error {
	if ignoreMissing(os.Remove(path)) == nil {
		return nil
	}
	unlock(path)
	children, _ := names(path) // RemoveAll says why anything is left.
	_ = c.each(children, func(name string) error { return c.remove(path + "/" + name) })
	return os.RemoveAll(path)
}
