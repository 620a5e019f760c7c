// Package hosted recognises the settings of hosted services. It checks that they are YAML, and the names in them
// that must lead somewhere. The rest is for their makers' schemas, which check-jsonschema carries.
package hosted

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"temper/internal/lint"
	"temper/internal/lint/yml"
)

// AzurePipelines returns the format of Azure DevOps' pipelines. Their templates may have any name, and are not known.
func AzurePipelines() lint.Format {
	return format("azure-devops", "{,.}azure-pipelines{,[-._]*}", checkAzure)
}

// CircleCI returns the format of CircleCI's config.
func CircleCI() lint.Format { return format("circleci", ".circleci/config", checkCircleCI) }

// Bitbucket returns the format of Bitbucket Pipelines.
func Bitbucket() lint.Format {
	return format("bitbucket-pipelines", "bitbucket-pipelines", checkBitbucket)
}

// Dependabot returns the format of Dependabot's settings.
func Dependabot() lint.Format { return format("dependabot", ".github/dependabot", checkDependabot) }

func format(name, pattern string, check func(*lint.File, *yml.Node)) lint.Format {
	return lint.Format{
		Name: name, Shallow: true,
		Named: func(file string) bool {
			return lint.HasSuffix(file, yml.Extensions()...) &&
				doublestar.MatchUnvalidated("**/"+pattern+".{yml,yaml}", file)
		},
		Check: func(f *lint.File) {
			if yml.IsTemplate(f.Text) {
				f.MarkTemplate()
				return
			}
			documents, _ := yml.Parse(f, lint.Warning)
			for _, root := range documents {
				check(f, root)
			}
		},
	}
}

// need reports a name that is not among those that are defined, unless it is worked out or comes from an orb.
func need(f *lint.File, line int, what, name string, defined map[string]bool) {
	if !defined[name] && name != "" && !strings.ContainsAny(name, "$</") {
		f.WarnBroken(line, "undefined", fmt.Sprintf("there is no %s %q", what, name),
			f.Suggest(name, maps.Keys(defined), "define it, or mend the name"))
	}
}

func checkAzure(f *lint.File, root *yml.Node) {
	checkOrder := func(items []*yml.Node, what string, keys ...string) {
		defined := map[string]bool{}
		for _, item := range items {
			names := item.Given(strings.Join(keys, " "))
			// A template or an expression may bring any others.
			if len(names) == 0 || strings.Contains(item.Text(names[0]), "$") {
				return
			}
			defined[strings.ToLower(item.Text(names[0]))] = true
		}
		for _, item := range items {
			for _, other := range item.OneOrMore("dependsOn") {
				need(f, other.Line, what, strings.ToLower(other.Text()), defined)
			}
		}
	}
	checkOrder(root.List("stages"), "stage", "stage")
	for _, owner := range append(slices.Clone(root.List("stages")), root) {
		checkOrder(owner.List("jobs"), "job", "job", "deployment")
	}
}

// entryOf returns the name and the settings of an item that is a name, or a mapping with that as its one key.
func entryOf(item *yml.Node) (string, *yml.Node) {
	if pairs := item.Entries(); len(pairs) > 0 {
		return pairs[0].Key, pairs[0].Value
	}
	return item.Text(), nil
}

func checkCircleCI(f *lint.File, root *yml.Node) {
	jobs := map[string]bool{}
	for _, job := range slices.Concat(root.Entries("jobs"), root.Entries("job-groups")) {
		jobs[job.Key] = true
	}
	for _, workflow := range root.Entries("workflows") {
		listed, hasMatrix := map[string]bool{}, false
		for _, item := range workflow.Value.List("jobs") {
			name, settings := entryOf(item)
			if !settings.Has("type") {
				need(f, item.Line, "job", name, jobs)
			}
			listed[name], listed[settings.Text("name")], hasMatrix = true, true, hasMatrix || settings.Has("matrix")
		}
		for _, item := range workflow.Value.List("jobs") {
			_, settings := entryOf(item)
			for _, required := range settings.List("requires") {
				if name, _ := entryOf(required); !hasMatrix {
					need(f, required.Line, "job in this workflow called", name, listed)
				}
			}
		}
	}
}

func checkBitbucket(f *lint.File, root *yml.Node) {
	services := map[string]bool{"docker": true}
	for name := range root.Get("definitions", "services").Keys() {
		services[name] = true
	}
	caches := map[string]bool{}
	predefined := strings.Fields("composer docker dotnetcore gradle ivy2 maven node pip sbt")
	for _, name := range slices.AppendSeq(predefined, root.Get("definitions", "caches").Keys()) {
		caches[name] = true
	}
	root.Get("pipelines").Walk(func(n *yml.Node) {
		step := n.Get("step")
		if step.Is(yml.Map) && !step.Has("script") && !step.Has("type") {
			f.WarnBroken(step.Line, "missing-field", "a step needs a script", "add script")
		}
		for _, service := range step.List("services") {
			need(f, service.Line, "service", service.Text(), services)
		}
		for _, cache := range step.List("caches") {
			need(f, cache.Line, "cache", cache.Text(), caches)
		}
	})
}

func checkDependabot(f *lint.File, root *yml.Node) {
	top := path.Dir(path.Dir(f.Path))
	for _, update := range root.List("updates") {
		for _, dir := range slices.Concat(update.OneOrMore("directory"), update.List("directories")) {
			if !update.Has("target-branch") && !strings.ContainsAny(dir.Text(), "*?[{") &&
				!f.Exists(path.Join(top, path.Clean("/"+dir.Text()))) {
				f.WarnBroken(dir.Line, "undefined", "the repository has no folder "+dir.Text(), "mend the path")
			}
		}
	}
}
