package builtin

import (
	"cmp"
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"temper/internal/agent"
	"temper/internal/agent/browse"
	"temper/internal/llm"
	"temper/internal/task"
)

//go:embed prompts/tools.json
var toolsPrompt []byte

const (
	maxCalls  = 32
	maxResult = browse.MaxResult
	maxLine   = browse.MaxLine
)

// arguments are those of all the tools. Where empty text is a value, nil is an argument that was left out.
type arguments struct {
	browse.Arguments
	Command, Old string
	New, Content *string
	All          bool
	Garbled      string `json:"not_a_json_object"`
}

// A denial is a call that the rules do not permit.
type denial struct {
	reason string
	// allow is the --allow that would permit it, if any would.
	allow string
}

func (d denial) Error() string { return "not permitted: " + d.reason }

// answer runs the calls in order, and reports whether anything came of them that the turn has not seen.
func (s *session) answer(ctx context.Context, calls []llm.Call) (results []llm.Result, news bool) {
	for i, call := range calls {
		text, err := "", context.Cause(ctx)
		if i >= maxCalls {
			err = fmt.Errorf("not run: a reply may make at most %d calls", maxCalls)
		} else if err == nil {
			text, err = s.use(ctx, call)
		}
		if err != nil {
			text = "error: " + err.Error()
		}
		text = task.Clip(strings.ToValidUTF8(s.mask(cmp.Or(text, "(nothing)")), "\uFFFD"), maxResult+2*maxLine)
		results = append(results, llm.Result{ID: call.ID, Name: call.Name, Text: text, Failed: err != nil})
		sum := sha256.Sum256([]byte(call.Name + string(call.Input) + text))
		news, s.seen[sum] = news || !s.seen[sum], true
	}
	return results, news
}

func (s *session) use(ctx context.Context, call llm.Call) (text string, err error) {
	var in arguments
	err = json.Unmarshal(call.Input, &in)
	shown := agent.Call{Tool: call.Name, Command: in.Command, Subject: strings.TrimSpace(in.Pattern + " " + in.Path)}
	s.Used(shown)
	defer func() {
		step := call.Name + " " + shown.Command + shown.Subject
		if err != nil {
			step += " (failed)"
		}
		s.history.note(s.agent.Mask(step))
		if denied, is := errors.AsType[denial](err); is {
			s.Denied(shown, denied.allow)
		}
	}()

	var names []string
	for _, tool := range s.agent.tools {
		names = append(names, tool.Name)
	}
	switch {
	case in.Garbled != "":
		return "", errors.New("the call is not well-formed JSON")
	case !slices.Contains(names, call.Name):
		return "", fmt.Errorf("there is no tool %q; there are %s", call.Name, strings.Join(names, ", "))
	case err != nil:
		return "", fmt.Errorf("the arguments do not fit the tool: %w", err)
	}
	return map[string]func(context.Context, arguments) (string, error){
		"read": s.read, "search": s.search, "edit": s.edit, "write": s.write, "shell": s.run,
	}[call.Name](ctx, in)
}
