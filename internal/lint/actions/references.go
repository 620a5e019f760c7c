package actions

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/rhysd/actionlint"

	"temper/internal/lazy"
	"temper/internal/lint"
	"temper/internal/lint/yml"
	"temper/internal/task"
)

var (
	missingProperty = lazy.Regexp(`^property "([^"]+)" is not defined in object type`)
	unknownLabel    = lazy.Regexp(`^label "([^"]+)" is unknown`)
	// ownContext matches a path in one of the contexts whose contents the workflow itself decides.
	ownContext = lazy.Regexp(`(?:^|[^\w.-])((?:steps|needs|matrix|inputs)(?:\.[\w-]+)+)`)
	// majorVersion matches the version of an action, also in the comment after a commit.
	majorVersion = lazy.Regexp(`@(?:[0-9a-f]{40}["']?\s+#\s*)?v(\d+)(?:[."'\s,}]|$)`)
)

// reportDangling reports a fault if it is a name that GitHub accepts and that leads nowhere.
func reportDangling(f *lint.File, fault *actionlint.Error, lines []string) bool {
	if found := unknownLabel().FindStringSubmatch(fault.Message); found != nil {
		hosted := task.Nearest(found[1], slices.Values([]string{"ubuntu-latest", "windows-latest", "macos-latest"}))
		if hosted == "" || len(found[1]) > len(hosted)+1 || !task.IsSlip(found[1], hosted) {
			return false
		}
		f.WarnBroken(fault.Line, "runner-label", fmt.Sprintf("no runner of GitHub's has the label %q", found[1]),
			fmt.Sprintf("did you mean %q?", hosted))
		return true
	}
	found := missingProperty().FindStringSubmatch(fault.Message)
	if found == nil {
		return false
	}
	// Within a script, actionlint gives the line that it starts at.
	const longestScript = 100
	for at := max(fault.Line-1, 0); at < min(fault.Line+longestScript, len(lines)); at++ {
		for _, reference := range ownContext().FindAllStringSubmatch(task.Clip(lines[at], 4000), -1) {
			names := strings.Split(strings.ToLower(reference[1]), ".")
			if last := slices.Index(names[1:], strings.ToLower(found[1])); last >= 0 {
				reportEmpty(f, at+1, strings.Join(names[:last+2], "."))
				return true
			}
		}
	}
	return false
}

func reportEmpty(f *lint.File, line int, reference string) {
	f.WarnBroken(line, "undefined", reference+" is not defined here, so it is empty", "define it, or mend the name")
}

// A repository is what the steps of one file may refer to.
type repository struct {
	*lint.File
	// top is its folder, or "" if that is not known.
	top   string
	lines []string
}

func repositoryOf(f *lint.File) repository {
	r := repository{File: f, lines: strings.Split(f.Text, "\n")}
	if at := strings.LastIndex("/"+f.Path, "/.github/"); at >= 0 {
		r.top = path.Clean(f.Path[:at])
	}
	return r
}

// checkJobs checks what a workflow's jobs refer to.
func checkJobs(f *lint.File, root *yml.Node) {
	r := repositoryOf(f)
	for _, entry := range root.Entries("jobs") {
		r.checkCall(entry.Value)
		setting := func(step *yml.Node, key string) string {
			return cmp.Or(step.Text(key), entry.Value.Text("defaults", "run", key), root.Text("defaults", "run", key))
		}
		job := runner{repository: r}
		for _, step := range Steps(entry.Value) {
			job.checkStep(step, setting(step, "working-directory"), setting(step, "shell"))
		}
	}
}

// local returns the path that a value of uses names in the repository, or "".
func (r repository) local(uses string) string {
	if r.top == "" || !strings.HasPrefix(uses, "./") && !strings.HasPrefix(uses, "$/") ||
		strings.Contains(uses, "${{") || strings.Contains(uses, "..") {
		return ""
	}
	return path.Join(r.top, uses[2:])
}

// checkCall checks a job that calls another workflow of the repository.
func (r repository) checkCall(job *yml.Node) {
	uses := job.Text("uses")
	name := r.local(uses)
	if name == "" {
		return
	}
	if !r.Exists(name) {
		r.WarnBroken(job.At("uses"), "undefined", "there is no workflow "+uses, "add it, or mend the path")
	}
	on := r.document(name).Get("on")
	if on == nil {
		return
	}
	if on.Get("workflow_call") == nil &&
		!slices.ContainsFunc(on.OneOrMore(), func(event *yml.Node) bool { return event.Text() == "workflow_call" }) {
		r.WarnBroken(job.At("uses"), "undefined", uses+" cannot be called", "add workflow_call to its events")
		return
	}
	r.checkGiven(job, "with", "input", declared(on.Get("workflow_call", "inputs")))
	if job.Text("secrets") != "inherit" {
		r.checkGiven(job, "secrets", "secret", declared(on.Get("workflow_call", "secrets")))
	}
}

func (r repository) document(name string) *yml.Node {
	return lint.Shared(r.File, "workflow or action "+name, func() *yml.Node { return yml.Neighbour(r.File, name) })
}

// A declaration is the inputs or secrets that an action or a workflow takes.
type declaration struct {
	// required says of each, by its name in lower case, whether a caller must give it.
	required map[string]bool
	// mayGrow is true for a record of something that still gets releases.
	mayGrow bool
}

func declared(all *yml.Node) declaration {
	required := map[string]bool{}
	for _, one := range all.Entries() {
		required[strings.ToLower(one.Key)] = one.Value.True("required") && one.Value.Get("default") == nil
	}
	return declaration{required: required}
}

// checkGiven compares the mapping that a caller has at a key with what is declared.
func (r repository) checkGiven(caller *yml.Node, key, what string, want declaration) {
	// The version is left out, so that an old fault stays the same one when it changes.
	uses, _, _ := strings.Cut(caller.Text("uses"), "@")
	given, doubtful := map[string]bool{}, false
	for _, pair := range caller.Entries(key) {
		name := strings.ToLower(pair.Key)
		given[name] = true
		// Any step may give these two, which are for an action in a container.
		if _, known := want.required[name]; known || name == "args" || name == "entrypoint" {
			continue
		}
		names := slices.Sorted(maps.Keys(want.required))
		hint := r.Suggest(name, slices.Values(names), "it takes "+cmp.Or(task.Some(names, 20), "none"))
		if want.mayGrow && !slices.ContainsFunc(names, func(known string) bool { return resembles(name, known) }) {
			doubtful = true
			r.Warn(pair.Line, "input", fmt.Sprintf("%s has no %s %q, unless that is new", uses, what, pair.Key), hint)
		} else {
			r.WarnBroken(pair.Line, "input", fmt.Sprintf("%s has no %s %q", uses, what, pair.Key), hint)
		}
	}
	for name, needed := range want.required {
		if needed && !given[name] && !doubtful && !caller.Get(key).IsScalar() {
			r.WarnBroken(caller.At("uses"), "input", fmt.Sprintf("%s needs the %s %q", uses, what, name),
				"add it under "+key)
		}
	}
}

// resembles reports whether a name is a slip for a known one, or a part of it.
func resembles(name, known string) bool {
	return task.IsSlip(name, known) || strings.Contains(known, name)
}

// checkKnownAction checks a step's inputs, if actionlint has a record of its action at that major version.
func (r repository) checkKnownAction(step *yml.Node) {
	name, _, _ := strings.Cut(step.Text("uses"), "@")
	_, rest, _ := strings.Cut(r.lines[min(step.At("uses"), len(r.lines))-1], name)
	known, major := actionlint.PopularActions[step.Text("uses")], 0
	if version := majorVersion().FindStringSubmatch(rest); version != nil {
		major, _ = strconv.Atoi(version[1])
		known = cmp.Or(known, actionlint.PopularActions[name+"@v"+version[1]])
	}
	if known == nil || known.SkipInputs {
		return
	}
	required := map[string]bool{}
	for id, input := range known.Inputs {
		required[id] = input.Required
	}
	isLatest := actionlint.PopularActions[name+"@v"+strconv.Itoa(major+1)] == nil
	r.checkGiven(step, "with", "input", declaration{required, isLatest})
}

// checkLocalAction checks a step that uses the action in a folder.
func (r repository) checkLocalAction(step *yml.Node, dir string, mayAppear bool) {
	metadata := cmp.Or(r.document(path.Join(dir, "action.yml")), r.document(path.Join(dir, "action.yaml")))
	if metadata != nil {
		r.checkGiven(step, "with", "input", declared(metadata.Get("inputs")))
	} else if !mayAppear && !slices.ContainsFunc([]string{"action.yml", "action.yaml", "Dockerfile"},
		func(name string) bool { return r.Exists(path.Join(dir, name)) }) {
		r.WarnBroken(step.At("uses"), "undefined", "there is no action in "+step.Text("uses"),
			"add its action.yml, or mend the path")
	}
}

var shortened = lazy.Regexp(`^\d+\.\d+0$`)

// checkVersions reports a version that loses its last zero for being a number, as Python's 3.10 does.
func checkVersions(f *lint.File, root *yml.Node) {
	root.Walk(func(n *yml.Node) {
		for _, pair := range slices.Concat(n.Entries("with"), n.Entries("matrix")) {
			for _, value := range pair.Value.OneOrMore() {
				if value.Is(yml.Float) && shortened().MatchString(value.Value) &&
					strings.Contains(pair.Key, "version") {
					f.WarnBroken(value.Line, "wrong-type", value.Value+" is a number, and loses its last zero",
						"quote it")
				}
			}
		}
	})
}
