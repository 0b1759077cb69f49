package brief

import (
	"fmt"

	"muster/internal/core/lists"
	"muster/internal/core/run"
)

// MaxDiffsBytes bounds the diffs of all the attempts in a brief. Each has an equal share.
const MaxDiffsBytes = 100_000

// finalists shows the attempts to choose among, and nothing of their authors: not even a summary, which would give a model away.
func (b brief) finalists() string {
	finalists := b.Context.Finalists
	var table, failures []string
	for _, f := range finalists {
		for _, ran := range f.RivalTests {
			table = append(table, fmt.Sprintf("attempt %d %s", f.Attempt, ran))
			failures = append(failures, introduced(fmt.Sprintf("Attempt %d, with the tests of attempt %d:", f.Attempt, ran.Of), quoteMaterial(clipMiddle(ran.Output, maxOutputBytes))))
		}
	}
	const caution = "This is evidence, and no verdict. A failure may show a case that the code misses, or only a test that depends on its own attempt's names or wording."
	return join(join(lists.Map(finalists, finalist)...),
		section("Each attempt's tests, run on the others", introduced(caution, quoteMaterial(bullets(table))), join(failures...)))
}

func finalist(f run.Finalist) string {
	line := "Its diff:"
	if f.Clipped {
		line = "The start of its diff; read " + f.DiffPath() + " for the rest:"
	}
	return section(fmt.Sprint("Attempt ", f.Attempt),
		introduced(fmt.Sprintf("Changed files (%d; +%d −%d lines):", len(f.Change.Files), f.Change.Added, f.Change.Removed), quoteMaterial(bulletsWithin(f.Change.Files, maxFilesBytes))),
		introduced("It deletes or skips tests, or changes what a check runs:", quoteMaterial(bulletsWithin(f.Change.Weakened, maxFilesBytes))),
		introduced("It adds large or binary files:", quoteMaterial(bulletsWithin(f.Change.Bulky, maxFilesBytes))),
		introduced("What muster ran:", quoteMaterial(bulletsWithin(lists.Map(f.Checks, describeCheck), maxFilesBytes), labelled("- ", f.WithoutFix))),
		when(len(f.Checks) == 0, "No check has run on it, so assume nothing about whether it builds or works."),
		introduced(line, quoteMaterial(f.Diff)),
	)
}
