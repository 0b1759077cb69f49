package workspace

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
)

// largeFile is the size from which a file burdens every clone for ever.
const largeFile = 5_000_000

var (
	// programMagic are how ELF, Mach-O, Windows, Java and WebAssembly programs, and libraries, begin.
	programMagic = []string{"\x7fELF", "\xcf\xfa\xed\xfe", "\xce\xfa\xed\xfe", "\xca\xfe\xba\xbe", "MZ\x90", "\x00asm", "!<arch>\n"}
	// textMagic are those of text in UTF-16, and of a file that git-crypt has encrypted.
	textMagic = []string{"\xff\xfe", "\xfe\xff", "\x00GITCRYPT"}
	// assetEndings are those of binary files that belong in a repository.
	assetEndings = strings.Fields(`.png .jpg .jpeg .gif .webp .avif .heic .bmp .tif .tiff .ico .icns .pdf .woff .woff2 .ttf .otf .eot
		.mp3 .mp4 .ogg .wav .webm .mo .docx .xlsx .pptx .lockb -wrapper.jar`)
	fixtureFolders = strings.Fields(`testdata test-data test_data fixtures fixture __fixtures__ snapshots __snapshots__ golden corpus`)
	testFolders    = strings.Fields(`test tests __tests__ spec`)
)

func inFolderNamed(file string, folders []string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(file), "/"), func(folder string) bool { return slices.Contains(folders, strings.ToLower(folder)) })
}

func isAsset(file string) bool {
	return slices.ContainsFunc(assetEndings, func(ending string) bool { return strings.HasSuffix(strings.ToLower(file), ending) })
}

func megabytes(file string, size int64) string {
	return fmt.Sprintf("%s (%d MB)", file, size/1_000_000)
}

// describeBinaries names the large files, programs and other binary files that someone should look at before they are merged.
func (r *Repo) describeBinaries(ctx context.Context, files []changedFile) ([]string, error) {
	if len(files) == 0 {
		return nil, nil
	}
	var ids, found []string
	for _, file := range files {
		ids = append(ids, file.id+"\n")
	}
	err := r.git.withStdin(strings.Join(ids, "")).stream(ctx, []string{"cat-file", "--batch=%(objectsize)"}, func(in *bufio.Reader) error {
		for _, file := range files {
			var size int
			if _, err := fmt.Fscanln(in, &size); err != nil {
				return fmt.Errorf("read %s: %w", file.new, err)
			}
			start, err := in.Peek(min(size, 8000))
			if what := describeBinary(file, int64(size), start); what != "" {
				found = append(found, what)
			}
			if _, cut := in.Discard(size + 1); errors.Join(err, cut) != nil {
				return io.ErrUnexpectedEOF
			}
		}
		return nil
	})
	return found, err
}

// describeBinary returns "" for a file that needs no second look.
func describeBinary(file changedFile, size int64, start []byte) string {
	// Attributes can have git call text binary, as they do for lock files.
	isText := bytes.IndexByte(start, 0) < 0 || hasAnyPrefix(start, textMagic)
	switch {
	case size >= largeFile && (file.status == 'A' || !isText):
		return megabytes(file.new, size)
	case isText || inFolderNamed(file.new, fixtureFolders):
		return ""
	case hasAnyPrefix(start, programMagic) || strings.HasSuffix(file.new, ".pyc"):
		return file.new + " (a built program)"
	case file.status != 'A' || isAsset(file.new) || inFolderNamed(file.new, testFolders):
		return ""
	}
	return file.new + " (a binary file)"
}

func hasAnyPrefix(content []byte, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return bytes.HasPrefix(content, []byte(prefix)) })
}
