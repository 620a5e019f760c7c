// Package servers lets an agent use the user's MCP servers without holding their credentials.
//
// A server is started or reached on the host. The agent gets the address of a Gateway, which offers the tools that
// were allowed and passes on nothing else.
package servers

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/lazy"
	"temper/internal/proc"
)

// A Server is an MCP server as an agent's settings define it.
type Server struct {
	Name string
	// Command starts a server that speaks on its standard streams, in Dir and with just Env.
	Command []string `json:",omitempty"`
	Dir     string   `json:",omitempty"`
	Env     proc.Env `json:",omitempty"`
	// URL is any other server's. SSE is true if it speaks the older protocol over HTTP.
	URL     string            `json:",omitempty"`
	SSE     bool              `json:",omitempty"`
	Headers map[string]string `json:",omitempty"`
	// Only and Except are the settings' own limits on its tools. A nil Only is none.
	Only, Except []string `json:"-"`
	// Unusable, if set, says why it cannot come along.
	Unusable string `json:"-"`

	// allowed are patterns of tools' names.
	allowed []string
}

// A Format is how one agent's settings define servers.
type Format struct {
	// Files are those of a project, from its top.
	Files []string
	// Parse returns the servers that are turned on.
	Parse func(text string, values *Values) ([]Server, error)
}

// Values fill in a definition's variables and files. The zero value shows each by its name instead.
type Values struct {
	Env proc.Env
	// Dir is where relative paths start.
	Dir string
	// Used names the variables that have been asked for.
	Used []string
}

// Variable returns a variable's value, or else the fallback.
func (v *Values) Variable(name, fallback string) string {
	v.Used = append(v.Used, name)
	if v.Env == nil {
		return "${" + strings.TrimSuffix(name+":-"+fallback, ":-") + "}"
	}
	return cmp.Or(v.Env[name], fallback)
}

// File returns a file's text, or nothing.
func (v *Values) File(name string) string {
	if v.Env == nil {
		return "{file:" + name + "}"
	}
	if rest, inHome := strings.CutPrefix(name, "~/"); inHome {
		name = filepath.Join(v.Env["HOME"], rest)
	}
	text, _ := os.ReadFile(absolute(v.Dir, name))
	return strings.TrimSpace(string(text))
}

func absolute(dir, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, name)
}

// Expand replaces each of the server's texts.
func (s *Server) Expand(expand func(string) string) {
	s.URL, s.Dir = expand(s.URL), expand(s.Dir)
	for i, word := range s.Command {
		s.Command[i] = expand(word)
	}
	for _, texts := range []map[string]string{s.Env, s.Headers} {
		for name, text := range texts {
			texts[name] = expand(text)
		}
	}
}

// Names reports whether the server's command or folder has a path within dir.
func (s Server) Names(dir string) bool {
	inside := func(word string) bool { return strings.Contains(word+"/", dir+"/") || strings.Contains(word, dir+" ") }
	if len(s.Command) == 0 {
		return false
	}
	program, _ := s.Env.LookPath(s.Command[0])
	return inside(program) || inside(s.Dir) || slices.ContainsFunc(s.Command, inside)
}

var unusual = lazy.Regexp(`[^\w-]`)

// ID is the server's name as rules and the gateway's addresses spell it.
func (s Server) ID() string { return spelled(s.Name) }

func spelled(name string) string { return unusual().ReplaceAllString(name, "_") }

const rulePrefix = "mcp__"

// IsRule reports whether an --allow rule is about an MCP server.
func IsRule(rule string) bool { return strings.HasPrefix(rule, rulePrefix) }

// Rule returns the --allow for all of the server's tools.
func (s Server) Rule() string { return rulePrefix + s.ID() }

// NamedBy reports whether the rule allows any of the server's tools.
func (s Server) NamedBy(rule string) bool { return strings.HasPrefix(rule+"__", s.Rule()+"__") }

// Allowing returns the server with the tools that the rules allow, and whether they name it at all.
func (s Server) Allowing(rules []string) (_ Server, named bool) {
	s.allowed = nil
	for _, rule := range rules {
		if rule == s.Rule() {
			s.allowed = append(s.allowed, "*")
		} else if s.NamedBy(rule) {
			s.allowed = append(s.allowed, strings.TrimPrefix(rule, s.Rule()+"__"))
		}
	}
	return s, s.allowed != nil
}

func (s Server) offers(tool string) bool {
	if s.Only != nil && !slices.Contains(s.Only, tool) || slices.Contains(s.Except, tool) {
		return false
	}
	return slices.ContainsFunc(s.allowed, func(pattern string) bool { return matches(pattern, tool) })
}

func matches(pattern, tool string) bool {
	matched, _ := path.Match(pattern, spelled(tool)) // A broken pattern matches nothing.
	return matched || pattern == tool
}
