package web

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"muster/internal/app"
	"muster/internal/core/fail"
	"muster/internal/core/run"
	"muster/internal/core/text"
)

// maxCommentBoxes keeps a form under the number of fields that package url will read.
const maxCommentBoxes = 9000

// commentBox is an ordinary field under a line, which the style sheet hides until it is wanted.
type commentBox struct {
	// ID follows the line's code and not its number, so that what is typed stays with its line while the diff changes.
	ID, Path string
}

func offerComments(files []diffFile) {
	room := maxCommentBoxes
	for _, file := range files {
		alike := map[string]int{}
		for i, row := range file.Rows {
			if row.Kind() == "hunk" || room == 0 {
				continue
			}
			line := row.Kind() + row.Text
			room, alike[line] = room-1, alike[line]+1
			file.Rows[i].Comment = commentBox{ID: "c" + digest(file.Path, line, alike[line]), Path: file.Path}
		}
	}
}

// commentField names a box by all that a comment needs to know of its line: its number, negative if it was removed, its file and its code.
const commentField = "line:%d:%q:%q"

// CommentField is the name of the row's box.
func (row diffRow) CommentField() string {
	return fmt.Sprintf(commentField, cmp.Or(row.New, -row.Old), row.Comment.Path, text.Line(row.Text, lineLength))
}

func commentsIn(form url.Values) (comments []run.Comment) {
	for name := range form {
		c := run.Comment{Text: strings.TrimSpace(typed(form, name))}
		if _, err := fmt.Sscanf(name, commentField, &c.Line, &c.Path, &c.Code); err == nil && c.Text != "" {
			c.Line, c.Removed = max(c.Line, -c.Line), c.Line < 0
			comments = append(comments, c)
		}
	}
	slices.SortFunc(comments, func(a, b run.Comment) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), a.Line-b.Line, cmp.Compare(a.Text, b.Text))
	})
	return comments
}

// review sends comments on lines, findings to fix and other words as one message: a revision or, to a run at work, a tell.
func review(ctx context.Context, a *app.App, id, words string, form url.Values) (drive bool, err error) {
	said := app.Message{Text: strings.TrimSpace(words), Comments: commentsIn(form), Fix: form["fix"]}
	// Words alone may be a question.
	said.Change = said.Comments != nil
	switch state, _, err := a.State(ctx, id); {
	case err != nil:
		return false, err
	case said.Text == "" && said.Comments == nil && said.Fix == nil:
		return false, fail.Invalid("there is nothing to send\nclick the number of a line to comment on it")
	case state.End == nil && said.Fix == nil:
		return a.Tell(ctx, id, run.CommentsRequest(said.Text, said.Comments))
	}
	return true, a.Revise(ctx, id, said)
}
