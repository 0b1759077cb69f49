package step

import (
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"

	"muster/internal/core/run"
)

// maxTranscript bounds what one try may put on the disk.
const maxTranscript = 16 << 20

// Logs is the folder that holds a run's briefs and transcripts.
type Logs string

// Transcript is the path of what one try of a step did and printed.
func (l Logs) Transcript(step string, try int) string { return l.path(step, try, "log") }

// Brief is the path of what the agent of one try was told.
func (l Logs) Brief(step string, try int) string { return l.path(step, try, "md") }

func (l Logs) path(step string, try int, extension string) string {
	return filepath.Join(string(l), fmt.Sprintf("%s.%d.%s", url.PathEscape(step), try, extension))
}

func (l Logs) create(job run.Job) (io.WriteCloser, error) {
	file, err := os.OpenFile(l.Transcript(job.Step.ID, job.Try), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	return &limitedFile{WriteCloser: file, left: maxTranscript}, err
}

// notCalled reports whether the job has an agent that it has not called. The brief is written just before the call.
func (l Logs) notCalled(job run.Job) bool {
	_, missing := os.Stat(l.Brief(job.Step.ID, job.Try))
	return job.Step.Role != "" && missing != nil
}

// saveConversation notes a conversation at once, so that it can go on even if muster is killed.
func (l Logs) saveConversation(job run.Job, conversation run.Conversation) {
	if data, err := json.Marshal(conversation); err == nil {
		_ = os.WriteFile(l.path(job.Step.ID, job.Try, "json"), data, 0o600)
	}
}

func (l Logs) conversation(job run.Job) (conversation run.Conversation) {
	if data, err := os.ReadFile(l.path(job.Step.ID, job.Try, "json")); err == nil {
		_ = json.Unmarshal(data, &conversation)
	}
	return conversation
}

// limitedFile drops what does not fit, and says so once. It never fails a step.
type limitedFile struct {
	io.WriteCloser
	// left is how many more bytes fit.
	left int
}

func (f *limitedFile) Write(p []byte) (int, error) {
	if f.left > 0 {
		_, _ = f.WriteCloser.Write(p[:min(len(p), f.left)])
		if f.left -= len(p); f.left <= 0 {
			_, _ = fmt.Fprintf(f.WriteCloser, "\n[the transcript stops here, at %d MB]\n", maxTranscript>>20)
		}
	}
	return len(p), nil
}
