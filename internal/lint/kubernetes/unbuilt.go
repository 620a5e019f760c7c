package kubernetes

import (
	"path"
	"slices"
	"strings"

	"temper/internal/lazy"
	"temper/internal/lint"
	"temper/internal/lint/yml"
)

// incomplete holds the rules that an object breaks by being only a part of what is applied.
const incomplete = "missing-field selector undefined"

func isIncomplete(finding lint.Finding) bool {
	return slices.Contains(strings.Fields(incomplete), path.Base(finding.Rule))
}

var (
	patchName      = lazy.Regexp(`(^|[/._-])patch(es)?[/._-]`)
	patchDirective = lazy.Regexp(`(?m)^[\s-]*\$(patch|retainKeys|setElementOrder/\w+):`)
)

// A kustomization says what Kustomize does to the files in and below its folder.
type kustomization struct {
	resources map[string]bool
	// selected are the labels that go on selectors and templates, and templated those that go on templates.
	selected, templated []yml.Pair
	// changes is true if it may add other things to its resources, or is a base for overlays that may.
	changes bool
}

func readKustomization(f *lint.File, dir string) kustomization {
	k := kustomization{resources: map[string]bool{}}
	for _, name := range []string{"kustomization.yaml", "kustomization.yml", "Kustomization"} {
		root := yml.Neighbour(f, path.Join(dir, name))
		for _, resource := range slices.Concat(root.List("resources"), root.List("bases")) {
			k.resources[path.Join(dir, resource.Text())] = true
		}
		k.selected = append(k.selected, root.Entries("commonLabels")...)
		for _, labels := range root.List("labels") {
			if labels.True("includeSelectors") {
				k.selected = append(k.selected, labels.Entries("pairs")...)
			} else if labels.True("includeTemplates") {
				k.templated = append(k.templated, labels.Entries("pairs")...)
			}
		}
		k.changes = k.changes || root != nil &&
			(slices.Contains([]string{"base", "bases"}, path.Base(dir)) ||
				slices.Contains([]string{"base", "bases"}, path.Base(path.Dir(dir))) ||
				f.Exists(path.Join(dir, "../overlays")) ||
				root.Given("patches patchesStrategicMerge patchesJson6902 transformers components replacements") != nil)
	}
	return k
}

// imitateKustomize gives a file's objects the labels that the kustomizations in and above its folder would.
// It serves where those cannot be built.
func imitateKustomize(f *lint.File, objects []*yml.Node) {
	// used is the file, or the folder of the last kustomization that took it in.
	used := f.Path
	for dir := f.Path; dir != "."; {
		dir = path.Dir(dir)
		k := lint.Shared(f, "kustomization "+dir, func() kustomization { return readKustomization(f, dir) })
		if !k.resources[used] {
			continue
		}
		used = dir
		if k.changes {
			f.Downgrade(incomplete)
		}
		for _, object := range objects {
			k.label(object)
		}
	}
	if used == f.Path {
		f.Downgrade(incomplete)
	}
}

func (k kustomization) label(object *yml.Node) {
	selector := []string{"spec", "selector", "matchLabels"}
	switch kind := object.Text("kind"); {
	case kind == "ReplicationController":
		selector = selector[:2]
	case !slices.Contains([]string{"Deployment", "StatefulSet", "DaemonSet", "ReplicaSet"}, kind):
		return
	}
	put := func(labels []yml.Pair, keys ...string) {
		for _, pair := range labels {
			object.Put(kustomized(object, pair.Value.Value), append(keys, pair.Key)...)
		}
	}
	put(k.selected, selector...)
	if object.Has("spec", "template") {
		put(slices.Concat(k.selected, k.templated), "spec", "template", "metadata", "labels")
	}
}
