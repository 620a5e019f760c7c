package outside

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/lazy"
	"temper/internal/proc"
	"temper/internal/textfile"
)

// providerSetting matches where the settings of Terraform's command line keep providers.
var providerSetting = lazy.Regexp(`(?m)^\s*(?:plugin_cache_dir|path)\s*=\s*"([^"]+)"`)

// terraformFolders returns those that may hold providers and modules: the project's, and the user's caches and mirrors.
func terraformFolders(inv *invocation) []string {
	home := inv.Env["HOME"]
	dirs := []string{inv.Env["TF_PLUGIN_CACHE_DIR"]}
	for _, usual := range []string{
		".terraform.d/plugins", ".terraform.d/plugin-cache", ".local/share/terraform/plugins",
		".local/share/opentofu/plugins",
	} {
		dirs = append(dirs, filepath.Join(home, usual))
	}
	for _, file := range []string{inv.Env["TF_CLI_CONFIG_FILE"], home + "/.terraformrc", home + "/.tofurc"} {
		text, _ := textfile.Read(file, 1) // Most users have none.
		for _, found := range providerSetting().FindAllStringSubmatch(text, -1) {
			dirs = append(dirs, strings.Replace(found[1], "$HOME", home, 1))
		}
	}
	dirs = slices.DeleteFunc(dirs, func(dir string) bool { return !filepath.IsAbs(dir) || !exists(dir) })
	return slices.Compact(slices.Sorted(slices.Values(append(dirs, inv.installedIn()...))))
}

// validateTerraform validates a module with what init has installed for it. If that is not enough, it initialises the
// copy with the providers that are on this machine. That takes the sandbox, where nothing can be fetched.
func validateTerraform(ctx context.Context, j *job) ([]diagnostic, error) {
	remarks, err := j.check(ctx)
	if !errors.Is(err, errUninitialised) || !j.inv.confined {
		return remarks, err
	}
	data, failure := os.MkdirTemp(j.env["TMPDIR"], "data")
	if failure != nil {
		return remarks, failure
	}
	args := []string{"init", "-backend=false", "-input=false", "-no-color", "-plugin-dir=" + data}
	for _, dir := range j.inv.readable {
		if filepath.Base(dir) == j.inv.installs {
			dir = filepath.Join(dir, "providers")
		}
		if exists(dir) {
			args = append(args, "-plugin-dir="+dir)
		}
	}
	j.env = j.env.With(proc.Env{"TF_DATA_DIR": data, "TF_REGISTRY_DISCOVERY_RETRY": "0"})
	if _, exit, failure := j.call(ctx, nil, args...); failure != nil || exit != 0 {
		return remarks, err
	}
	return j.check(ctx)
}
