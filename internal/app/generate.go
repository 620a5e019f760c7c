package app

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"temper/internal/config"
	"temper/internal/deliver/files"
	"temper/internal/devops"
	"temper/internal/devops/module"
	"temper/internal/lazy"
	"temper/internal/lint"
	"temper/internal/llm"
	"temper/internal/proc"
	"temper/internal/task"
)

// rounds is how often a model may try to get one task's files right.
const rounds = 5

// A Generation asks for config files.
type Generation struct {
	Prompt string
	// Files are the only ones that may change, and Vars a module's inputs.
	Files, Vars []string
	BudgetUSD   float64
	Docs        bool
	// Specialist names one that is to guide the model, or is auto.
	Specialist string
	Writing
}

// Generate has a model write or edit config files until the linters pass them, and writes them once that is approved.
func (a *App) Generate(ctx context.Context, g Generation) (Receipt, error) {
	t, shelf, err := a.draftConfig(ctx, g)
	if err != nil {
		return Receipt{}, err
	}
	if err := a.aim(ctx, t, shelf, g); err != nil {
		return Receipt{}, err
	}
	return a.produce(ctx, &draft{task: t}, shelf, &g.Writing)
}

// draftConfig returns a task for config files that has no module yet, and no provider.
func (a *App) draftConfig(ctx context.Context, g Generation) (*task.Task, module.Shelf, error) {
	if strings.TrimSpace(g.Prompt) == "" || len(g.Prompt) > MaxGoal {
		return nil, module.Shelf{}, task.Invalid("the prompt is empty, or longer than the limit of 1 MB", `temper "add a Redis service to docker-compose"`)
	}
	if err := a.ready(ctx, true); err != nil {
		return nil, module.Shelf{}, err
	}
	shelf, err := a.modules()
	if err != nil {
		return nil, shelf, err
	}
	t, err := a.newConfigTask(ctx, a.Mask(strings.TrimSpace(g.Prompt)))
	if err != nil {
		return nil, shelf, err
	}
	if t.Spec.Instructions, err = a.guidance(g.Specialist, t.Spec.Goal); err != nil {
		return nil, shelf, err
	}
	Caps{BudgetUSD: g.BudgetUSD}.applyTo(&t.Spec.Limits)
	spec := t.Spec.Config
	spec.SkipVerify, spec.AnyPath, spec.Docs = g.SkipVerify, g.AnyPath, g.Docs || config.Variable(a.Env, "CONTEXT_ENABLED") == "true"
	return t, shelf, nil
}

// newConfigTask returns a task that has proposed nothing yet.
func (a *App) newConfigTask(ctx context.Context, goal string) (*task.Task, error) {
	project, err := a.project.Register(ctx)
	if err != nil {
		return nil, err
	}
	nothing, err := devops.Files{}.Keep(ctx, a.store)
	if err != nil {
		return nil, err
	}
	limits := a.loaded.Limits()
	limits.Iterations, limits.Idle = rounds, rounds
	return &task.Task{
		ID: newID(), Created: time.Now(), Work: nothing, Ending: task.Ending{Status: task.Queued},
		Origin: task.Origin{Project: project, Root: a.project.Root, Dir: ".", From: a.project.From, Base: nothing},
		Spec: task.Spec{
			Goal: goal, Limits: limits, Config: &task.ConfigSpec{Inputs: map[string]string{}},
			Agent: task.AgentSpec{Name: "generate"}, Workspace: task.WorkspaceSpec{InPlace: true},
		},
	}, nil
}

// aim settles a task's module and files: by flag, by the files that are named, by the prompt's words, and last by asking the model.
func (a *App) aim(ctx context.Context, t *task.Task, shelf module.Shelf, g Generation) error {
	spec, project := t.Spec.Config, os.DirFS(a.project.Root)
	for _, name := range g.Files {
		if !filepath.IsAbs(name) {
			name = filepath.Join(a.project.Root, a.project.From, name)
		}
		name, _ = filepath.Rel(a.project.Root, name)
		spec.Files = append(spec.Files, name)
	}
	mentioned := a.mentioned(ctx, t.Spec.Goal)
	formats, err := devops.Identify(ctx, a.Formats, project, slices.Concat(spec.Files, mentioned))
	if err != nil {
		return err
	}
	name, fitting := g.Module, shelf.Route(t.Spec.Goal)
	if len(fitting) == 0 && g.Specialist != "" {
		guide, _ := a.roster().Find(g.Specialist) // For auto there is none, and the prompt has said all that it can.
		fitting = shelf.Route(guide.Name + " " + guide.Description)
	}
	for _, file := range spec.Files {
		name = cmp.Or(name, formats[file])
		fitting = narrowed(fitting, shelf.Route(path.Base(file)))
	}
	// A bare word such as Dockerfile is as likely to say what the new file is to build.
	if at := slices.IndexFunc(mentioned, func(file string) bool { return formats[file] != "" && strings.ContainsAny(file, "./") }); at >= 0 && len(spec.Files) == 0 {
		name = cmp.Or(name, formats[mentioned[at]])
	}
	if name == "" {
		if name, err = a.chooseModule(ctx, t.Spec.Goal, fitting); err != nil {
			return err
		}
	}
	m, err := shelf.Find(name)
	if err != nil {
		return err
	}
	policy := a.policy(t)
	if spec.Module = m.Name; len(spec.Files) == 0 {
		spec.Files = slices.DeleteFunc(mentioned, func(file string) bool {
			_, missing := fs.Stat(project, file)
			return policy.Check(file, 0, m, formats[file] != "") != nil || missing != nil && !strings.Contains(path.Base(file)[1:], ".")
		})
	}
	for _, file := range spec.Files {
		if err := policy.Check(file, 0, m, formats[file] != ""); err != nil {
			return err
		}
	}
	return fillInputs(spec, m, g.Vars)
}

func narrowed(fitting, better []module.Module) []module.Module {
	if len(better) > 0 && len(fitting) != 1 {
		return better
	}
	return fitting
}

func fillInputs(spec *task.ConfigSpec, m module.Module, assignments []string) error {
	for name, value := range m.Inputs {
		if value != "" {
			spec.Inputs[name] = value
		}
	}
	for _, assignment := range assignments {
		name, value, assigns := strings.Cut(assignment, "=")
		if _, known := m.Inputs[name]; !known || !assigns {
			return task.Invalid(fmt.Sprintf("the module %s has no input %q", m.Name, name), "--var name=value, with one of: "+strings.Join(slices.Sorted(maps.Keys(m.Inputs)), ", "))
		}
		spec.Inputs[name] = value
	}
	return nil
}

var wantsNew = lazy.Regexp(`(?i)\b(create|new|generate|write)\b`)

// mentioned returns the words of a prompt that could be paths, from the project's top: from the user's folder,
// unless only the top has such a file, or just one other folder.
func (a *App) mentioned(ctx context.Context, prompt string) (paths []string) {
	all := sync.OnceValues(func() ([]string, error) { return a.project.Files(ctx) })
	has := func(name string) bool {
		_, err := os.Lstat(filepath.Join(a.project.Root, name))
		return err == nil
	}
	for word := range strings.FieldsSeq(task.Clip(prompt, 4000)) {
		word = strings.TrimRight(strings.TrimLeft(word, "\"'`("), "\"'`),.:;!?")
		name := path.Join(a.project.From, word)
		if !has(name) && (has(word) || strings.HasPrefix(word, ".git")) {
			name = path.Clean(word)
		} else if !has(name) && lint.HasSuffix(word, ".yml", ".yaml", ".conf", ".service", ".timer") {
			known, _ := all() // The task reports it if they cannot be listed.
			if same := slices.DeleteFunc(slices.Clone(known), func(file string) bool { return !strings.HasSuffix(file, "/"+word) }); len(same) == 1 && !wantsNew().MatchString(prompt) {
				name = same[0]
			}
		}
		if filepath.IsLocal(word) && name != "." && !strings.Contains(word, ":") {
			paths = append(paths, name)
		}
	}
	return union(paths)
}

func (a *App) chooseModule(ctx context.Context, prompt string, fitting []module.Module) (string, error) {
	switch len(fitting) {
	case 0:
		return "", task.Invalid("no module fits this prompt", "for work on code, temper run "+proc.Quote(task.Headline(prompt, 80))+"; for a config, name its module with --module")
	case 1:
		return fitting[0].Name, nil
	}
	names, listed := describeModules(fitting)
	reply, err := a.ask(ctx, llm.Request{
		Messages: []llm.Message{{Text: "Which one kind of file does this request ask to write or change?\n\n" + prompt + "\n\n" + listed}},
		Schema:   fmt.Appendf(nil, `{"type":"object","additionalProperties":false,"required":["module"],"properties":{"module":{"type":"string","enum":%s}}}`, names),
	})
	var chosen struct{ Module string }
	if err == nil {
		err = json.Unmarshal([]byte(reply), &chosen)
	}
	return chosen.Module, err
}

// describeModules returns the modules' names as JSON, and a list of them for a prompt.
func describeModules(modules []module.Module) (names []byte, listed string) {
	var all, lines []string
	for _, m := range modules {
		all, lines = append(all, m.Name), append(lines, "- "+m.Name+": "+task.Headline(m.Description, 200))
	}
	names, _ = json.Marshal(all) // Any text can be written.
	return names, strings.Join(lines, "\n")
}

func (a *App) policy(t *task.Task) devops.Policy {
	return devops.Policy{Policy: a.loaded.Policy, AnyPath: t.Spec.Config.AnyPath, From: t.Origin.From}
}

// pins returns what files are generated under just now, with the named modules.
func (a *App) pins(agent task.AgentSpec, shelf module.Shelf, modules []string) map[string]string {
	pins := map[string]string{"provider": agent.Provider, "model": agent.Model, "version": Version(), "policy": files.Hash(fmt.Sprint(a.loaded.Policy))}
	for _, name := range modules {
		pins["module "+name] = shelf.Modules[name].Digest
	}
	return pins
}

// produce stores a config task or a plan and sees it to its end. With writing, it goes on to apply the result.
func (a *App) produce(ctx context.Context, d *draft, shelf module.Shelf, writing *Writing) (Receipt, error) {
	t := d.task
	client, err := a.client(a.loaded.Provider)
	if err != nil {
		return Receipt{}, err
	}
	if err := client.Ready(); err != nil {
		return Receipt{}, err
	}
	var modules []string
	for _, one := range append([]*task.Task{t}, d.steps...) {
		agent := &one.Spec.Agent
		agent.Provider, agent.Model, agent.Temperature, one.Payer = client.Service.Name, client.Model, client.Temperature, client.Payer
		if one.Run == nil {
			modules = append(modules, one.Spec.Config.Module)
		}
	}
	t.Spec.Config.Pins, d.notices = a.pins(t.Spec.Agent, shelf, modules), a.loaded.Notices
	for _, name := range union(modules) {
		if err := a.offerTrust(ctx, shelf.Modules[name]); err != nil {
			return Receipt{}, err
		}
	}
	job := &job{App: a, project: a.project, task: t}
	defer job.release()
	if job.lease, err = a.store.Create(ctx, t, d.steps...); err != nil {
		return Receipt{}, err
	}
	d.writing = writing
	return job.see(ctx, d)
}
