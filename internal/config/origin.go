package config

import (
	"errors"
	"fmt"

	"muster/internal/core/fail"
	"muster/internal/core/text"
	"muster/internal/core/yamlfile"
)

// origin is where a value was set: a line of a file, a variable or a flag.
type origin struct {
	name string
	line int
	// dir is where a relative path starts from.
	dir string
}

func (o origin) String() string {
	if o.line == 0 {
		return o.name
	}
	return fmt.Sprintf("%s line %d", o.name, o.line)
}

// wrap puts the origin, with the line that a YAML error names, before that error's message.
func (o origin) wrap(err error) error {
	if yamlErr, ok := errors.AsType[*yamlfile.Error](err); ok {
		o.line = yamlErr.Line
		return fail.Invalid("%s: %s", o, text.Plain(yamlErr.Message))
	}
	return err
}
