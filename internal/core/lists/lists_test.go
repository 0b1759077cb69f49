package lists

import (
	"slices"
	"strconv"
	"testing"
)

func TestArgumentsAreLeftAlone(t *testing.T) {
	backing := []int{1, 2, 3, 9}
	items, odd := backing[:3], func(n int) bool { return n%2 == 1 }
	for name, c := range map[string]struct{ got, want []int }{
		"Filter":  {Filter(items, odd), []int{1, 3}},
		"Union":   {Union(items, 2, 4, 4), []int{1, 2, 3, 4}},
		"Without": {Without(items, 1), []int{2, 3}},
		"Newest":  {Newest(items, 5), []int{1, 2, 3}},
		"backing": {backing, []int{1, 2, 3, 9}},
	} {
		if !slices.Equal(c.got, c.want) {
			t.Errorf("%s: got %v, want %v", name, c.got, c.want)
		}
	}
	if Map(nil, strconv.Itoa) != nil || !slices.Equal(Map(items, strconv.Itoa), []string{"1", "2", "3"}) {
		t.Error("Map must keep the order, and give nil for no items")
	}
}
