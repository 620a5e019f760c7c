// Package outside runs each format's own program, where it is installed, on a copy of the files.
// None of them is asked to do anything that needs a cluster or the network.
package outside

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"temper/internal/lazy"
	"temper/internal/lint"
	"temper/internal/proc"
	"temper/internal/task"
	"temper/internal/textfile"
)

// The limits of one call.
const (
	patience   = time.Minute
	mostOutput = 32 << 20
)

// unfinishedError is why a program that could run here gave no verdict. Its files do not pass.
type unfinishedError string

func (u unfinishedError) Error() string { return string(u) }

// crashed matches the last words of a program in Go, or of Ansible, that has met a fault of its own.
var crashed = lazy.Regexp(`(?m)^goroutine \d+ \[running\]:|^!+ \w+ CRASH !+$|Unexpected Exception, this is probably`)

// A Check says whether a program checked its files.
type Check struct {
	Tool   string `json:"tool"`
	Format string `json:"format"`
	// Ran counts the files that it gave a verdict on, and Skipped the others, for which Reason gives the first cause.
	Ran     int    `json:"ran"`
	Skipped int    `json:"skipped"`
	Reason  string `json:"reason,omitempty"`
}

// A Shell runs commands until it is closed.
type Shell interface {
	Exec(context.Context, proc.Command) (int, error)
	Close()
}

// A Runner runs the programs on files whose paths start at the file system's root.
type Runner struct {
	Env proc.Env
	// Confine returns a sandbox with no network, in which one folder can be written and the others read.
	Confine func(own, writable string, readable []string) (Shell, error)
	// Trusted reports whether the user lets the project that a folder is in run code.
	Trusted func(dir string) bool
}

// Run checks the files of a report in which the built-in checks found no error.
func (r Runner) Run(ctx context.Context, report lint.Report) ([]Check, []lint.Finding, error) {
	broken := map[string]bool{}
	for _, finding := range report.Errors() {
		broken[finding.Path] = true
	}
	var invocations []*invocation
	var running sync.WaitGroup
	for _, t := range tools() {
		inv := &invocation{
			Runner: r, tool: t, broken: broken, linted: map[string]lint.Linted{},
			Check: Check{Tool: strings.Join(t.programs, " or "), Format: t.format},
		}
		for _, file := range report.Files {
			if file.Format == t.format {
				inv.files, inv.linted[file.Path] = append(inv.files, file.Path), file
			}
		}
		if len(inv.files) > 0 {
			invocations = append(invocations, inv)
			running.Go(func() { inv.run(ctx) })
		}
	}
	running.Wait()
	checks := []Check{}
	var findings []lint.Finding
	for _, inv := range invocations {
		checks, findings = append(checks, inv.Check), append(findings, inv.findings...)
	}
	return checks, findings, context.Cause(ctx)
}

// An invocation is one program's work.
type invocation struct {
	Runner
	tool
	Check
	files    []string
	linted   map[string]lint.Linted
	broken   map[string]bool
	findings []lint.Finding
	// copy mirrors the file system's root.
	copy   string
	copied map[string]bool
}

func (inv *invocation) skip(files int, reason string) {
	inv.Skipped += files
	if inv.Reason == "" {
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
		inv.skip(len(inv.files), "it is not installed")
		return
	}
	inv.Tool = inv.programs[i]
	if err := inv.runInstalled(ctx); err != nil {
		inv.skip(len(inv.files)-inv.Ran-inv.Skipped, err.Error())
	}
}

func (inv *invocation) runInstalled(ctx context.Context) error {
	scratch, err := os.MkdirTemp("", "temper-lint-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	inv.copy, inv.copied = filepath.Join(scratch, "copy"), map[string]bool{}
	if err := os.MkdirAll(filepath.Join(inv.copy, "tmp"), 0o700); err != nil {
		return err
	}
	units := map[string][]string{}
	var order, installed []string
	for _, file := range inv.files {
		unit := inv.unit(file)
		units[unit] = append(units[unit], file)
		if len(units[unit]) == 1 {
			order = append(order, unit)
		}
		if dir := path.Join("/", unit, inv.installs); inv.installs != "" && exists(dir) {
			installed = append(installed, dir)
		}
	}
	var shell Shell = &proc.Shell{}
	var unconfined error
	if inv.needs != nothing {
		var box Shell
		box, unconfined = inv.Confine(filepath.Join(scratch, "box"), inv.copy, installed)
		if unconfined == nil {
			shell = box
		}
	}
	defer shell.Close()
	for _, unit := range order {
		files := units[unit]
		switch {
		case unit == "":
			inv.skip(len(files), "it does not check such a file by itself")
		case inv.isTemplate(unit):
			inv.skip(len(files), "a template has to be filled in first")
		case slices.ContainsFunc(files, func(file string) bool { return inv.broken[file] }):
			inv.skip(len(files), "there are errors to mend first")
		case unconfined != nil && inv.needs == sandbox:
			inv.skip(len(files), "it runs only in the sandbox, and "+unconfined.Error())
		case unconfined != nil && !inv.Trusted("/"+path.Dir(files[0])):
			inv.skip(len(files),
				"it runs the project's code, which needs temper trust or the sandbox, and "+unconfined.Error())
		default:
			inv.record(files, inv.check(ctx, shell, unit, files))
		}
	}
	return nil
}

// record notes how one call ended.
func (inv *invocation) record(files []string, err error) {
	if err == nil {
		inv.Ran += len(files)
		return
	}
	inv.skip(len(files), task.Headline(err.Error(), 200))
	if why, ok := errors.AsType[unfinishedError](err); ok {
		inv.findings = append(inv.findings, lint.Finding{
			Path: files[0], Line: 1, Rule: inv.format + "/" + lint.RuleUnfinished, Severity: lint.Error,
			Message: inv.Tool + " gave no verdict: " + string(why),
			Hint:    "run it yourself, or pass --no-tools for the built-in checks alone",
		})
	}
}

// check returns an error if the program gave no verdict.
func (inv *invocation) check(ctx context.Context, shell Shell, unit string, files []string) error {
	dir := unit
	if slices.Contains(files, unit) {
		dir = path.Dir(unit)
	}
	if err := inv.copyNeighbours(dir); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, patience, unfinishedError("it took more than "+task.Span(patience)))
	defer cancel()
	program, _ := inv.Env.LookPath(inv.Tool)
	args, err := inv.arguments(filepath.Join(inv.copy, unit))
	if err != nil {
		return err
	}
	home := filepath.Join(inv.copy, "tmp")
	env := inv.Env.Only("PATH").With(proc.Env{
		"HOME": home, "TMPDIR": home, "LANG": "C.UTF-8", "NO_COLOR": "1", "KUBECONFIG": os.DevNull,
		"CHECKPOINT_DISABLE": "1",
	})
	output := proc.Tail{Max: 2 * mostOutput}
	exit, err := shell.Exec(ctx, proc.Command{
		Argv: append([]string{program}, args...), Dir: filepath.Join(inv.copy, dir), Env: env.List(), Stdout: &output,
	})
	if err != nil {
		return err
	}
	said := strings.NewReplacer(filepath.Join(inv.copy, dir)+"/", "", inv.copy, "").Replace(output.String())
	switch signal := exit - 128; {
	case signal > 0 && signal < 32, exit != 0 && crashed().MatchString(said):
		return unfinishedError(fmt.Sprintf("it crashed, with exit code %d", exit))
	case len(said) > mostOutput:
		return unfinishedError(fmt.Sprintf("its report is larger than the limit of %d MB", mostOutput>>20))
	}
	remarks, err := inv.read(said)
	if err == nil && exit != 0 && len(remarks) == 0 && !inv.lenient {
		err = errors.New("it failed: " + strings.TrimSpace(said))
	}
	if err == nil && len(remarks) == 0 {
		return nil
	}
	mask := inv.masker(files)
	if err != nil {
		err = errors.New(mask(err.Error()))
	}
	for _, r := range remarks {
		// What it says of a neighbour is left to that file's own turn, or else put at the top of this one.
		file, line := path.Join(dir, r.file), max(r.line, 1)
		switch {
		case slices.Contains(files, file):
			if r.severity == lint.Error && inv.linted[file].IsMarkedValid(r.line) {
				r.severity, r.message = lint.Warning, "this is valid, but the installed version does not know it: "+
					r.message
			}
		case slices.Contains(inv.files, file):
			continue
		case r.file == "":
			file = files[0]
		default:
			file, line, r.message = files[0], 1, r.file+": "+r.message
		}
		inv.findings = append(inv.findings, lint.Finding{
			Path: file, Line: line, Rule: inv.format + "/" + inv.Tool, Severity: r.severity,
			Message: task.Clip(strings.Join(strings.Fields(mask(r.message)), " "), 600),
			Hint:    "run " + inv.Tool + " for its whole report",
		})
	}
	return err
}

// masker returns a function that hides the files' secrets.
func (inv *invocation) masker(files []string) func(string) string {
	var masks []func(string) string
	for _, file := range files {
		text, _ := textfile.Read("/"+file, lint.MaxMegabytes)
		masks = append(masks, inv.linted[file].Masker(text))
	}
	return func(message string) string {
		for _, mask := range masks {
			message = mask(message)
		}
		return message
	}
}

// copyNeighbours copies the program's own files, wherever they are, and what else it may read in and below a folder.
func (inv *invocation) copyNeighbours(dir string) error {
	names := slices.Clone(inv.files)
	if len(inv.copied) > 0 {
		names = nil
	}
	if inv.neighbours != nil && !inv.copied[dir] {
		inv.copied[dir] = true
		_ = fs.WalkDir(os.DirFS("/"), dir, func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
			case entry.Name() == inv.installs:
				if link := filepath.Join(inv.copy, name); os.MkdirAll(filepath.Dir(link), 0o755) == nil {
					_ = os.Symlink("/"+name, link)
				}
				fallthrough
			case entry.IsDir() && name != dir &&
				(inv.copied[name] || strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules"):
				if entry.IsDir() {
					return fs.SkipDir
				}
			case !entry.IsDir() && inv.neighbours(name):
				names = append(names, name)
			}
			return nil
		})
	}
	for _, name := range names {
		if info, err := os.Stat("/" + name); inv.copied[name] ||
			inv.isTemplate(name) || err != nil || !info.Mode().IsRegular() || info.Size() > lint.MaxMegabytes<<20 {
			continue
		}
		inv.copied[name] = true
		text, err := os.ReadFile("/" + name)
		if err != nil {
			continue // The program says so, if it needs the file.
		}
		to := filepath.Join(inv.copy, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(to), 0o755), os.WriteFile(to, text, 0o644)); err != nil {
			return err
		}
	}
	return nil
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}
