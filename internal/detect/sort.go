package detect

import (
	"cmp"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"temper/internal/lazy"
	"temper/internal/proc"
	"temper/internal/stack"
	"temper/internal/task"
)

// A step is a script that the project's CI runs.
type step struct {
	// from is the file that has it, and name what it is called there.
	from, name string
	dir        string
	// before is run first in the same shell, to set the script up.
	before, script string
	// env are its own variables. Of those that are inherited, it gets the ones that it names, and compilers' flags.
	env, inherited variables
	// looks is true where the script is a check by its nature, whatever it calls.
	looks bool
	// tools are the packages that it needs.
	tools []string
	// refusal, if set, is why it is not run, whatever its script does.
	refusal string
}

// The reasons that several kinds of step have for not being run.
const (
	whySecret    = "uses a secret"
	whyPublishes = "may publish or deploy"
	whyFetched   = "would have to be fetched"
)

// A sorter sorts CI's steps into those that are checks and those that are not run.
type sorter struct {
	stacks   stack.Stacks
	origin   stack.Project
	projects []*project

	checks  []check
	skipped []task.SkippedStep
	tools   []string
	// done has each folder and call that a check makes already, directly or through a script.
	done map[[2]string]bool
	// alike counts the checks by their folder and the start of their command.
	alike map[[2]string]int
}

func newSorter(stacks stack.Stacks, origin stack.Project, projects []*project, tests []check) *sorter {
	s := &sorter{
		stacks: stacks, origin: origin, projects: projects, done: map[[2]string]bool{}, alike: map[[2]string]int{},
	}
	for _, test := range tests {
		s.add(test)
	}
	return s
}

func (s *sorter) add(c check) {
	s.checks = append(s.checks, c)
	for _, call := range s.meaningOf(c.Dir, c.command, 0).calls {
		s.done[call] = true
	}
}

// sort takes a step's commands one by one, so that a linter which fails on the base does not hide the next.
func (s *sorter) sort(st step) {
	if !filepath.IsLocal(st.dir) || !s.isFolder(st.dir) {
		st.refusal, st.dir = cmp.Or(st.refusal, "runs in a folder that is not in the repository"), "."
	}
	for _, command := range commandsOf(st.before) {
		st.dir = s.prepare(st, command)
	}
	for _, command := range commandsOf(st.script) {
		st.dir = s.prepare(st, command)
		s.sortCommand(st, command, 0)
	}
}

func (s *sorter) isFolder(dir string) bool { return dir == "." || s.origin.Files.IsDir(dir) }

// prepare notes the tools that a command installs, and returns the folder that it leaves the step in.
func (s *sorter) prepare(st step, command string) string {
	calls, _ := proc.Calls(command)
	for _, call := range calls {
		if st.refusal == "" {
			s.tools = task.Union(s.tools, s.stacks.ToolsInstalledBy(s.callOf(st.dir, call.Words)))
		}
	}
	if len(calls) == 1 && len(calls[0].Words) == 2 && calls[0].Words[0] == "cd" {
		if dir := path.Join(st.dir, calls[0].Words[1]); s.isFolder(dir) {
			return dir
		}
	}
	return st.dir
}

var (
	variable   = lazy.Regexp(`\$\{?([A-Z][A-Z0-9_]+)`)
	version    = lazy.Regexp(`\b\d[\d.x]*\b`)
	assignment = lazy.Regexp(`^(env )?\w+=`)
	secretName = lazy.Regexp(`TOKEN|SECRET|PASSWORD|CREDENTIAL|_KEY$`)
)

func (s *sorter) sortCommand(st step, command string, depth int) {
	m := s.meaningOf(st.dir, expression().ReplaceAllString(command, "X"), 0)
	// A step's name says nothing of each of several commands, and "build" in one says too little.
	named := purposeByName(st.name)
	if named == stack.Builds || len(commandsOf(st.script)) > 1 {
		named = 0
	}
	if m.unknown || m.purpose == stack.SetsUp && len(m.calls) > 1 && named == stack.Lints {
		m.goByName(named)
	}
	if st.looks && m.purpose != stack.Publishes && m.purpose != stack.Tests {
		m.purpose = stack.Lints
	}
	env, unmet := st.variablesFor(command + "\n" + m.text)
	// With other variables, a build or a linter may find other faults.
	varies := m.purpose != stack.Tests && (env != "" || depth == 0 && assignment().MatchString(command))
	isNew := func(call [2]string) bool { return !s.done[call] }
	if m.purpose == stack.SetsUp || !slices.ContainsFunc(m.calls, isNew) && !varies && !st.looks {
		return
	}
	switch {
	case m.purpose == stack.Publishes:
		s.skip(st, command, whyPublishes)
	case st.refusal != "":
		s.skip(st, command, st.refusal)
	case unmet != "":
		s.skip(st, command, unmet)
	case m.inPlace != nil && depth < deepest && (m.purpose != stack.Unknown || m.unknown):
		s.tools = task.Union(s.tools, m.tools)
		s.sortParts(st, m.inPlace, depth)
	case (m.purpose == stack.Unknown && m.unknown || m.containers) && m.lints && len(m.scripts) > 0 && depth < deepest:
		s.sortParts(st, m.scripts, depth) // One program that cannot be run must not hide the linters beside it.
	case m.containers:
		s.skip(st, command, "needs a container engine")
	case m.purpose == stack.Unknown:
		s.skip(st, command, "is not known to only look at the code")
	case m.purpose == stack.Tests && s.isTested(st.dir):
		s.sortTests(st, env, command, m, depth)
	default:
		s.take(st, env, s.stacks.Directly(command), m)
	}
}

func (s *sorter) sortParts(st step, scripts []stack.Script, depth int) {
	s.eachPart(st, scripts, depth, s.sortCommand)
}

// eachPart visits the parts of the scripts. One that cannot be taken apart any further is at the deepest level.
func (s *sorter) eachPart(st step, scripts []stack.Script, depth int, visit func(_ step, part string, depth int)) {
	for _, script := range scripts {
		st.dir, st.name, st.script = script.Dir, "", script.Text
		for _, part := range partsOf(script.Text) {
			st.dir = s.prepare(st, part)
			if strings.HasPrefix(part, inShell) {
				visit(st, script.Runnable(part), deepest)
			} else {
				visit(st, script.Runnable(part), depth+1)
			}
		}
	}
}

// sequenceOf returns the builds and linters that a command runs one after another, as they are run from a folder.
func (s *sorter) sequenceOf(from string, st step, command string, depth int) (sequence []string) {
	m := s.meaningOf(st.dir, command, 0)
	if m.purpose == stack.SetsUp || m.purpose >= stack.Tests {
		return nil
	}
	if depth < deepest {
		s.eachPart(st, m.scripts, depth, func(st step, part string, depth int) {
			sequence = append(sequence, s.sequenceOf(from, st, part, depth)...)
		})
	}
	if len(sequence) > 1 {
		return sequence
	}
	env, _ := st.variablesFor(command + "\n" + m.text)
	return []string{within(from, st.dir, env+command)}
}

// sortTests deals with a command that tests a project whose tests are run already. Only its other parts are taken.
func (s *sorter) sortTests(st step, env, command string, m meaning, depth int) {
	switch lints := s.stacks.WithoutTests(command); {
	case lints != "":
		m.purpose = stack.Lints
		s.take(st, env, lints, m)
	case m.lints && len(m.scripts) > 0 && depth < deepest:
		s.sortParts(st, m.scripts, depth)
	case m.lints:
		m.purpose = stack.Lints // The tests are run twice, rather than the linter not at all.
		s.take(st, env, command, m)
	default:
		s.skip(st, command, "has the project's usual test command run in its place")
	}
}

func (s *sorter) isTested(dir string) bool {
	return slices.ContainsFunc(s.checks, func(c check) bool {
		return c.Kind == task.TestCheck && (c.Touches(dir) || task.Holds(dir, c.Dir))
	})
}

func (s *sorter) take(st step, env, command string, m meaning) {
	sequence := s.sequenceOf(st.dir, st, command, 0)
	command = env + command
	kind := map[stack.Purpose]task.CheckKind{
		stack.Builds: task.BuildCheck, stack.Tests: task.TestCheck, stack.Lints: task.LintCheck,
	}[m.purpose]
	if slices.ContainsFunc(s.checks, func(c check) bool { return c.Dir == st.dir && c.command == command }) {
		return
	}
	// A matrix may build or lint in dozens of ways.
	const mostAlike = 2
	key := [2]string{st.dir, m.start}
	s.alike[key]++
	if s.alike[key] > mostAlike && !st.looks {
		s.skip(st, command, "is one of many like it, of which the first are run")
		return
	}
	described := task.DetectedCheck{From: st.from, Kind: kind, Dir: st.dir}
	if len(sequence) > 1 {
		described.Later = sequence[1:]
	}
	for _, p := range s.projects {
		if p.Dir == st.dir {
			described.Needs = task.Union(described.Needs, p.needs)
		}
	}
	s.tools = task.Union(s.tools, st.tools)
	s.add(check{command, described})
}

func (s *sorter) skip(st step, command, why string) {
	const most = 100
	skipped := task.SkippedStep{Step: task.Headline(within(".", st.dir, command), 100), From: st.from, Why: why}
	// A matrix repeats a step for each version.
	isSame := func(other task.SkippedStep) bool {
		return version().ReplaceAllString(other.Step, "") == version().ReplaceAllString(skipped.Step, "")
	}
	if len(s.skipped) < most && !slices.ContainsFunc(s.skipped, isSame) {
		s.skipped = append(s.skipped, skipped)
	}
}

// variablesFor returns the assignments that a script needs before it, or else why it cannot have them.
func (st step) variablesFor(script string) (assignments, unmet string) {
	const onlyInCI = "needs values that only CI has"
	if expression().MatchString(script) {
		return "", onlyInCI
	}
	env := st.inherited.with(nil)
	maps.DeleteFunc(env, func(name, _ string) bool { return !strings.HasSuffix(name, "FLAGS") })
	maps.Copy(env, st.env)
	maps.DeleteFunc(env, func(name, value string) bool {
		return strings.Contains(value, "$") || strings.Contains(name, "COLOR") || secretName().MatchString(name)
	})
	for _, match := range variable().FindAllStringSubmatch(script, -1) {
		name := match[1]
		value, known := st.inherited.with(st.env)[name]
		switch {
		case secretName().MatchString(name) || strings.Contains(value, "secrets."):
			return "", whySecret
		case strings.Contains(value, "$") || stack.MatchAny(name, "GITHUB_*", "RUNNER_*", "CI_*"):
			return "", onlyInCI
		case known:
			env[name] = value
		}
	}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if syntax.ValidName(name) {
			assignments += "export " + name + "=" + proc.Quote(env[name]) + " && "
		}
	}
	return assignments, ""
}
