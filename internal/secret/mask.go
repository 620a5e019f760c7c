// Package secret has the one table of what a secret looks like: gitleaks' rules and Temper's own. It hides and finds
// secrets by that table and by their known values, in time that grows with the text alone.
//
// Whatever Find reports, Mask hides whole.
package secret

import (
	"cmp"
	"slices"
	"strings"
)

// Hidden stands in for a secret.
const Hidden = "[masked]"

// A Masker hides secrets in text. It is safe for concurrent use.
type Masker struct {
	// values are all spellings of the known secrets.
	values []string
	known  []knownSecret
}

// New returns a Masker that knows the secrets among the variables. One without a name is a secret whatever it holds.
func New(variables ...map[string]string) *Masker {
	// What is already hidden counts as a secret, so that masking it again changes nothing.
	m := &Masker{values: []string{Hidden}}
	for _, set := range variables {
		for name, value := range set {
			m.known = append(m.known, secretsOf(name, value)...)
		}
	}
	// Of those that overlap, a leak is told by the longest, and by one that has a name.
	slices.SortFunc(m.known, func(a, b knownSecret) int {
		return cmp.Or(len(b.value)-len(a.value), cmp.Compare(b.name, a.name))
	})
	for _, k := range m.known {
		m.values = append(m.values, k.spellings()...)
	}
	slices.Sort(m.values)
	m.values = slices.Compact(m.values)
	return m
}

// With returns a Masker that hides some more values too.
func (m *Masker) With(values []string) *Masker {
	all := slices.Concat(m.values, values)
	slices.Sort(all)
	return &Masker{values: slices.Compact(all), known: m.known}
}

// Mask returns the text with its secrets hidden. Mask text whole, before cutting it short.
func (m *Masker) Mask(text string) string {
	return replace(text, m.spans(text, suspect), hide)
}

func hide(string) string { return Hidden }

// spans returns the known values in a text, and the secrets at the level or above. They may overlap.
func (m *Masker) spans(text string, level Level) (secrets []span) {
	for _, value := range m.values {
		secrets = appendOccurrences(secrets, text, value)
	}
	for _, s := range ruleTable().search(text, level) {
		secrets = append(secrets, s.secret)
	}
	return secrets
}

func appendOccurrences(found []span, text, value string) []span {
	for from := 0; ; {
		at := strings.Index(text[from:], value)
		if at < 0 {
			return found
		}
		from += at + len(value)
		found = append(found, span{from - len(value), from})
	}
}

// replace puts something else in the place of each secret. Secrets that overlap count as one.
func replace(text string, secrets []span, with func(secret string) string) string {
	if len(secrets) == 0 {
		return text
	}

	slices.SortFunc(secrets, func(a, b span) int { return a.start - b.start })
	var out strings.Builder
	done := 0
	for i := 0; i < len(secrets); {
		start, end := secrets[i].start, secrets[i].end
		for i++; i < len(secrets) && secrets[i].start < end; i++ {
			end = max(end, secrets[i].end)
		}
		out.WriteString(text[done:start] + with(text[start:end]))
		done = end
	}
	return out.String() + text[done:]
}

// MaskAll is Mask for each text.
func (m *Masker) MaskAll(texts []string) []string {
	masked := make([]string, len(texts))
	for i, text := range texts {
		masked[i] = m.Mask(text)
	}
	return masked
}
