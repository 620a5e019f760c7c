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
	funcs := template.FuncMap{"nth": func(i int) int { return i + 1 }}
	return template.Must(template.New("").Funcs(funcs).ParseFS(promptFiles, "prompts/*.tmpl"))
})

// promptData is what the templates are filled in with.
type promptData struct {
	Command
	Parent   *promptData
	Quotes   []quote
	Threads  []thread
	Diff     string
	Findings []finding
	// Name is the bot's, and Prefix that of its labels.
	Name, Prefix string
}

func render(name string, t promptData) string {
	var out strings.Builder
	if err := prompts().ExecuteTemplate(&out, name+".tmpl", t); err != nil {
		panic(err) // The templates are part of the program.
	}
	return strings.TrimSpace(out.String())
}
