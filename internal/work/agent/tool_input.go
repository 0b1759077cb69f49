package agent

import "cmp"

// toolInput holds the arguments that say most about a tool call, under the names of any agent.
type toolInput struct {
	Command string `json:"command"`
	Path    string `json:"file_path"`
	File    string `json:"filePath"`
	Pattern string `json:"pattern"`
	URL     string `json:"url"`
	Query   string `json:"query"`
	Skill   string `json:"skill"`
	Summary string `json:"summary"`
}

func (in toolInput) subject() string {
	return cmp.Or(in.Command, in.Path, in.File, in.Pattern, in.URL, in.Query, in.Skill, in.Summary)
}
