package kubernetes

import (
	"fmt"
	"io/fs"
	"strings"

	"temper/internal/lint"
	"temper/internal/lint/shape"
	"temper/internal/lint/yml"
	"temper/internal/textfile"
)

const definitionKind = "CustomResourceDefinition"

// checkCustom holds a custom resource to its definition. Without one, it is unchecked.
func checkCustom(f *lint.File, n *yml.Node, version, kind string) {
	group, release, _ := strings.Cut(version, "/")
	definition := nearest(f.Path, definitionsOf(f, group, kind))
	// Many tools give their own files this form, and never send them to a cluster.
	f.Doubt(func() { schema().Check(f, n, "Custom", kind) }, func(finding lint.Finding) bool {
		return definition.Node == nil && isOfValue(finding)
	})
	if definition.Node == nil {
		f.MarkGap(n.Line, contentOf(n), fmt.Sprintf(
			"the definition of %s.%s, in the project or in a folder of lint.definitions", kind, group))
		return
	}
	var served []string
	for _, defined := range definition.List("spec", "versions") {
		if defined.Text("served") == "false" {
			continue
		}
		served = append(served, defined.Text("name"))
		if defined.Text("name") == release {
			key := fmt.Sprint("schema ", definition.path, definition.Line, release)
			want := lint.Shared(f, key, func() shape.OpenAPI {
				return shape.ReadOpenAPI(defined.Get("schema", "openAPIV3Schema"))
			})
			schema().CheckOpenAPI(f, n, want, kind)
			return
		}
	}
	// The cluster may have another release of the definition.
	f.WarnBroken(n.At("apiVersion"), "unknown-api", fmt.Sprintf("the definition of %s serves no %s", kind, release),
		"use "+shape.Either(served))
}

// contentOf returns all that a definition would judge in a resource.
func contentOf(n *yml.Node) string {
	var content strings.Builder
	for _, pair := range n.Pairs {
		if pair.Key != "metadata" {
			content.WriteString(pair.Value.Digest())
		}
	}
	return content.String()
}

// nearest returns the object whose path has the most in common with another.
func nearest(name string, objects []placed) (best placed) {
	longest := -1
	for _, object := range objects {
		common := 0
		for common < min(len(name), len(object.path)) && name[common] == object.path[common] {
			common++
		}
		if common > longest {
			best, longest = object, common
		}
	}
	return best
}

// definitionsOf returns a kind's definitions. It parses only the files that may have one.
func definitionsOf(f *lint.File, group, kind string) []placed {
	return lint.SharedInProject(f, "definitions of "+kind+"."+group, func(*lint.Project) (found []placed) {
		for _, file := range definitionFiles(f) {
			if !strings.Contains(file.Text, "."+group) || !strings.Contains(file.Text, kind) {
				continue
			}
			for _, object := range lint.Shared(f, "definitions in "+file.Path, func() []*yml.Node {
				documents, _ := yml.Parse(file, lint.Warning)
				return documents
			}) {
				if object.Text("kind") == definitionKind && object.Text("apiVersion") == "apiextensions.k8s.io/v1" &&
					object.Text("spec", "group") == group && object.Text("spec", "names", "kind") == kind {
					found = append(found, placed{object, file.Path})
				}
			}
		}
		return found
	})
}

func definitionFiles(f *lint.File) []*lint.File {
	return lint.SharedInProject(f, "definition files", func(project *lint.Project) (files []*lint.File) {
		for _, name := range indexOf(f).files[definitionKind] {
			if file := f.Neighbour(name); file != nil && strings.Contains(file.Text, "openAPIV3Schema") {
				files = append(files, file)
			}
		}
		for i, folder := range project.Definitions {
			_ = fs.WalkDir(folder, ".", func(name string, _ fs.DirEntry, _ error) error {
				if lint.HasSuffix(name, ".yaml", ".yml", ".json") {
					text, _ := textfile.ReadFS(folder, name) // One that cannot be read defines nothing.
					files = append(files, f.Scratch(Name, fmt.Sprint("/", i, "/", name), text))
				}
				return nil
			})
		}
		return files
	})
}
