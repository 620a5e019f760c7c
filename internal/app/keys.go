package app

import (
	"cmp"
	"context"
	"maps"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/joho/godotenv"

	"temper/internal/config"
	"temper/internal/proc"
	"temper/internal/secret"
	"temper/internal/secret/vault"
	"temper/internal/task"
	"temper/internal/workspace"
)

// keys are the variables that the user keeps outside the environment.
type keys struct {
	stored, dotenv proc.Env
	// from says, for each variable that was added to the environment and each key for an address, where it is kept.
	from map[string]string
	// addressed has, by a provider's name, the address that the .env gives for it.
	addressed map[string]addressed
}

func (a *App) vault() vault.Vault {
	// Without a session bus, asking for the keychain on Linux would start one.
	hasKeychain := a.Env["DBUS_SESSION_BUS_ADDRESS"] != "" || runtime.GOOS == "darwin"
	return vault.Vault{File: filepath.Join(a.paths.State, "secrets.json"), Keychain: hasKeychain && a.Env["TEMPER_KEYCHAIN"] != "off"}
}

// gatherKeys adds to the environment what it lacks: providers' keys from the project's .env, and then the stored secrets.
func (a *App) gatherKeys(ctx context.Context) error {
	entries, err := a.vault().Entries()
	if err != nil {
		return err
	}
	a.Env = maps.Clone(a.Env)
	maps.DeleteFunc(a.Env, func(name, _ string) bool { return a.keys.from[name] != "" })
	a.keys = keys{stored: proc.Env{}, from: map[string]string{}}
	for name, entry := range entries {
		if a.keys.stored[name], err = a.vault().Value(name, entry); err != nil {
			a.loaded.Notices = append(a.loaded.Notices, err.Error())
		}
	}
	add := func(name, value, from string) {
		if a.Env[name] == "" && value != "" {
			a.Env[name], a.keys.from[name] = value, from
		}
	}
	given := a.ownDotenv(ctx)
	a.keys.addressed = a.takeAddressed(given)
	for name, value := range given {
		add(name, value, ".env")
	}
	for name, value := range a.keys.stored {
		if isForAddress(name) {
			a.keys.from[name] = a.vault().Where(entries[name])
		} else {
			add(name, value, a.vault().Where(entries[name]))
		}
	}
	a.learnSecrets(a.project, a.project.From, nil)
	return nil
}

// ownDotenv returns what the project's .env says of providers. A file that came with the project
// says nothing: it would choose who pays, and where the user's code and keys are sent.
func (a *App) ownDotenv(ctx context.Context) proc.Env {
	name := path.Join(a.project.From, ".env")
	if a.keys.dotenv = readDotenv(filepath.Join(a.project.Root, name)); len(a.keys.dotenv) == 0 {
		name, a.keys.dotenv = ".env", readDotenv(filepath.Join(a.project.Root, ".env"))
	}
	var wanted []string
	for _, service := range a.Services {
		// Outside git there is no telling whose file it is, so it may give keys and no addresses.
		if wanted = append(wanted, service.Keys...); a.project.InGit && service.AddressVariable != "" {
			wanted = append(wanted, service.AddressVariable)
		}
	}
	found := a.keys.dotenv.Only(wanted...)
	if len(found) == 0 || !a.project.InGit {
		return found
	}
	if tracked, err := a.project.Repo.Run(ctx, "ls-files", "--", name); err != nil || tracked != "" {
		a.loaded.Notices = append(a.loaded.Notices, name+" is committed, so "+strings.Join(slices.Sorted(maps.Keys(found)), " and ")+" in it are not used")
		return nil
	}
	return found
}

// readDotenv returns nothing for a file that is missing, or is not of this form.
func readDotenv(file string) proc.Env {
	text, _ := config.ReadFile(file, 1)
	variables, _ := godotenv.Unmarshal(text)
	return variables
}

// passed returns the variables that the user has named for a task's processes to see.
func (a *App) passed(names ...string) proc.Env {
	return a.keys.dotenv.Only(names...).With(a.Env.Only(names...))
}

// whereIs says in words where a variable's value came from.
func (a *App) whereIs(name string) string { return cmp.Or(a.keys.from[name], "the environment") }

// learnSecrets has Mask hide the stored secrets too, whatever their names, and those in the project's .env files.
func (a *App) learnSecrets(project *workspace.Project, dir string, copied []string) {
	known := []map[string]string{a.Env, a.keys.dotenv, a.revision.variables()}
	for _, value := range a.keys.stored {
		known = append(known, map[string]string{"": value})
	}
	sources, _ := project.CopySources(dir, append([]string{secret.Dotenv}, copied...))
	for _, source := range sources {
		if strings.Contains(path.Base(source), ".env") {
			known = append(known, readDotenv(filepath.Join(project.Root, source)))
		}
	}
	a.masker = secret.New(known...)
}

func (a *App) maskAll(texts []string) []string {
	masked := make([]string, len(texts))
	for i, text := range texts {
		masked[i] = a.Mask(text)
	}
	return masked
}

// ReadEnvFile adds to the environment the variables of a file that it lacks. No sandbox shows that file.
func (a *App) ReadEnvFile(name string) error {
	variables, err := readVariables(name)
	if err != nil {
		return err
	}
	a.Env, a.masker = variables.With(a.Env), nil
	name, err = filepath.Abs(name)
	a.Hide = append(a.Hide, name)
	return err
}

func readVariables(file string) (proc.Env, error) {
	text, err := config.ReadFile(file, 1)
	if err != nil {
		return nil, err
	}
	variables, err := godotenv.Unmarshal(text)
	if err != nil {
		// The library's error would quote the line, which may hold a secret.
		return nil, task.Invalid(file+" is not a list of NAME=value lines", "")
	}
	return variables, nil
}
