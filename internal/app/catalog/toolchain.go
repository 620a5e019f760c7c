package catalog

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/app/scope"
	"temper/internal/proc"
	"temper/internal/task"
	"temper/internal/toolchain"
)

func toolchainDir(u *scope.User) toolchain.Dir {
	return toolchain.Dir{
		Path: filepath.Join(u.Paths.State, "toolchain"), Env: u.Env, ToolVariables: u.Stacks.Variables(),
	}
}

// WithToolchain returns the variables with the installed tools at the end of the PATH, after the user's own.
func WithToolchain(u *scope.User, env proc.Env) proc.Env {
	return env.With(proc.Env{"PATH": env["PATH"] + string(os.PathListSeparator) + toolchainDir(u).Bin()})
}

// A Tool is a program that Temper can install.
type Tool struct {
	Name   string `json:"name"`
	Pinned string `json:"pinned"`
	// Installed is the version that Temper has installed, and Path the program that it would run,
	// which may be the user's own.
	Installed string `json:"installed,omitempty"`
	Path      string `json:"path,omitempty"`
}

// Toolchain lists the programs that Temper can install.
func Toolchain(u *scope.User) ([]Tool, error) {
	var tools []Tool
	for _, t := range toolchain.Tools() {
		path, _ := WithToolchain(u, u.Env).LookPath(t.Programs[0])
		tools = append(tools, Tool{
			Name: t.Name, Pinned: t.Version, Installed: toolchainDir(u).Installed(t), Path: path,
		})
	}
	return tools, nil
}

func toolsNamed(names []string) ([]toolchain.Tool, error) {
	var tools []toolchain.Tool
	all := toolchain.Tools()
	for _, name := range names {
		at := slices.IndexFunc(all, func(t toolchain.Tool) bool {
			return slices.Contains(t.Programs, strings.ToLower(name))
		})
		if at < 0 {
			return nil, task.Invalid("Temper cannot install "+name, "temper toolchain list")
		}
		tools = append(tools, all[at])
	}
	return tools, nil
}

// Install installs tools at their pinned versions.
func Install(ctx context.Context, u *scope.User, names []string) ([]Tool, error) {
	tools, err := toolsNamed(names)
	if err != nil {
		return nil, err
	}
	for _, t := range tools {
		if toolchainDir(u).Installed(t) == t.Version {
			continue
		}
		u.Event(task.Event{Kind: task.EventSetup, Text: "installing " + t.Name + " " + t.Version})
		if err := toolchainDir(u).Install(ctx, t); err != nil {
			return nil, err
		}
	}
	return Toolchain(u)
}

// Uninstall removes the named tools, or with no names all, once the user agrees.
func Uninstall(ctx context.Context, u *scope.User, names []string) ([]Tool, error) {
	tools, err := toolsNamed(names)
	if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		tools, err = toolchain.Tools(), u.Confirm("this removes every tool in "+toolchainDir(u).Path, "Go on?",
			"temper toolchain clean --yes")
	}
	for _, t := range tools[:min(len(tools), len(names))] {
		if err == nil && toolchainDir(u).Installed(t) == "" {
			err = task.Invalid("Temper has not installed "+t.Name, "temper toolchain list")
		}
	}
	if err == nil {
		err = toolchainDir(u).Remove(ctx, tools...)
	}
	if err != nil {
		return nil, err
	}
	return Toolchain(u)
}

// OfferTools installs those of the programs that are missing, if the user says so now or has in the
// settings. --yes is not that.
func OfferTools(ctx context.Context, p *scope.Project, programs []string) {
	for _, program := range task.Union(programs) {
		tools, unknown := toolsNamed([]string{program})
		if _, has := WithToolchain(p.User, p.Env).LookPath(program); has || unknown != nil {
			continue
		}
		if p.Settings.Toolchain.AutoInstall || p.Ask != nil && !p.Yes &&
			p.Ask(fmt.Sprintf("%s is not installed. Download version %s from its maker?", program, tools[0].Version)) {
			if _, err := Install(ctx, p.User, []string{program}); err != nil {
				p.Notice(err.Error())
			}
		}
	}
}
