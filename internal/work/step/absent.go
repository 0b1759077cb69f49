package step

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"muster/internal/core/lists"
	"muster/internal/work/check"
	"muster/internal/work/detect"
	"muster/internal/work/paths"
)

var (
	// absenceLine matches a line of output which says that something is not there.
	absenceLine = regexp.MustCompile(`(?im)^.*(no such file|cannot (open|find|load)|can't open|could not (open|find|read)|not found|not exist|no module named).*$`)
	// copesLine matches a line by which a program only mentions what it does without.
	copesLine = regexp.MustCompile(`(?i)\b(warn(ing)?|info|notice|debug|defaults?|skipp\w+|ignor\w+|optional|falling back)\b`)
	// nameInLine matches a word that is in quotes, or has a dot or a slash. Plain words are often the names of folders by chance.
	nameInLine = regexp.MustCompile(`['"]([\w./-]+)['"]|([\w-]*[./][\w./-]*\w)`)
)

// noteFilesOfCheckout notes in a failure the files that it misses, and that the person's checkout has outside git.
func (t *try) noteFilesOfCheckout(ctx context.Context, w *worktree, ran *check.Result) {
	if ran.Passed() {
		return
	}
	names := namesMissed(ran.Start + "\n" + ran.Output)
	if len(names) == 0 {
		return
	}
	untracked, _ := t.Repo.Untracked(ctx) // The failure stands without this hint.
	ran.OnlyInCheckout = lists.Filter(untracked, func(file string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return t.isMeantBy(name, file) }) &&
			!paths.Exists(filepath.Join(w.Dir, file)) && !detect.IsDependencyFolder(os.DirFS(t.Repo.Root), file)
	})
}

func namesMissed(output string) (names []string) {
	for _, line := range slices.DeleteFunc(absenceLine.FindAllString(output, 100), copesLine.MatchString) {
		for _, found := range nameInLine.FindAllStringSubmatch(line, 20) {
			names = lists.Union(names, strings.TrimLeft(strings.ReplaceAll(path.Clean(found[1]+found[2]), "../", ""), "/"))
		}
	}
	return names
}

// isMeantBy reports whether a name, as a command in any folder or an import would write it, leads to a file or into a folder of the checkout.
func (t *try) isMeantBy(name, file string) bool {
	endsIn := func(whole, end string) bool { return strings.HasSuffix("/"+whole, "/"+end) }
	module := strings.ReplaceAll(name, ".", "/") + ".py"
	return endsIn(file, name) || endsIn(file, module) || endsIn(file, name+".js") || paths.Below(name, file) && paths.Exists(filepath.Join(t.Repo.Root, name))
}
