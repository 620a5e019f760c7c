package app

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/proc"
	"temper/internal/task"
	"temper/internal/toolchain"
)

func (a *App) shelf() toolchain.Shelf {
	return toolchain.Shelf{Dir: filepath.Join(a.paths.State, "toolchain"), Env: a.Env}
}

// withShelf returns the variables with the installed tools at the end of the PATH, after the user's own.
func (a *App) withShelf(env proc.Env) proc.Env {
	return env.With(proc.Env{"PATH": env["PATH"] + string(os.PathListSeparator) + a.shelf().Bin()})
}

// A ShelvedTool is a program that Temper can install.
type ShelvedTool struct {
	Name   string `json:"name"`
	Pinned string `json:"pinned"`
	// Installed is the version that Temper has installed, and Path the program that it would run, which may be the user's own.
	Installed string `json:"installed,omitempty"`
	Path      string `json:"path,omitempty"`
}

// Toolchain lists the programs that Temper can install.
func (a *App) Toolchain(ctx context.Context) ([]ShelvedTool, error) {
	if err := a.look(ctx); err != nil {
		return nil, err
	}
	var tools []ShelvedTool
	for _, t := range toolchain.Tools() {
		path, _ := a.withShelf(a.Env).LookPath(t.Programs[0])
		tools = append(tools, ShelvedTool{Name: t.Name, Pinned: t.Version, Installed: a.shelf().Installed(t), Path: path})
	}
	return tools, nil
}

func toolsNamed(names []string) ([]toolchain.Tool, error) {
	var tools []toolchain.Tool
	all := toolchain.Tools()
	for _, name := range names {
		at := slices.IndexFunc(all, func(t toolchain.Tool) bool { return slices.Contains(t.Programs, strings.ToLower(name)) })
		if at < 0 {
			return nil, task.Invalid("Temper cannot install "+name, "temper toolchain list")
		}
		tools = append(tools, all[at])
	}
	return tools, nil
}

// Install installs tools at their pinned versions.
func (a *App) Install(ctx context.Context, names []string) ([]ShelvedTool, error) {
	tools, err := toolsNamed(names)
	if err != nil {
		return nil, err
	}
	if err := a.open(ctx); err != nil {
		return nil, err
	}
	for _, t := range tools {
		if a.shelf().Installed(t) == t.Version {
			continue
		}
		a.Watch(task.Event{Kind: task.EventSetup, Text: "installing " + t.Name + " " + t.Version})
		if err := a.shelf().Install(ctx, t); err != nil {
			return nil, err
		}
	}
	return a.Toolchain(ctx)
}

// Uninstall removes the named tools, or with no names all, once the user agrees.
func (a *App) Uninstall(ctx context.Context, names []string) ([]ShelvedTool, error) {
	tools, err := toolsNamed(names)
	if err != nil {
		return nil, err
	}
	if err := a.open(ctx); err != nil {
		return nil, err
	}
	if len(names) == 0 {
		tools, err = toolchain.Tools(), a.confirm("this removes every tool in "+a.shelf().Dir, "Go on?", "temper toolchain clean --yes")
	}
	for _, t := range tools[:min(len(tools), len(names))] {
		if err == nil && a.shelf().Installed(t) == "" {
			err = task.Invalid("Temper has not installed "+t.Name, "temper toolchain list")
		}
	}
	if err == nil {
		err = a.shelf().Remove(ctx, tools...)
	}
	if err != nil {
		return nil, err
	}
	return a.Toolchain(ctx)
}

// offer installs those of the programs that are missing, if the user says so now or has in the settings. --yes is not that.
func (a *App) offer(ctx context.Context, programs []string) {
	for _, program := range union(programs) {
		tools, unknown := toolsNamed([]string{program})
		if _, has := a.withShelf(a.Env).LookPath(program); has || unknown != nil {
			continue
		}
		if a.loaded.Toolchain.AutoInstall || a.Ask != nil && !a.Yes && a.Ask(fmt.Sprintf("%s is not installed. Download version %s from its maker?", program, tools[0].Version)) {
			if _, err := a.Install(ctx, []string{program}); err != nil {
				a.notify(err.Error())
			}
		}
	}
}
