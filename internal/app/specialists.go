package app

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"temper/internal/config"
	"temper/internal/devops/specialist"
	"temper/internal/llm"
	"temper/internal/source"
	"temper/internal/task"
)

// roster reads the specialists as they are now.
func (a *App) roster() specialist.Roster {
	roster := specialist.NewRoster()
	for _, folder := range a.paths.UserFolders("agents") {
		roster.Add(os.DirFS(folder), folder, ".")
	}
	// Through a Root, a link in the repository cannot bring a file from elsewhere into a prompt.
	if root, err := os.OpenRoot(a.project.Root); err == nil {
		defer root.Close()
		for _, folder := range config.ProjectFolders("", "agents") {
			roster.Add(root.FS(), a.project.Root, folder)
		}
	}
	return roster
}

// persona returns the prompt of a specialist that a command has built in, or of the custom one in its place.
func (a *App) persona(name string) (string, error) {
	s, err := a.roster().Find(name)
	return s.Prompt, err
}

// guidance returns what the named specialist adds to a task's instructions. For auto, it is the one that fits the goal.
func (a *App) guidance(name, goal string) ([]task.Instruction, error) {
	if name == "" {
		return nil, nil
	}
	roster := a.roster()
	if name == specialist.Auto {
		routed := roster.Route(goal)
		name = routed.Name
		a.Watch(task.Event{Kind: task.EventStart, Text: a.Mask("guided by " + name + ", as " + routed.Reason)})
	}
	s, err := roster.Find(name)
	return []task.Instruction{{Source: "as the specialist " + s.Name, Text: a.Mask(s.Prompt)}}, err
}

// guide adds a specialist's guidance to a coding task, or to all tasks of a run.
func (a *App) guide(spec *task.Spec, name string, jobs []source.Job) error {
	var goals []string
	for _, job := range jobs {
		goals = append(goals, job.Goal)
	}
	more, err := a.guidance(name, strings.Join(goals, "\n"))
	spec.Instructions = append(spec.Instructions, more...)
	return err
}

// AgentList has both kinds of agent. Its names in JSON are DojOps'.
type AgentList struct {
	Specialists []specialist.Specialist `json:"agents"`
	Coding      []CodingAgent           `json:"codingAgents"`
}

// A CodingAgent is one that run can hire.
type CodingAgent struct {
	Name string `json:"name"`
	// Ready is true if it is installed or set up, and Default if it works when none is named.
	Ready   bool `json:"ready"`
	Default bool `json:"default"`
}

// Agents lists the specialists, without their prompts, and the coding agents. It names the files that could not be read.
func (a *App) Agents(ctx context.Context) (AgentList, error) {
	if err := a.ready(ctx, false); err != nil {
		return AgentList{}, err
	}
	roster := a.roster()
	for _, name := range slices.Sorted(maps.Keys(roster.Broken)) {
		a.notify(roster.Broken[name].Err.Error())
	}
	var list AgentList
	for _, s := range roster.Sorted() {
		s.Prompt, s.Description = "", a.Mask(s.Description)
		list.Specialists = append(list.Specialists, s)
	}
	// Where the settings name no agent that there is, none is the default.
	usual, _ := a.choose(cmp.Or(a.loaded.Agent.Name, agentFor(a.loaded.Agent.Command)))
	for _, c := range a.agents() {
		list.Coding = append(list.Coding, CodingAgent{Name: c.name, Ready: c.atHand() || c.name == agentFor(a.loaded.Agent.Command), Default: c.name == usual.name})
	}
	return list, nil
}

// Specialist returns the one with a name, or with part of it.
func (a *App) Specialist(ctx context.Context, name string) (specialist.Specialist, error) {
	if err := a.ready(ctx, false); err != nil {
		return specialist.Specialist{}, err
	}
	s, err := a.roster().Find(name)
	if _, unknown := a.choose(name); err != nil && unknown == nil && name != "" {
		err = task.Invalid(name+" is a coding agent, and no specialist", "temper agents list")
	}
	s.Prompt, s.Description = a.Mask(s.Prompt), a.Mask(s.Description)
	return s, err
}

// Route returns the specialist that fits a prompt. It asks no model.
func (a *App) Route(ctx context.Context, prompt string) (specialist.Routing, error) {
	if err := a.ready(ctx, false); err != nil {
		return specialist.Routing{}, err
	}
	return a.roster().Route(prompt), nil
}

// DraftSpecialist has the model write a specialist from a description. It stores nothing.
func (a *App) DraftSpecialist(ctx context.Context, description string) (specialist.Specialist, error) {
	if strings.TrimSpace(description) == "" || len(description) > specialist.MaxBytes {
		return specialist.Specialist{}, task.Invalid("the description is empty, or longer than the limit of 64 KB", `temper agents create "an SRE for incident response", or --manual`)
	}
	if err := a.attend(ctx); err != nil {
		return specialist.Specialist{}, err
	}
	s, err := answer[specialist.Specialist](ctx, a, question{brief: "specialist", material: description, schema: llm.Object(
		"name", llm.Text, "domain", llm.Text, "description", llm.Text, "systemPrompt", llm.Text, "keywords", llm.Texts)})
	s.Name = specialist.Slug(s.Name)
	return s, err
}

// CreateSpecialist writes a specialist's README into the project, or with global for all of the user's.
func (a *App) CreateSpecialist(ctx context.Context, s specialist.Specialist, global bool) (specialist.Specialist, error) {
	if err := specialist.CheckName(s.Name); err != nil {
		return s, err
	}
	if err := a.ready(ctx, false); err != nil {
		return s, err
	}
	if _, err := a.choose(s.Name); err == nil {
		return s, task.Invalid(s.Name+" is the name of a coding agent", "another name with --name")
	}
	top, folder := a.project.Root, filepath.Join(".temper", "agents", s.Name)
	if global {
		top, folder = a.paths.Config, filepath.Join("agents", s.Name)
	}
	readme := s.README()
	s, err := specialist.Parse(s.Name, "the new specialist", readme)
	if err != nil {
		return s, err
	}
	s.File = filepath.Join(top, folder, "README.md")
	roster := a.roster()
	if there, known := roster.Known[s.Name]; known || roster.Broken[s.Name].Err != nil {
		where := cmp.Or(there.File, roster.Broken[s.Name].File, "built in")
		if err := a.confirm("there is a specialist "+s.Name+" already ("+where+")", "Have this one take its place?", "another name with --name, or --yes to take its place"); err != nil {
			return s, err
		}
	}
	if err := os.MkdirAll(top, 0o700); err != nil {
		return s, err
	}
	root, err := os.OpenRoot(top)
	if err != nil {
		return s, err
	}
	defer root.Close()
	if err := root.MkdirAll(folder, 0o755); err != nil {
		return s, err
	}
	return s, renameio.WriteFile(s.File, []byte(readme), 0o644, renameio.WithTempDir(filepath.Dir(s.File)))
}

// RemoveSpecialist deletes a custom specialist's README, once the user agrees, and its folder if that has nothing else. It takes only a whole name.
func (a *App) RemoveSpecialist(ctx context.Context, name string) (specialist.Specialist, error) {
	if err := a.ready(ctx, false); err != nil {
		return specialist.Specialist{}, err
	}
	roster := a.roster()
	s, err := roster.Find(name)
	switch fault, broken := roster.Broken[strings.ToLower(name)]; {
	case broken:
		s = specialist.Specialist{Name: name, Type: specialist.Custom, File: fault.File}
	case err != nil:
		return s, err
	case s.Type == specialist.BuiltIn:
		return s, task.Invalid(s.Name+" is built in, and cannot be removed", "")
	case !strings.EqualFold(s.Name, name):
		return s, task.Invalid("removing takes the whole name", "temper agents remove "+s.Name)
	}
	if err := a.confirm("this deletes "+s.File, "Go on?", "temper agents remove "+s.Name+" --yes"); err != nil {
		return s, err
	}
	if err := os.Remove(s.File); err != nil {
		return s, err
	}
	_ = os.Remove(filepath.Dir(s.File)) // What else is in it is the user's.
	s.Prompt = a.Mask(s.Prompt)
	return s, nil
}
