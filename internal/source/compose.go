package source

import (
	"cmp"
	"strings"

	"temper/internal/task"
)

// Notes are what a new spec is made of. As JSON, they are what a model is asked for.
type Notes struct {
	Title        string   `json:"title"`
	Objective    string   `json:"objective"`
	Requirements []string `json:"requirements"`
	Constraints  []string `json:"constraints"`
	Criteria     string   `json:"completion_criteria"`
}

// NotesSchema is the JSON Schema of Notes.
const NotesSchema = `{"type":"object","additionalProperties":false,
"required":["title","objective","requirements","constraints","completion_criteria"],
"properties":{"title":{"type":"string"},"objective":{"type":"string"},"completion_criteria":{"type":"string"},
"requirements":{"type":"array","items":{"type":"string"}},"constraints":{"type":"array","items":{"type":"string"}}}}`

// Spec returns the text of a spec. Whatever the notes say stays text: it cannot add a section, such as one of checks.
// A section with nothing in it has a comment that says what goes there.
func (n Notes) Spec() string {
	line := func(text string) string {
		text = strings.Join(strings.Fields(text), " ")
		if strings.IndexAny(text, "#<~") == 0 || strings.HasPrefix(text, "```") {
			return `\` + text
		}
		return text
	}
	list := func(marker string, items []string) string {
		var out strings.Builder
		for _, item := range items {
			out.WriteString(marker + line(item) + "\n")
		}
		return strings.TrimSpace(out.String())
	}
	parts := []string{"# Task: " + line(cmp.Or(n.Title, task.Headline(n.Objective, 72)))}
	for _, s := range []struct{ title, body, hint string }{
		{objective, line(n.Objective), "What is to be done, and why."},
		{requirements, list("- [ ] ", n.Requirements), "A list of what must be true. A review takes these one by one."},
		{constraints, list("- ", n.Constraints), "A list of what must be kept to, or left alone."},
		{criteria, line(n.Criteria), "How to tell that it is done."},
		{checks, "", "A list of commands that must pass, besides the project's own checks."},
	} {
		parts = append(parts, "## "+s.title, cmp.Or(s.body, "<!-- "+s.hint+" -->"))
	}
	return task.Printable(paragraphs(parts...)) + "\n"
}
