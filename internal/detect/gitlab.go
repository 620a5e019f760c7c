package detect

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"temper/internal/stack"
)

const gitlabFile = ".gitlab-ci.yml"

type gitlabJob struct {
	Extends, Script, Environment, Secrets, Only yaml.Node
	Before                                      yaml.Node `yaml:"before_script"`
	MayFail                                     yaml.Node `yaml:"allow_failure"`
	Stage, When                                 string
	Variables                                   variables
}

// gitlabSteps returns the jobs of .gitlab-ci.yml and of the repository's files that it includes.
func gitlabSteps(origin stack.Project) (steps []step) {
	nodes, from := map[string]*yaml.Node{}, map[string]string{}
	var names []string
	var shared variables
	files := []string{gitlabFile}
	for i := 0; i < len(files); i++ {
		var document yaml.Node
		if !decode(origin.Files.Read(files[i]), &document) || len(document.Content) == 0 {
			continue
		}
		for name, node := range pairs(document.Content[0]) {
			switch name {
			case "include":
				isKnown := func(file string) bool { return slices.Contains(files, file) }
				files = append(files, slices.DeleteFunc(localIncludes(node), isKnown)...)
			case "variables":
				_ = node.Decode(&shared) // What has another shape is left out, here and below.
			default:
				names, nodes[name], from[name] = append(names, name), node, files[i]
			}
		}
	}
	jobs := decodeJobs(nodes)
	for _, name := range names {
		job := extended(jobs, name)
		if script := scalars(&job.Script); len(script) > 0 && !strings.HasPrefix(name, ".") {
			steps = append(steps, step{
				from: from[name], name: name, dir: ".", env: job.Variables, inherited: shared, refusal: job.refusal(),
				before: strings.Join(scalars(&job.Before), "\n"), script: strings.Join(script, "\n"),
			})
		}
	}
	return steps
}

// decodeJobs returns the jobs among the entries at the top of the files.
func decodeJobs(nodes map[string]*yaml.Node) map[string]gitlabJob {
	for _, node := range nodes {
		linkReferences(node, nodes)
	}
	jobs := map[string]gitlabJob{}
	for name, node := range nodes {
		var job gitlabJob
		_ = node.Decode(&job)
		jobs[name] = job
	}
	if before := nodes["before_script"]; before != nil {
		jobs["default"] = gitlabJob{Before: *before}
	}
	return jobs
}

// linkReferences turns each `!reference [job, key]` into an alias.
func linkReferences(node *yaml.Node, top map[string]*yaml.Node) {
	if node.Tag != "!reference" || len(node.Content) != 2 {
		for _, inner := range node.Content {
			linkReferences(inner, top)
		}
		return
	}
	job := cmp.Or(top[node.Content[0].Value], &yaml.Node{})
	if target := maps.Collect(pairs(job))[node.Content[1].Value]; target != nil {
		*node = yaml.Node{Kind: yaml.AliasNode, Alias: target}
	}
}

func localIncludes(node *yaml.Node) (files []string) {
	for _, item := range items(node) {
		if local := maps.Collect(pairs(item))["local"]; local != nil {
			item = local
		}
		for _, file := range scalars(item) {
			files = append(files, path.Clean(strings.TrimPrefix(file, "/")))
		}
	}
	return files
}

// extended returns a job with what it takes from those that it extends, and from the defaults.
func extended(jobs map[string]gitlabJob, name string) gitlabJob {
	const deepest = 11 // As GitLab has it.
	job := jobs[name]
	parents := scalars(&job.Extends)
	slices.Reverse(parents)
	for i := 0; i < min(len(parents), deepest); i++ {
		job.inherit(jobs[parents[i]])
		parents = append(parents, scalars(new(jobs[parents[i]].Extends))...)
	}
	job.inherit(gitlabJob{Before: jobs["default"].Before})
	return job
}

func (j *gitlabJob) inherit(parent gitlabJob) {
	for own, inherited := range map[*yaml.Node]yaml.Node{
		&j.Script: parent.Script, &j.Before: parent.Before, &j.Environment: parent.Environment,
		&j.Secrets: parent.Secrets, &j.Only: parent.Only, &j.MayFail: parent.MayFail,
	} {
		if own.IsZero() {
			*own = inherited
		}
	}
	j.Stage, j.When = cmp.Or(j.Stage, parent.Stage), cmp.Or(j.When, parent.When)
	j.Variables = parent.Variables.with(j.Variables)
}

func (j *gitlabJob) refusal() string {
	switch {
	case !j.Secrets.IsZero():
		return whySecret
	case !j.Environment.IsZero() || stack.MatchAny(j.Stage, "deploy*", "release*", "publish*"):
		return whyPublishes
	case j.MayFail.Value == "true":
		return "may fail in CI too"
	case j.When == "manual" || slices.Equal(scalars(&j.Only), []string{"tags"}):
		return "is for another system or occasion"
	}
	return ""
}
