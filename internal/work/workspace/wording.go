package workspace

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"muster/internal/work/paths"
)

// Messages returns the messages of a Log, the latest first.
func Messages(commits []Commit) (messages []string) {
	for _, commit := range slices.Backward(commits) {
		messages = append(messages, commit.Message)
	}
	return messages
}

// LastMessage returns that of the latest commit in a history that is no merge, or "".
func (r *Repo) LastMessage(ctx context.Context, commit string) string {
	message, _ := r.revList(ctx, commit, "%B", "--no-merges", "--max-count=1")
	return message
}

// Reword makes a Snapshot or an EmptyCommit again, with the first of the messages that the user's hooks accept.
func (r *Repo) Reword(ctx context.Context, commit Commit, parent string, messages []string) (string, error) {
	message, err := r.acceptedMessage(ctx, "message", messages)
	if err != nil || message == commit.Message {
		return commit.ID, err
	}
	tree, err := r.Tree(ctx, commit.ID)
	if err != nil {
		return "", err
	}
	return r.standIn(ctx, tree, message, parent)
}

// acceptedMessage returns the first of the messages that the checkout's hooks accept, as they leave it.
// If they refuse all, the error is their *HookError for the first. source is as githooks(5) has it.
func (r *Repo) acceptedMessage(ctx context.Context, source string, messages []string) (string, error) {
	dir, err := os.MkdirTemp("", "muster-message-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	var first error
	for i, message := range messages {
		if slices.Contains(messages[:i], message) {
			continue
		}
		message, err = r.hearMessage(ctx, filepath.Join(paths.Real(dir), "COMMIT_EDITMSG"), source, message)
		if _, refused := errors.AsType[*HookError](err); !refused {
			return message, err
		}
		if first == nil {
			first = err
		}
	}
	return "", first
}

func (r *Repo) hearMessage(ctx context.Context, file, source, message string) (string, error) {
	message, err := cleanMessage(message)
	if err == nil {
		err = os.WriteFile(file, []byte(message+"\n"), 0o600)
	}
	if err == nil {
		err = r.runHook(ctx, r.Root, "prepare-commit-msg", file, source)
	}
	if err == nil {
		err = r.runHook(ctx, r.Root, "commit-msg", file)
	}
	if err != nil {
		return "", err
	}
	return cleanMessage(readLine(file))
}
