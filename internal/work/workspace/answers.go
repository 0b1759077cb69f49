package workspace

import (
	"context"
	"strings"
	"sync"
)

// maxAnswerBytes bounds what one repository remembers.
const maxAnswerBytes = 16 << 20

// answers holds what git has said of commits that were named by id. That never changes, and every step of a run asks the same.
type answers struct {
	mu     sync.Mutex
	byArgs map[string]string
	bytes  int
}

// ask runs a git command whose output depends only on a commit, or on a range FROM..TO, unless the answer is known.
func (r *Repo) ask(ctx context.Context, revision string, args ...string) (string, error) {
	if answer, ok := r.answers.get(args); ok {
		return answer, nil
	}
	answer, err := r.git.line(ctx, args...)
	if from, to, isRange := strings.Cut(revision, ".."); err == nil && isID(from) && (!isRange || isID(to)) {
		r.answers.put(args, answer)
	}
	return answer, err
}

func (a *answers) get(args []string) (string, bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	answer, ok := a.byArgs[strings.Join(args, "\x00")]
	return answer, ok
}

// put makes room by forgetting everything, which costs only a few more calls of git.
func (a *answers) put(args []string, answer string) {
	key := strings.Join(args, "\x00")
	size := len(key) + len(answer)
	if size > maxAnswerBytes {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.bytes += size; a.byArgs == nil || a.bytes > maxAnswerBytes {
		a.byArgs, a.bytes = map[string]string{}, size
	}
	a.byArgs[key] = answer
}

// isID reports whether a revision is an object's full id, and not a name that may move.
func isID(revision string) bool {
	return (len(revision) == 40 || len(revision) == 64) && strings.Trim(revision, "0123456789abcdef") == ""
}
