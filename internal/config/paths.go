package config

import (
	"os"
	"path/filepath"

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
	paths := Paths{home: home, Config: xdg("XDG_CONFIG_HOME", ".config"), State: xdg("XDG_STATE_HOME", ".local/state"), Cache: xdg("XDG_CACHE_HOME", ".cache")}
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
	if p.State, err = filepath.EvalSymlinks(p.State); err != nil {
		return err
	}
	// Where the folder lies within a project, it is no part of it.
	ignore := filepath.Join(p.State, ".gitignore")
	if _, err := os.Stat(ignore); err == nil {
		return nil
	}
	return os.WriteFile(ignore, []byte("/.gitignore\n/temper.db*\n/temper-backup-*\n/secrets.json*\n/server.*\n/agents\n/toolchain\n/sboms\n/audit.*\n/locks\n/worktrees\n/repositories\n/clones\n/cache\n"), 0o600)
}
