package settings

import (
	"cmp"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"muster/internal/core/lists"
	"muster/internal/core/text"
)

// Sandbox says how closely agents and commands are held. docs/security.md has what each holds.
type Sandbox string

// The sandboxes. Runs that were stored with none have CheckoutSandbox.
const (
	NoSandbox       Sandbox = "off"
	CheckoutSandbox Sandbox = "checkout"
	StrictSandbox   Sandbox = "strict"
)

// Sandboxes lists them from the loosest.
var Sandboxes = []Sandbox{NoSandbox, CheckoutSandbox, StrictSandbox}

// SandboxAllow is what the person lets through the strict sandbox.
type SandboxAllow struct {
	// Env holds names of variables, or globs of names.
	Env []string `json:"env,omitempty"`
	// Hosts are as ParseHost takes them.
	Hosts []string `json:"hosts,omitempty"`
	// Paths may be read and written, and Read only read.
	Paths []string `json:"paths,omitempty"`
	Read  []string `json:"read,omitempty"`
}

// KeepsVariable reports whether the person lets a variable through.
func (a SandboxAllow) KeepsVariable(name string) bool { return text.MatchesAny(a.Env, name) }

// With returns what either lets through.
func (a SandboxAllow) With(more SandboxAllow) SandboxAllow {
	return SandboxAllow{
		Env: lists.Union(a.Env, more.Env...), Hosts: lists.Union(a.Hosts, more.Hosts...),
		Paths: lists.Union(a.Paths, more.Paths...), Read: lists.Union(a.Read, more.Read...),
	}
}

// Host is a place on the network. Its name may be a pattern such as *.example.com, and port 0 is any.
type Host struct {
	Name string
	Port int
}

// ParseHost takes NAME, NAME:PORT or a URL.
func ParseHost(typed string) (Host, bool) {
	if address, err := netip.ParseAddr(typed); err == nil {
		return Host{Name: address.String()}, true
	}
	if !strings.Contains(typed, "://") {
		typed = "//" + typed
	}
	parsed, err := url.Parse(typed)
	if err != nil {
		return Host{}, false
	}
	port, err := strconv.ParseUint(cmp.Or(parsed.Port(), map[string]string{"http": "80", "https": "443"}[parsed.Scheme], "0"), 10, 16)
	host := Host{strings.TrimSuffix(strings.ToLower(parsed.Hostname()), "."), int(port)}
	_, notAddress := netip.ParseAddr(host.Name)
	return host, err == nil && (notAddress == nil || text.Regexp(`^(\*\.)?[\w-]+(\.[\w-]+)*$`).MatchString(host.Name))
}

func (h Host) String() string {
	if h.Port == 0 {
		return h.Name
	}
	if strings.Contains(h.Name, ":") {
		h.Name = "[" + h.Name + "]"
	}
	return h.Name + ":" + strconv.Itoa(h.Port)
}

// Covers reports whether to allow h is to allow the other too.
func (h Host) Covers(other Host) bool {
	domain, pattern := strings.CutPrefix(h.Name, "*")
	same := h.Name == other.Name || h.IsLoopback() && other.IsLoopback()
	return (h.Port == 0 || h.Port == other.Port) && (same || pattern && strings.HasSuffix(other.Name, domain))
}

// IsLoopback reports whether the host is the machine itself.
func (h Host) IsLoopback() bool {
	address, _ := netip.ParseAddr(h.Name)
	return h.Name == "localhost" || address.IsLoopback()
}
