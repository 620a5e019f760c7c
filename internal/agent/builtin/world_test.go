package builtin

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"temper/internal/agent"
	"temper/internal/agent/agenttest"
	"temper/internal/llm"
	"temper/internal/price"
	"temper/internal/proc"
	"temper/internal/secret"
	"temper/internal/task"
)

const password = "correct-horse-battery"

// A world is a worktree beside a folder that is outside it, and a model that is a function.
type world struct {
	t            *testing.T
	top          string
	cfg          agent.Config
	shell        agent.Shell
	model        func(llm.Request) (llm.Message, error)
	requests     []llm.Request
	conversation string
	budget       float64
}

func newWorld(t *testing.T, spec task.AgentSpec) *world {
	t.Helper()
	w := &world{t: t, top: resolve(t.TempDir()), cfg: agenttest.Config(t, spec)}
	w.shell, w.cfg.Home, w.cfg.Env["HOME"] = w, filepath.Join(w.top, "checkout"), w.top
	w.cfg.Mask = secret.New(map[string]string{"PASSWORD": password}).Mask
	w.cfg.Client = func() (llm.Client, error) {
		return llm.Client{Service: llm.Service{Name: "fake"}, Provider: w, Model: "sonnet", Prices: w.cfg.Prices}, nil
	}
	w.sh(`mkdir -p sub/deep .git ../outside ../checkout; echo 41 >answer; echo private >../outside/file
		ln -s ../outside out; ln -s ../../outside/file sub/link; ln -s ../outside/new dangling; ln -s answer alias; ` +
		`ln -s loop loop`)
	return w
}

func (w *world) Root() string { return filepath.Join(w.top, "worktree") }

func (w *world) Exec(ctx context.Context, c proc.Command) (int, error) {
	cmd := exec.CommandContext(ctx, c.Argv[0], c.Argv[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = w.Root(), c.Stdout, c.Stdout
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + w.top}
	if c.Dir != "" {
		cmd.Dir, cmd.Stderr = c.Dir, c.Stderr
	}
	if err := cmd.Run(); cmd.ProcessState == nil {
		return 0, err
	}
	return cmd.ProcessState.ExitCode(), nil
}

func (w *world) sh(script string) string {
	w.t.Helper()
	var out strings.Builder
	made := os.MkdirAll(w.Root(), 0o755)
	if exit, err := w.Exec(w.t.Context(),
		proc.Command{Argv: proc.Script("set -e; " + script), Stdout: &out}); exit != 0 ||
		errors.Join(made, err) != nil {
		w.t.Fatal(script, made, err, out.String())
	}
	return out.String()
}

func (w *world) Models(context.Context) ([]string, error) { return nil, nil }

// Send costs $0.002 a time.
func (w *world) Send(_ context.Context, request llm.Request) (llm.Response, error) {
	request.Messages = slices.Clone(request.Messages)
	w.requests = append(w.requests, request)
	message, err := w.model(request)
	return llm.Response{Message: message, Tokens: price.Tokens{Input: 1000}}, err
}

func (w *world) turn(prompt string) (task.Reply, error) {
	w.t.Helper()
	built, err := New(w.t.Context(), w.cfg)
	if err != nil {
		w.t.Fatal(err)
	}
	return built.Turn(w.t.Context(), w.shell, task.Turn{
		Prompt: prompt, Conversation: w.conversation, BudgetUSD: w.budget, Observe: func(e task.Event) {
			if e.Kind == task.EventConversation {
				w.conversation = e.Text
			}
		},
	})
}

// calls returns a reply that calls a tool, whose arguments are given as name, text, name, text.
func calls(tool string, arguments ...string) llm.Message {
	input := map[string]string{}
	for pair := range slices.Chunk(arguments, 2) {
		input[pair[0]] = pair[1]
	}
	encoded, _ := json.Marshal(input)
	return raw(tool, string(encoded))
}

func raw(tool, input string) llm.Message {
	return llm.Message{Calls: []llm.Call{{Name: tool, Input: json.RawMessage(input)}}}
}

// try has the model send one reply, and returns its first result and what was denied.
func (w *world) try(reply llm.Message) (result string, denied []task.Denial) {
	w.t.Helper()
	w.model = func(r llm.Request) (llm.Message, error) {
		if results := r.Messages[len(r.Messages)-1].Results; results != nil {
			result = results[0].Text
			return llm.Message{Text: "Done."}, nil
		}
		return reply, nil
	}
	ended, err := w.turn("Go on.")
	if err != nil || ended.Message != "Done." {
		w.t.Fatal(ended, err)
	}
	return result, ended.Denied
}

// shows fails the test unless the result of a reply has the text in it.
func (w *world) shows(reply llm.Message, text string) {
	w.t.Helper()
	if result, _ := w.try(reply); !strings.Contains(result, text) || len(result) > 2*maxResult {
		w.t.Errorf("%s %.200s: want %q in %d bytes: %.500q", reply.Calls[0].Name, reply.Calls[0].Input, text,
			len(result), result)
	}
}
