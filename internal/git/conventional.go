package git

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"temper/internal/lazy"
	"temper/internal/task"
)

// A Conventional is a commit message in the form of conventionalcommits.org.
type Conventional struct {
	// Type may be left empty, to be taken from the Subject.
	Type, Scope   string
	Breaking      bool
	Subject, Body string
}

func commitTypes() []string {
	return []string{"feat", "fix", "refactor", "docs", "test", "chore", "style", "perf", "ci", "build", "revert"}
}

var header = lazy.Regexp(`^(\w+)(?:\(([^()\n]+)\))?(!)?: +`)

// canonical returns the type that a name stands for, or "".
func canonical(name string) string {
	name = strings.ToLower(name)
	if slices.Contains(commitTypes(), name) {
		return name
	}
	return map[string]string{
		"feature": "feat", "bugfix": "fix", "doc": "docs", "tests": "test", "performance": "perf",
	}[name]
}

// Message returns the text. What a subject already says of its type and scope counts, unless a field says otherwise.
func (c Conventional) Message() (string, error) {
	subject, more, _ := strings.Cut(strings.TrimSpace(task.Printable(c.Subject)), "\n")
	kind := canonical(c.Type)
	if c.Type != "" && kind == "" {
		return "", task.Invalid(fmt.Sprintf("%q is not a type of commit", c.Type),
			"one of "+strings.Join(commitTypes(), ", "))
	}
	if strings.ContainsAny(c.Scope, "()\n") {
		return "", task.Invalid("a scope is one line, without brackets", "--scope api")
	}
	if parts := header().FindStringSubmatch(subject); parts != nil && canonical(parts[1]) != "" {
		subject, c.Breaking = subject[len(parts[0]):], c.Breaking || parts[3] != ""
		if kind == "" {
			kind = canonical(parts[1])
		}
		if c.Scope == "" {
			c.Scope = parts[2]
		}
	}
	subject = strings.TrimSpace(subject)
	if subject == "" {
		return "", task.Invalid("the commit's message is empty", `-m "what the change does"`)
	}
	if kind == "" {
		kind = typeOf(subject)
	}
	if c.Scope != "" {
		kind += "(" + c.Scope + ")"
	}
	if c.Breaking {
		kind += "!"
	}
	paragraphs := []string{kind + ": " + subject, strings.TrimSpace(more), strings.TrimSpace(c.Body)}
	return strings.Join(slices.DeleteFunc(paragraphs, func(text string) bool { return text == "" }), "\n\n"), nil
}

// Subject returns the first line of a conventional commit that meets a goal.
func Subject(goal string) string {
	const longest = 72
	line := strings.TrimLeft(task.Headline(task.Printable(goal), 200), "# ")
	line = strings.TrimSuffix(strings.TrimPrefix(line, "Task: "), ".")
	// A word such as API or GitHub keeps its capital.
	if word, _, _ := strings.Cut(line, " "); len(word) > 1 {
		if first, size := utf8.DecodeRuneInString(word); !strings.ContainsFunc(word[size:], unicode.IsUpper) {
			line = string(unicode.ToLower(first)) + line[size:]
		}
	}
	message, err := Conventional{Subject: line}.Message()
	if err != nil {
		return "chore: apply a task's work"
	}
	return task.Headline(message, longest)
}

// typeOf tells a change's type by its verb, and by what it adds or updates.
func typeOf(subject string) string {
	words := strings.FieldsFunc(strings.ToLower(subject), func(r rune) bool { return !unicode.IsLetter(r) })
	among := func(n int, list string) bool {
		return slices.ContainsFunc(words[:min(n, len(words))], func(word string) bool {
			return slices.Contains(strings.Fields(list), word)
		})
	}
	adds := among(1, "add create implement build write support introduce allow enable generate")
	edits := adds || among(1, "update improve extend")
	switch {
	case among(1, "fix fixes repair resolve correct mend debug prevent"):
		return "fix"
	case among(1, "revert"):
		return "revert"
	case among(1, "refactor rename extract simplify restructure reorganize reorganise move split clean"):
		return "refactor"
	case among(1, "speed optimize optimise"):
		return "perf"
	case among(1, "format reformat lint"):
		return "style"
	case among(1, "document") || edits && among(3, "docs documentation readme docstrings"):
		return "docs"
	case among(1, "test") || edits && among(4, "tests test"):
		return "test"
	case adds:
		return "feat"
	}
	return "chore"
}
