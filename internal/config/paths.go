package config

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"temper/internal/proc"
	"temper/internal/task"
)

// Paths are the user's folders.
type Paths struct {
	Config, State, Cache string
	// Profile names the settings that lie over config.toml, if any do.
	Profile string

	home string
}

// UserPaths returns the XDG folders, or TEMPER_HOME for all of them.
func UserPaths(env proc.Env) (Paths, error) {
	home := env["HOME"]
	xdg := func(variable, usual string) string {
		// A relative path would lead into the project, whose files must not pass for the user's.
		if filepath.IsAbs(env[variable]) {
			return filepath.Join(env[variable], "temper")
		}
		return filepath.Join(home, usual, "temper")
	}
	paths := Paths{
		home: home, Config: xdg("XDG_CONFIG_HOME", ".config"), State: xdg("XDG_STATE_HOME", ".local/state"),
		Cache: xdg("XDG_CACHE_HOME", ".cache"),
	}
	if env["TEMPER_HOME"] != "" {
		own, err := filepath.Abs(env["TEMPER_HOME"])
		if err != nil {
			return Paths{}, err
		}
		paths.Config, paths.State = own, own
		if !filepath.IsAbs(env["XDG_CACHE_HOME"]) {
			paths.Cache = filepath.Join(own, "cache")
		}
	}
	if !filepath.IsAbs(paths.Config) || !filepath.IsAbs(paths.State) || !filepath.IsAbs(paths.Cache) {
		return Paths{}, task.Invalid("there is no home folder to keep Temper's state in", "set HOME or TEMPER_HOME")
	}
	return paths, nil
}

// CreateState makes the state folder, private to the user, and resolves any link in its path,
// so that the paths which tools print are the ones that Temper knows.
func (p *Paths) CreateState() (err error) {
	if err := os.MkdirAll(p.State, 0o700); err != nil {
		return err
	}
	p.State, err = filepath.EvalSymlinks(p.State)
	if err != nil {
		return err
	}
	// Where the folder lies within a project, it is no part of it.
	ignore := filepath.Join(p.State, ".gitignore")
	has, _ := os.ReadFile(ignore)
	lines := strings.Fields(string(has))
	missing := slices.DeleteFunc(
		[]string{
			"/.gitignore", "/temper.db*", "/temper-backup-*", "/secrets.json*", "/server.*", "/audit.*",
			"/fetched-prices.toml", "/agents", "/apps", "/cache", "/checkouts", "/clones", "/ignored", "/locks",
			"/repositories", "/sboms", "/toolchain", "/worktrees", "/aside", "/replaced", "/snapshots", "/writes",
		}, func(name string) bool { return slices.Contains(lines, name) })
	if len(missing) == 0 {
		return nil
	}
	return renameio.WriteFile(ignore, fmt.Appendf(has, "\n%s\n", strings.Join(missing, "\n")), 0o600,
		renameio.WithTempDir(p.State))
}
