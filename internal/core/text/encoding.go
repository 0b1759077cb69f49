package text

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// SaveAsUTF8 is the advice to give with an error from CheckEncoding.
const SaveAsUTF8 = "save it as UTF-8, or convert it, as with: iconv -f WINDOWS-1252 -t UTF-8"

// CheckEncoding says where Decode would lose something, because b is not UTF-8
// and has no byte-order mark that says what it is. The error's text is meant to follow a file's name.
func CheckEncoding(b []byte) error {
	if isUTF16(b) || utf8.Valid(b) {
		return nil
	}
	at := 0
	for {
		r, size := utf8.DecodeRune(b[at:])
		if r == utf8.RuneError && size == 1 {
			break
		}
		at += size
	}
	if lines := bytes.Count(b[:at], []byte("\n")); lines > 0 {
		return fmt.Errorf("is not UTF-8: line %d has the byte 0x%02X", lines+1, b[at])
	}
	return fmt.Errorf("is not UTF-8: it has the byte 0x%02X", b[at])
}

func isUTF16(b []byte) bool {
	return bytes.HasPrefix(b, []byte{0xff, 0xfe}) || bytes.HasPrefix(b, []byte{0xfe, 0xff})
}

// Decode turns a file's bytes into text with "\n" line ends. The encoding is
// UTF-8, or what a byte-order mark says.
func Decode(b []byte) string {
	// These decoders replace what they cannot read, and never fail.
	decoded, _, _ := transform.Bytes(encoding.BOMOverride(encoding.UTF8.NewDecoder()), b)
	return strings.ReplaceAll(strings.ReplaceAll(string(decoded), "\r\n", "\n"), "\r", "\n")
}
