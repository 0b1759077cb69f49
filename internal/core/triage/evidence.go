package triage

// Finding is a value and the reason for it.
type Finding[T ~string] struct {
	Value T      `json:"value"`
	Why   string `json:"why"`
}

// Evidence is what the looks saw, before any pin. It is stored with the run,
// so that later looks need neither the request nor the file list.
type Evidence struct {
	// Paths are the files and folders that the request names. A folder ends in a slash.
	Paths []string `json:"paths,omitempty"`
	// Files are those that the analyst expects to change.
	Files []string `json:"files,omitempty"`
	// Infrastructure is set when one of either is a hook, pipeline or image.
	Infrastructure bool `json:"infrastructure,omitempty"`
	// Vague is set when the request does not say what it wants.
	Vague bool `json:"vague,omitempty"`
	// Requirements is set when the request lists what to build.
	Requirements bool `json:"requirements,omitempty"`
	// Talk is set when the person asks to talk it through.
	Talk bool `json:"talk,omitempty"`
	// Involved is set when the person asks to have a say in each step.
	Involved bool `json:"involved,omitempty"`
	// HasCode is set when the repository already holds code.
	HasCode bool `json:"has_code,omitempty"`

	// Type is the best guess, or the analyst's.
	Type Finding[Type] `json:"type,omitzero"`
	// Entry is what the request sounds like, if anything.
	Entry Finding[Entry] `json:"entry,omitzero"`
	// Doubt says why the words alone leave the type open.
	Doubt string `json:"doubt,omitempty"`
	// Domains are those that the words touch.
	Domains []string `json:"domains,omitempty"`
	// Scores are the estimated factors, and Cues what raised them.
	Scores Scores   `json:"scores,omitzero"`
	Cues   []string `json:"cues,omitempty"`
	// Style is the one that the words show.
	Style Style `json:"style,omitempty"`
	// WordRisk is set by a subject such as payments, AnalystRisk by the second look, DiffRisk by the third.
	WordRisk    Finding[Risk] `json:"word_risk,omitzero"`
	AnalystRisk Risk          `json:"analyst_risk,omitempty"`
	DiffRisk    Finding[Risk] `json:"diff_risk,omitzero"`
}
