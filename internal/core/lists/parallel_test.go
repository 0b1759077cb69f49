package lists_test

import (
	"slices"
	"strconv"
	"testing"

	"muster/internal/core/lists"
)

func TestMapParallelKeepsTheOrderOfAnyNumberOfItems(t *testing.T) {
	var items []int
	for n := range 70 {
		if got := lists.MapParallel(items, strconv.Itoa); got == nil || !slices.Equal(got, lists.Map(items, strconv.Itoa)) {
			t.Errorf("%d items: %q", n, got)
		}
		items = append(items, n)
	}
}
