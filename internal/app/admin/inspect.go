package admin

import (
	"cmp"
	"context"
	"os"

	"temper/internal/app/catalog"
	"temper/internal/app/record"
	"temper/internal/app/scope"
	"temper/internal/config"
)

// An Inspection is Temper's view of where it is. It has the parts that were asked for.
type Inspection struct {
	Config  []config.Value  `json:"config,omitempty"`
	Session *Session        `json:"session,omitempty"`
	Project *catalog.Survey `json:"project,omitempty"`
}

// A Session is where Temper keeps things, and what it last did here.
type Session struct {
	Root      string           `json:"root"`
	InGit     bool             `json:"in_git"`
	Profile   string           `json:"profile"`
	ConfigDir string           `json:"config_dir"`
	StateDir  string           `json:"state_dir"`
	CacheDir  string           `json:"cache_dir"`
	Recent    []record.Receipt `json:"recent_tasks"`
}

// Inspect returns the config, the session or the project, or with no target the first two.
func Inspect(ctx context.Context, p *scope.Project, target string) (Inspection, error) {
	values, err := Settings(p)
	if err != nil {
		return Inspection{}, err
	}
	if target == "project" {
		survey, err := catalog.SurveyProject(ctx, p.User, os.DirFS(p.Checkout.Root))
		return Inspection{Project: &survey}, err
	}
	var i Inspection
	if target != "session" {
		i.Config = values
	}
	if target != "config" {
		i.Session = &Session{
			Root: p.Checkout.Root, InGit: p.Checkout.InGit, Profile: cmp.Or(p.Paths.Profile, config.NoProfile),
			ConfigDir: p.Paths.Config, StateDir: p.Paths.State, CacheDir: p.Paths.Cache, Recent: []record.Receipt{},
		}
		if p.Store != nil {
			i.Session.Recent, err = record.List(ctx, p.User, record.Listing{Limit: 5})
		}
	}
	return i, err
}
