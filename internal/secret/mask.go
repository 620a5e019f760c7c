// Package secret hides known secret values and secret-shaped text, in time that grows with the text alone.
package secret

import (
	"slices"
	"strings"
)

// Hidden stands in for a secret.
const Hidden = "[masked]"

// A Masker hides secrets in text. It is safe for concurrent use.
type Masker struct {
	values []string
	shapes []shape
}

// New returns a Masker that knows the secrets among the variables.
func New(variables ...map[string]string) *Masker {
	// What is already hidden counts as a secret, so that masking it again changes nothing.
	m := &Masker{values: []string{Hidden}, shapes: shapes()}
	for _, set := range variables {
		for name, value := range set {
			m.values = append(m.values, spellings(name, value)...)
		}
	}
	slices.Sort(m.values)
	m.values = slices.Compact(m.values)
	return m
}

// A span is the bytes from start up to end.
type span struct{ start, end int }

// Mask returns the text with its secrets hidden. Mask text whole, before cutting it short.
func (m *Masker) Mask(text string) string {
	return m.replace(text, nil, func(string) string { return Hidden })
}

// replace puts something else in the place of each secret in the text, and of each of more.
func (m *Masker) replace(text string, more []span, with func(secret string) string) string {
	// All are found before any is hidden: hiding one would spoil the match for another that overlaps it.
	secrets := more
	for _, value := range m.values {
		for from := 0; ; {
			at := strings.Index(text[from:], value)
			if at < 0 {
				break
			}
			from += at + len(value)
			secrets = append(secrets, span{from - len(value), from})
		}
	}
	for _, s := range m.shapes {
		secrets = append(secrets, s.find(text)...)
	}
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

// Knows reports whether text holds one of the values that the Masker was given, of those too long to be there by chance.
func (m *Masker) Knows(text string) bool {
	const shortest = 16
	return slices.ContainsFunc(m.values, func(value string) bool { return len(value) >= shortest && strings.Contains(text, value) })
}
