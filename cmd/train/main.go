// Train fits the model that triage guesses a request's type with, tunes its thresholds, or measures what is built in.
//
//	train [-seed N] [-o FILE] fit TRAIN.jsonl
//	train [-seed N] [-o FILE] tune MEASURE.jsonl
//	train measure MEASURE.jsonl
//
// Each line of the data is an object with text, type and source.
package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"muster/internal/core/text"
	"muster/internal/core/triage"
)

// row is one labelled request.
type row struct {
	Text   string      `json:"text"`
	Type   triage.Type `json:"type"`
	Source string      `json:"source"`
}

func main() {
	seed := flag.Uint64("seed", 1, "seed for the order of the examples, and for the folds")
	output := flag.String("o", "", "where fit or tune writes, instead of into internal/core/triage")
	flag.Parse()
	if err := run(os.Stdout, flag.Args(), *seed, *output); err != nil {
		fmt.Fprintln(os.Stderr, "train:", err)
		os.Exit(2)
	}
}

func run(w io.Writer, args []string, seed uint64, output string) error {
	if len(args) != 2 || !slices.Contains([]string{"fit", "tune", "measure"}, args[0]) {
		return errors.New("usage: train [-seed N] [-o FILE] fit|tune|measure DATA.jsonl")
	}
	rows, err := readRows(args[1])
	if err != nil {
		return err
	}
	routes, err := triage.ParseRoutes("")
	if err != nil {
		return err
	}
	switch args[0] {
	case "fit":
		fitted, err := fit(routes, rows, seed)
		if err != nil {
			return fmt.Errorf("%s: %w", args[1], err)
		}
		return os.WriteFile(cmp.Or(output, "internal/core/triage/model/weights.bin"), []byte(fitted), 0o644)
	case "tune":
		tuned, figures := tune(routes, rows, seed)
		data, err := json.MarshalIndent(tuned, "", "  ")
		if err != nil {
			return err
		}
		fmt.Fprint(w, figures)
		return os.WriteFile(cmp.Or(output, "internal/core/triage/thresholds.json"), append(data, '\n'), 0o644)
	}
	var figures report
	for _, r := range rows {
		figures.add(routes, r)
	}
	_, err = fmt.Fprint(w, figures)
	return err
}

func readRows(name string) ([]row, error) {
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	var rows []row
	for i, line := range strings.Split(text.Decode(data), "\n") {
		if strings.TrimSpace(line) == "" {
			continue
		}
		var r row
		if err := json.Unmarshal([]byte(line), &r); err != nil {
			return nil, fmt.Errorf("%s, line %d: %w", name, i+1, err)
		}
		if !slices.Contains(triage.Types, r.Type) {
			return nil, fmt.Errorf("%s, line %d: the type %q is not one of %v", name, i+1, r.Type, triage.Types)
		}
		rows = append(rows, r)
	}
	if len(rows) == 0 {
		return nil, fmt.Errorf("%s holds no requests", name)
	}
	return rows, nil
}
