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

	"temper/internal/config"
	"temper/internal/lazy"
	"temper/internal/lint"
	"temper/internal/proc"
	"temper/internal/task"
)

// The limits of one call.
const (
	patience   = time.Minute
	mostOutput = 32 << 20
)

// unfinished is why a program that could run here gave no verdict. Its files do not pass.
type unfinished string

func (u unfinished) Error() string { return string(u) }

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
	var jobs []*job
	var running sync.WaitGroup
	for _, t := range tools() {
		j := &job{Runner: r, tool: t, broken: broken, linted: map[string]lint.Linted{}, Check: Check{Tool: strings.Join(t.programs, " or "), Format: t.format}}
		for _, file := range report.Files {
			if file.Format == t.format {
				j.files, j.linted[file.Path] = append(j.files, file.Path), file
			}
		}
		if len(j.files) > 0 {
			jobs = append(jobs, j)
			running.Go(func() { j.run(ctx) })
		}
	}
	running.Wait()
	checks := []Check{}
	var findings []lint.Finding
	for _, j := range jobs {
		checks, findings = append(checks, j.Check), append(findings, j.findings...)
	}
	return checks, findings, context.Cause(ctx)
}

// A job is one program's work.
type job struct {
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

func (j *job) skip(files int, reason string) {
	if j.Skipped += files; j.Reason == "" {
		j.Reason = reason
	}
}

// isTemplate reports whether a file is a template that the program does not fill in itself.
func (j *job) isTemplate(file string) bool { return !j.renders && j.linted[file].IsTemplate() }

func (j *job) run(ctx context.Context) {
	i := slices.IndexFunc(j.programs, func(name string) bool { _, found := j.Env.LookPath(name); return found })
	if i < 0 {
		j.skip(len(j.files), "it is not installed")
		return
	}
	j.Tool = j.programs[i]
	if err := j.runInstalled(ctx); err != nil {
		j.skip(len(j.files)-j.Ran-j.Skipped, err.Error())
	}
}

func (j *job) runInstalled(ctx context.Context) error {
	scratch, err := os.MkdirTemp("", "temper-lint-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	j.copy, j.copied = filepath.Join(scratch, "copy"), map[string]bool{}
	if err := os.MkdirAll(filepath.Join(j.copy, "tmp"), 0o700); err != nil {
		return err
	}
	units := map[string][]string{}
	var order, installed []string
	for _, file := range j.files {
		unit := j.unit(file)
		if units[unit] = append(units[unit], file); len(units[unit]) == 1 {
			order = append(order, unit)
		}
		if dir := path.Join("/", unit, j.installs); j.installs != "" && exists(dir) {
			installed = append(installed, dir)
		}
	}
	var shell Shell = &proc.Shell{}
	var unconfined error
	if j.needs != nothing {
		var box Shell
		if box, unconfined = j.Confine(filepath.Join(scratch, "box"), j.copy, installed); unconfined == nil {
			shell = box
		}
	}
	defer shell.Close()
	for _, unit := range order {
		files := units[unit]
		switch {
		case unit == "":
			j.skip(len(files), "it does not check such a file by itself")
		case j.isTemplate(unit):
			j.skip(len(files), "a template has to be filled in first")
		case slices.ContainsFunc(files, func(file string) bool { return j.broken[file] }):
			j.skip(len(files), "there are errors to mend first")
		case unconfined != nil && j.needs == sandbox:
			j.skip(len(files), "it runs only in the sandbox, and "+unconfined.Error())
		case unconfined != nil && !j.Trusted("/"+path.Dir(files[0])):
			j.skip(len(files), "it runs the project's code, which needs temper trust or the sandbox, and "+unconfined.Error())
		default:
			j.record(files, j.check(ctx, shell, unit, files))
		}
	}
	return nil
}

// record notes how one call ended.
func (j *job) record(files []string, err error) {
	if err == nil {
		j.Ran += len(files)
		return
	}
	j.skip(len(files), task.Headline(err.Error(), 200))
	if why, ok := errors.AsType[unfinished](err); ok {
		j.findings = append(j.findings, lint.Finding{
			Path: files[0], Line: 1, Rule: j.format + "/" + lint.RuleUnfinished, Severity: lint.Error,
			Message: j.Tool + " gave no verdict: " + string(why),
			Hint:    "run it yourself, or pass --no-tools for the built-in checks alone",
		})
	}
}

// check returns an error if the program gave no verdict.
func (j *job) check(ctx context.Context, shell Shell, unit string, files []string) error {
	dir := unit
	if slices.Contains(files, unit) {
		dir = path.Dir(unit)
	}
	if err := j.copyNeighbours(dir); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, patience, unfinished("it took more than "+task.Span(patience)))
	defer cancel()
	program, _ := j.Env.LookPath(j.Tool)
	args, err := j.arguments(filepath.Join(j.copy, unit))
	if err != nil {
		return err
	}
	home := filepath.Join(j.copy, "tmp")
	env := j.Env.Only("PATH").With(proc.Env{
		"HOME": home, "TMPDIR": home, "LANG": "C.UTF-8", "NO_COLOR": "1", "KUBECONFIG": os.DevNull, "CHECKPOINT_DISABLE": "1",
	})
	output := proc.Tail{Max: 2 * mostOutput}
	exit, err := shell.Exec(ctx, proc.Command{Argv: append([]string{program}, args...), Dir: filepath.Join(j.copy, dir), Env: env.List(), Stdout: &output})
	if err != nil {
		return err
	}
	said := strings.NewReplacer(filepath.Join(j.copy, dir)+"/", "", j.copy, "").Replace(output.String())
	switch signal := exit - 128; {
	case signal > 0 && signal < 32, exit != 0 && crashed().MatchString(said):
		return unfinished(fmt.Sprintf("it crashed, with exit code %d", exit))
	case len(said) > mostOutput:
		return unfinished(fmt.Sprintf("its report is larger than the limit of %d MB", mostOutput>>20))
	}
	remarks, err := j.read(said)
	if err == nil && exit != 0 && len(remarks) == 0 && !j.lenient {
		err = errors.New("it failed: " + strings.TrimSpace(said))
	}
	if err == nil && len(remarks) == 0 {
		return nil
	}
	mask := j.masker(files)
	if err != nil {
		err = errors.New(mask(err.Error()))
	}
	for _, r := range remarks {
		// What it says of a neighbour is left to that file's own turn, or else put at the top of this one.
		file, line := path.Join(dir, r.file), max(r.line, 1)
		switch {
		case slices.Contains(files, file):
			if r.severity == lint.Error && j.linted[file].Vouches(r.line) {
				r.severity, r.message = lint.Warning, "this is valid, but the installed version does not know it: "+r.message
			}
		case slices.Contains(j.files, file):
			continue
		case r.file == "":
			file = files[0]
		default:
			file, line, r.message = files[0], 1, r.file+": "+r.message
		}
		j.findings = append(j.findings, lint.Finding{
			Path: file, Line: line, Rule: j.format + "/" + j.Tool, Severity: r.severity,
			Message: task.Clip(strings.Join(strings.Fields(mask(r.message)), " "), 600), Hint: "run " + j.Tool + " for its whole report",
		})
	}
	return err
}

// masker returns a function that hides the files' secrets.
func (j *job) masker(files []string) func(string) string {
	var masks []func(string) string
	for _, file := range files {
		text, _ := config.ReadFile("/"+file, lint.MaxMegabytes)
		masks = append(masks, j.linted[file].Masker(text))
	}
	return func(message string) string {
		for _, mask := range masks {
			message = mask(message)
		}
		return message
	}
}

// copyNeighbours copies the program's own files, wherever they are, and what else it may read in and below a folder.
func (j *job) copyNeighbours(dir string) error {
	names := slices.Clone(j.files)
	if len(j.copied) > 0 {
		names = nil
	}
	if j.neighbours != nil && !j.copied[dir] {
		j.copied[dir] = true
		_ = fs.WalkDir(os.DirFS("/"), dir, func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
			case entry.Name() == j.installs:
				if link := filepath.Join(j.copy, name); os.MkdirAll(filepath.Dir(link), 0o755) == nil {
					_ = os.Symlink("/"+name, link)
				}
				fallthrough
			case entry.IsDir() && name != dir && (j.copied[name] || strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules"):
				if entry.IsDir() {
					return fs.SkipDir
				}
			case !entry.IsDir() && j.neighbours(name):
				names = append(names, name)
			}
			return nil
		})
	}
	for _, name := range names {
		if info, err := os.Stat("/" + name); j.copied[name] || j.isTemplate(name) || err != nil || !info.Mode().IsRegular() || info.Size() > lint.MaxMegabytes<<20 {
			continue
		}
		j.copied[name] = true
		text, err := os.ReadFile("/" + name)
		if err != nil {
			continue // The program says so, if it needs the file.
		}
		to := filepath.Join(j.copy, name)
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
