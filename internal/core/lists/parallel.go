package lists

import (
	"runtime"
	"sync"
)

// MapParallel is Map on all cores, for a convert that only computes. Its result is never nil.
func MapParallel[T, U any](items []T, convert func(T) U) []U {
	converted, cores := make([]U, len(items)), runtime.GOMAXPROCS(0)
	var all sync.WaitGroup
	for first := range min(cores, len(items)) {
		all.Go(func() {
			for i := first; i < len(items); i += cores {
				converted[i] = convert(items[i])
			}
		})
	}
	all.Wait()
	return converted
}
