package judge

import (
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/joho/godotenv"

	"temper/internal/proc"
	"temper/internal/stack/report"
	"temper/internal/task"
)

// An obstacle is why a check could not run, as opposed to running and failing.
type obstacle int

const (
	noObstacle obstacle = iota
	// nothingToRun is a check whose script, target or tests do not exist.
	nothingToRun
	// missingTool is a check that needs a program which is not installed.
	missingTool
)

// The exit codes with which a shell says that it could not start a program.
const notExecutable, notFound = 126, 127

// shellMisses matches a shell's message about a program that is not installed.
const shellMisses = `(?:sh: (?:line )?\d+|^\w*sh|\.sh: (?:line )?\d+): ([\w.+-]+): (?:command )?not found$`

func (j *Judge) obstacleIn(r execution) obstacle {
	failedToBuild := len(r.Report.Broken()) > 0 && !j.stacks().SaysNothingToBuild(r.Excerpt)
	if r.passed() || r.Report.Ran() > 0 || failedToBuild {
		return noObstacle
	}
	if j.toolNamedIn(r.Excerpt) != "" {
		return missingTool
	}
	if r.Exit == notFound || len(r.Report.Runners) > 0 || j.stacks().SaysNothingToRun(r.Excerpt) {
		return nothingToRun
	}
	return noObstacle
}

// toolNamedIn returns the first program that the output says is not installed.
func (j *Judge) toolNamedIn(output string) string {
	patterns := append([]string{shellMisses}, j.stacks().MissingProgram()...)
	match := regexp.MustCompile("(?m)" + strings.Join(patterns, "|")).FindStringSubmatch(output)
	if match == nil {
		return ""
	}
	return strings.Join(match[1:], "")
}

// missingProgram fails for a check that itself names a program which is not installed. No change could fix that.
func (j *Judge) missingProgram(checks []string) error {
	for _, command := range checks {
		r := j.onBase(command)
		if r.Obstacle != missingTool {
			continue
		}
		tool := j.toolNamedIn(r.Excerpt)
		calls, _ := proc.Calls(r.Command)
		if slices.ContainsFunc(calls, func(call proc.Call) bool { return call.Words[0] == tool }) {
			return j.notInstalled(r.Command, tool)
		}
	}
	return nil
}

func (j *Judge) notInstalled(check, tool string) error {
	return &task.Problem{
		Cause: fmt.Sprintf("check %q could not start: %s is not on PATH", check, tool),
		Try:   "install " + j.stacks().Provider(tool) + ", or name another check with --check",
	}
}

// failIfEnvironmentBroken returns an error for a check that fails on the result just as on the base, for lack of
// something outside the project. More iterations would only spend money.
func (e *evaluation) failIfEnvironmentBroken(ctx context.Context) error {
	for _, r := range e.result.Runs {
		base := e.onBase(r.Command)
		sameFailures := slices.Equal(r.Report.Named(report.Failed), base.Report.Named(report.Failed))
		if r.passed() || base.Exit != r.Exit || !sameFailures {
			continue
		}
		tool := e.toolNamedIn(r.Excerpt)
		if r.Obstacle == missingTool && tool == e.toolNamedIn(base.Excerpt) && !strings.Contains(e.Goal, tool) {
			return e.notInstalled(r.Command, tool)
		}
		if script := e.missingScript(r); script != "" {
			return &task.Problem{
				Cause: fmt.Sprintf("check %q could not start: %s", r.Command, task.Headline(r.Excerpt, 200)),
				Try:   "commit " + script + " and make it executable, or name another check with --check",
			}
		}
		if err := e.failIfIgnoredFileNeeded(ctx, r, base); err != nil {
			return err
		}
	}
	return nil
}

// failIfIgnoredFileNeeded returns an error if both executions miss a file of the user's that git ignores.
func (e *evaluation) failIfIgnoredFileNeeded(ctx context.Context, r, base execution) error {
	if !saysMissing(r.Excerpt) {
		return nil
	}
	withheld, err := e.Site.Withheld(ctx)
	if err != nil {
		return fmt.Errorf("list the ignored files: %w", err)
	}
	for _, name := range withheld {
		if e.needs(r.Excerpt, name) && e.needs(base.Excerpt, name) && !strings.Contains(e.Goal, path.Base(name)) {
			inProject, _ := filepath.Rel(e.Origin.Dir, name)
			return &task.Problem{
				Cause: fmt.Sprintf("check %q cannot run: it seems to need %s, which git ignores, "+
					"and so a clean checkout lacks", r.Command, name),
				Try: fmt.Sprintf("add copy = [%q] under [workspace] in temper.toml", inProject),
			}
		}
	}
	return nil
}

// missingScript returns the one file that the check calls, if it cannot be run and the goal does not ask for it.
func (e *evaluation) missingScript(r execution) string {
	calls, _ := proc.Calls(r.Command)
	if len(calls) != 1 || r.Trouble != "" || r.Exit != notExecutable && r.Exit != notFound {
		return ""
	}
	script := calls[0].Words[0]
	refused := containsAny(r.Excerpt, script+": not found", script+": Permission denied")
	if !refused || strings.Contains(e.Goal, path.Base(script)) {
		return ""
	}
	return script
}

// saysMissing reports whether the text says that something is not there.
func saysMissing(text string) bool {
	return containsAny(strings.ToLower(text), "no such file", "not found", "enoent", "cannot open", "can't open",
		"cannot find", "missing", "not exist", "not set", "keyerror", "is required")
}

func containsAny(text string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

// needs reports whether the output says that the file, or a variable that it sets, is missing.
func (e *evaluation) needs(output, file string) bool {
	names := []string{path.Base(file)}
	if strings.HasPrefix(names[0], ".env") {
		variables, _ := godotenv.Read(filepath.Join(e.Project.Root, file))
		names = slices.AppendSeq(names, maps.Keys(variables))
	}
	isName := func(word string) bool { return slices.Contains(names, word) }
	for line := range strings.Lines(output) {
		words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\n/'\"`:,()[]", r) })
		if saysMissing(line) && slices.ContainsFunc(words, isName) {
			return true
		}
	}
	return false
}
