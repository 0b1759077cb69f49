package text

import (
	"bytes"
	"cmp"
	"html"
	"io"
	"net/url"
	"slices"
	"strings"
)

const (
	masked = "***"
	// Shorter values, such as "true", would be masked in ordinary prose.
	shortestSecret = 8
)

// commonValues are the usual passwords of a development set-up. They are no secrets, and masking them would garble requests and commands.
var commonValues = []string{"postgres", "postgresql", "password", "rabbitmq", "localhost", "development", "production", "required", "disabled"}

// Masker hides the keys that an environment holds. A nil Masker hides nothing.
type Masker struct {
	// secrets holds them by their first byte, the longest first.
	secrets    [256][]string
	hasSecrets bool
}

// NewMasker finds the secrets in env: the values of variables that are named
// like keys, and the passwords in URLs.
func NewMasker(env []string) *Masker {
	var secrets []string
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		if !isSecretName(name) {
			value = urlPassword(value)
		}
		// Line by line, so that a private key is also found indented or escaped.
		for line := range strings.Lines(value) {
			if line = strings.TrimSpace(line); len(line) >= shortestSecret && !slices.Contains(commonValues, line) {
				secrets = append(secrets, spellings(line)...)
			}
		}
	}
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	m := &Masker{hasSecrets: len(secrets) > 0}
	for _, secret := range slices.Compact(secrets) {
		m.secrets[secret[0]] = append(m.secrets[secret[0]], secret)
	}
	return m
}

// spellings returns a secret as programs print it: bare, in JSON, in JSON inside JSON, in a URL, in HTML and in a shell's quotes.
func spellings(secret string) []string {
	inJSON := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace
	inGoJSON := strings.NewReplacer("&", `\u0026`, "<", `\u003c`, ">", `\u003e`).Replace(inJSON(secret))
	return []string{
		secret, inJSON(secret), inGoJSON, inJSON(inJSON(secret)), inJSON(inGoJSON),
		url.QueryEscape(secret), html.EscapeString(secret), strings.ReplaceAll(secret, "'", `'\''`),
	}
}

func isSecretName(name string) bool {
	name = "_" + strings.ToUpper(name) + "_"
	endsIn := func(word string) bool { return strings.HasSuffix(name, "_"+word+"_") }
	has := func(word string) bool { return strings.Contains(name, word+"_") }
	if strings.HasPrefix(name, "_GIT_CONFIG_KEY_") || slices.ContainsFunc([]string{"FILE", "PATH", "DIR", "SOCK", "TYPE", "NAME"}, endsIn) {
		return false
	}
	return slices.ContainsFunc([]string{
		"_KEY", "_KEYS", "APIKEY", "TOKEN", "SECRET", "PASSWORD", "PASSWD", "_PASS", "PASSPHRASE",
		"CREDENTIAL", "CREDENTIALS", "_AUTH", "AUTHORIZATION", "_PAT", "COOKIE", "_HEADERS",
	}, has)
}

func urlPassword(value string) string {
	_, rest, _ := strings.Cut(value, "://")
	authority, _, _ := strings.Cut(rest, "/")
	_, password, _ := strings.Cut(authority[:max(strings.LastIndexByte(authority, '@'), 0)], ":")
	return password
}

// Mask returns s with every secret replaced.
func (m *Masker) Mask(s string) string {
	out, _ := m.mask(s, false)
	return out
}

// mask replaces secrets from left to right. If more text is to come, it returns as
// undecided any end of s that could be the start of a secret.
func (m *Masker) mask(s string, more bool) (done, undecided string) {
	if m == nil || !m.hasSecrets {
		return s, ""
	}
	var out strings.Builder
	out.Grow(len(s))
	for s != "" {
		secrets := m.secrets[s[0]]
		switch i := slices.IndexFunc(secrets, func(secret string) bool { return strings.HasPrefix(s, secret) || more && strings.HasPrefix(secret, s) }); {
		case i < 0:
			out.WriteByte(s[0])
			s = s[1:]
		case len(s) < len(secrets[i]):
			return out.String(), s
		default:
			out.WriteString(masked)
			s = s[len(secrets[i]):]
		}
	}
	return out.String(), ""
}

// Writer masks what is written to w, however the writes divide it. Close
// writes what was held back, and leaves w open. It is for one goroutine at a time.
func (m *Masker) Writer(w io.Writer) io.WriteCloser {
	return &maskingWriter{masker: m, to: w}
}

type maskingWriter struct {
	masker  *Masker
	to      io.Writer
	pending string
}

func (w *maskingWriter) Write(p []byte) (int, error) {
	if err := w.flush(p, true); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (w *maskingWriter) Close() error { return w.flush(nil, false) }

func (w *maskingWriter) flush(p []byte, more bool) error {
	var out string
	if out, w.pending = w.masker.mask(w.pending+string(p), more); out == "" {
		return nil
	}
	_, err := io.WriteString(w.to, out)
	return err
}

// MaskFile masks a file that is text, in any encoding. UTF-16 comes back as UTF-8, and a binary file as it is.
func (m *Masker) MaskFile(data []byte) []byte {
	switch {
	case isUTF16(data):
		return []byte(m.Mask(Decode(data)))
	case bytes.IndexByte(data, 0) >= 0:
		return data
	}
	return []byte(m.Mask(string(data)))
}
