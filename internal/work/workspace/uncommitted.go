package workspace

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"muster/internal/core/text"
	"muster/internal/core/triage"
	"muster/internal/work/paths"
)

// UncommittedLinesError reports files in which an author's edits cannot be separated from instructions that the user has not committed.
type UncommittedLinesError struct {
	// Files are left out of the checkpoint. Lines are the user's, and come from Sources.
	Files, Sources, Lines []string
	// Where says on which private ref the author's version is.
	Where string
}

func (e *UncommittedLinesError) Error() string {
	return fmt.Sprintf("Your edits of %s were left out (%s). They repeat or replace lines of %s that the user has not committed, "+
		"and that must stay off the branch. Make the edits again without these lines, in any wording:\n%s",
		text.List(e.Files, maxListed), e.Where, text.List(e.Sources, maxListed), strings.Join(e.Lines[:min(len(e.Lines), 20)], "\n"))
}

func (e *UncommittedLinesError) add(file, source string, lines ...string) {
	once := func(all *[]string, one string) {
		if one != "" && !slices.Contains(*all, one) {
			*all = append(*all, one)
		}
	}
	once(&e.Files, file)
	once(&e.Sources, source)
	for _, line := range lines {
		once(&e.Lines, strings.TrimSpace(line))
	}
}

// withhold saves on a ref the files in which an author's edits are mixed with the user's, and keeps them out of later checkpoints.
func (w *Worktree) withhold(ctx context.Context, mixed *UncommittedLinesError, checkpoint, ref string) (err error) {
	if mixed.Where, _, err = w.setFilesAside(ctx, mixed.Files, checkpoint, ref); err != nil {
		return err
	}
	w.state.NotOverlaid = append(w.state.NotOverlaid, subtract(mixed.Sources, w.state.NotOverlaid)...)
	w.addNotice(fmt.Sprintf("an edit of %s was left out of the change, as it is mixed with lines of %s that are not committed (%s)",
		text.List(mixed.Files, maxListed), text.List(mixed.Sources, maxListed), mixed.Where))
	return w.markNotWork(mixed.Files)
}

// uncommittedInstructions are the lines that Files gain between two commits: what the user has written in instruction files and not committed.
type uncommittedInstructions struct {
	From  string   `json:"from"`
	To    string   `json:"to"`
	Files []string `json:"files"`
}

// uncommittedLine is one line of uncommittedInstructions. words is its words, joined by spaces.
type uncommittedLine struct {
	source, text, words string
	// distinctive is set on a line that nobody would write by chance.
	distinctive bool
}

// words leaves out punctuation, so that a line is known again in a list, a patch or a comment, or wrapped anew.
func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func (w *Worktree) uncommittedLines(ctx context.Context) (all []uncommittedLine, err error) {
	u := w.state.Uncommitted
	patch, err := w.repo.git.withEnv("GIT_LITERAL_PATHSPECS=1").withConfig("core.quotePath=false").output(ctx,
		append([]string{"diff-tree", "-r", "--patch", "--unified=0", "--no-renames", "--output-indicator-new=>", u.From, u.To, "--"}, u.Files...)...)
	source, isCode := "", false
	for line := range strings.Lines(patch) {
		if name, ok := strings.CutPrefix(line, "+++ "); ok {
			source = strings.TrimPrefix(strings.Trim(name, "\"\t\n"), "b/")
			isCode = !triage.IsProse(source) && !slices.Contains([]string{".json", ".jsonc", ".toml", ".yaml", ".yml", ".txt"}, path.Ext(source))
		} else if text, ok := strings.CutPrefix(line, ">"); ok {
			text = strings.TrimSpace(text)
			if strings.HasPrefix(text, "```") && triage.IsProse(source) {
				isCode = !isCode
			} else if parts := words(text); len(parts) > 0 {
				// Scripts and examples are full of lines that any author would write.
				joined := strings.Join(parts, " ")
				sentence := !isCode && (len(parts) >= 3 && len(joined) >= 15 || len(joined) >= 30)
				key := slices.ContainsFunc(parts, func(word string) bool { return len(word) >= 16 && strings.ContainsAny(word, "0123456789") })
				all = append(all, uncommittedLine{source: source, text: text, words: joined, distinctive: sentence || key})
			}
		}
	}
	return all, err
}

// findUncommittedLines adds to mixed the changed files that have gained a distinctive line of the user's, or all the lines of one of their files.
func (w *Worktree) findUncommittedLines(ctx context.Context, changed []string, mixed *UncommittedLinesError) error {
	if len(w.state.Uncommitted.Files) == 0 || len(changed) == 0 {
		return nil
	}
	usersLines, err := w.uncommittedLines(ctx)
	if err != nil {
		return err
	}
	for _, file := range changed {
		content, ok := readText(filepath.Join(w.Dir, file))
		if !ok || !paths.Reachable(w.Dir, file) {
			continue
		}
		found := copiedLines(usersLines, file, string(content))
		if len(found) == 0 {
			continue
		}
		before, _, err := w.repo.ReadFile(ctx, w.state.Commit, file)
		if err != nil {
			return err
		}
		had := " " + strings.Join(words(before), " ") + " "
		for _, line := range found {
			if strings.Contains(had, " "+line.words+" ") {
				continue
			}
			// One line is enough to withhold a file, and the error quotes only the first few.
			if len(mixed.Lines) >= 20 && slices.Contains(mixed.Files, file) {
				break
			}
			// A line that the project has committed somewhere is no secret.
			if w.repo.git.run(ctx, "grep", "--quiet", "--fixed-strings", "-e", line.text, w.state.Uncommitted.From, "--") != nil {
				mixed.add(file, line.source, line.text)
			}
		}
	}
	return ctx.Err()
}

// copiedLines returns those of the user's lines that count as copied into a file.
func copiedLines(usersLines []uncommittedLine, file, content string) []uncommittedLine {
	whole, vocabulary, all := map[string]bool{}, map[string]bool{}, []string{""}
	for line := range strings.Lines(content) {
		parts := words(line)
		whole[strings.Join(parts, " ")], all = true, append(all, parts...)
		for _, word := range parts {
			vocabulary[word] = true
		}
	}
	flowing, partly := strings.Join(all, " ")+" ", map[string]bool{}
	var found []uncommittedLine
	for _, line := range usersLines {
		mayHold := line.distinctive && !slices.ContainsFunc(strings.Fields(line.words), func(word string) bool { return !vocabulary[word] })
		if whole[line.words] || mayHold && strings.Contains(flowing, " "+line.words+" ") {
			found = append(found, line)
		} else {
			partly[line.source] = true
		}
	}
	return slices.DeleteFunc(found, func(line uncommittedLine) bool {
		moved := line.source == file && triage.IsProse(file)
		return !line.distinctive && !moved && partly[line.source]
	})
}

// overlaidFile is a tracked file that an author is shown with the user's uncommitted edits in it.
type overlaidFile struct {
	Committed []byte `json:"committed"`
	Shown     []byte `json:"shown"`
}

// removeUsersEdits takes the user's uncommitted edits out of the overlaid files again, and leaves the author's.
// It returns those of the changed files that still hold some of the user's.
func (w *Worktree) removeUsersEdits(ctx context.Context, changed []string) (mixed UncommittedLinesError, err error) {
	for _, file := range slices.Sorted(maps.Keys(w.state.OverlayEdited)) {
		versions, name := w.state.OverlayEdited[file], filepath.Join(w.Dir, file)
		edited, ok := readText(name)
		if !ok || !slices.Contains(changed, file) || !paths.Reachable(w.Dir, file) {
			continue
		}
		merged, clean, err := w.mergeLines(ctx, lines(versions.Shown), lines(edited), lines(versions.Committed))
		if err != nil {
			return mixed, err
		}
		content := []byte(strings.Join(merged, ""))
		if slices.Equal(merged, lines(versions.Committed)) {
			content = versions.Committed
		}
		if !clean || json.Valid(edited) && !json.Valid(content) {
			mixed.add(file, file, subtract(lines(versions.Shown), lines(versions.Committed))...)
			continue
		}
		delete(w.state.OverlayEdited, file)
		if err := cmp.Or(os.WriteFile(name, content, 0o666), w.save()); err != nil {
			return mixed, err
		}
	}
	err = w.findUncommittedLines(ctx, changed, &mixed)
	return mixed, err
}
