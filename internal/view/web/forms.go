package web

import (
	"cmp"
	"maps"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"muster/internal/app"
	"muster/internal/core/fail"
	"muster/internal/core/run"
	"muster/internal/core/text"
	"muster/internal/core/triage"
)

// This file reads forms.

// typed returns what is in one of a form's boxes, with plain line ends.
func typed(form url.Values, name string) string { return text.Decode([]byte(form.Get(name))) }

// typedIn returns all that the person wrote in a form's boxes.
func typedIn(r *http.Request) string {
	var boxes []string
	for _, name := range slices.Sorted(maps.Keys(r.PostForm)) {
		if typed := r.PostForm.Get(name); strings.HasPrefix(name, "text") && typed != "" {
			boxes = append(boxes, typed)
		}
	}
	return run.CommentsRequest(strings.Join(boxes, "\n\n"), commentsIn(r.PostForm))
}

func readForm(r *http.Request) error {
	err := r.ParseForm()
	if err == nil && hasFiles(r) {
		err = r.ParseMultipartForm(maxFormWithFiles)
	}
	if err != nil {
		return fail.Invalid("the form could not be read: %v\na text may be up to %d MB long, and files up to %d MB in all", err, triage.MaxRequest>>20, maxUploads>>20)
	}
	return nil
}

func optionsOf(pins triage.Pins, budget string) (app.Options, error) {
	options := app.Options{Pins: pins}
	dollars, err := strconv.ParseFloat(cmp.Or(strings.TrimSpace(budget), "0"), 64)
	if err != nil || dollars < 0 || math.IsNaN(dollars) || math.IsInf(dollars, 0) {
		return options, fail.Invalid("the budget %q is not an amount of dollars\nwrite one such as 12.50, or leave it empty", budget)
	}
	options.Flags.BudgetUSD = dollars
	return options, nil
}

// budgetOf reads the limits that a form raises.
func budgetOf(form url.Values) (app.Options, error) {
	options, err := optionsOf(triage.Pins{}, form.Get("budget"))
	for name, limit := range map[string]*int64{"tokens": &options.Flags.BudgetTokens, "steps": &options.Flags.BudgetSteps} {
		if given := strings.TrimSpace(form.Get(name)); given != "" && err == nil {
			if *limit, _ = strconv.ParseInt(given, 10, 64); *limit <= 0 {
				err = fail.Invalid("the limit %q is not a whole number above 0", given)
			}
		}
	}
	return options, err
}
