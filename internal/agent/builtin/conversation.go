package builtin

import (
	"crypto/rand"
	_ "embed"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"text/template"
	"time"

	"github.com/google/renameio/v2"

	"temper/internal/llm"
	"temper/internal/task"
)

//go:embed prompts/shortened.tmpl
var shortenedPrompt string

const (
	// maxConversation, in bytes, stays under the 100,000 tokens above which some models cost more.
	maxConversation = 280 << 10
	minConversation = 2 << 10
	maxSteps        = 60
	// keptFor is how long a conversation can be resumed. After that, its task starts a new one.
	keptFor = 30 * 24 * time.Hour
)

// A conversation is all that the agent keeps between turns.
type conversation struct {
	id, dir string

	// With names the provider and model, since another one would reject the signed parts of the messages.
	With     string        `json:"with"`
	Messages []llm.Message `json:"messages"`
	// Limit is the size above which the conversation is shortened.
	Limit int `json:"limit"`
	// Goal is the first prompt, Prompt the latest of the others, and Steps a line for each of the latest things done.
	// They outlive shortening.
	Goal   string   `json:"goal"`
	Prompt string   `json:"prompt,omitempty"`
	Steps  []string `json:"steps,omitempty"`
	// Masked is whether the model has been shown a mask in place of a secret.
	Masked bool `json:"masked,omitempty"`
}

// openConversation returns the conversation with the id, or with none a new one.
func openConversation(dir, id, with string) (*conversation, error) {
	c := &conversation{id: id, dir: dir, With: with, Limit: maxConversation}
	if id == "" {
		c.id = strings.ToLower(rand.Text())
		removeOld(dir)
		return c, nil
	}
	text, err := os.ReadFile(c.file())
	if err != nil {
		return c, err
	}
	if err := json.Unmarshal(text, c); err != nil {
		return c, err
	}
	if c.With != with {
		return c, errors.New("the conversation was with another model")
	}
	return c, nil
}

func removeOld(dir string) {
	entries, _ := os.ReadDir(dir) // What cannot be tidied now does no harm.
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keptFor {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

func (c *conversation) file() string { return filepath.Join(c.dir, c.id+".json") }

func (c *conversation) size() int { return llm.Request{Messages: c.Messages}.Size() }

// prompt adds what the loop has to say.
func (c *conversation) prompt(text string) {
	if len(c.Messages) == 0 {
		c.Goal, c.Limit = text, max(c.Limit, 2*len(text)) // Even the longest goal leaves room to work.
	} else {
		c.Prompt = text
	}
	c.Messages = append(c.Messages, llm.Message{Text: text})
}

// note adds a line to the steps.
func (c *conversation) note(step string) {
	c.Steps = append(c.Steps[max(len(c.Steps)+1-maxSteps, 0):], task.Clip(strings.Join(strings.Fields(step), " "), 300))
}

// add stores a reply together with the results of its calls, so that no stored call is ever without one.
func (c *conversation) add(reply llm.Message, results []llm.Result) error {
	c.Messages = append(c.Messages, reply)
	if len(results) > 0 {
		c.Messages = append(c.Messages, llm.Message{Results: results})
	}
	if strings.TrimSpace(reply.Text) != "" {
		c.note("you said: " + reply.Text)
	}
	text, err := json.Marshal(c)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(c.dir, 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(c.file(), text, 0o600)
}

// tighten lowers the limit to below a size that the model could not take, and reports whether there
// is anything left to cut.
func (c *conversation) tighten() bool {
	c.Limit = min(c.Limit, c.size()) * 3 / 4
	return c.Limit >= minConversation && c.size() > len(c.Goal)+len(c.Prompt)+minConversation/2
}

// shorten starts again with one message: the prompts, and in half of the room that they leave, the
// latest steps and results.
// That costs no request, and edits nothing that a provider has signed. It reports whether there was anything to cut.
func (c *conversation) shorten() bool {
	if len(c.Messages) == 1 && c.Messages[0].Text == c.Goal {
		return false
	}
	room := max(c.Limit-len(c.Goal)-len(c.Prompt), 0) / 4
	var results []llm.Result
	last := c.Messages[len(c.Messages)-1].Results
	for _, result := range last {
		results = append(results, llm.Result{Name: result.Name, Text: task.Clip(result.Text, room/len(last))})
	}
	from := len(c.Steps)
	for ; from > 0 && room >= len(c.Steps[from-1]); from-- {
		room -= len(c.Steps[from-1])
	}
	var text strings.Builder
	// The template is tested, and a Builder takes every write.
	_ = template.Must(template.New("shortened").Parse(shortenedPrompt)).Execute(&text, struct {
		Goal, Prompt string
		Steps        []string
		Results      []llm.Result
	}{c.Goal, c.Prompt, c.Steps[from:], results})
	c.Messages = []llm.Message{{Text: text.String()}}
	return true
}
