// Package prompt has what the bot says to agents, and its few fixed replies to people.
package prompt

import (
	"embed"
	"strings"
	"sync"
	"text/template"

	"temper/internal/bot/command"
	"temper/internal/forge"
	"temper/internal/markdown"
	"temper/internal/task"
)

//go:embed templates/*.tmpl
var promptFiles embed.FS

var prompts = sync.OnceValue(func() *template.Template {
	funcs := template.FuncMap{"nth": func(i int) int { return i + 1 }}
	return template.Must(template.New("").Funcs(funcs).ParseFS(promptFiles, "templates/*.tmpl"))
})

// Data is what the templates are filled in with.
type Data struct {
	command.Command
	Parent   *Data
	Quotes   []Quote
	Threads  []Thread
	Diff     string
	Findings []Finding
	// Comments are those of a pull request's conversation.
	Comments []Quote
	// Base is a pull request's, and Template the repository's for their descriptions.
	Base, Template string
	// Name is the bot's, and Prefix that of its labels.
	Name, Prefix string
}

// A Quote is what someone wrote, without the parts that a reader does not see.
type Quote struct {
	Who, Text string
	// ID is its comment's. IsAside is true of one that cannot be feedback by itself: a program's, or a command.
	ID      int64
	IsAside bool
}

// A Thread is an open one, as the agent is told of it.
type Thread struct {
	Number      int
	Where, Hunk string
	Quotes      []Quote
}

// ThreadOf returns a thread with the end of its hunk.
func ThreadOf(one forge.Thread, number int, quotes []Quote) Thread {
	lines := strings.Split(one.Hunk, "\n")
	hunk := task.Clip(strings.Join(lines[max(len(lines)-8, 0):], "\n"), 2000)
	return Thread{
		Number: number, Where: task.Position(one.Path, one.Line), Hunk: markdown.Fence("diff", hunk), Quotes: quotes,
	}
}

// A Finding is something wrong with a pull request.
type Finding struct {
	Path string `json:"path"`
	Line int    `json:"line"`
	Body string `json:"body"`
	// Suggestion is what the line should be instead.
	Suggestion string `json:"suggestion"`
}

// Render fills in the template of a name.
func Render(name string, t Data) string {
	var out strings.Builder
	if err := prompts().ExecuteTemplate(&out, name+".tmpl", t); err != nil {
		panic(err) // The templates are part of the program.
	}
	return strings.TrimSpace(out.String())
}
