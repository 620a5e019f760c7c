package golang

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"temper/internal/condense"
	"temper/internal/lazy"
	"temper/internal/proc"
	"temper/internal/stack/report"
	"temper/internal/task"
)

func reports() report.Format {
	return report.Format{
		Instrument:   instrument,
		Parsers:      func(r *report.Recorder) []report.Parser { return []report.Parser{&goTest{Recorder: r}} },
		QuotesOutput: true,
		TrimName:     withoutPackage,
	}
}

var testFunction = lazy.Regexp(`(?m)^func ((?:Test|Example|Fuzz)\w*)\(`)

// instrument uses the spellings that only `go test` knows, so `go build` and `go list` stay as they are.
func instrument(check *report.Check) error {
	flags := goFlags(check.Env) + " -test.v=true -test.count=1"
	if check.Only.Stops() {
		flags += " -test.failfast=true"
	}
	var names, packages []string
	for _, file := range check.Only.With("_test.go") {
		for _, match := range testFunction().FindAllStringSubmatch(file.Text, -1) {
			if len(file.Names) == 0 || slices.Contains(file.Names, match[1]) {
				names, packages = append(names, match[1]), task.Union(packages, []string{
					proc.Quote(filepath.Dir(file.Path)),
				})
			}
		}
	}
	// A longer list might not fit into a variable.
	if pattern := strings.Join(names, "|"); pattern != "" && len(pattern) < 50_000 {
		flags += " -test.run=^(" + pattern + ")$"
		calls, _ := proc.Calls(check.Script)
		for _, call := range calls {
			if strings.HasPrefix(call.Text, "go test ") {
				narrow := strings.Replace(call.Text+" ", " ./... ", " "+strings.Join(packages, " ")+" ", 1)
				check.Script = strings.Replace(check.Script, call.Text, narrow, 1)
			}
		}
	}
	check.Added["GOFLAGS"] = strings.TrimSpace(flags)
	return nil
}

// goFlags returns the user's GOFLAGS, which may be in the file that `go env -w` writes.
func goFlags(env proc.Env) string {
	settings := cmp.Or(env["XDG_CONFIG_HOME"], filepath.Join(env["HOME"], ".config"))
	if runtime.GOOS == "darwin" {
		settings = filepath.Join(env["HOME"], "Library", "Application Support")
	}
	file, _ := os.ReadFile(cmp.Or(env["GOENV"], filepath.Join(settings, "go", "env")))
	return cmp.Or(env["GOFLAGS"], proc.ParseEnv(strings.Split(string(file), "\n"))["GOFLAGS"])
}

// withoutPackage turns "example.com/calc.TestSum" into "TestSum".
func withoutPackage(name string) string {
	for _, kind := range []string{".Test", ".Example", ".Fuzz"} {
		if at := strings.Index(name, kind); at >= 0 {
			return name[at+1:]
		}
	}
	return name
}

// packageEnd matches the line that ends a package's tests.
var packageEnd = lazy.Regexp(`^(?:ok  |FAIL|\?   )\t\S+[\t ](?:\d+\.\d+s|\(cached\)|\[(?:no test|\w+ failed))`)

// goTest reads `go test -v`, also when it is wrapped in `-json`. A package's name comes after its tests.
type goTest struct {
	*report.Recorder
	tests map[string]*goCase
	// current is the test that the following log lines belong to.
	current *goCase
	// passed is true once the test binary has said that all of its tests did.
	passed bool
	// packages holds a reader for each package under -json, whose events are interleaved.
	packages map[string]*goTest
}

type goCase struct {
	outcome report.Outcome
	log     []string
	shapes  map[string]int
}

func (g *goTest) Line(text string) bool {
	if strings.HasPrefix(text, `{"`) && strings.Contains(text, `"Action":`) {
		return g.event(text)
	}
	heading, isHeading := strings.CutPrefix(text, "=== ")
	verb, name, named := strings.Cut(heading, " ")
	if isHeading && named && slices.Contains([]string{"RUN", "CONT", "NAME", "PAUSE"}, verb) {
		g.current = nil
		if name := strings.TrimSpace(name); name != "" {
			g.current = g.test(name)
		}
		return true
	}
	// A test that prints without a newline pushes its result along the line.
	if _, result, ok := strings.Cut(text, "--- "); ok && g.result(result) {
		return true
	}
	if fields := strings.Split(text, "\t"); len(fields) > 1 && packageEnd().MatchString(text) {
		return g.summary(strings.TrimRight(fields[0], " "), fields[1])
	}
	if g.current != nil && strings.HasPrefix(text, "    ") {
		g.current.note(text)
		return true
	}
	if len(g.tests) == 0 || text != "PASS" && text != "FAIL" {
		return false
	}
	g.passed = text == "PASS"
	return true
}

func (g *goTest) test(name string) *goCase {
	if g.tests == nil {
		g.tests = map[string]*goCase{}
	}
	if g.tests[name] == nil {
		g.tests[name] = &goCase{}
	}
	return g.tests[name]
}

// note keeps the start and the end of a test's log, without the repeats of a loop.
func (c *goCase) note(line string) {
	const head, most = 6, 13
	if c.shapes == nil {
		c.shapes = map[string]int{}
	}
	shape := condense.Shape(line)
	if place, _, found := strings.Cut(line, ": "); found && strings.Contains(place, ".go:") {
		shape = place
	}
	if c.shapes[shape] >= 3 {
		return
	}
	if len(c.shapes) < 1000 {
		c.shapes[shape]++
	}
	if len(c.log) == most {
		c.log = slices.Delete(c.log, head, head+1)
	}
	c.log = append(c.log, line)
}

// result reads "PASS: TestName (0.00s)".
func (g *goTest) result(text string) bool {
	word, rest, _ := strings.Cut(text, ": ")
	name, _, timed := strings.Cut(rest, " (")
	outcome := map[string]report.Outcome{"PASS": report.Passed, "FAIL": report.Failed, "SKIP": report.Skipped}[word]
	if outcome == 0 || !timed {
		return false
	}
	test := g.test(name)
	if test.outcome != report.Failed {
		test.outcome = outcome
	}
	if outcome == report.Failed {
		g.Explain("--- FAIL: "+name, test.log...)
	}
	test.log, test.shapes, g.current = nil, nil, nil
	return true
}

// summary reads the line that ends a package.
func (g *goTest) summary(word, rest string) bool {
	pkg, trouble, _ := strings.Cut(rest, " ")
	g.AddRunner("go test")
	if word == "ok" && g.passed {
		// Such failures are of tests that other tests ran, and expected to fail.
		for _, test := range g.tests {
			if test.outcome == report.Failed {
				test.outcome = report.Passed
			}
		}
	}
	switch {
	case len(g.tests) > 0 || word == "?":
		g.Units[pkg] = report.Reported
	case word == "FAIL":
		g.Units[pkg] = report.Broken
	default:
		g.Units[pkg] = report.Silent
	}
	g.record(pkg + ".")
	return trouble == ""
}

// record adds the pending tests to the report. One that started and never ended has crashed its process.
func (g *goTest) record(prefix string) {
	for _, name := range slices.Sorted(maps.Keys(g.tests)) {
		test := g.tests[name]
		if test.outcome == 0 {
			test.outcome = report.Failed
			g.Explain(name+" started, but never finished", test.log...)
		}
		g.Add(prefix+name, test.outcome)
	}
	g.tests, g.current, g.passed = nil, nil, false
}

func (g *goTest) event(text string) bool {
	var event struct{ Package, Output string }
	if json.Unmarshal([]byte(text), &event) != nil {
		return false
	}
	if g.packages == nil {
		g.packages = map[string]*goTest{}
	}
	if g.packages[event.Package] == nil {
		g.packages[event.Package] = &goTest{Recorder: g.Recorder}
	}
	if line := strings.TrimSuffix(event.Output, "\n"); !g.packages[event.Package].Line(line) {
		g.AddOutput(line)
	}
	return true
}

func (g *goTest) End() {
	if len(g.tests) > 0 {
		g.AddRunner("go test")
		g.record("")
	}
	for _, pkg := range slices.Sorted(maps.Keys(g.packages)) {
		g.packages[pkg].End()
	}
}
