package secret

import (
	"slices"
	"strings"
)

// A KeyFilter hides, in text that is handled line by line, what only the lines before show to be a secret: the inside
// of a private key, and a value under its name. The zero value is ready to use.
type KeyFilter struct {
	// left is the number of lines for which the key may still go on.
	left int
	// afterHeader and afterKey say what the last line was.
	afterHeader, afterKey bool
	last                  string
}

// Line returns what to show of the next line.
func (f *KeyFilter) Line(line string) string {
	const longestKey, fullLine = 200, 40
	was := *f
	*f = KeyFilter{left: max(was.left-1, 0), last: line}
	ends := strings.Contains(line, "-----END ")
	if strings.Contains(line, "PRIVATE KEY") && strings.Contains(line, "-----BEGIN ") && !ends {
		*f = KeyFilter{left: longestKey, afterHeader: true}
		return line
	}
	if was.left == 0 {
		return MaskUnder(was.last, line)
	}
	if ends {
		f.left = 0
	}
	// The header may be a mere mention, and a log may put a prefix or other lines in between,
	// so each line is judged by its looks. A key's last line is short.
	words := strings.FieldsFunc(line, func(r rune) bool { return !isBase64(r) })
	f.afterKey = slices.ContainsFunc(words, func(word string) bool { return len(word) >= fullLine }) ||
		was.afterHeader && len(words) == 1 && len(words[0]) >= 8
	if f.afterKey || was.afterKey && !strings.HasPrefix(strings.TrimSpace(line), "-----END ") {
		return Hidden
	}
	return line
}

// MaskUnder hides a line's value if the line above has a secret's name for it.
func MaskUnder(above, line string) string {
	if !strings.Contains(line, "value") || !strings.Contains(above, "name") {
		return line
	}
	var secrets []span
	for _, s := range ruleTable().search(above+"\n"+line, Likely) {
		if s.match.start < len(above) && s.secret.start > len(above) {
			secrets = append(secrets, s.secret.plus(-len(above)-1))
		}
	}
	return replace(line, secrets, hide)
}

func isBase64(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '+' || r == '/' || r == '='
}
