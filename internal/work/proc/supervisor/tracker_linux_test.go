package supervisor

import "testing"

// A process chooses its own name, and must not be able to pose as another's child.
func FuzzParseStat(f *testing.F) {
	f.Add("odd) S 1 1 (\n")
	f.Fuzz(func(t *testing.T, name string) {
		parseStat([]byte(name))
		if parent, group := parseStat([]byte("9 (" + name + ") S 12 34 56 0")); parent != 12 || group != 34 {
			t.Errorf("%q: got parent %d and group %d", name, parent, group)
		}
	})
}
