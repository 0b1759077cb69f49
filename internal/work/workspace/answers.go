package workspace

import (
	"context"
	"strings"
	"sync"
)

// maxAnswerBytes bounds what one repository remembers.
const maxAnswerBytes = 8 << 20

// answers holds what git has said of commits that were named by id. That never changes, and every step of a run asks the same.
type answers struct {
	mu     sync.Mutex
	byArgs map[string]string
	bytes  int
}

// ask runs a git command whose output depends on the commit alone, unless the answer is known.
func (r *Repo) ask(ctx context.Context, commit string, args ...string) (string, error) {
	key := strings.Join(args, "\x00")
	if answer, ok := r.answers.get(key); ok {
		return answer, nil
	}
	answer, err := r.git.line(ctx, args...)
	if err == nil && isID(commit) {
		r.answers.put(key, answer)
	}
	return answer, err
}

func (a *answers) get(key string) (string, bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	answer, ok := a.byArgs[key]
	return answer, ok
}

// put makes room by forgetting everything, which costs only a few more calls of git.
func (a *answers) put(key, answer string) {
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
