package app

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"temper/internal/config"
	"temper/internal/devops/hub"
	"temper/internal/devops/module"
	"temper/internal/llm"
	"temper/internal/task"
)

// downloads is the folder of the modules that the user has installed from a Hub for all projects.
func (a *App) downloads() string { return filepath.Join(a.paths.Config, "hub-modules") }

func (a *App) modules() (module.Shelf, error) {
	a.shelving.Do(func() {
		shelf := module.NewShelf()
		shelf.Add(module.Hub, a.downloads())
		shelf.Add(module.User, a.paths.UserFolders("modules")...)
		shelf.Add(module.Project, config.ProjectFolders(a.project.Root, "modules")...)
		policy, _ := config.ReadFile(filepath.Join(a.project.Root, config.ModulePolicy), 1)
		err := shelf.Filter(config.ModulePolicy, policy)
		a.shelved = func() (module.Shelf, error) { return shelf, err }
	})
	return a.shelved()
}

// Modules lists the modules, and names the files that could not be read.
func (a *App) Modules(ctx context.Context) ([]module.Module, error) {
	if err := a.look(ctx); err != nil {
		return nil, err
	}
	shelf, err := a.modules()
	for _, name := range slices.Sorted(maps.Keys(shelf.Broken)) {
		a.notify(shelf.Broken[name].Error())
	}
	return shelf.Sorted(), err
}

// Module reads the module in a file or folder, or else the one with that name.
func (a *App) Module(ctx context.Context, name string) (module.Module, error) {
	if _, err := os.Stat(name); err == nil {
		return module.Read(name)
	}
	if err := a.look(ctx); err != nil {
		return module.Module{}, err
	}
	shelf, err := a.modules()
	if err != nil {
		return module.Module{}, err
	}
	return shelf.Find(strings.TrimSuffix(name, ".dops"))
}

// trustsModule reports whether a module may run programs: the user has written it, or has trusted it as it is now.
func (a *App) trustsModule(ctx context.Context, m module.Module) (bool, error) {
	if m.Origin == module.BuiltIn || m.Origin == module.User {
		return true, nil
	}
	return a.store.Trusts(ctx, a.project.ID(), "module "+m.Digest)
}

// TrustModule lets a module run its verifier in this project, until it changes.
func (a *App) TrustModule(ctx context.Context, name string) (module.Module, error) {
	if err := a.open(ctx); err != nil {
		return module.Module{}, err
	}
	m, err := a.Module(ctx, name)
	if err != nil {
		return m, err
	}
	project, err := a.project.Register(ctx)
	if err != nil {
		return m, err
	}
	return m, a.store.Trust(ctx, project, "module "+m.Digest)
}

func (a *App) offerTrust(ctx context.Context, m module.Module) error {
	trusted, err := a.trustsModule(ctx, m)
	if err == nil && !trusted && m.Verifier.Command != "" && a.Ask != nil && a.Ask(m.File+" asks to run:\n  "+m.Verifier.Command+"\nTrust this module?") {
		err = a.store.Trust(ctx, a.project.ID(), "module "+m.Digest)
	}
	return err
}

// ScaffoldModule starts a new module in the project. Given a description, the user's provider fills it in, if there is one.
func (a *App) ScaffoldModule(ctx context.Context, name, description string, legacy bool) (module.Module, error) {
	if _, err := module.Parse("the new module", module.Scaffold(name, "", module.Sketch{}, false)[name+".dops"]); err != nil {
		return module.Module{}, err
	}
	if err := a.consult(ctx); err != nil {
		return module.Module{}, err
	}
	var sketch module.Sketch
	if _, err := a.service(""); description != "" && !errors.Is(err, errNoProvider) {
		prompt := "Describe how to write this kind of config file well: its technology, its usual relative path, guidance on its form, " +
			"a few best practices, and the keywords of a request for it.\n\n" + description
		reply, err := a.ask(ctx, llm.Request{Messages: []llm.Message{{Text: prompt}}, Schema: json.RawMessage(module.SketchSchema)})
		if err != nil {
			return module.Module{}, err
		}
		if err := json.Unmarshal([]byte(reply), &sketch); err != nil {
			return module.Module{}, err
		}
	}
	return a.shelve(a.projectModules(), name, module.Scaffold(name, description, sketch, legacy), false)
}

func (a *App) projectModules() string { return filepath.Join(a.project.Root, ".temper", "modules") }

// shelve writes a module's files into a folder of modules, and reads it back.
func (a *App) shelve(dir, name string, texts map[string]string, replace bool) (module.Module, error) {
	for file, text := range texts {
		file = filepath.Join(dir, file)
		if there, err := os.ReadFile(file); err == nil && string(there) != text && !replace {
			if err := a.confirm(file+" is there already", "Replace it?", "pass --yes to replace it"); err != nil {
				return module.Module{}, err
			}
		}
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			return module.Module{}, err
		}
		if err := renameio.WriteFile(file, []byte(text), 0o644, renameio.WithTempDir(filepath.Dir(file))); err != nil {
			return module.Module{}, err
		}
	}
	if _, single := texts[name+".dops"]; single {
		name += ".dops"
	}
	return module.Read(filepath.Join(dir, name))
}

func (a *App) hub() hub.Service {
	return hub.Service{Address: cmp.Or(config.Variable(a.Env, "HUB_URL"), "https://hub.dojops.ai")}
}

// SearchModules asks the Hub.
func (a *App) SearchModules(ctx context.Context, query string, limit int) ([]hub.Package, error) {
	return a.hub().Search(ctx, query, limit)
}

// InstallModule downloads a module from the Hub, into the project or for all of the user's.
func (a *App) InstallModule(ctx context.Context, name, version string, global bool) (module.Module, error) {
	if err := a.look(ctx); err != nil {
		return module.Module{}, err
	}
	text, checked, err := a.hub().Download(ctx, name, version)
	if err == nil && !checked {
		err = a.confirm("the Hub gives no checksum for "+name, "Install it all the same?", "pass --yes to install it all the same")
	}
	if err != nil {
		return module.Module{}, err
	}
	m, err := module.Parse("the download", strings.ReplaceAll(text, "\r\n", "\n"))
	if err == nil && !strings.EqualFold(m.Name, name) {
		err = fmt.Errorf("the Hub sent the module %s for %s, so it was not installed", m.Name, name)
	}
	if err != nil {
		return m, err
	}
	return a.shelve(map[bool]string{true: a.downloads(), false: a.projectModules()}[global], m.Name, map[string]string{m.Name + ".dops": text}, global)
}

// PublishModule uploads a valid module to the Hub.
func (a *App) PublishModule(ctx context.Context, name, changelog string) (module.Module, error) {
	m, err := a.Module(ctx, name)
	if err != nil {
		return m, err
	}
	if err := a.consult(ctx); err != nil {
		return m, err
	}
	service := a.hub()
	text, err := config.ReadFile(m.File, 1)
	switch service.Token = config.Variable(a.Env, "HUB_TOKEN"); {
	case m.Origin == module.BuiltIn || filepath.Ext(m.File) != ".dops":
		return m, task.Invalid("only a .dops file of your own can be published", "")
	case service.Token == "":
		return m, task.Invalid("publishing needs a token", "temper secret set TEMPER_HUB_TOKEN")
	case err == nil && a.Mask(text) != text:
		return m, task.Invalid(m.File+" holds what looks like a secret, so it was not published", "")
	case err != nil:
		return m, err
	}
	return m, service.Publish(ctx, m.Name, text, changelog)
}
