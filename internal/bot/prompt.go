package bot

import (
	"embed"
	"strings"
	"sync"
	"text/template"
)

//go:embed prompts/*.tmpl
var promptFiles embed.FS

var prompts = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{"nth": func(i int) int { return i + 1 }}).ParseFS(promptFiles, "prompts/*.tmpl"))
})

// text is all that a template may speak of.
type text struct {
	Order
	Parent   *text
	Sayings  []saying
	Threads  []thread
	Diff     string
	Findings []finding
	// Name is the bot's, and Prefix that of its labels.
	Name, Prefix string
}

func render(name string, t text) string {
	var out strings.Builder
	if err := prompts().ExecuteTemplate(&out, name+".tmpl", t); err != nil {
		panic(err) // The templates are part of the program.
	}
	return strings.TrimSpace(out.String())
}
