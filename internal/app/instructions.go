package app

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/config"
	"temper/internal/task"
)

// instructions returns the standing guidance for the agent: a file that the user names, or else
// the usual files of each folder from the project's top down to where the user is.
func (a *App) instructions(ctx context.Context, named string) ([]task.Instruction, error) {
	s := a.loaded.Settings
	if named != "" {
		text, err := config.ReadFile(named, 1)
		return []task.Instruction{{Source: filepath.Base(named), Text: strings.TrimSpace(a.Mask(text))}}, err
	}
	files, done, err := a.ownFiles(ctx)
	if err != nil {
		return nil, err
	}
	defer done()
	var names []string
	for dir, atTop := a.project.From, false; !atTop; dir, atTop = path.Dir(dir), dir == "." {
		for _, name := range slices.Backward(config.InstructionFiles()) {
			names = slices.Insert(names, 0, path.Join(dir, name))
		}
	}
	found := []task.Instruction{{Source: "settings", Text: s.Agent.Instructions}}
	for _, name := range append(names, s.InstructionsFile) {
		var text string
		if filepath.IsLocal(name) {
			text, err = config.ReadText(files, name)
		} else if name != "" {
			text, err = config.ReadText(os.DirFS(filepath.Dir(a.absolute(name))), filepath.Base(name))
		}
		if name != "" && err != nil && (!errors.Is(err, fs.ErrNotExist) || name == s.InstructionsFile && path.Base(name) != "doodoori.md") {
			return nil, task.Invalid("read the instructions: "+err.Error(), "name a file with --instructions, or pass --no-instructions")
		}
		found = append(found, task.Instruction{Source: name, Text: text})
	}
	var kept []task.Instruction
	for _, one := range found {
		one.Text = strings.TrimSpace(a.Mask(one.Text))
		if one.Text != "" && !slices.ContainsFunc(kept, func(other task.Instruction) bool { return other.Text == one.Text }) {
			kept = append(kept, one)
		}
	}
	return kept, nil
}

// ownFiles returns the files that have the project's say, and the function that closes them.
func (a *App) ownFiles(ctx context.Context) (fs.FS, func() error, error) {
	if a.revision != nil {
		return a.project.Repo.Files(ctx, a.revision.Settings).FS(), func() error { return nil }, nil
	}
	// Through a Root, a link in the repository cannot bring a file from elsewhere into the prompt.
	root, err := os.OpenRoot(a.project.Root)
	if err != nil {
		return nil, nil, err
	}
	return root.FS(), root.Close, nil
}
