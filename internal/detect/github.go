package detect

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"temper/internal/lazy"
	"temper/internal/stack"
)

type workflow struct {
	On       yaml.Node
	Env      variables
	Defaults defaults
	// Jobs is kept as a node for its order.
	Jobs yaml.Node
}

type defaults struct {
	Run struct {
		Dir string `yaml:"working-directory"`
	}
}

type workflowJob struct {
	If          string
	RunsOn      yaml.Node `yaml:"runs-on"`
	Environment yaml.Node
	Uses        string
	MayFail     string `yaml:"continue-on-error"`
	Env, With   variables
	Defaults    defaults
	Strategy    struct{ Matrix yaml.Node }
	Steps       []workflowStep
}

type workflowStep struct {
	Name, If, Run, Uses, Shell string
	Dir                        string `yaml:"working-directory"`
	MayFail                    string `yaml:"continue-on-error"`
	Env, With                  variables
}

// githubSteps returns the steps of the workflows that run for a pull request, or for any push. Where there is none,
// it returns those of the workflows that run for a push to some branches.
func githubSteps(stacks stack.Stacks, origin stack.Project) (steps []step) {
	origin.Dir = "."
	files := origin.Matching([]string{".github/workflows"}, "*.yml", "*.yaml")
	origin.Files.Load(files)
	var ofSomePushes []step
	nearest := never
	for _, file := range files {
		var w workflow
		if !decode(origin.Read(file), &w) || stack.MatchAny(path.Base(file), "*codeql*", "autofix*") {
			continue
		}
		nearest = max(nearest, w.occasion())
		if w.occasion() == onSomePushes {
			ofSomePushes = append(ofSomePushes, w.steps(stacks, origin, file)...)
		} else if w.occasion() != never {
			steps = append(steps, w.steps(stacks, origin, file)...)
		}
	}
	// A workflow that only labels pull requests, say, has no steps, and is not the project's CI.
	if nearest != onChanges || len(steps) == 0 {
		steps = append(steps, ofSomePushes...)
	}
	return steps
}

func (w workflow) steps(stacks stack.Stacks, origin stack.Project, file string) (steps []step) {
	for _, node := range pairs(&w.Jobs) {
		var job workflowJob
		_ = node.Decode(&job) // What has another shape stays empty, and the rest still counts.
		if job.Uses != "" && !strings.HasPrefix(job.Uses, "./") {
			steps = append(steps, step{from: file, script: job.Uses, refusal: "is a workflow of another repository"})
			steps = append(steps, job.scriptsAskedFor(stacks, origin, file)...)
		}
		for _, s := range withOwnActions(origin, job.Steps, 0) {
			steps = append(steps, w.stepsOf(stacks, file, job, s)...)
		}
	}
	return steps
}

var scriptName = lazy.Regexp(`[\w:.-]+`)

// scriptsAskedFor returns the project's scripts that a job names to a workflow which cannot be read: in the value of
// an input, or as the name of one that is turned on.
func (job workflowJob) scriptsAskedFor(stacks stack.Stacks, top stack.Project, file string) (steps []step) {
	if elsewhere().MatchString(job.If) {
		return nil
	}
	for _, input := range slices.Sorted(maps.Keys(job.With)) {
		names := scriptName().FindAllString(expression().ReplaceAllString(job.With[input], ""), -1)
		if job.With[input] == "true" {
			names = []string{input}
		}
		for _, name := range names {
			for _, command := range stacks.ScriptsNamed(top, name) {
				steps = append(steps, step{from: file, dir: ".", script: command})
			}
		}
	}
	return steps
}

// An occasion says how surely a workflow runs for a change.
type occasion int

const (
	never occasion = iota
	onSomePushes
	whenCalled
	onChanges
)

func (w workflow) occasion() (surest occasion) {
	filters := maps.Collect(pairs(&w.On))
	for _, event := range scalars(&w.On) {
		filters[event] = &yaml.Node{}
	}
	for event, filter := range filters {
		only := maps.Collect(pairs(filter))
		switch {
		case event == "pull_request", event == "merge_group", event == "push" && only["branches"] == only["tags"]:
			return onChanges
		case event == "workflow_call":
			surest = max(surest, whenCalled)
		case event == "push" && only["branches"] != nil:
			surest = max(surest, onSomePushes)
		}
	}
	return surest
}

var (
	expression = lazy.Regexp(`\$\{\{\s*(.*?)\s*\}\}`)
	// elsewhere matches a condition or a runner that a check of a change on this system does not meet.
	elsewhere = lazy.Regexp(`(?i)^(?:windows|macos)|== *'(?:windows|macos|release|schedule)|(?:^|[^!])failure\(\)|` +
		`(?:^|[^!])startsWith\(github.ref, *'refs/tags`)
)

func isElsewhere(condition string) bool {
	mayHold := func(choice string) bool { return !elsewhere().MatchString(choice) }
	return !slices.ContainsFunc(strings.Split(condition, "||"), mayHold)
}

// stepsOf returns a step once for each value of the matrix that it uses.
func (w workflow) stepsOf(stacks stack.Stacks, file string, job workflowJob, s workflowStep) (steps []step) {
	action, _, _ := strings.Cut(s.Uses, "@")
	if command := stacks.ActionCommand(strings.ToLower(action), s.With); command != "" {
		s.Run, s.Dir = command, s.With["working-directory"]
	} else if purposeByName(action) == stack.Lints {
		return []step{{from: file, dir: ".", script: s.Uses, looks: true, refusal: whyFetched}}
	} else if s.Run == "" {
		return nil
	}
	found := step{
		from: file, name: s.Name, script: s.Run, env: s.Env, inherited: w.Env.with(job.Env),
		dir: cmp.Or(s.Dir, job.Defaults.Run.Dir, w.Defaults.Run.Dir, "."),
	}
	usesSecret := func(text string) bool { return strings.Contains(text, "secrets.") }
	switch {
	case usesSecret(s.Run), s.Uses == "" && slices.ContainsFunc(slices.Collect(maps.Values(s.Env)), usesSecret):
		found.refusal = whySecret
	case !job.Environment.IsZero():
		found.refusal = whyPublishes
	case s.MayFail == "true" || job.MayFail == "true":
		found.refusal = "may fail in CI too"
	case slices.ContainsFunc(append(scalars(&job.RunsOn), job.If, s.If), isElsewhere),
		!stack.MatchAny(s.Shell, "", "sh", "bash*"):
		found.refusal = "is for another system or occasion"
	}
	for _, values := range combinations(&job.Strategy.Matrix, found.script+found.dir) {
		for name, value := range found.inherited.with(found.env) {
			values["env."+name] = value
		}
		values["github.workspace"] = "."
		fill := func(text string) string {
			return expression().ReplaceAllStringFunc(text, func(whole string) string {
				name, otherwise, hasDefault := strings.Cut(expression().FindStringSubmatch(whole)[1], " || '")
				if value, known := values[name]; known {
					return value
				} else if hasDefault && strings.HasPrefix(name, "matrix.") {
					return strings.TrimSuffix(otherwise, "'")
				}
				return whole
			})
		}
		one := found
		one.script, one.dir = fill(found.script), path.Clean(fill(found.dir))
		steps = append(steps, one)
	}
	return steps
}

// combinations returns the values of a matrix that a text uses. There is always one, which may be empty.
func combinations(matrix *yaml.Node, text string) []variables {
	const most = 30
	all := []variables{{}}
	var included []variables
	for key, values := range pairs(matrix) {
		if key == "include" {
			_ = values.Decode(&included)
		}
		if !strings.Contains(text, "matrix."+key) || len(scalars(values)) == 0 {
			continue
		}
		var wider []variables
		for _, known := range all {
			for _, value := range scalars(values) {
				wider = append(wider, known.with(variables{"matrix." + key: value}))
			}
		}
		all = wider[:min(len(wider), most)]
	}
	for _, entry := range included {
		values := variables{}
		for key, value := range entry {
			if strings.Contains(text, "matrix."+key) {
				values["matrix."+key] = value
			}
		}
		if len(values) > 0 {
			all = append(slices.DeleteFunc(all, func(v variables) bool { return len(v) == 0 }), values)
		}
	}
	return all[:min(len(all), most)]
}
