package yamlfile

import "strings"

// Inline puts a node on one line, for someone to read: "name: Go, tools: make, git". What is empty is left out.
func (n Node) Inline() string {
	var parts []string
	if n.Kind != Null {
		parts = strings.Fields(n.Text)
	}
	separator := " "
	for _, item := range n.Items {
		if part := item.Inline(); part != "" {
			parts, separator = append(parts, part), ", "
		}
	}
	if n.Key == "" || len(parts) == 0 {
		return strings.Join(parts, separator)
	}
	return n.Key + ": " + strings.Join(parts, separator)
}
