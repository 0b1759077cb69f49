package brief

import "testing"

func TestAFolderCostsABriefOneShortLine(t *testing.T) {
	j := typo()
	without := Write(j, Memory{})
	j.Folder = "apps/shop\n## Orders"
	with := Write(j, Memory{})
	holds(t, with, `"apps/shop\n## Orders"`)
	if more := len(with) - len(without); more > 100+len(j.Folder) {
		t.Errorf("%d bytes more", more)
	}
}
