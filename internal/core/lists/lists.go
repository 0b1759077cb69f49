// Package lists has what package slices lacks. No function here changes its arguments.
package lists

import "slices"

// Map returns what convert makes of each item, or nil if there are none.
func Map[T, U any](items []T, convert func(T) U) []U {
	converted := slices.Grow([]U(nil), len(items))
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}

// FlatMap joins the lists that expand makes of the items.
func FlatMap[T, U any](items []T, expand func(T) []U) []U {
	return slices.Concat(Map(items, expand)...)
}

// Filter returns the items to keep.
func Filter[T any](items []T, keep func(T) bool) (kept []T) {
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// Count returns how many items match.
func Count[T any](items []T, matches func(T) bool) (n int) {
	for _, item := range items {
		if matches(item) {
			n++
		}
	}
	return n
}

// Last returns the last item that matches, or nil.
func Last[T any](items []*T, matches func(*T) bool) *T {
	for _, item := range slices.Backward(items) {
		if matches(item) {
			return item
		}
	}
	return nil
}

// Newest returns the last n items.
func Newest[T any](items []T, n int) []T { return items[max(0, len(items)-n):] }

// Union returns the items, and then whatever of more they lack.
func Union[T comparable](items []T, more ...T) []T {
	all := slices.Clone(items)
	for _, item := range more {
		if !slices.Contains(all, item) {
			all = append(all, item)
		}
	}
	return all
}

// Unique returns each item once, where it first stands.
func Unique[T comparable](items []T) []T { return Union(nil, items...) }

// Without returns the items that are not unwanted.
func Without[T comparable](items []T, unwanted ...T) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return slices.Contains(unwanted, item) })
}
