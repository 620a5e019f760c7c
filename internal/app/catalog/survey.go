package catalog

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"temper/internal/app/scope"
	"temper/internal/config"
	"temper/internal/detect"
	"temper/internal/git"
	"temper/internal/stack"
	"temper/internal/task"
)

// A Survey is what Temper finds in a project, and what it wrote down.
type Survey struct {
	stack.Survey
	// Checks are those of all its parts, from the top.
	Checks  []string `json:"checks"`
	File    string   `json:"file,omitempty"`
	Written bool     `json:"written"`
	// Carried names the other tools' files whose settings were taken over, and Left what of those was not.
	Carried []string `json:"carried_over,omitempty"`
	Left    []string `json:"left_behind,omitempty"`

	// lints is true if some checks come from CI.
	lints bool
}

// SurveyProject tells from a project's files what it is made of.
func SurveyProject(ctx context.Context, u *scope.User, root fs.FS) (Survey, error) {
	paths, err := u.Checkout.Files(ctx)
	top := stack.Project{Files: git.Listed(root, paths), Dir: ".", Home: u.Checkout.Root, Env: u.Env}
	survey, spec := detect.Survey(u.Stacks, top)
	s := Survey{Survey: survey, Checks: append([]string{}, spec.Checks...)}
	for _, check := range spec.Detected {
		s.lints = s.lints || check.Kind != task.TestCheck
	}
	return s, err
}

// Init surveys the project and writes its temper.toml. One that is there already stays, unless it is to be replaced.
func Init(ctx context.Context, u *scope.User, replace bool) (Survey, error) {
	root, err := os.OpenRoot(u.Checkout.Root)
	if err != nil {
		return Survey{}, err
	}
	defer root.Close()
	s, err := SurveyProject(ctx, u, root.FS())
	s.File = filepath.Join(u.Checkout.Root, "temper.toml")
	if _, missing := os.Lstat(s.File); err != nil || missing == nil && !replace {
		return s, err
	}
	starter, err := config.Start(root.FS(), config.Detected{Checks: s.Checks, AsComment: s.lints})
	if err != nil {
		return s, err
	}
	s.Written, s.Carried, s.Left = true, starter.Carried, starter.Left
	return s, renameio.WriteFile(s.File, []byte(starter.Text), 0o644, renameio.WithTempDir(u.Checkout.Root))
}
