package proc

import (
	"slices"
	"strings"
)

// Getenv returns a variable of env. Where it is set twice the last value counts, as it does for a child.
func Getenv(env []string, name string) string {
	for _, pair := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value
		}
	}
	return ""
}
