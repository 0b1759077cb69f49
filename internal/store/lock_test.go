package store

import (
	"context"
	"os"
	"os/exec"
	"sync"
	"testing"
	"time"
)

func TestARunHasOneOwner(t *testing.T) {
	s := with(t)
	equal(t, s.Locked("a"), false)
	lock := must(s.Lock("a"))
	_, err := s.Lock("a")
	equal(t, err, ErrLocked)
	equal(t, []bool{s.Locked("a"), s.Locked("b")}, []bool{true, false})

	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	equal(t, s.WaitUnlocked(ctx, "a"), context.DeadlineExceeded)

	lock.Release()
	next := must(s.Lock("a"))
	defer next.Release()
	lock.Release()
	equal(t, s.Locked("a"), true)
}

func TestAChildHoldsTheLockOfAKilledOwner(t *testing.T) {
	s := with(t)
	lock := must(s.Lock("a"))
	child := exec.Command("cat")
	child.ExtraFiles = []*os.File{lock.File()}
	stdin := must(child.StdinPipe())
	ok(child.Start())
	ok(lock.File().Close()) // As the owner's death does.
	equal(t, s.Locked("a"), true)
	ok(stdin.Close())
	ok(s.WaitUnlocked(t.Context(), "a"))
	must(s.Lock("a")).Release()
	ok(child.Wait())
}

func TestThoseWhoCheckAreNeverTakenForOwners(t *testing.T) {
	s := with(t)
	must(s.Lock("free")).Release()
	ctx, stop := context.WithCancel(t.Context())
	var checks sync.WaitGroup
	defer checks.Wait()
	defer stop()
	for range 4 {
		checks.Go(func() {
			for ctx.Err() == nil {
				s.Locked("wanted")
				equal(t, s.Locked("free"), false)
			}
		})
	}
	for range 500 {
		must(s.Lock("wanted")).Release()
	}
}
