package step

import (
	"io"
	"os"
	"strings"

	"muster/internal/core/text"
)

// ReadEnd returns the last bytes of a transcript or brief as plain text, and whether it has more. A step that has not begun has no file.
func ReadEnd(path string, limit int64) (end string, cut bool) {
	file, err := os.Open(path)
	if err != nil {
		return "", false
	}
	defer file.Close()
	at, _ := file.Seek(-limit, io.SeekEnd) // A shorter file is read from its start.
	data, _ := io.ReadAll(io.LimitReader(file, limit))
	return text.Plain(string(data)), at > 0
}

// LastAction returns the last line of a transcript.
func LastAction(transcript string) string {
	end, _ := ReadEnd(transcript, 4<<10)
	end = strings.TrimSpace(end)
	return end[strings.LastIndexByte(end, '\n')+1:]
}
