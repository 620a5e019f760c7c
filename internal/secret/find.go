package secret

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"temper/internal/lazy"
)

// A Match is a secret in a file.
type Match struct {
	// Rule is the id of the rule that has found it. For a known value it is empty, and Variable may have its name.
	Rule, Variable string
	Level          Level
	// Loose is true where the secret has no shape of its own, and so may be short enough to guess.
	Loose bool
	Line  int
	// Start and End are the bytes of the whole secret, and Value is the part of it that tells it from others.
	Start, End int
	Value      string
	// Allowed is true where its line has the comment gitleaks:allow.
	Allowed bool
}

// Find returns the secrets in a file's text that are Likely or Definite, in order and each once. Mask hides them all.
func Find(path, text string) []Match { return locate(text, matchesIn(path, text)) }

// matchesIn returns the matches in order of precedence.
func matchesIn(path, text string) []Match {
	t := ruleTable()
	found := t.search(text, Likely)
	slices.SortFunc(found, func(a, b detection) int {
		return cmp.Or(cmp.Compare(b.level, a.level), a.rule-b.rule, a.secret.start-b.secret.start)
	})
	var matches []Match
	applies := map[*rule]bool{}
	for _, s := range found {
		r := t.rules[s.rule]
		if _, known := applies[r]; !known {
			applies[r] = r.inFile == nil || r.inFile(path)
		}
		if applies[r] {
			matches = append(matches, Match{
				Rule: r.id, Level: s.level, Loose: r.loose,
				Start: s.secret.start, End: s.secret.end, Value: s.value.of(text),
			})
		}
	}
	return matches
}

// locate keeps the first of the matches that overlap, sorts them, and fills in what their lines say.
func locate(text string, matches []Match) []Match {
	if len(matches) == 0 {
		return nil
	}
	taken := make([]bool, len(text))
	matches = slices.DeleteFunc(matches, func(m Match) bool {
		bytes := taken[m.Start:m.End]
		if m.Rule == PrivateKey {
			// One that was cut short runs to the end of the text, where there may be other secrets.
			bytes = bytes[:min(len(bytes), nearby/2)]
		}
		if slices.Contains(bytes, true) {
			return true
		}
		for i := range bytes {
			bytes[i] = true
		}
		return false
	})
	slices.SortFunc(matches, func(a, b Match) int { return cmp.Compare(a.Start, b.Start) })
	rest, number, end := matches, 0, 0
	for line := range strings.Lines(text) {
		number, end = number+1, end+len(line)
		allowed := len(rest) > 0 && rest[0].Start < end && strings.Contains(line, "gitleaks:allow")
		for ; len(rest) > 0 && rest[0].Start < end; rest = rest[1:] {
			rest[0].Line, rest[0].Allowed = number, allowed
		}
	}
	return matches
}

// Leaks returns the secrets in a file that must not be handed on unread, in order and each once: the values that the
// Masker knows, and tokens of a definite shape. It leaves out placeholders, and what is plainly made up for a test.
func (m *Masker) Leaks(path, text string) []Match {
	var leaks []Match
	for _, k := range m.known {
		for _, spelling := range k.spellings() {
			for _, at := range appendOccurrences(nil, text, spelling) {
				if k.isAt(text, at) {
					leaks = append(leaks, Match{
						Variable: k.name, Level: Definite, Start: at.start, End: at.end, Value: spelling,
					})
				}
			}
		}
	}
	for _, match := range matchesIn(path, text) {
		// A .env file is there to hold secrets, so one that only looks random is enough.
		sure := match.Level == Definite || doublestar.MatchUnvalidated("**/"+Dotenv, path)
		if sure && !madeUp().MatchString(match.Value) && (match.Rule != PrivateKey || !testFolder().MatchString(path)) {
			leaks = append(leaks, match)
		}
	}
	return locate(text, leaks)
}

// Dotenv is a pattern for the names of the files that hold a project's real variables.
const Dotenv = ".env{,.local,.*.local,.prod,.production,.staging}"

var testFolder = lazy.Regexp(`(?i)(^|/)_*(tests?|spec|test[_-]?data|fixtures?)_*/`)
