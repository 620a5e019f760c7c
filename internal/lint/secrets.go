package lint

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"temper/internal/lazy"
	"temper/internal/secret"
)

var (
	secretKey  = lazy.Regexp(secret.Names + `$`)
	assignment = lazy.Regexp(secret.Names + `["']?[ \t]*[:=][ \t]*` +
		`(?:"((?:\\.|[^"\\\n])+)"|'([^'\n]+)'|([^\s"',;]+))|://[^\s/:@]*:([^\s/@]+)@`)
)

// IsSecretKey reports whether a key's value is likely to be a secret.
func IsSecretKey(key string) bool {
	return key != "" && strings.IndexByte("dDeEtTnNyYsS", key[len(key)-1]) >= 0 &&
		len(key) >= len("token") && secretKey().MatchString(key)
}

// MarkSecret keeps a value, which starts at a line, out of what is said of the file.
func (f *File) MarkSecret(line int, value string) {
	if f.note().secrets == nil {
		f.notes.secrets = map[int][]string{}
	}
	f.notes.secrets[line] = append(f.notes.secrets[line], value)
}

// secretsAt returns the secrets of one line. Elsewhere the same word may be a name, which a message has to give.
func (f *File) secretsAt(line int) []string {
	if f.lines == nil {
		f.lines, f.assigned = strings.Split(f.Text, "\n"), map[int][]string{}
	}
	// One line may hold the whole file, and all of its findings.
	if _, scanned := f.assigned[line]; !scanned && line <= len(f.lines) {
		f.assigned[line] = assigned(f.lines[line-1], f.format)
	}
	if f.notes == nil {
		return f.assigned[line]
	}
	return slices.Concat(f.assigned[line], f.notes.secrets[line])
}

// secrets returns those of the whole file.
func (f *File) secrets() []string { return Linted{Format: f.format, notes: f.notes}.secrets(f.Text) }

func (l Linted) secrets(text string) []string {
	secrets := assigned(text, l.Format)
	if l.notes != nil {
		secrets = append(secrets, slices.Concat(slices.Collect(maps.Values(l.notes.secrets))...)...)
	}
	return secrets
}

// Masker returns a function that hides the secrets of the file, whose text is given, in what its own program says.
func (l Linted) Masker(text string) func(string) string {
	secrets := l.secrets(text)
	for _, value := range secrets {
		// Go's YAML reader quotes the start of a long value.
		if len(value) > 10 {
			secrets = append(secrets, value[:7]+"...")
		}
	}
	return func(message string) string { return mask(message, secrets) }
}

// assigned returns what a text gives to keys such as password, and the passwords in its URLs.
func assigned(text, format string) (values []string) {
	for _, found := range assignment().FindAllStringSubmatch(text, -1) {
		// In a programming language, a bare word is a reference.
		if found[3] == "" || !slices.Contains([]string{"terraform", "terragrunt", "packer", "jenkinsfile"}, format) {
			values = append(values, strings.Join(found[1:], ""))
		}
	}
	return values
}

// mask hides each secret, plain or as Go quotes it, where it is no part of a longer word.
func mask(message string, secrets []string) string {
	inWord := func(i int) bool {
		return i >= 0 && i < len(message) &&
			(message[i]|0x20 >= 'a' && message[i]|0x20 <= 'z' || message[i] >= '0' && message[i] <= '9')
	}
	var present []string
	for _, value := range secrets {
		quoted := strconv.Quote(value)
		for _, form := range []string{quoted[1 : len(quoted)-1], value} {
			if form != "" && strings.Contains(message, form) {
				present = append(present, form)
			}
		}
	}
	slices.SortStableFunc(present, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, form := range present {
		var masked strings.Builder
		from := 0
		for {
			i := strings.Index(message[from:], form)
			if i < 0 {
				break
			}
			start, end := from+i, from+i+len(form)
			if inWord(start-1) || inWord(end) {
				masked.WriteString(message[from:end])
			} else {
				masked.WriteString(message[from:start] + secret.Hidden)
			}
			from = end
		}
		message = masked.String() + message[from:]
	}
	return message
}
