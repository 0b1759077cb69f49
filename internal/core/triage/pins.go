package triage

import (
	"cmp"
	"slices"
	"strings"

	"muster/internal/core/fail"
	"muster/internal/core/text"
)

// Pins are the values that the person fixed with flags.
type Pins struct {
	Type      Type      `json:"type,omitempty"`
	Level     Level     `json:"level,omitempty"`
	Risk      Risk      `json:"risk,omitempty"`
	Entry     Entry     `json:"entry,omitempty"`
	Autonomy  Autonomy  `json:"autonomy,omitempty"`
	Emergency Emergency `json:"emergency,omitempty"`
}

// Validate reports a pin that is not one of its flag's values, or that contradicts another.
func (p Pins) Validate() error {
	err := cmp.Or(
		oneOf("type", p.Type, Types), oneOf("level", p.Level, Levels), oneOf("risk", p.Risk, Risks),
		oneOf("entry", p.Entry, Entries), oneOf("autonomy", p.Autonomy, Autonomies), oneOf("emergency", p.Emergency, Emergencies))
	if err == nil && p.Emergency != "" && p.Entry != "" && !p.Entry.ChangesCode() {
		return fail.Invalid("--emergency %s asks for a change, but --entry %s changes nothing: leave one of them out", p.Emergency, p.Entry)
	}
	return err
}

func oneOf[T ~string](flag string, value T, valid []T) error {
	if value == "" || slices.Contains(valid, value) {
		return nil
	}
	return fail.Invalid("--%s cannot be %q: use one of %s", flag, value, strings.Join(text.Strings(valid), ", "))
}
