package run

import (
	"slices"
	"strings"
)

func filter[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func count[T any](items []T, matches func(T) bool) (n int) {
	for _, item := range items {
		if matches(item) {
			n++
		}
	}
	return n
}

// last returns the last item that matches, or nil.
func last[T any](items []*T, matches func(*T) bool) *T {
	for _, item := range slices.Backward(items) {
		if matches(item) {
			return item
		}
	}
	return nil
}

// newest returns the last n items.
func newest[T any](items []T, n int) []T { return items[max(0, len(items)-n):] }

// union returns a new list: list, then whatever of more it lacks.
func union(list []string, more ...string) []string {
	joined := slices.Clone(list)
	for _, item := range more {
		if !slices.Contains(joined, item) {
			joined = append(joined, item)
		}
	}
	return joined
}

// sameWords reports whether two texts differ only in case and spacing.
func sameWords(a, b string) bool {
	return slices.EqualFunc(strings.Fields(a), strings.Fields(b), strings.EqualFold)
}
