package configs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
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

	"temper/internal/app/ask"
	"temper/internal/app/catalog"
	"temper/internal/app/record"
	"temper/internal/app/runner"
	"temper/internal/app/scope"
	"temper/internal/config"
	"temper/internal/devops"
	"temper/internal/devops/files"
	"temper/internal/devops/module"
	"temper/internal/lazy"
	"temper/internal/lint"
	"temper/internal/task"
	"temper/internal/version"
)

// A Generation asks for config files.
type Generation struct {
	Prompt string
	// Files are the only ones that may change, and Vars a module's inputs.
	Files, Vars []string
	BudgetUSD   float64
	Docs        bool
	// Specialist names one that is to guide the model, or is auto.
	Specialist string
	ApplyOptions
}

// Generate has a model write or edit config files until the linters pass them, and writes them once that is approved.
func Generate(ctx context.Context, p *scope.Project, g Generation) (_ record.Receipt, err error) {
	t, lib, err := draftConfig(ctx, p, g)
	if err != nil {
		return record.Receipt{}, err
	}
	tab := &ask.Tab{}
	defer func() { err = errors.Join(err, tab.Close(ctx, p)) }()
	if err := chooseTarget(ctx, p, tab, t, lib, g); err != nil {
		return record.Receipt{}, err
	}
	return produce(ctx, p, &runner.Draft{Task: t, Prepaid: tab.Take}, lib, &g.ApplyOptions)
}

// FixFiles is Generate for a change that may edit only these files, whatever their kind.
func FixFiles(ctx context.Context, p *scope.Project, g Generation, paths []string) (record.Receipt, error) {
	g.AnyPath = true
	t, lib, err := draftConfig(ctx, p, g)
	if err != nil {
		return record.Receipt{}, err
	}
	t.Spec.Config.Module, t.Spec.Config.Files = module.Fix, paths
	return produce(ctx, p, &runner.Draft{Task: t}, lib, &g.ApplyOptions)
}

// draftConfig returns a task for config files that has no module yet, and no provider.
func draftConfig(ctx context.Context, p *scope.Project, g Generation) (*task.Task, module.Library, error) {
	if strings.TrimSpace(g.Prompt) == "" || len(g.Prompt) > task.MaxGoal {
		return nil, module.Library{}, task.Invalid("the prompt is empty, or longer than the limit of 1 MB",
			`temper "add a Redis service to docker-compose"`)
	}
	lib, err := catalog.ModuleLibrary(p.User)
	if err != nil {
		return nil, lib, err
	}
	t, err := newConfigTask(ctx, p, p.Mask(strings.TrimSpace(g.Prompt)))
	if err != nil {
		return nil, lib, err
	}
	t.Spec.Instructions, err = catalog.GuidanceOf(p.User, g.Specialist, t.Spec.Goal)
	if err != nil {
		return nil, lib, err
	}
	task.Caps{BudgetUSD: g.BudgetUSD}.ApplyTo(&t.Spec.Limits)
	spec := t.Spec.Config
	spec.SkipVerify, spec.AnyPath, spec.Docs = g.SkipVerify, g.AnyPath, g.Docs ||
		config.Variable(p.Env, "CONTEXT_ENABLED") == "true"
	return t, lib, nil
}

// newConfigTask returns a task that has proposed nothing yet.
func newConfigTask(ctx context.Context, p *scope.Project, goal string) (*task.Task, error) {
	project, err := p.Checkout.Register(ctx)
	if err != nil {
		return nil, err
	}
	nothing, err := devops.Files{}.Keep(ctx, p.Store)
	if err != nil {
		return nil, err
	}
	limits := p.Settings.Limits()
	limits.Iterations, limits.Idle = maxRounds, maxRounds
	return &task.Task{
		ID: task.NewID(), Created: time.Now(), Work: nothing, Ending: task.Ending{Status: task.Queued},
		Origin: task.Origin{Project: project, Root: p.Checkout.Root, Dir: ".", From: p.Checkout.From, Base: nothing},
		Spec: task.Spec{
			Goal: goal, Limits: limits, Config: &task.ConfigSpec{Inputs: map[string]string{}},
			Agent: task.AgentSpec{Name: "generate"}, Workspace: task.WorkspaceSpec{InPlace: true},
		},
	}, nil
}

// chooseTarget settles a task's module and files: by flag, by the files that are named, by the prompt's words, and last
// by asking the model.
func chooseTarget(
	ctx context.Context, p *scope.Project, tab *ask.Tab, t *task.Task, lib module.Library, g Generation,
) error {
	spec, project := t.Spec.Config, os.DirFS(p.Checkout.Root)
	for _, name := range g.Files {
		if !filepath.IsAbs(name) {
			name = filepath.Join(p.Checkout.Root, p.Checkout.From, name)
		}
		name, _ = filepath.Rel(p.Checkout.Root, name)
		spec.Files = append(spec.Files, name)
	}
	mentioned := MentionedPaths(ctx, p.User, t.Spec.Goal)
	formats, err := devops.Identify(ctx, p.Formats, project, slices.Concat(spec.Files, mentioned))
	if err != nil {
		return err
	}
	name, fitting := g.Module, lib.Route(t.Spec.Goal)
	if len(fitting) == 0 && g.Specialist != "" {
		// For auto there is none, and the prompt has said all that it can.
		guide, _ := catalog.Specialists(p.User).Find(g.Specialist)
		fitting = lib.Route(guide.Name + " " + guide.Description)
	}
	for _, file := range spec.Files {
		name = cmp.Or(name, formats[file])
		fitting = narrowed(fitting, lib.Route(path.Base(file)))
	}
	// A bare word such as Dockerfile is as likely to say what the new file is to build.
	if at := slices.IndexFunc(mentioned, func(file string) bool {
		return formats[file] != "" && strings.ContainsAny(file, "./")
	}); at >= 0 && len(spec.Files) == 0 {
		name = cmp.Or(name, formats[mentioned[at]])
	}
	if name == "" {
		name, err = chooseModule(ctx, p, tab, lib, t.Spec.Goal, fitting)
		if err != nil {
			return err
		}
	}
	m, err := lib.Find(name)
	if err != nil {
		return err
	}
	policy := policyFor(p, t)
	spec.Module = m.Name
	if len(spec.Files) == 0 {
		spec.Files = slices.DeleteFunc(mentioned, func(file string) bool {
			_, missing := fs.Stat(project, file)
			return policy.Check(file, 0, m, formats[file] != "") != nil ||
				missing != nil && !strings.Contains(path.Base(file)[1:], ".")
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
			return task.Invalid(fmt.Sprintf("the module %s has no input %q", m.Name, name),
				"--var name=value, with one of: "+strings.Join(slices.Sorted(maps.Keys(m.Inputs)), ", "))
		}
		spec.Inputs[name] = value
	}
	return nil
}

var wantsNew = lazy.Regexp(`(?i)\b(create|new|generate|write)\b`)

// MentionedPaths returns the words of a prompt that could be paths, from the project's top: from the user's folder,
// unless only the top has such a file, or just one other folder.
func MentionedPaths(ctx context.Context, u *scope.User, prompt string) (paths []string) {
	all := sync.OnceValues(func() ([]string, error) { return u.Checkout.Files(ctx) })
	has := func(name string) bool {
		_, err := os.Lstat(filepath.Join(u.Checkout.Root, name))
		return err == nil
	}
	for word := range strings.FieldsSeq(task.Clip(prompt, 4000)) {
		word = strings.TrimRight(strings.TrimLeft(word, "\"'`("), "\"'`),.:;!?")
		name := path.Join(u.Checkout.From, word)
		if !has(name) && (has(word) || strings.HasPrefix(word, ".git")) {
			name = path.Clean(word)
		} else if !has(name) && lint.HasSuffix(word, ".yml", ".yaml", ".conf", ".service", ".timer") {
			known, _ := all() // The task reports it if they cannot be listed.
			if same := slices.DeleteFunc(slices.Clone(known),
				func(file string) bool { return !strings.HasSuffix(file, "/"+word) }); len(same) == 1 &&
				!wantsNew().MatchString(prompt) {
				name = same[0]
			}
		}
		if filepath.IsLocal(word) && name != "." && !strings.Contains(word, ":") {
			paths = append(paths, name)
		}
	}
	return task.Union(paths)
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

func policyFor(p *scope.Project, t *task.Task) devops.Policy {
	return devops.Policy{Policy: p.Settings.Policy, AnyPath: t.Spec.Config.AnyPath, From: t.Origin.From}
}

// currentPins returns what files are generated under just now, with the named modules.
func currentPins(p *scope.Project, agent task.AgentSpec, lib module.Library, modules []string) map[string]string {
	pins := map[string]string{
		"provider": agent.Provider, "model": agent.Model, "version": version.Current(),
		"policy": files.Hash(fmt.Sprint(p.Settings.Policy)),
	}
	for _, name := range modules {
		pins["module "+name] = lib.ByName[name].Digest
	}
	return pins
}

// produce stores a config task or a plan and sees it to its end. With writing, it goes on to apply the result.
func produce(
	ctx context.Context, p *scope.Project, d *runner.Draft, lib module.Library, writing *ApplyOptions,
) (record.Receipt, error) {
	t := d.Task
	client, err := p.Client(p.Settings.Provider)
	if err != nil {
		return record.Receipt{}, err
	}
	if err := client.Ready(); err != nil {
		return record.Receipt{}, err
	}
	var modules []string
	for _, one := range append([]*task.Task{t}, d.Steps...) {
		agent := &one.Spec.Agent
		agent.Provider, agent.Model, agent.Temperature, one.Payer = client.Service.Name, client.Model,
			client.Temperature, client.Payer
		agent.Effort = client.Effort
		if one.Run == nil {
			modules = append(modules, one.Spec.Config.Module)
		}
	}
	t.Spec.Config.Pins, d.Notices = currentPins(p, t.Spec.Agent, lib, modules), p.Settings.Notices
	for _, name := range task.Union(modules) {
		if err := catalog.OfferTrust(ctx, p.User, lib.ByName[name]); err != nil {
			return record.Receipt{}, err
		}
	}
	d.Scope, d.Kind = p, kind{scope: p, apply: writing}
	if _, err := d.Kind.Prepare(ctx); err != nil {
		return record.Receipt{}, err
	}
	return runner.Start(ctx, *d, runner.Options{})
}
