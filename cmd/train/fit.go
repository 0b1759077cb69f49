package main

import (
	_ "embed" // For the written examples.
	"fmt"
	"math/rand/v2"
	"strings"

	"muster/internal/core/triage"
	"muster/internal/core/triage/model"
)

//go:embed examples.txt
var written string

// writtenWeight is how many rows a written example counts as. They are few, but they alone sound like requests.
const writtenWeight = 3

// fit trains the model on the rows and the written examples. The same rows and seed give the same model.
func fit(routes *triage.Routes, rows []row, seed uint64) (model.Model, error) {
	var kind triage.Type
	for line := range strings.Lines(written) {
		if request, indented := strings.CutPrefix(line, "  "); indented {
			for range writtenWeight {
				rows = append(rows, row{Text: request, Type: kind})
			}
		} else if name, isType := strings.CutPrefix(line, "type="); isType {
			kind = triage.Type(strings.TrimSpace(name))
		}
	}
	examples := make([]model.Example, len(rows))
	for i, r := range rows {
		if examples[i] = routes.Example(r.Text, r.Type); examples[i].Class < 0 {
			return "", fmt.Errorf("the model does not learn the type %s: keep only rows of %v", r.Type, model.Classes)
		}
	}
	return model.Train(examples, rand.New(rand.NewPCG(seed, 0)).Perm), nil
}
