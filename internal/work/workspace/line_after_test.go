package workspace

import "testing"

func TestLineAfter(t *testing.T) {
	w := newWorld(t)
	from := w.user.Commit("Before", files{"f": "a\nb\nc\nd\ne\nf\ng\n"})
	to := w.user.Commit("After", files{"f": "top\n@@ -1 +1 @@\na\nnew\nb\nC\ne\ng\nend\n"})
	var got []int
	for line := 1; line <= 7; line++ {
		got = append(got, must(w.repo.LineAfter(t.Context(), from+":f", to+":f", line)))
	}
	w.is("where each line is", got, []int{3, 5, 0, 0, 7, 0, 8})
}
