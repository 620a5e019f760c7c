package devops

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"temper/internal/agent/browse"
	"temper/internal/llm"
	"temper/internal/secret"
	"temper/internal/task"
)

// The bounds on a model's looking around in one turn.
const (
	maxLooks = 12
	maxCalls = 16
)

// A browser answers a model's calls of read and search for one turn.
type browser struct {
	*Proposer
	masker *secret.ConfigMasker
	// shown gains the files that the model reads, which it may then edit.
	shown Files
	// learnt has the files whose secrets the masker knows.
	learnt map[string]bool
}

// converse asks the model until it replies with files.
func (b browser) converse(ctx context.Context, request llm.Request, turn task.Turn) (string, error) {
	for looks := 1; ; looks++ {
		reply, err := b.Client.Ask(ctx, request, turn.Observe)
		if err != nil || len(reply.Calls) == 0 {
			return reply.Text, err
		}
		if looks > maxLooks {
			return "", &llm.Error{Kind: llm.Malformed, Cause: "you kept looking at files, and proposed none"}
		}
		var answers llm.Message
		for i, call := range reply.Calls {
			text, err := "", fmt.Errorf("not run: a reply may make at most %d calls", maxCalls)
			if i < maxCalls {
				text, err = b.use(ctx, call)
			}
			if err != nil {
				text = "error: " + b.Masker.Mask(err.Error())
			}
			answers.Results = append(answers.Results, llm.Result{
				ID: call.ID, Name: call.Name, Text: strings.ToValidUTF8(cmp.Or(text, "(nothing)"), "\uFFFD"),
				Failed: err != nil,
			})
		}
		if looks == maxLooks {
			answers.Text = "Now reply with the files."
		}
		request.Messages = append(request.Messages, reply, answers)
	}
}

func (b browser) use(ctx context.Context, call llm.Call) (string, error) {
	var in browse.Arguments
	if err := json.Unmarshal(call.Input, &in); err != nil {
		return "", fmt.Errorf("the arguments do not fit the tool: %w", err)
	}
	top := path.Clean(in.Path)
	names := slices.DeleteFunc(task.Union(b.Paths, b.Draft.Files.Paths()), func(name string) bool {
		return !task.Holds(top, name) || !b.mayShow(name) || !in.Fits(name, strings.TrimPrefix(name, top+"/"))
	})
	switch call.Name {
	case "search":
		return browse.Search(ctx, in, names, b.textOf, b.cover)
	case "read":
		if !slices.Contains(names, top) {
			return "", errors.New("the project has no such file that may be read; search lists a folder")
		}
		file, err := b.Draft.read(top)
		if err != nil {
			return "", err
		}
		text, err := browse.Read(in, top, plain(file.Text), func(text string) string { return b.cover(top, text) })
		if err == nil {
			b.shown[top], b.chosen = file, task.Union([]string{top}, b.chosen)
		}
		return text, err
	}
	return "", fmt.Errorf("there is no tool %q; there are read and search", call.Name)
}

func (b browser) textOf(name string) string {
	file, _ := b.Draft.read(name) // One that cannot be read has no match.
	return plain(file.Text)
}

// cover masks a file's text. What a file beside it marks as a secret is one here too.
func (b browser) cover(name, text string) string {
	const mostBeside = 50
	if dir := path.Dir(name); !b.learnt[dir] {
		b.learnt[dir] = true
		beside := ConfigPaths(b.Formats, slices.DeleteFunc(slices.Clone(b.Paths), func(other string) bool {
			return path.Dir(other) != dir
		}))
		for _, other := range beside[:min(len(beside), mostBeside)] {
			b.masker.Learn(b.textOf(other))
		}
	}
	b.masker.Learn(text)
	return b.masker.Cover(text)
}
