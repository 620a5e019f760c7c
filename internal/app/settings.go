package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"temper/internal/config"
	"temper/internal/price"
	"temper/internal/task"
)

// onDisk opens the project's files as they are now.
func (a *App) onDisk(name string) (io.ReadCloser, error) {
	return os.Open(filepath.Join(a.project.Root, name))
}

// configure loads the settings, with all that the user has trusted, and the user's keys. With ask, it offers to trust the rest.
func (a *App) configure(ctx context.Context, source config.Source, ask bool) (err error) {
	if err := a.useProfile(); err != nil {
		return err
	}
	loaded := &a.loaded
	if a.revision != nil && a.revision.Settings != "" {
		source = sourceOf(a.project.Repo.Files(ctx, a.revision.Settings))
	}
	if *loaded, err = config.Load(a.paths, source, a.project.From, a.ConfigFile); err != nil {
		return err
	}
	if len(loaded.Loosening) > 0 && a.store != nil && !a.Server {
		trusted, err := a.store.Trusts(ctx, a.project.ID(), loaded.TrustDigest())
		if err == nil && !trusted && ask && a.Ask != nil &&
			a.Ask(a.Mask(fmt.Sprintf("%s asks for:\n  %s\nTrust these settings?", loaded.File, strings.Join(loaded.Loosening, "\n  ")))) {
			trusted, err = true, a.trust(ctx, *loaded)
		}
		if err != nil {
			return err
		}
		if trusted {
			loaded.Trust()
		}
	}
	if a.revision != nil {
		// Whoever works on a revision delivers the work itself.
		if loaded.Git = config.Defaults().Git; a.revision.Services {
			loaded.TrustServices()
		}
	}
	if a.Server {
		loaded.DailyBudget = cmp.Or(loaded.DailyBudget, new(config.ServerDailyBudget))
	}
	if len(loaded.Loosening) > 0 {
		loaded.Notices = append(loaded.Notices, untrusted(*loaded)+map[bool]string{false: "; accept them with temper trust"}[a.Server])
	}
	if _, err := a.targets(); err != nil {
		return err
	}
	if a.prices = sync.OnceValues(a.readPrices); a.Configured != nil {
		a.Configured(loaded.Settings)
	}
	if err := loaded.Override(a.Env, a.Provider); err != nil {
		return err
	}
	return a.gatherKeys(ctx)
}

func (a *App) useProfile() (err error) {
	a.paths, err = a.paths.WithProfile(cmp.Or(a.Profile, a.Env["TEMPER_PROFILE"]))
	return err
}

// CheckSettingsFlags fails if the profile or the settings file that the user has named is not there,
// whether or not the operation will read settings.
func (a *App) CheckSettingsFlags() error {
	if _, err := os.Stat(a.ConfigFile); a.ConfigFile != "" && errors.Is(err, fs.ErrNotExist) {
		return task.Invalid("there is no settings file "+a.ConfigFile, "")
	}
	if a.Profile == "" {
		return nil
	}
	paths, err := config.UserPaths(a.Env)
	if err != nil {
		return err
	}
	_, err = paths.WithProfile(a.Profile)
	return err
}

// consult readies an operation that needs the settings, and creates nothing.
func (a *App) consult(ctx context.Context) error {
	if err := a.look(ctx); err != nil {
		return err
	}
	return a.configure(ctx, a.onDisk, false)
}

func untrusted(loaded config.Loaded) string {
	return "these settings in " + loaded.File + " are not trusted, and do not apply: " + strings.Join(loaded.Loosening, ", ")
}

func (a *App) trust(ctx context.Context, loaded config.Loaded) error {
	id, err := a.project.Register(ctx)
	if err != nil {
		return err
	}
	return a.store.Trust(ctx, id, loaded.TrustDigest())
}

// Trusted is what Trust accepted.
type Trusted struct {
	File     string   `json:"file"`
	Settings []string `json:"trusted"`
}

// Trust accepts the project's settings that loosen something, as they stand now, and lets linters run its code.
func (a *App) Trust(ctx context.Context) (Trusted, error) {
	if err := a.open(ctx); err != nil {
		return Trusted{}, err
	}
	if err := a.useProfile(); err != nil {
		return Trusted{}, err
	}
	loaded, err := config.Load(a.paths, a.onDisk, a.project.From, "")
	if err != nil {
		return Trusted{}, err
	}
	return Trusted{File: loaded.File, Settings: append([]string{}, a.maskAll(loaded.Loosening)...)}, a.trust(ctx, loaded)
}

// Distrust forgets all that was trusted for the project.
func (a *App) Distrust(ctx context.Context) error {
	if err := a.open(ctx); err != nil {
		return err
	}
	return a.store.Distrust(ctx, a.project.ID())
}

// readPrices returns the built-in prices under the user's own.
func (a *App) readPrices() (price.Table, error) {
	file, text := filepath.Join(a.paths.Config, "price.toml"), ""
	_, err := os.Stat(file)
	if named := a.loaded.PriceFile; named != "" {
		file, err = a.absolute(named), nil
	}
	if err == nil {
		if text, err = config.ReadFile(file, 1); err != nil {
			return price.Table{}, err
		}
	}
	table, err := price.Load(text)
	if fetched, missing := os.ReadFile(a.fetchedPrices()); err == nil && missing == nil {
		table = price.Under(table, string(fetched), text)
	}
	if err != nil {
		return table, task.Invalid(file+": "+err.Error(), "")
	}
	return table, nil
}

func (a *App) absolute(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(a.project.Root, name)
}
