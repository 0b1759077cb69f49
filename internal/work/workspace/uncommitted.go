package workspace

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"muster/internal/core/text"
	"muster/internal/core/triage"
)

// PrivateLinesError reports files in which an author's edits cannot be parted from instructions that the user has not committed.
type PrivateLinesError struct {
	// Files are left out of the checkpoint. Lines are the user's, and come from Sources.
	Files, Sources, Lines []string
	// Where says on which private ref the author's version is.
	Where string
}

func (e *PrivateLinesError) Error() string {
	return fmt.Sprintf("Your edits of %s were left out (%s). They repeat or replace lines of %s that the user has not committed, "+
		"and that must stay off the branch. Make the edits again without these lines, in any wording:\n%s",
		text.List(e.Files, maxListed), e.Where, text.List(e.Sources, maxListed), strings.Join(e.Lines[:min(len(e.Lines), 20)], "\n"))
}

func (e *PrivateLinesError) add(file, source string, lines ...string) {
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

// withhold keeps the author's version of mixed files on a ref, and out of later checkpoints.
func (w *Worktree) withhold(ctx context.Context, mixed *PrivateLinesError, checkpoint, ref string) (err error) {
	if mixed.Where, _, err = w.setFilesAside(ctx, mixed.Files, checkpoint, ref); err != nil {
		return err
	}
	w.state.Unlent = append(w.state.Unlent, lacking(mixed.Sources, w.state.Unlent)...)
	w.tell(fmt.Sprintf("an edit of %s was left out of the change, as it is mixed with lines of %s that are not committed (%s)",
		text.List(mixed.Files, maxListed), text.List(mixed.Sources, maxListed), mixed.Where))
	return w.markPlanted(mixed.Files)
}

// uncommitted is the user's uncommitted instructions: what Files gain from one commit to another.
type uncommitted struct {
	From  string   `json:"from"`
	To    string   `json:"to"`
	Files []string `json:"files"`
}

// privateLine is a line of those, with its words joined by spaces.
type privateLine struct {
	source, text, words string
	// telling is set on a line that nobody would write by chance.
	telling bool
}

// words leaves out punctuation, so that a line is known again in a list, a patch or a comment, or wrapped anew.
func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func (w *Worktree) privateLines(ctx context.Context) (all []privateLine, err error) {
	u := w.state.Uncommitted
	patch, err := w.repo.git.with("GIT_LITERAL_PATHSPECS=1").setting("core.quotePath=false").output(ctx,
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
				all = append(all, privateLine{source: source, text: text, words: joined, telling: sentence || key})
			}
		}
	}
	return all, err
}

// findPrivateLines adds the changed files that have gained a telling line of the user's, or all the lines of one of their files.
func (w *Worktree) findPrivateLines(ctx context.Context, changed []string, mixed *PrivateLinesError) error {
	if len(w.state.Uncommitted.Files) == 0 || len(changed) == 0 {
		return nil
	}
	private, err := w.privateLines(ctx)
	if err != nil {
		return err
	}
	for _, file := range changed {
		content, ok := readText(filepath.Join(w.Dir, file))
		if !ok || blocker(w.Dir, file) != "" {
			continue
		}
		found := repeated(private, file, string(content))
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
			// What the project says somewhere is no secret. One line is enough to withhold a file, and a few to quote.
			if len(mixed.Lines) >= 20 && slices.Contains(mixed.Files, file) {
				break
			}
			if w.repo.git.run(ctx, "grep", "--quiet", "--fixed-strings", "-e", line.text, w.state.Uncommitted.From, "--") != nil {
				mixed.add(file, line.source, line.text)
			}
		}
	}
	return ctx.Err()
}

// repeated returns the private lines that count as copied into a file.
func repeated(private []privateLine, file, content string) []privateLine {
	whole, vocabulary, all := map[string]bool{}, map[string]bool{}, []string{""}
	for line := range strings.Lines(content) {
		parts := words(line)
		whole[strings.Join(parts, " ")], all = true, append(all, parts...)
		for _, word := range parts {
			vocabulary[word] = true
		}
	}
	flowing, partly := strings.Join(all, " ")+" ", map[string]bool{}
	var found []privateLine
	for _, line := range private {
		mayHold := line.telling && !slices.ContainsFunc(strings.Fields(line.words), func(word string) bool { return !vocabulary[word] })
		if whole[line.words] || mayHold && strings.Contains(flowing, " "+line.words+" ") {
			found = append(found, line)
		} else {
			partly[line.source] = true
		}
	}
	return slices.DeleteFunc(found, func(line privateLine) bool {
		moved := line.source == file && triage.IsProse(file)
		return !line.telling && !moved && partly[line.source]
	})
}
