// Package opencode drives OpenCode through its JSON stream, one process a turn.
//
// It runs as an agent of Temper's making, without plugins and without the repository's settings.
package opencode

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/jsonc"

	"temper/internal/agent"
	"temper/internal/agent/skills"
	"temper/internal/config"
	"temper/internal/proc"
	"temper/internal/task"
)

// Agent is OpenCode.
type Agent struct {
	agent.Program
	grants agent.Grants
	// skills are the user's and the project's, if there are any.
	skills []*skills.Set
	// usersServers are the MCP servers that OpenCode would start by itself.
	usersServers []string
}

// New finds OpenCode and the login that it will use.
func New(_ context.Context, cfg agent.Config) (_ agent.Agent, err error) {
	a := &Agent{Program: agent.Product{
		Name: "opencode", Title: "OpenCode", Package: "opencode-ai", Version: "1.19.5",
		SignIn: "opencode auth login, or set a valid API key for the provider",
	}.Find(cfg)}
	a.grants, err = a.Grants()
	if err != nil {
		return nil, err
	}
	// Left to choose, OpenCode may send the project to a free service that the user never named.
	a.Spec.Model = cmp.Or(a.Spec.Model, a.ownModel())
	provider, _, _ := strings.Cut(a.Spec.Model, "/")
	for _, model := range a.Spec.Models() {
		if !strings.HasPrefix(model, provider+"/") {
			return nil, task.Invalid("OpenCode needs a model as PROVIDER/MODEL, and one provider for a task",
				"--model with one that opencode models lists")
		}
	}
	err = a.findLogin(provider)
	if a.Own != nil {
		a.findOwn()
	}
	return a, err
}

// userFile returns the JSON in one of OpenCode's files, or nothing.
func (a *Agent) userFile(variable, byDefault, name string) []byte {
	dir := cmp.Or(a.Env[variable], filepath.Join(a.Env["HOME"], byDefault))
	text, _ := os.ReadFile(filepath.Join(dir, "opencode", name))
	return jsonc.ToJSON(text)
}

func (a *Agent) ownModel() string {
	var own struct{ Model string }
	for _, name := range []string{"opencode.json", "opencode.jsonc"} {
		_ = json.Unmarshal(a.userFile("XDG_CONFIG_HOME", ".config", name), &own) // Either may be missing.
	}
	return own.Model
}

// findLogin follows OpenCode, in which a stored login wins over the environment.
func (a *Agent) findLogin(provider string) error {
	accounts := agent.Accounts{
		Key: strings.ToUpper(strings.ReplaceAll(provider, "-", "_")) + "_API_KEY", Identity: provider,
	}
	if provider == "google" {
		accounts.Key = "GOOGLE_GENERATIVE_AI_API_KEY"
	}
	a.Login.Env = a.Env.Only(accounts.Key, "OPENCODE_CONFIG", "OPENCODE_DISABLE_*")
	var stored map[string]struct{ Type, Key string }
	_ = json.Unmarshal(a.userFile("XDG_DATA_HOME", ".local/share", "auth.json"), &stored) // There may be none.
	switch kind := stored[provider].Type; {
	case kind == "oauth" && a.Spec.Auth == config.AuthAPIKey:
		return task.Invalid(`auth is "api-key", but OpenCode would use your `+provider+" subscription",
			"opencode auth logout, or take auth out of the settings")
	case kind == "oauth":
		accounts.Plan = "your " + provider + " subscription"
	case kind != "":
		delete(a.Login.Env, accounts.Key)
	}
	err := a.ChoosePayer(accounts)
	if err == nil && a.Confined() {
		a.confine(provider, accounts.Key, stored[provider].Key)
	}
	return err
}

// Turn runs OpenCode until it gives its final message.
func (a *Agent) Turn(ctx context.Context, shell agent.Shell, turn task.Turn) (task.Reply, error) {
	if err := refusePlugins(shell.Root()); err != nil && !a.Spec.Yolo && !a.Confined() {
		return task.Reply{}, err
	}
	env := proc.Env{}
	if box := agent.SandboxOf(shell); box != nil {
		env["XDG_DATA_HOME"] = box.Own()
		if err := a.prepareHome(box.Own()); err != nil {
			return task.Reply{}, err
		}
	}
	kit, err := a.KitFolder(shell)
	if err != nil {
		return task.Reply{}, err
	}
	defer os.RemoveAll(filepath.Join(kit, "skills"))
	if err := skills.Put(kit, "skills", a.skills...); err != nil {
		return task.Reply{}, err
	}
	// Without a title, it would ask a model for one.
	args := []string{
		"run", "--pure", "--format=json", "--agent=" + agentName, "--title=Temper", "--model=" + turn.Model,
	}
	if a.Spec.Effort != "" {
		args = append(args, "--variant="+string(a.Spec.Effort))
	}
	if turn.Conversation != "" {
		args = append(args, "--session="+turn.Conversation)
	}
	s := &stream{Session: a.Begin(shell, turn), agent: a}
	if err := agent.Stream(ctx, s.Session, args, env.With(proc.Env{
		"OPENCODE_CONFIG_CONTENT": a.settings(filepath.Join(kit, "skills")), "OPENCODE_DISABLE_PROJECT_CONFIG": "1",
		"OPENCODE_DISABLE_EXTERNAL_SKILLS": "1",
		"OPENCODE_DISABLE_AUTOUPDATE":      "1", "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
	}), s.read); err != nil {
		return task.Reply{}, err
	}
	return s.outcome()
}
