// Package outside runs each format's own program, where it is installed, on a copy of the files.
// None of them is asked to do anything that needs a cluster or the network.
package outside

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"temper/internal/lint"
	"temper/internal/proc"
	"temper/internal/task"
)

// A Check says whether a program checked its files.
type Check struct {
	Tool   string `json:"tool"`
	Format string `json:"format"`
	// Ran counts the files that it gave a verdict on, and Skipped the others, for which Reason gives the first cause.
	Ran     int    `json:"ran"`
	Skipped int    `json:"skipped"`
	Reason  string `json:"reason,omitempty"`

	// Vouches is true if its verdict covers what the built-in checks leave open.
	Vouches bool `json:"-"`
	// Missed says of each skipped file why it was, and Missing names the program if that is not installed.
	Missed   map[string]string `json:"-"`
	Missing  string            `json:"-"`
	Duration time.Duration     `json:"-"`
}

// A Shell runs commands until it is closed.
type Shell interface {
	Exec(context.Context, proc.Command) (int, error)
	Close()
}

// A Runner runs the programs.
type Runner struct {
	// Files are those that were linted. Root is the folder that they stand for, where programs have installed things.
	Files   fs.FS
	Root    string
	Formats []lint.Format
	// Changed, if set, leaves out all that has none of these paths in it.
	Changed []string

	Env proc.Env
	// Confine returns a sandbox with no network, in which one folder can be written and the others read.
	Confine func(own, writable string, readable []string) (Shell, error)
	// Trusted reports whether the user lets the project that a folder is in run code.
	Trusted func(dir string) bool
}

// Run checks the files of a report in which the built-in checks found no error.
func (r Runner) Run(ctx context.Context, report lint.Report) ([]Check, lint.Report, error) {
	broken := map[string]bool{}
	for _, finding := range report.Errors() {
		broken[finding.Path] = true
	}
	var invocations []*invocation
	var running sync.WaitGroup
	for _, t := range tools() {
		inv := &invocation{
			Runner: r, tool: t, broken: broken, linted: map[string]lint.Linted{}, units: map[string][]string{},
			Check: Check{
				Tool: strings.Join(t.programs, " or "), Format: t.format, Vouches: t.vouches,
				Missed: map[string]string{},
			},
		}
		for _, file := range report.Files {
			if file.Format == t.format {
				inv.take(file)
			}
		}
		if len(inv.files) > 0 {
			invocations = append(invocations, inv)
			running.Go(func() { inv.run(ctx) })
		}
	}
	running.Wait()
	checks := []Check{}
	var found lint.Report
	for _, inv := range invocations {
		checks = append(checks, inv.Check)
		found.Add(inv.found)
	}
	return checks, found, context.Cause(ctx)
}

// An invocation is one program's work.
type invocation struct {
	Runner
	tool
	Check
	files  []string
	linted map[string]lint.Linted
	broken map[string]bool
	// units has the files that the program checks together, and order their keys.
	units map[string][]string
	order []string
	found lint.Report

	shell    Shell
	confined bool
	// readable are the folders outside the copy that the program may read.
	readable []string
	// copy mirrors the root of the files.
	copy       string
	copied     map[string]bool
	masks      map[string]func(string) string
	renderings lint.RenderingCheck
}

func (inv *invocation) take(file lint.Linted) {
	unit := file.PartOf()
	if inv.unit != nil {
		unit = inv.unit(file.Path)
	}
	touches := func(name string) bool {
		return name == file.Path || unit != "" && (path.Dir(name) == unit || inv.renders && task.Holds(unit, name))
	}
	if inv.Changed != nil && !slices.ContainsFunc(inv.Changed, touches) {
		return
	}
	inv.files, inv.linted[file.Path] = append(inv.files, file.Path), file
	inv.units[unit] = append(inv.units[unit], file.Path)
	if len(inv.units[unit]) == 1 {
		inv.order = append(inv.order, unit)
	}
}

func (inv *invocation) skip(files []string, reason string) {
	for _, file := range files {
		if inv.Missed[file] == "" {
			inv.Missed[file] = reason
		}
	}
	inv.Skipped = len(inv.Missed)
	if inv.Reason == "" && len(files) > 0 {
		inv.Reason = reason
	}
}

// isTemplate reports whether a file is a template that the program does not fill in itself.
func (inv *invocation) isTemplate(file string) bool {
	return !inv.renders && inv.linted[file].IsTemplate()
}

func (inv *invocation) run(ctx context.Context) {
	i := slices.IndexFunc(inv.programs, func(name string) bool { _, found := inv.Env.LookPath(name); return found })
	if i < 0 {
		inv.Missing = inv.programs[0]
		inv.skip(inv.files, "it is not installed")
		return
	}
	began := time.Now()
	inv.Tool = inv.programs[i]
	if err := inv.runInstalled(ctx); err != nil {
		inv.skip(inv.files, err.Error())
	}
	inv.Ran, inv.Duration = len(inv.files)-inv.Skipped, time.Since(began)
}

func (inv *invocation) runInstalled(ctx context.Context) error {
	scratch, err := os.MkdirTemp("", "temper-lint-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	inv.copy, inv.copied = filepath.Join(scratch, "copy"), map[string]bool{}
	inv.masks = map[string]func(string) string{}
	inv.renderings = lint.NewRenderingCheck(inv.Files)
	if err := os.MkdirAll(filepath.Join(inv.copy, "tmp"), 0o700); err != nil {
		return err
	}
	if inv.installed != nil {
		inv.readable = inv.installed(inv)
	}
	program, _ := inv.Env.LookPath(inv.Tool)
	inv.readable = append(inv.readable, pythonsOf(program)...)
	inv.shell = &proc.Shell{}
	var unconfined error
	// The files of a change are an agent's, so every program is confined where that can be done.
	if inv.needs != nothing || inv.Changed != nil {
		var box Shell
		box, unconfined = inv.Confine(filepath.Join(scratch, "box"), inv.copy, inv.readable)
		if unconfined == nil {
			inv.shell, inv.confined = box, true
		}
	}
	defer inv.shell.Close()
	for _, unit := range inv.order {
		files := inv.units[unit]
		switch {
		case unit == "":
			inv.skip(files, "it does not check such a file by itself")
		case inv.isTemplate(unit):
			inv.skip(files, "a template has to be filled in first")
		case slices.ContainsFunc(files, func(file string) bool { return inv.broken[file] }):
			inv.skip(files, "there are errors to mend first")
		case unconfined != nil && inv.needs == sandbox:
			inv.skip(files, "it runs only in the sandbox, and "+unconfined.Error())
		case unconfined != nil && inv.needs == trust && !inv.Trusted(filepath.Join(inv.Root, path.Dir(files[0]))):
			inv.skip(files,
				"it runs the project's code, which needs temper trust or the sandbox, and "+unconfined.Error())
		default:
			inv.record(files, inv.newJob(unit).do(ctx))
		}
	}
	return nil
}

// record notes how the work on some files ended.
func (inv *invocation) record(files []string, err error) {
	if err == nil {
		return
	}
	inv.skip(files, task.Headline(err.Error(), 200))
	if why, ok := errors.AsType[unfinishedError](err); ok {
		inv.found.Findings = append(inv.found.Findings, lint.Finding{
			Path: files[0], Line: 1, Rule: inv.format + "/" + lint.RuleUnfinished, Severity: lint.Error,
			Message: inv.Tool + " gave no verdict: " + string(why),
			Hint:    "run it yourself, or pass --no-tools for the built-in checks alone",
		})
	}
}
