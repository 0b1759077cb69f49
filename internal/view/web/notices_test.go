package web

import (
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestNoticesComeFromAnywhereAndExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var given notices
		var givers sync.WaitGroup
		for i := range 200 {
			givers.Go(func() { given.add(strconv.Itoa(i / 2)) })
		}
		givers.Wait()
		if got := given.current(); len(got) != 100 {
			t.Errorf("%d of 100 notices are shown", len(got))
		}
		time.Sleep(noticeLife + time.Second)
		if got := given.current(); got != nil {
			t.Errorf("old notices are shown: %q", got)
		}
	})
}
