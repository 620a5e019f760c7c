package catalog

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"temper/internal/app/ask"
	"temper/internal/app/scope"
	"temper/internal/config"
	"temper/internal/devops/specialist"
	"temper/internal/library"
	"temper/internal/llm"
	"temper/internal/task"
)

// Specialists reads the specialists as they are now.
func Specialists(u *scope.User) specialist.Library {
	folders := library.OnDisk(library.User, u.Paths.UserFolders("agents")...)
	// Through a Root, a link in the repository cannot bring a file from elsewhere into a prompt.
	if root, err := os.OpenRoot(u.Checkout.Root); err == nil {
		defer root.Close()
		for _, folder := range config.ProjectFolders("", "agents") {
			files, _ := fs.Sub(root.FS(), folder) // It fails only for a malformed name.
			folders = append(folders, library.Folder{Files: files, Dir: u.Absolute(folder), Origin: library.Project})
		}
	}
	return specialist.NewLibrary(folders...)
}

// Persona returns the prompt of a specialist that a command has built in, or of the custom one in its place.
func Persona(u *scope.User, name string) (string, error) {
	s, err := Specialists(u).Find(name)
	return s.Prompt, err
}

// GuidanceOf returns what the named specialist adds to a task's instructions.
// For auto, it is the one that fits the goal.
func GuidanceOf(u *scope.User, name, goal string) ([]task.Instruction, error) {
	if name == "" {
		return nil, nil
	}
	lib := Specialists(u)
	if name == specialist.Auto {
		routed := lib.Route(goal)
		name = routed.Name
		u.Event(task.Event{Kind: task.EventStart, Text: u.Mask("guided by " + name + ", as " + routed.Reason)})
	}
	s, err := lib.Find(name)
	return []task.Instruction{{Source: "as the specialist " + s.Name, Text: u.Mask(s.Prompt)}}, err
}

// FindSpecialist returns the one with a name, or with part of it.
func FindSpecialist(p *scope.Project, name string) (specialist.Specialist, error) {
	s, err := Specialists(p.User).Find(name)
	if _, unknown := FindAgent(name); err != nil && unknown == nil && name != "" {
		err = task.Invalid(name+" is a coding agent, and no specialist", "temper agents list")
	}
	s.Prompt, s.Description = p.Mask(s.Prompt), p.Mask(s.Description)
	return s, err
}

// Route returns the specialist that fits a prompt. It asks no model.
func Route(p *scope.Project, prompt string) (specialist.Routing, error) {
	return Specialists(p.User).Route(prompt), nil
}

// DraftSpecialist has the model write a specialist from a description. It stores nothing.
func DraftSpecialist(ctx context.Context, p *scope.Project, description string) (specialist.Specialist, error) {
	if strings.TrimSpace(description) == "" || len(description) > specialist.MaxBytes {
		return specialist.Specialist{}, task.Invalid("the description is empty, or longer than the limit of 64 KB",
			`temper agents create "an SRE for incident response", or --manual`)
	}
	p.ReportNotices()
	s, err := ask.Answer[specialist.Specialist](ctx, p, ask.Question{
		Brief: "specialist", Material: description, Schema: llm.Object(
			"name", llm.Text, "domain", llm.Text, "description", llm.Text, "systemPrompt", llm.Text, "keywords",
			llm.Texts),
	})
	s.Name = specialist.Slug(s.Name)
	return s, err
}

// CreateSpecialist writes a specialist's README into the project, or with global for all of the user's.
func CreateSpecialist(p *scope.Project, s specialist.Specialist, global bool) (specialist.Specialist, error) {
	if err := specialist.CheckName(s.Name); err != nil {
		return s, err
	}
	if _, err := FindAgent(s.Name); err == nil {
		return s, task.Invalid(s.Name+" is the name of a coding agent", "another name with --name")
	}
	top, folder := p.Checkout.Root, filepath.Join(".temper", "agents", s.Name)
	if global {
		top, folder = p.Paths.Config, filepath.Join("agents", s.Name)
	}
	readme := s.README()
	s, err := specialist.Parse(s.Name, "the new specialist", readme)
	if err != nil {
		return s, err
	}
	s.File = filepath.Join(top, folder, "README.md")
	lib := Specialists(p.User)
	if there, known := lib.ByName[s.Name]; known || lib.Broken[s.Name].Err != nil {
		where := cmp.Or(there.File, lib.Broken[s.Name].File, "built in")
		if err := p.Confirm("there is a specialist "+s.Name+" already ("+where+")", "Have this one take its place?",
			"another name with --name, or --yes to take its place"); err != nil {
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

// RemoveSpecialist deletes a custom specialist's README, once the user agrees, and its folder if that has nothing else.
// It takes only a whole name.
func RemoveSpecialist(p *scope.Project, name string) (specialist.Specialist, error) {
	lib := Specialists(p.User)
	s, err := lib.Find(name)
	switch fault, broken := lib.Broken[strings.ToLower(name)]; {
	case broken:
		s = specialist.Specialist{Name: name, Type: specialist.Custom, File: fault.File}
	case err != nil:
		return s, err
	case s.Type == specialist.BuiltIn:
		return s, task.Invalid(s.Name+" is built in, and cannot be removed", "")
	case !strings.EqualFold(s.Name, name):
		return s, task.Invalid("removing takes the whole name", "temper agents remove "+s.Name)
	}
	if err := p.Confirm("this deletes "+s.File, "Go on?", "temper agents remove "+s.Name+" --yes"); err != nil {
		return s, err
	}
	if err := os.Remove(s.File); err != nil {
		return s, err
	}
	_ = os.Remove(filepath.Dir(s.File)) // What else is in it is the user's.
	s.Prompt = p.Mask(s.Prompt)
	return s, nil
}
