package workspace

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
)

// setting is an entry of git's configuration. The key's section and name are in lower case.
type setting struct{ scope, origin, key, value string }

func (s setting) parts() (section, subsection, name string) {
	section, name, _ = strings.Cut(s.key, ".")
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 {
		return section, name[:dot], name[dot+1:]
	}
	return section, "", name
}

// String returns the entry as a configuration file has it.
func (s setting) String() string {
	section, subsection, name := s.parts()
	if subsection != "" {
		section += ` "` + escape(subsection) + `"`
	}
	value := escape(s.value)
	// Not every library takes quotes off.
	if value != strings.TrimSpace(value) || strings.ContainsAny(value, "#;\t\r") {
		value = `"` + value + `"`
	}
	return fmt.Sprintf("[%s]\n\t%s = %s\n", section, name, value)
}

func escape(text string) string {
	return strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(text)
}

// readConfig returns the value that counts of each setting.
func readConfig(ctx context.Context, g git, source ...string) (map[string]string, error) {
	config, err := listConfig(ctx, g, source...)
	values := map[string]string{}
	for _, s := range config {
		values[s.key] = s.value
	}
	return values, err
}

// listConfig returns all settings, in the order in which git reads them.
func listConfig(ctx context.Context, g git, source ...string) ([]setting, error) {
	fields, err := g.fields(ctx, append([]string{"config", "--list", "--show-scope", "--show-origin", "-z"}, source...)...)
	var config []setting
	for ; len(fields) >= 3; fields = fields[3:] {
		key, value, assigned := strings.Cut(fields[2], "\n")
		if !assigned {
			value = "true"
		}
		config = append(config, setting{scope: fields[0], origin: fields[1], key: key, value: value})
	}
	return config, err
}

// User returns the user's name as git has it, or else their login.
func (r *Repo) User(ctx context.Context) string {
	config, _ := readConfig(ctx, r.git)
	return cmp.Or(os.Getenv("GIT_AUTHOR_NAME"), config["user.name"], os.Getenv("USER"))
}

// Author returns the name and address under which the user commits, or nothing if git knows none.
func (r *Repo) Author(ctx context.Context) (name, email string) {
	ident, _ := r.git.line(ctx, "var", "GIT_AUTHOR_IDENT")
	name, rest, _ := strings.Cut(ident, " <")
	email, _, _ = strings.Cut(rest, ">")
	return name, email
}

// CanCommit reports whether git knows whom to name in a commit.
func (r *Repo) CanCommit(ctx context.Context) bool {
	_, err := r.git.output(ctx, "var", "GIT_COMMITTER_IDENT")
	return err == nil
}
