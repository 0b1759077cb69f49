package brief

import (
	"cmp"
	"slices"

	"muster/internal/core/text"
)

// rank sorts items by the words that they share with a subject, where a word
// that few items have weighs most. On a tie the newer comes first.
func rank[T any](items []T, subject string, textOf func(T) string) (related, rest []T) {
	wanted := map[string]bool{}
	for _, stem := range text.Stems(subject) {
		wanted[stem] = true
	}
	shared, itemsWith := make([][]string, len(items)), map[string]int{}
	for i, item := range items {
		shared[i] = slices.DeleteFunc(text.Stems(textOf(item)), func(stem string) bool { return !wanted[stem] })
		for _, stem := range shared[i] {
			itemsWith[stem]++
		}
	}
	order, scores := make([]int, len(items)), make([]float64, len(items))
	for i := range items {
		order[i] = i
		for _, stem := range shared[i] {
			scores[i] += 1 / float64(itemsWith[stem])
		}
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Or(cmp.Compare(scores[j], scores[i]), j-i) })
	for _, i := range order {
		if scores[i] > 0 {
			related = append(related, items[i])
		} else {
			rest = append(rest, items[i])
		}
	}
	return related, rest
}
