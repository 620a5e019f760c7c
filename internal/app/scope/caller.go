// Package scope says who runs Temper and where. Every operation takes one of its three values, and so can use
// only what has been loaded:
//
//   - A Caller is the flags, the environment and the way to a person. Nothing has been opened.
//   - A User adds Temper's folders, the store, the checkout that the user is in, and the masking of secrets.
//   - A Project adds the settings, the prices and the providers' keys.
//
// Each is ready when it is returned and never changes afterwards, so goroutines may share one.
package scope

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"temper/internal/config"
	"temper/internal/forge"
	"temper/internal/lint"
	"temper/internal/llm"
	"temper/internal/proc"
	"temper/internal/scan"
	"temper/internal/stack"
	"temper/internal/task"
)

// Options is what flags and the environment chose. It survives JSON, so a detached process gets it whole.
type Options struct {
	// Dir is the folder that the user is in.
	Dir string
	// ConfigFile, if set, is read in place of the project's settings.
	ConfigFile string
	Profile    string
	Provider   config.Provider
	Notify     NotifyFlags
	// Yes answers every question but the one about trusting a project.
	Yes bool
	// Server is true where a project's settings are a stranger's, and are never trusted.
	Server bool
	// Hide are paths that no sandbox may show.
	Hide []string
}

// UI is how an operation reaches a person.
type UI struct {
	// Event is told what happens, already masked, from any goroutine.
	Event func(task.Event)
	// Ask puts a yes-or-no question. It is nil when nobody is there.
	Ask func(question string) bool
	// Configured, if set, is shown the settings once they are known.
	Configured func(config.Settings)
	// Via says for the audit chain which way in was taken, if not the command line. Person is who took it,
	// if not the user that Temper runs as.
	Via, Person string
}

// Parts are the lists that Temper is extended by. The program's main package hands them in.
type Parts struct {
	// Services are the providers, in the order in which one that has a key is preferred.
	Services []llm.Service
	// Formats are the kinds of config file that can be linted.
	Formats  []lint.Format
	Scanners []scan.Scanner
	// Stacks are the languages whose projects can be set up and judged.
	Stacks stack.Stacks
	// Forges are where issues and pull requests can be.
	Forges forge.Forges
}

// A Caller is whoever starts an operation.
type Caller struct {
	Options
	UI
	Parts
	Env proc.Env
}

// WithEnvFile returns the caller with those variables of a file that its environment lacks. No sandbox shows that file.
func (c Caller) WithEnvFile(name string) (Caller, error) {
	variables, err := ReadVariables(name)
	if err != nil {
		return c, err
	}
	name, err = filepath.Abs(name)
	c.Env, c.Hide = variables.With(c.Env), append(slices.Clip(c.Hide), name)
	return c, err
}

// Unattended returns the caller with nobody to ask and no yes given. Its events go to event.
func (c Caller) Unattended(event func(task.Event)) Caller {
	c.Yes, c.UI = false, UI{Event: event}
	return c
}

// CheckSettingsFlags fails if the profile or the settings file that the user has named is not there,
// whether or not the operation will read settings.
func (c Caller) CheckSettingsFlags() error {
	if _, err := os.Stat(c.ConfigFile); c.ConfigFile != "" && errors.Is(err, fs.ErrNotExist) {
		return task.Invalid("there is no settings file "+c.ConfigFile, "")
	}
	if c.Profile == "" {
		return nil
	}
	paths, err := config.UserPaths(c.Env)
	if err != nil {
		return err
	}
	_, err = c.WithProfile(paths)
	return err
}

// WithProfile returns the paths with the profile that the caller has chosen, or else the one in use.
func (c Caller) WithProfile(paths config.Paths) (config.Paths, error) {
	return paths.WithProfile(cmp.Or(c.Profile, c.Env["TEMPER_PROFILE"]))
}

// OwnSettings returns the user's settings, with their profile and without any project's.
func (c Caller) OwnSettings() (config.Loaded, error) {
	paths, err := config.UserPaths(c.Env)
	if err != nil {
		return config.Loaded{}, err
	}
	paths, err = c.WithProfile(paths)
	if err != nil {
		return config.Loaded{}, err
	}
	return config.LoadOwn(paths)
}

// Confirm fails unless the user agrees. try says how a script gives its yes.
func (c Caller) Confirm(situation, question, try string) error {
	if c.Yes || c.Ask != nil && c.Ask(situation+"\n"+question) {
		return nil
	}
	return &task.Problem{Kind: task.ApprovalNeeded, Cause: situation, Try: try}
}

// HasProgram reports whether a program is on the user's PATH.
func (c Caller) HasProgram(name string) bool {
	_, installed := c.Env.LookPath(name)
	return installed
}
