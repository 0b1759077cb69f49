package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"muster/internal/app"
	"muster/internal/core/batch"
	"muster/internal/core/fail"
	"muster/internal/core/text"
	"muster/internal/core/triage"
)

// openInput opens a file, or stdin for "-", and decodes it as a byte-order mark says. An interrupt ends a read that waits.
func (c *console) openInput(ctx context.Context, name string) (io.ReadCloser, error) {
	raw := io.NopCloser(c.in)
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return nil, unreadable(name, err)
		}
		raw = file
	}
	reader, writer := io.Pipe()
	go func() {
		defer raw.Close()
		defer context.AfterFunc(ctx, func() { writer.CloseWithError(ctx.Err()) })()
		_, err := io.Copy(writer, transform.NewReader(raw, unicode.BOMOverride(transform.Nop)))
		writer.CloseWithError(unreadable(name, err))
	}()
	return reader, nil
}

// readInput returns up to one byte more than the limit, so that the caller can tell what is too long.
func (c *console) readInput(ctx context.Context, name string, limit int64) ([]byte, error) {
	source, err := c.openInput(ctx, name)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	return io.ReadAll(io.LimitReader(source, limit+1))
}

func unreadable(name string, err error) error {
	if err == nil {
		return nil
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return fail.Invalid("cannot read %s: %v\nname a text file, or - for stdin", name, err)
}

// readRequest returns the words on the command line, or those in the file.
func (c *console) readRequest(ctx context.Context, args []string, file string) (string, error) {
	if len(args) == 1 && args[0] == "-" && file == "" {
		args, file = nil, "-"
	}
	if file == "" {
		words := strings.Join(args, " ")
		return words, mustBeUTF8("the request", []byte(words))
	}
	if len(args) > 0 {
		return "", fail.Invalid("the request is given twice: in words, and with -f %s\ngive one or the other", file)
	}
	data, err := c.readInput(ctx, file, triage.MaxRequest)
	if err = cmp.Or(err, app.CheckRequest(string(data))); err != nil {
		return "", err
	}
	if bytes.IndexByte(data, 0) >= 0 {
		return "", fail.Invalid("the request holds NUL bytes, so it is not text, or is UTF-16 with no byte-order mark\nsave it as UTF-8")
	}
	if file == "-" {
		file = "the request on stdin"
	}
	return strings.TrimSpace(text.Decode(data)), mustBeUTF8(file, data)
}

// mustBeUTF8 guesses no other encoding, since an agent would act on a wrong guess.
func mustBeUTF8(name string, data []byte) error {
	if err := text.CheckEncoding(data); err != nil {
		return fail.Invalid("%s %v\n%s", name, err, text.SaveAsUTF8)
	}
	return nil
}

// maxBatchLine holds the longest request, even if JSON spells every byte of it in six.
const maxBatchLine = 6*triage.MaxRequest + 1<<10

// eachRequest calls do with every request of a batch. A bad line is
// reported, under --json in its own place, and the others go on.
func (c *console) eachRequest(ctx context.Context, file string, out *bufio.Writer, do func(request string) error) error {
	source, err := c.openInput(ctx, cmp.Or(file, "-"))
	if err != nil {
		return err
	}
	defer source.Close()
	defer out.Flush()
	lines := bufio.NewScanner(flushFirst{source, out})
	lines.Buffer(make([]byte, 64<<10), maxBatchLine)
	var outcome error
	number := 1
	for ; lines.Scan() && ctx.Err() == nil; number++ {
		request, err := batch.JSONLine(lines.Bytes())
		if request != "" {
			err = do(request)
		}
		if err != nil && ctx.Err() == nil {
			cause := fail.From(err, fail.ToolExec)
			cause, outcome = fail.New(cause.Code, "%s line %d: %s", cmp.Or(file, "stdin"), number, cause.Message), exit(exitUsage)
			if c.json {
				_ = writeJSON(out, failure{cause})
			}
			_ = say(c.err, "muster: "+cause.Message)
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fail.Invalid("%s line %d: the request is longer than %d MB", cmp.Or(file, "stdin"), number, triage.MaxRequest>>20)
	}
	return cmp.Or(ctx.Err(), lines.Err(), out.Flush(), outcome)
}

// flushFirst sends out what is ready before it waits for more input, so that a program can converse with a batch.
type flushFirst struct {
	in  io.Reader
	out *bufio.Writer
}

func (f flushFirst) Read(p []byte) (int, error) {
	if err := f.out.Flush(); err != nil {
		return 0, err
	}
	return f.in.Read(p)
}
