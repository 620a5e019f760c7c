package node

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/jsonc"

	"temper/internal/lazy"
	"temper/internal/stack"
	"temper/internal/stack/report"
	"temper/internal/task"
)

func denoSettings(p stack.Project) string { return p.Read("deno.json") + p.Read("deno.jsonc") }

var denoTestTask = lazy.Regexp(`"test"\s*:\s*(?:"|\{[^}]*"command")`)

func denoCheck(p stack.Project) string {
	isTest := func(file string) bool {
		return task.Holds(p.Dir, file) && stack.MatchAny(report.AfterLast(file, "/"), "*[._]test.[jt]s*", "test.[jt]s*")
	}
	switch {
	case denoTestTask().MatchString(denoSettings(p)):
		return "deno task test"
	// Beside a package.json with tests, deno.json only publishes the package.
	case check(p) == "" && slices.ContainsFunc(p.Files.Paths(), isTest):
		return "deno test --allow-all"
	}
	return ""
}

// denoRecipe returns the commands of the tasks that `deno task` is told to run, and of those that they depend on.
func denoRecipe(call stack.Call) (r stack.Recipe, known bool) {
	settings := denoSettings(stack.Project{Files: call.Files, Dir: call.Dir})
	tasks := gjson.GetBytes(jsonc.ToJSON([]byte(settings)), "tasks").Map()
	wanted := call.Operands()[1:]
	for i := 0; i < len(wanted); i++ {
		for _, name := range slices.Sorted(maps.Keys(tasks)) {
			if !stack.MatchAny(name, wanted[i]) {
				continue
			}
			r.Name = cmp.Or(r.Name, name)
			command := tasks[name]
			for _, needed := range command.Get("dependencies").Array() {
				wanted = append(wanted, needed.String())
			}
			if command.IsObject() {
				command = command.Get("command")
			}
			r.Scripts = append(r.Scripts, stack.Script{Dir: call.Dir, Text: command.String()})
			delete(tasks, name)
		}
	}
	return r, r.Name != ""
}

var (
	denoFile = lazy.Regexp(`^running \d+ tests? from (?:\./)?(.+)$`)
	// denoResult matches a test or one of its steps. Under --parallel, the line starts with the file.
	denoResult = lazy.Regexp(`^ *(?:\./(\S+) => )?(.+) \.\.\. (ok|FAILED|ignored|INCOMPLETE)(?: \(.*\))?$`)
	denoError  = lazy.Regexp(`^Uncaught error from (?:\./)?(.+) FAILED$`)
	denoTotals = lazy.Regexp(`^(?:ok|FAILED) \| (\d+ passed.*)$`)
)

// denoTest reads `deno test`.
type denoTest struct {
	*report.Recorder
	file  string
	tally report.Tally
}

func (d *denoTest) Line(text string) bool {
	if !strings.Contains(text, " from ") && !strings.Contains(text, " ... ") && !strings.Contains(text, " | ") {
		return false
	}
	if file := denoFile().FindStringSubmatch(text); file != nil {
		d.file = file[1]
		return true
	}
	if broken := denoError().FindStringSubmatch(text); broken != nil {
		d.Units[broken[1]] = report.BrokenUnlisted
	}
	if totals := denoTotals().FindStringSubmatch(text); totals != nil {
		d.AddRunner("deno test")
		meaning := map[string]report.Outcome{"passed": report.Passed, "ignored": report.Skipped}
		d.tally.Settle(d.Recorder, report.Totals(totals[1], meaning))
		d.file = ""
	}
	result := denoResult().FindStringSubmatch(text)
	if result == nil || d.file+result[1] == "" {
		return false
	}
	d.AddRunner("deno test")
	outcome := report.Failed
	switch result[3] {
	case "ok":
		outcome = report.Passed
	case "ignored":
		outcome = report.Skipped
	}
	d.tally.Add(d.Recorder, d.file+result[1]+" > "+result[2], outcome)
	return outcome != report.Failed
}

func (d *denoTest) End() {}
