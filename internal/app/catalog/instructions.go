package catalog

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/app/scope"
	"temper/internal/config"
	"temper/internal/task"
	"temper/internal/textfile"
)

// Instructions returns the standing guidance for the agent: a file that the user names, or else
// the usual files of each folder from the project's top down to where the user is.
func Instructions(ctx context.Context, p *scope.Project, named string) ([]task.Instruction, error) {
	s := p.Settings.Settings
	if named != "" {
		text, err := textfile.Read(named, 1)
		return []task.Instruction{{Source: filepath.Base(named), Text: strings.TrimSpace(p.Mask(text))}}, err
	}
	files, done, err := ownFiles(ctx, p.User)
	if err != nil {
		return nil, err
	}
	defer done()
	var names []string
	for dir, atTop := p.Checkout.From, false; !atTop; dir, atTop = path.Dir(dir), dir == "." {
		for _, name := range slices.Backward(config.InstructionFiles()) {
			names = slices.Insert(names, 0, path.Join(dir, name))
		}
	}
	found := []task.Instruction{{Source: "settings", Text: s.Agent.Instructions}}
	for _, name := range append(names, s.InstructionsFile) {
		var text string
		if filepath.IsLocal(name) {
			text, err = textfile.ReadFS(files, name)
		} else if name != "" {
			text, err = textfile.ReadFS(os.DirFS(filepath.Dir(p.Absolute(name))), filepath.Base(name))
		}
		if name != "" && err != nil &&
			(!errors.Is(err, fs.ErrNotExist) || name == s.InstructionsFile && path.Base(name) != "doodoori.md") {
			return nil, task.Invalid("read the instructions: "+err.Error(),
				"name a file with --instructions, or pass --no-instructions")
		}
		found = append(found, task.Instruction{Source: name, Text: text})
	}
	var kept []task.Instruction
	for _, one := range found {
		one.Text = strings.TrimSpace(p.Mask(one.Text))
		if one.Text != "" &&
			!slices.ContainsFunc(kept, func(other task.Instruction) bool { return other.Text == one.Text }) {
			kept = append(kept, one)
		}
	}
	return kept, nil
}

// ownFiles returns the files that have the project's say, and the function that closes them.
func ownFiles(ctx context.Context, u *scope.User) (fs.FS, func() error, error) {
	if u.Revision != nil {
		return u.Checkout.Repo.Files(ctx, u.Revision.Settings).FS(), func() error { return nil }, nil
	}
	// Through a Root, a link in the repository cannot bring a file from elsewhere into the prompt.
	root, err := os.OpenRoot(u.Checkout.Root)
	if err != nil {
		return nil, nil, err
	}
	return root.FS(), root.Close, nil
}
