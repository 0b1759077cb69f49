package team

import (
	"context"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"time"

	"muster/internal/work/workspace"
)

const (
	ledgerRef  = teamRefs + "ledger"
	ledgerFile = "ledger.json"
)

// ledger is what the team shares that belongs to no run.
type ledger struct {
	// Decision is the highest number handed out.
	Decision int      `json:"decision"`
	Dropped  []string `json:"dropped_lessons,omitempty"`
	// Nonce keeps two equal changes in the same second from being the same commit, which both would take for their own.
	Nonce uint64 `json:"nonce,string"`
}

func (e *Engine) readLedger(ctx context.Context, commit string) (l ledger, err error) {
	if commit == "" {
		return l, nil
	}
	data, _, err := e.Repo.ReadFile(ctx, commit, ledgerFile)
	if err != nil {
		return l, err
	}
	return l, json.Unmarshal([]byte(data), &l)
}

// changeLedger compares and swaps, until it has nobody to give way to.
func (e *Engine) changeLedger(ctx context.Context, change func(*ledger)) error {
	for {
		commit, err := e.fetchRef(ctx, ledgerRef)
		if err != nil {
			return err
		}
		l, err := e.readLedger(ctx, commit)
		if err != nil {
			return err
		}
		change(&l)
		l.Nonce = rand.Uint64()
		data, err := json.Marshal(l)
		if err != nil {
			return err
		}
		if err := e.pushParcel(ctx, ledgerRef, commit, map[string][]byte{ledgerFile: data}, nil); !errors.Is(err, workspace.ErrStale) {
			return err
		}
		time.Sleep(rand.N(100 * time.Millisecond))
	}
}

// nextDecision hands out a number that nobody in the team has had.
func (e *Engine) nextDecision(ctx context.Context, floor int) (number int, err error) {
	err = e.changeLedger(ctx, func(l *ledger) {
		l.Decision = max(l.Decision, floor) + 1
		number = l.Decision
	})
	return number, err
}

// Forget drops a lesson for the whole team.
func (e *Engine) Forget(ctx context.Context, lesson string) error {
	return e.changeLedger(ctx, func(l *ledger) { l.Dropped = append(l.Dropped, lesson) })
}

func (e *Engine) copyLedger(ctx context.Context, commit string) error {
	l, err := e.readLedger(ctx, commit)
	for _, lesson := range l.Dropped {
		err = errors.Join(err, e.Store.Forget(lesson))
	}
	return errors.Join(err, e.Store.SkipDecisions(l.Decision))
}
