package admin

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"temper/internal/app/scope"
	"temper/internal/config"
	"temper/internal/task"
	"temper/internal/toolchain"
	"temper/internal/version"
)

// An Upgrade says how this Temper stands to the newest release.
type Upgrade struct {
	Current string `json:"current"`
	Latest  string `json:"latest"`
	// Available is true if the release is newer, and Installed once Program has been replaced with it.
	Available bool   `json:"available"`
	Installed bool   `json:"installed"`
	Program   string `json:"program"`
	// Manager names what has installed Program and must upgrade it, if anything has.
	Manager string `json:"manager,omitempty"`
}

// UpgradeSelf replaces the running program with the newest release of the user's source. With check, it only looks.
func UpgradeSelf(ctx context.Context, c scope.Caller, check bool) (u Upgrade, err error) {
	paths, err := config.UserPaths(c.Env)
	if err != nil {
		return u, err
	}
	own, err := c.OwnSettings()
	if err != nil {
		return u, err
	}
	u.Program, err = os.Executable()
	if err == nil {
		u.Program, err = filepath.EvalSymlinks(u.Program)
	}
	u.Current, u.Manager = version.Current(), toolchain.ManagerOf(u.Program)
	source := cmp.Or(c.Env["TEMPER_RELEASES"], own.Upkeep.Releases)
	switch {
	case err != nil:
		return u, err
	case u.Manager != "" && !check:
		return u, task.Invalid(u.Program+" was installed by "+u.Manager, "upgrade it with "+u.Manager)
	case source == "":
		return u, task.Invalid("Temper has no address to take releases from",
			"set TEMPER_RELEASES, or upkeep.releases in "+filepath.Join(paths.Config, "config.toml"))
	}
	release, err := toolchain.FindRelease(ctx, source)
	if err != nil {
		return u, err
	}
	u.Latest, u.Available = release.Version, release.NewerThan(u.Current)
	if u.Available && !check {
		err = release.Replace(ctx, u.Program)
		u.Installed = err == nil
	}
	return u, err
}
