package records

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"muster/internal/core/settings"
	"muster/internal/core/text"
)

// ProjectPath is the file that holds the project's state.
const ProjectPath = "project.yaml"

// The files in an artifacts folder that all runs share.
const (
	logFile     = "context/decision-log.md"
	lessonsFile = "context/lessons-learned.md"
	contextFile = "context/project-context.md"
	issuesFile  = "context/known-issues.md"
	reviewFile  = "reviews/final-review.md"
)

// Files are those of one commit.
type Files struct {
	Paths []string
	// Read returns a file's bytes, or "" if there is none.
	Read func(path string) string
	// Folders is the setting `artifacts`, with any {slug} still in it.
	Folders string
}

// folders is where memory is looked for. A repository in which muster writes none may still have some by hand.
func (f Files) folders() string {
	if f.Folders == settings.NoArtifacts {
		return settings.Defaults().Artifacts
	}
	return f.Folders
}

// find returns the file of that name in each artifacts folder, in any letter case.
func (f Files) find(name string) (found []string) {
	pattern := regexp.MustCompile("(?i)^" + strings.ReplaceAll(regexp.QuoteMeta(path.Join(f.folders(), name)), `\{slug\}`, "[^/]+") + "$")
	for _, file := range f.Paths {
		if strings.EqualFold(path.Base(file), path.Base(name)) && pattern.MatchString(file) {
			found = append(found, file)
		}
	}
	return found
}

// spelt returns a path in the letter case that the commit has it in.
func (f Files) spelt(file string) string {
	if i := slices.IndexFunc(f.Paths, func(other string) bool { return strings.EqualFold(other, file) }); i >= 0 && !slices.Contains(f.Paths, file) {
		return f.Paths[i]
	}
	return file
}

// text returns a file's text, or "" if it holds none.
func (f Files) text(file string) string {
	if raw := f.Read(file); isText(raw) {
		return text.Decode([]byte(raw))
	}
	return ""
}

// isText is false of a file that git keeps encrypted, or somewhere else.
func isText(raw string) bool {
	return !text.HasAnyPrefix(raw, "\x00GITCRYPT", "version https://git-lfs")
}

// MemoryGlobs match the files whose deleted lines tell what a person has taken out of the repository's memory.
func (f Files) MemoryGlobs() []string {
	folders := strings.ReplaceAll(text.EscapeGlob(f.folders()), `\{slug\}`, "*")
	return []string{path.Join(folders, logFile), path.Join(folders, lessonsFile)}
}
