// Package specialist holds the personas that guide a model in one field, and chooses among them.
//
// A specialist is text alone: it runs nothing, and grants nothing. Built-in and custom ones have one format.
package specialist

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"temper/internal/lazy"
	"temper/internal/task"
)

// MaxBytes bounds a specialist's file.
const MaxBytes = 64 << 10

// The types of specialist.
const (
	BuiltIn = "built-in"
	Custom  = "custom"
)

// A Specialist is a persona. Its names in JSON are those of DojOps' agents.
type Specialist struct {
	Name        string   `json:"name"`
	Domain      string   `json:"domain"`
	Description string   `json:"description"`
	Keywords    []string `json:"keywords"`
	// Related are words that other fields use too, and that count for less.
	Related []string `json:"relatedWords,omitempty"`
	Type    string   `json:"type"`
	Prompt  string   `json:"systemPrompt,omitempty"`
	File    string   `json:"file,omitempty"`
}

// headings returns those of a specialist's file, of which the last may be left out.
func headings() []string {
	return []string{"Domain", "Description", "System Prompt", "Keywords", "Related Words"}
}

const promptHeading = "System Prompt"

var (
	validName = lazy.Regexp(`^[a-z0-9][a-z0-9-]{0,63}$`)
	separator = lazy.Regexp(`(?m)[,;\n，、]|^\s*(?:[-*+•]|\d+[.)])\s`)
)

// Slug returns a name in the form that CheckName wants, as far as it has one.
func Slug(name string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	}), "-")
}

// CheckName fails unless a new specialist may be called so.
func CheckName(name string) error {
	if !validName().MatchString(name) || name == Auto {
		return task.Invalid(fmt.Sprintf("%q cannot be a specialist's name", name),
			"up to 64 lower-case letters, digits and hyphens, and not "+Auto)
	}
	return nil
}

// Parse reads a specialist from the text of its README.
func Parse(name, file, readme string) (Specialist, error) {
	const form = "a specialist's file has the headings ## Domain, ## Description, ## System Prompt and ## Keywords, " +
		"each with text below it"
	if len(readme) > MaxBytes {
		return Specialist{}, task.Invalid(file+" is larger than the limit of 64 KB", "")
	}
	parts, err := sections(readme)
	if err != nil {
		return Specialist{}, task.Invalid(file+": "+err.Error(), form)
	}
	oneLine := func(heading string) string { return strings.Join(strings.Fields(parts[heading]), " ") }
	s := Specialist{
		Name: name, Domain: oneLine("Domain"), Description: oneLine("Description"), Prompt: parts[promptHeading],
		Keywords: List(parts["Keywords"]), Related: List(parts["Related Words"]), Type: Custom, File: file,
	}
	for i, value := range []string{s.Domain, s.Description, s.Prompt, strings.Join(s.Keywords, "")} {
		if value == "" {
			return Specialist{}, task.Invalid(fmt.Sprintf("%s: %s is missing or empty", file, headings()[i]), form)
		}
	}
	return s, nil
}

// sections returns the text below each known heading. The prompt may have headings of its own.
func sections(readme string) (map[string]string, error) {
	source, parts := []byte(readme), map[string]string{}
	open, level, from := "", 0, 0
	for node := goldmark.DefaultParser().Parse(text.NewReader(source)).
		FirstChild(); node != nil; node = node.NextSibling() {
		heading, is := node.(*ast.Heading)
		if !is || heading.Lines().Len() == 0 || level > 0 && heading.Level > level {
			continue
		}
		span := heading.Lines().At(0)
		title := strings.Join(strings.Fields(strings.Trim(string(span.Value(source)), "*_: \t\n")), " ")
		known := slices.IndexFunc(headings(), func(h string) bool { return strings.EqualFold(h, title) })
		start := strings.LastIndexByte(readme[:span.Start], '\n') + 1
		underlined := !strings.Contains(readme[start:span.Start], "#")
		// Text with a rule right below it is a heading only to Markdown.
		if known < 0 && (open == promptHeading || underlined) {
			continue
		}
		parts[open], open = body(readme[from:start]), ""
		if known < 0 {
			continue
		}
		if _, again := parts[headings()[known]]; again {
			return nil, fmt.Errorf("it has the heading %s twice", headings()[known])
		}
		open, level, from = headings()[known], cmp.Or(level, heading.Level), lineEnd(readme, span.Start)
		if underlined {
			from = lineEnd(readme, from)
		}
	}
	parts[open] = body(readme[from:])
	return parts, nil
}

func lineEnd(text string, from int) int {
	_, rest, _ := strings.Cut(text[from:], "\n")
	return len(text) - len(rest)
}

// body returns a section without the space, and the rule, that set it off from the next.
func body(section string) string {
	return strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(section), "\n---"))
}

// List returns the keywords in a text that has them between commas, or one a line.
func List(text string) (keywords []string) {
	seen := map[string]bool{}
	for _, keyword := range separator().Split(strings.ToLower(text), -1) {
		keyword = strings.TrimSuffix(strings.Trim(strings.Join(strings.Fields(keyword), " "), "`\"'“”‘’*[]"), ".")
		if len(words(keyword)) > 0 && !seen[keyword] {
			keywords, seen[keyword] = append(keywords, keyword), true
		}
	}
	return keywords
}

// README returns the file that Parse reads.
func (s Specialist) README() string {
	parts := []string{"# " + s.Name}
	for i, value := range []string{s.Domain, s.Description, s.Prompt, strings.Join(s.Keywords, ", ")} {
		if headings()[i] == promptHeading {
			value = topHeading().ReplaceAllString(value, "### $1")
		}
		parts = append(parts, "## "+headings()[i], strings.TrimSpace(value))
	}
	return strings.Join(parts, "\n\n") + "\n"
}

// topHeading matches a heading in a prompt that would be taken for one of the file's.
var topHeading = lazy.Regexp(`(?im)^##? +((?:domain|description|system prompt|keywords|related words):?\s*)$`)
