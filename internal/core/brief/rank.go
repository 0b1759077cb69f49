package brief

import (
	"cmp"
	"slices"
	"strings"

	"muster/internal/core/text"
)

// rank sorts items by the words that they share with a subject, where a word
// that few items have weighs most. On a tie the newer comes first.
func rank[T any](items []T, subject string, textOf func(T) string) (related, rest []T) {
	wanted := map[string]bool{}
	for _, stem := range stems(subject) {
		wanted[stem] = true
	}
	shared, itemsWith := make([][]string, len(items)), map[string]int{}
	for i, item := range items {
		shared[i] = slices.DeleteFunc(stems(textOf(item)), func(stem string) bool { return !wanted[stem] })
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

const commonWords = " the and for with that this from not are was has have its into when then than but all any each can must should will use add fix make "

// stems returns the words of s that are not too common, once each and without their endings, so that "saves" matches "saving".
func stems(s string) (found []string) {
	for _, word := range text.Words(s) {
		if len(word) < 3 || strings.Contains(commonWords, " "+word+" ") {
			continue
		}
		for _, ending := range []string{"s", "ing", "ed", "e"} {
			if stem := strings.TrimSuffix(word, ending); len(stem) >= 3 {
				word = stem
			}
		}
		found = append(found, word)
	}
	slices.Sort(found)
	return slices.Compact(found)
}
