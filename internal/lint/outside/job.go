package outside

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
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

// A job is a program's work on one unit.
type job struct {
	inv *invocation
	// unit is a file or a folder, and dir the folder that the program runs in.
	unit, dir string
	files     []string
	env       proc.Env
}

func (inv *invocation) newJob(unit string) *job {
	home := filepath.Join(inv.copy, "tmp")
	j := &job{inv: inv, unit: unit, dir: unit, files: inv.units[unit], env: inv.Env.Only("PATH").With(proc.Env{
		"HOME": home, "TMPDIR": home, "LANG": "C.UTF-8", "NO_COLOR": "1", "KUBECONFIG": os.DevNull,
		"CHECKPOINT_DISABLE": "1",
	})}
	if slices.Contains(j.files, unit) {
		j.dir = path.Dir(unit)
	}
	return j
}

// do returns an error if the program gave no verdict.
func (j *job) do(ctx context.Context) error {
	if err := j.inv.copyNeighbours(j.dir); err != nil {
		return err
	}
	check := j.inv.steps
	if check == nil {
		check = func(ctx context.Context, j *job) ([]diagnostic, error) { return j.check(ctx) }
	}
	remarks, err := check(ctx, j)
	if err == nil && len(remarks) == 0 {
		return nil
	}
	mask := j.masker()
	for _, r := range remarks {
		r.message = mask(r.message)
		j.report(r)
	}
	if _, unfinished := errors.AsType[unfinishedError](err); err != nil && !unfinished {
		err = errors.New(mask(err.Error()))
	}
	return err
}

// check makes the program's usual call.
func (j *job) check(ctx context.Context) ([]diagnostic, error) {
	args, err := j.inv.arguments(filepath.Join(j.inv.copy, j.unit))
	if err != nil {
		return nil, err
	}
	said, exit, err := j.call(ctx, nil, args...)
	if err != nil {
		return nil, err
	}
	remarks, err := j.inv.read(said)
	if err == nil && exit != 0 && len(remarks) == 0 && !j.inv.lenient {
		err = errors.New("it failed: " + strings.TrimSpace(said))
	}
	return remarks, err
}

// call runs the program, and returns all that it says but for what goes to stdout, if that is set.
func (j *job) call(ctx context.Context, stdout io.Writer, args ...string) (said string, exit int, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, unfinishedError("it took more than "+task.Span(patience)))
	defer cancel()
	program, _ := j.inv.Env.LookPath(j.inv.Tool)
	dir, output := filepath.Join(j.inv.copy, j.dir), &proc.Tail{Max: 2 * mostOutput}
	command := proc.Command{Argv: append([]string{program}, args...), Dir: dir, Env: j.env.List(), Stdout: output}
	if stdout != nil {
		command.Stdout, command.Stderr = stdout, output
	}
	exit, err = j.inv.shell.Exec(ctx, command)
	said = strings.NewReplacer(dir+"/", "", j.inv.copy+"/", j.inv.shownRoot(), j.inv.copy, "").Replace(output.String())
	switch signal := exit - 128; {
	case err != nil:
	case signal > 0 && signal < 32, exit != 0 && crashed().MatchString(said):
		err = unfinishedError(fmt.Sprintf("it crashed, with exit code %d", exit))
	case len(said) > mostOutput:
		err = errTooMuchOutput()
	}
	return said, exit, err
}

func errTooMuchOutput() error {
	return unfinishedError(fmt.Sprintf("its report is larger than the limit of %d MB", mostOutput>>20))
}

// shownRoot is what a message has before a path from the root of the files.
func (inv *invocation) shownRoot() string {
	if inv.Root == "/" {
		return "/"
	}
	return ""
}

// report makes a finding of a remark. What is said of a neighbour is left to that file's own turn, or else put at the
// top of the first file.
func (j *job) report(r diagnostic) {
	inv, file, line := j.inv, path.Join(j.dir, r.file), max(r.line, 1)
	switch {
	case slices.Contains(j.files, file):
		if r.severity == lint.Error && inv.linted[file].IsMarkedValid(r.line) {
			r.severity = lint.Warning
			r.message = "this is valid, but the installed version does not know it: " + r.message
		}
	case slices.Contains(inv.files, file):
		return
	case r.file == "":
		file = j.files[0]
	case inv.renders && inv.copied[file]:
	default:
		file, line, r.message = j.files[0], 1, r.file+": "+r.message
	}
	finding := lint.Finding{
		Path: file, Line: line, Rule: inv.format + "/" + inv.Tool, Severity: r.severity,
		Message: task.Clip(strings.Join(strings.Fields(r.message), " "), 600),
		Hint:    "run " + inv.Tool + " for its whole report",
	}
	if r.severity == brokenHere {
		finding.Severity, finding.Broken = lint.Warning, true
	}
	inv.found.Findings = append(inv.found.Findings, finding)
}

// brokenHere is the severity of a failure that other input than the project's own might mend.
const brokenHere lint.Severity = "broken"

// masker returns a function that hides the secrets of all the files that the program may have read.
func (j *job) masker() func(string) string {
	var masks []func(string) string
	for file := range j.inv.copied {
		if !task.Holds(j.dir, file) {
			continue
		}
		if j.inv.masks[file] == nil {
			text, _ := textfile.ReadFS(j.inv.Files, file) // A folder has none.
			linted := j.inv.linted[file]
			linted.Format = j.inv.format
			j.inv.masks[file] = linted.Masker(text)
		}
		masks = append(masks, j.inv.masks[file])
	}
	return func(message string) string {
		for _, mask := range masks {
			message = mask(message)
		}
		return message
	}
}
