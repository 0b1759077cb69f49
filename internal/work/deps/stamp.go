package deps

import (
	"maps"
	"time"

	"golang.org/x/sys/unix"
)

// stamps are the files of a copy, by path, as they were when their content was known.
type stamps map[string]stamp

// A stamp shows any edit, since no program can set a file's ctime. Its inode shows that folders were swapped.
type stamp struct {
	Inode uint64
	Ctime int64
	Sum   uint32
}

func stampOf(stat *unix.Stat_t, sum uint32) stamp { return stamp{stat.Ino, stat.Ctim.Nano(), sum} }

// waitForTick waits for the clock of dir's file system to tick, so that the next edit gets
// a later ctime than any stamp. If that takes long, it forgets the newest stamps instead.
func (s stamps) waitForTick(dir string) {
	var newest int64
	for _, file := range s {
		newest = max(newest, file.Ctime)
	}
	var stat unix.Stat_t
	for range 20 {
		if unix.Stat(dir, &stat) != nil || unix.Chmod(dir, uint32(stat.Mode)&permissions) != nil || unix.Stat(dir, &stat) != nil { //nolint:unconvert // Mode is narrower on macOS.
			break
		}
		if stat.Ctim.Nano() > newest {
			return
		}
		time.Sleep(time.Millisecond)
	}
	maps.DeleteFunc(s, func(_ string, file stamp) bool { return file.Ctime >= stat.Ctim.Nano() })
}
