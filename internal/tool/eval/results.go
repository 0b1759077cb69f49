package eval

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"strings"
	"syscall"

	"muster/internal/core/fail"
	"muster/internal/core/text"
)

// Arm is one side of the comparison: muster, or the bare agent.
type Arm string

// The arms.
const (
	Muster Arm = "muster"
	Bare   Arm = "bare"
)

// Trial is how one arm did on one task, and a line of the results file.
type Trial struct {
	ID  string `json:"id"`
	Arm Arm    `json:"arm"`
	// Passed is what the hidden tests said, and Verified what muster claimed.
	Passed   bool `json:"passed"`
	Verified bool `json:"verified"`
	// Status is the run's, or for the bare agent "done" or the class of its fault.
	Status  string   `json:"status"`
	CostUSD *float64 `json:"cost_usd"`
	Tokens  int64    `json:"tokens"`
	Calls   int      `json:"calls"`
	Seconds float64  `json:"seconds"`
	// Failure is the hidden test that failed, with the end of its output.
	Failure string `json:"failure,omitempty"`
	Patch   string `json:"patch"`
	// Setup is a digest of the task and the flags, so that two experiments are never mixed.
	Setup string `json:"setup"`
}

type trialKey struct {
	id  string
	arm Arm
}

// resultsFile is the file of finished trials. One process has it at a time.
type resultsFile struct {
	file   *os.File
	trials map[trialKey]Trial
}

func openResults(path string) (*resultsFile, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return nil, fail.Invalid("cannot keep the results: %v\nname another file with --results", err)
	}
	r := &resultsFile{file: file, trials: map[trialKey]Trial{}}
	if err := r.load(); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

// Close unlocks first: a child that is just being started still shares the file, and would keep the lock.
func (r *resultsFile) Close() error {
	return errors.Join(syscall.Flock(int(r.file.Fd()), syscall.LOCK_UN), r.file.Close())
}

func (r *resultsFile) load() error {
	if syscall.Flock(int(r.file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil {
		return fail.Invalid("another muster eval is writing %s\nwait for it, or name another file with --results", r.file.Name())
	}
	data, err := io.ReadAll(r.file)
	if err != nil {
		return err
	}
	lines := strings.Split(text.Decode(data), "\n")
	for i, line := range lines {
		var trial Trial
		err := json.NewDecoder(strings.NewReader(line)).Decode(&trial)
		switch {
		case errors.Is(err, io.EOF):
		case errors.Is(err, io.ErrUnexpectedEOF) && i == len(lines)-1: // A kill cut it short.
			return r.file.Truncate(int64(bytes.LastIndexByte(data, '\n') + 1))
		case err != nil || trial.Arm != Muster && trial.Arm != Bare:
			return fail.Invalid("line %d of %s is not a result\nremove it, or name another file with --results", i+1, r.file.Name())
		default:
			r.trials[trialKey{trial.ID, trial.Arm}] = trial
		}
	}
	if lines[len(lines)-1] != "" {
		_, err = r.file.WriteString("\n")
	}
	return err
}

// add returns nil only once the trial would survive a crash.
func (r *resultsFile) add(trial Trial) error {
	r.trials[trialKey{trial.ID, trial.Arm}] = trial
	return errors.Join(json.NewEncoder(r.file).Encode(trial), r.file.Sync())
}
