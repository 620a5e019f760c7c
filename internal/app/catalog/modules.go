package catalog

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"temper/internal/app/ask"
	"temper/internal/app/scope"
	"temper/internal/config"
	"temper/internal/devops/hub"
	"temper/internal/devops/module"
	"temper/internal/library"
	"temper/internal/llm"
	"temper/internal/task"
	"temper/internal/textfile"
)

// downloads is the folder of the modules that the user has installed from a Hub for all projects.
func downloads(u *scope.User) string { return filepath.Join(u.Paths.Config, "hub-modules") }

// ModuleLibrary reads the modules: those that are built in, the user's and the project's.
func ModuleLibrary(u *scope.User) (module.Library, error) {
	lib := module.NewLibrary()
	lib.Add(library.Hub, downloads(u))
	lib.Add(library.User, u.Paths.UserFolders("modules")...)
	lib.Add(library.Project, config.ProjectFolders(u.Checkout.Root, "modules")...)
	policy, _ := textfile.Read(filepath.Join(u.Checkout.Root, config.ModulePolicy), 1)
	err := lib.Filter(config.ModulePolicy, policy)
	return lib, err
}

// Modules lists the modules, and names the files that could not be read.
func Modules(u *scope.User) ([]module.Module, error) {
	lib, err := ModuleLibrary(u)
	for _, err := range lib.Errors() {
		u.Notice(err.Error())
	}
	return lib.Sorted(), err
}

// FindModule reads the module in a file or folder, or else the one with that name.
func FindModule(u *scope.User, name string) (module.Module, error) {
	if _, err := os.Stat(name); err == nil {
		return module.Read(name)
	}
	lib, err := ModuleLibrary(u)
	if err != nil {
		return module.Module{}, err
	}
	return lib.Find(strings.TrimSuffix(name, ".dops"))
}

// TrustsModule reports whether a module may run programs: the user has written it, or has trusted it as it is now.
func TrustsModule(ctx context.Context, u *scope.User, m module.Module) (bool, error) {
	if m.Origin == library.BuiltIn || m.Origin == library.User {
		return true, nil
	}
	return u.Store.Trusts(ctx, u.Checkout.ID(), "module "+m.Digest)
}

// TrustModule lets a module run its verifier in this project, until it changes.
func TrustModule(ctx context.Context, u *scope.User, name string) (module.Module, error) {
	m, err := FindModule(u, name)
	if err != nil {
		return m, err
	}
	project, err := u.Checkout.Register(ctx)
	if err != nil {
		return m, err
	}
	return m, u.Store.Trust(ctx, project, "module "+m.Digest)
}

// OfferTrust asks the user whether a module's verifier may run, unless that is settled or nobody is there.
func OfferTrust(ctx context.Context, u *scope.User, m module.Module) error {
	trusted, err := TrustsModule(ctx, u, m)
	if err == nil && !trusted && m.Verifier.Command != "" &&
		u.Ask != nil && u.Ask(m.File+" asks to run:\n  "+m.Verifier.Command+"\nTrust this module?") {
		err = u.Store.Trust(ctx, u.Checkout.ID(), "module "+m.Digest)
	}
	return err
}

// ScaffoldModule starts a new module in the project.
// Given a description, the user's provider fills it in, if there is one.
func ScaffoldModule(
	ctx context.Context, p *scope.Project, name, description string, legacy bool,
) (module.Module, error) {
	if _, err := module.Parse("the new module",
		module.Scaffold(name, "", module.Sketch{}, false)[name+".dops"]); err != nil {
		return module.Module{}, err
	}
	var sketch module.Sketch
	if _, err := p.Service(""); description != "" && !errors.Is(err, scope.ErrNoProvider) {
		prompt := "Describe how to write this kind of config file well: its technology, its usual relative path, " +
			"guidance on its form, " +
			"a few best practices, and the keywords of a request for it.\n\n" + description
		reply, err := ask.Text(ctx, p, llm.Request{
			Messages: []llm.Message{{Text: prompt}}, Schema: json.RawMessage(module.SketchSchema),
		})
		if err != nil {
			return module.Module{}, err
		}
		if err := json.Unmarshal([]byte(reply), &sketch); err != nil {
			return module.Module{}, err
		}
	}
	return writeModule(p.User, projectModules(p.User), name, module.Scaffold(name, description, sketch, legacy), false)
}

func projectModules(u *scope.User) string {
	return filepath.Join(u.Checkout.Root, ".temper", "modules")
}

// writeModule writes a module's files into a folder of modules, and reads it back.
func writeModule(u *scope.User, dir, name string, texts map[string]string, replace bool) (module.Module, error) {
	for file, text := range texts {
		file = filepath.Join(dir, file)
		if there, err := os.ReadFile(file); err == nil && string(there) != text && !replace {
			if err := u.Confirm(file+" is there already", "Replace it?", "pass --yes to replace it"); err != nil {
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

func hubClient(u *scope.User) hub.Service {
	return hub.Service{Address: cmp.Or(config.Variable(u.Env, "HUB_URL"), "https://hub.dojops.ai")}
}

// SearchModules asks the Hub.
func SearchModules(ctx context.Context, u *scope.User, query string, limit int) ([]hub.Package, error) {
	return hubClient(u).Search(ctx, query, limit)
}

// InstallModule downloads a module from the Hub, into the project or for all of the user's.
func InstallModule(ctx context.Context, u *scope.User, name, version string, global bool) (module.Module, error) {
	text, checked, err := hubClient(u).Download(ctx, name, version)
	if err == nil && !checked {
		err = u.Confirm("the Hub gives no checksum for "+name, "Install it all the same?",
			"pass --yes to install it all the same")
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
	dir := projectModules(u)
	if global {
		dir = downloads(u)
	}
	return writeModule(u, dir, m.Name, map[string]string{m.Name + ".dops": text}, global)
}

// PublishModule uploads a valid module to the Hub.
func PublishModule(ctx context.Context, p *scope.Project, name, changelog string) (module.Module, error) {
	m, err := FindModule(p.User, name)
	if err != nil {
		return m, err
	}
	service := hubClient(p.User)
	text, err := textfile.Read(m.File, 1)
	service.Token = config.Variable(p.Env, "HUB_TOKEN")
	switch {
	case m.Origin == library.BuiltIn || filepath.Ext(m.File) != ".dops":
		return m, task.Invalid("only a .dops file of your own can be published", "")
	case service.Token == "":
		return m, task.Invalid("publishing needs a token", "temper secret set TEMPER_HUB_TOKEN")
	case err == nil && p.Mask(text) != text:
		return m, task.Invalid(m.File+" holds what looks like a secret, so it was not published", "")
	case err != nil:
		return m, err
	}
	return m, service.Publish(ctx, m.Name, text, changelog)
}
