package setup

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"temper/internal/proc"
	"temper/internal/sandbox"
	"temper/internal/stack"
	"temper/internal/task"
)

// A command may go from one project to another, and PATH has room for only one overlay of a kind. Where there are
// several, a folder of links goes in front of it. Each leads to one script, which starts the program of that name from
// the overlay that serves the working directory.

//go:embed choose.sh
var chooseScript string

// prefix returns the folder that holds an overlay's bin.
func (p *Plan) prefix(user stack.Interpreter) string {
	return filepath.Join(OverlaysDir(p.request.Slot), overlayName(user), user.Overlay.Prefix)
}

func (p *Plan) chooserDir(kind *stack.Overlay) string {
	return filepath.Join(OverlaysDir(p.request.Slot), kind.Kind)
}

// ofKind returns the overlays of one kind. The first also serves the folders that are in no project.
func (p *Plan) ofKind(kind *stack.Overlay) []stack.Interpreter {
	return slices.DeleteFunc(slices.Clone(p.overlays), func(user stack.Interpreter) bool {
		return user.Overlay != kind
	})
}

// Activate returns the variables with which commands use the overlays.
func (p *Plan) Activate(env proc.Env) proc.Env {
	env = env.With(nil)
	for _, kind := range p.request.Stacks.Overlays() {
		overlays := p.ofKind(kind)
		if len(overlays) == 0 {
			continue
		}
		if prefix := p.prefix(overlays[0]); exists(filepath.Join(prefix, "bin")) {
			env["PATH"] = filepath.Join(prefix, "bin") + ":" + env["PATH"]
			if kind.Variable != "" {
				env[kind.Variable] = prefix
			}
		}
		if len(overlays) > 1 {
			env["PATH"] = p.chooserDir(kind) + ":" + env["PATH"]
		}
	}
	return env
}

// writeChoosers makes the folder of links for each kind of which there are several overlays.
func (p *Plan) writeChoosers() (err error) {
	for _, kind := range p.request.Stacks.Overlays() {
		if overlays := p.ofKind(kind); len(overlays) > 1 {
			err = errors.Join(err, p.writeChooser(kind, overlays))
		}
	}
	return err
}

func (p *Plan) writeChooser(kind *stack.Overlay, overlays []stack.Interpreter) error {
	const name = ".choose"
	dir, usual := p.chooserDir(kind), p.prefix(overlays[0])
	root, err := filepath.EvalSymlinks(p.request.Root)
	if err != nil {
		return err
	}
	script := fmt.Appendf(nil, "#!/bin/sh\nlinks=%s usual=%s variable=%s\nprefix=$usual\ncase $(pwd -P)/ in\n",
		proc.Quote(dir), proc.Quote(usual), kind.Variable)
	var programs []string
	slices.SortFunc(overlays, func(a, b stack.Interpreter) int {
		return cmp.Compare(len(filepath.Join(root, b.Dir)), len(filepath.Join(root, a.Dir)))
	})
	for _, user := range overlays {
		// A sandbox shows the checkout under the name that it was given, links and all.
		script = fmt.Appendf(script, "%s/*|%s/*) prefix=%s ;;\n", proc.Quote(filepath.Join(root, user.Dir)),
			proc.Quote(filepath.Join(p.request.Root, user.Dir)), proc.Quote(p.prefix(user)))
		programs = task.Union(programs, namesIn(filepath.Join(p.prefix(user), "bin")))
	}
	if err := sandbox.RemoveAll(dir); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	err = os.WriteFile(filepath.Join(dir, name), append(script, "esac\n"+chooseScript...), 0o755)
	for _, program := range programs {
		if program != name {
			err = errors.Join(err, os.Symlink(name, filepath.Join(dir, program)))
		}
	}
	return err
}

// Localise rewrites a script so that what it names in the user's checkout or environments is taken from this one.
func (p *Plan) Localise(script string) string {
	var moves [][2]string
	for _, user := range p.overlays {
		moves = append(moves, [2]string{user.Environment, p.prefix(user)})
	}
	for _, move := range append(moves, [2]string{p.request.Origin.Home, p.request.Root}) {
		if from, to := move[0], move[1]; from != "" && strings.Contains(script, from) {
			whole := regexp.MustCompile(regexp.QuoteMeta(from) + `([/\s"';&|):]|$)`)
			script = whole.ReplaceAllString(script, strings.ReplaceAll(to, "$", "$$")+"$1")
		}
	}
	return script
}

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}

func namesIn(dir string) (names []string) {
	entries, _ := os.ReadDir(dir) // A folder that is not there has none.
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}
