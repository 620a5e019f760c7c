package workspace

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/git"
	"temper/internal/proc"
	"temper/internal/safewrite"
	"temper/internal/sandbox"
)

// filters returns the commands of the user's git filters, such as Git LFS's, by their settings' names.
func filters(ctx context.Context, repo git.Repo) map[string]string {
	repo.Config, repo.WorkTree = nil, ""
	// It fails where there are none.
	settings, _ := repo.List(ctx, "config", "--null", "--get-regexp", `^filter\..*\.(clean|smudge|process)$`)
	commands := map[string]string{}
	for _, setting := range settings {
		name, command, _ := strings.Cut(setting, "\n")
		commands[name] = command
	}
	return commands
}

// filtersFrom returns settings that run a repository's filters in the user's checkout. A task can
// choose one in .gitattributes, and git would run it among the task's files, scripts and all.
func filtersFrom(ctx context.Context, repo git.Repo, home string) []string {
	var settings []string
	for name, command := range filters(ctx, repo) {
		dir := proc.Quote(home)
		if !strings.HasSuffix(name, ".process") {
			dir = strings.ReplaceAll(dir, "%", "%%")
		}
		if command != "" {
			settings = append(settings,
				fmt.Sprintf(`%s=cd %s || exit; export GIT_WORK_TREE="$PWD"; %s`, name, dir, command))
		}
	}
	return settings
}

// guarded returns the checkout as one that a sandbox works on, given the settings from filtersFrom.
func (c checkout) guarded(settings []string) checkout {
	c.Config, c.confined = slices.Concat(c.Config, settings), true
	return c
}

// filterScripts returns the files in the user's checkout that its filters name.
func (p *Project) filterScripts(ctx context.Context) []string {
	var scripts []string
	for _, command := range filters(ctx, p.Repo) {
		calls, _ := proc.Calls(command)
		for _, call := range calls {
			for _, word := range call.Words {
				file := filepath.Join(p.Root, strings.TrimPrefix(word, p.Root))
				if file != p.Root &&
					sandbox.Within(p.Root, file) && exists(file) && safewrite.Direct(p.Root, file[len(p.Root)+1:]) {
					scripts = append(scripts, file)
				}
			}
		}
	}
	return scripts
}
