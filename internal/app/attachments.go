package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"muster/internal/core/fail"
	"muster/internal/core/lists"
	"muster/internal/core/run"
	"muster/internal/core/text"
	"muster/internal/work/workspace"
)

const (
	// MaxAttachments is how many files may come with one request or message.
	MaxAttachments = 20
	// MaxAttachmentBytes is the size of the largest.
	MaxAttachmentBytes = 20 << 20
)

func readAttachment(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxAttachmentBytes+1))
	if len(data) > MaxAttachmentBytes {
		return nil, fmt.Errorf("it is larger than %d MB", MaxAttachmentBytes>>20)
	}
	return data, err
}

// Upload is an attachment that is in no file, such as a pasted screenshot.
type Upload struct {
	Name string
	Data []byte
}

// attach stores each file and upload in a commit of its own. Secrets in those that are text are masked.
func (a *App) attach(ctx context.Context, files []string, uploads []Upload) (attachments []run.Attachment, err error) {
	if len(files)+len(uploads) > MaxAttachments {
		return nil, fail.Invalid("--attach takes at most %d files at a time\nput the rest in the repository, and name them in the request", MaxAttachments)
	}
	for _, file := range files {
		if !filepath.IsAbs(file) {
			file = filepath.Join(a.typedIn, file)
		}
		data, err := readAttachment(file)
		if err != nil {
			return nil, fail.Invalid("--attach %s: %v\nname one file that you can read; of a long log, attach the part that matters", file, cmp.Or(errors.Unwrap(err), err))
		}
		uploads = append(slices.Clip(uploads), Upload{file, data})
	}
	for _, upload := range uploads {
		data := a.Masker().MaskFile(upload.Data)
		attached := run.Attachment{Name: text.Line(text.Plain(filepath.Base(upload.Name)), 200)}
		if attached.Name == "." || !filepath.IsLocal(attached.Name) {
			return nil, fail.Invalid("%q cannot be the name of an attachment\nrename the file", upload.Name)
		}
		for n, name := 2, attached.Name; slices.ContainsFunc(attachments, func(other run.Attachment) bool { return other.Name == attached.Name }); n++ {
			attached.Name = fmt.Sprint(n, "-", name)
		}
		if attached.Commit, err = a.Repo.Parcel(ctx, map[string][]byte{run.AttachedFile: data}, nil); err != nil {
			return nil, err
		}
		attachments = append(attachments, attached)
	}
	return attachments, nil
}

// keepCommits makes sure that git does not collect commits that only the run knows.
func (a *App) keepCommits(ctx context.Context, id string, attachments []run.Attachment, commits ...string) error {
	for _, commit := range append(lists.Map(attachments, func(a run.Attachment) string { return a.Commit }), lists.Without(commits, "")...) {
		if err := a.Repo.SetRef(ctx, workspace.RunRefs(id)+"kept-"+commit, commit); err != nil {
			return err
		}
	}
	return nil
}
