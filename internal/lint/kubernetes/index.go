package kubernetes

import (
	"path"
	"strings"

	"temper/internal/lazy"
	"temper/internal/lint"
	"temper/internal/lint/kustomize"
	"temper/internal/lint/yml"
)

// An index says where a project's manifests are. Making it parses none of them.
type index struct {
	// files has the files with each kind, and kinds the kinds in each folder.
	files map[string][]string
	kinds map[string]map[string]bool
}

var kindLine = lazy.Regexp(`^["']?kind["']?:[ \t]*["']?(\w+)`)

func indexOf(f *lint.File) index {
	return lint.SharedInProject(f, "manifests", func(project *lint.Project) index {
		x := index{map[string][]string{}, map[string]map[string]bool{}}
		for _, name := range project.Paths {
			if !lint.HasSuffix(name, yml.Extensions()...) || kustomize.IsKustomization(name) {
				continue
			}
			if file := f.Neighbour(name); file != nil {
				x.add(name, file.Text)
			}
		}
		return x
	})
}

func (x index) add(name, text string) {
	dir := path.Dir(name)
	for line := range strings.Lines(text) {
		if line[0] != 'k' && line[0] != '"' {
			continue
		}
		found := kindLine().FindStringSubmatch(line)
		if found == nil {
			continue
		}
		if files := x.files[found[1]]; len(files) == 0 || files[len(files)-1] != name {
			x.files[found[1]] = append(files, name)
		}
		if x.kinds[dir] == nil {
			x.kinds[dir] = map[string]bool{}
		}
		x.kinds[dir][found[1]] = true
	}
}

// A placed object is one in a file of the project.
type placed struct {
	*yml.Node
	path string
}

// A catalog finds objects by their kind together with their name, or with a label of their pods.
type catalog map[[2]string][]placed

func (c catalog) add(object *yml.Node, file string) {
	kind := object.Text("kind")
	for _, key := range []string{"", object.Text("metadata", "name")} {
		c[[2]string{kind, key}] = append(c[[2]string{kind, key}], placed{object, file})
	}
	for _, pair := range podOf(object).Entries("metadata", "labels") {
		key := [2]string{kind, pair.Key + "=" + pair.Value.Value}
		c[key] = append(c[key], placed{object, file})
	}
}

// inProject returns the project's objects of a kind, less its patches.
func inProject(f *lint.File, kind string) catalog {
	return lint.SharedInProject(f, "objects "+kind, func(*lint.Project) catalog {
		all := catalog{}
		for _, name := range indexOf(f).files[kind] {
			if uses := kustomize.Uses(f, name); len(uses) > 0 && uses[0].Role != kustomize.Resource {
				continue
			}
			for _, object := range yml.Shared(f, name) {
				if object.Text("kind") == kind {
					all.add(object, name)
				}
			}
		}
		return all
	})
}

func workloads() []string {
	return []string{
		"Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "ReplicationController", "Job", "CronJob", "Pod",
		"Rollout", "DeploymentConfig",
	}
}

// podOf returns the pod that an object is or makes, or nil.
func podOf(object *yml.Node) *yml.Node {
	switch object.Text("kind") {
	case "Pod":
		return object
	case "CronJob":
		return object.Get("spec", "jobTemplate", "spec", "template")
	}
	return object.Get("spec", "template")
}
