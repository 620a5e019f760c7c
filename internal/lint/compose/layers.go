package compose

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"temper/internal/lint"
	"temper/internal/lint/yml"
)

// layers are Compose files that are read together, the first one lowest.
type layers []*yml.Node

// has reports whether the keys lead to something in any of them.
func (l layers) has(keys ...string) bool {
	return slices.ContainsFunc(l, func(root *yml.Node) bool { return root.Get(keys...) != nil })
}

// get returns the topmost value that the keys lead to.
func (l layers) get(keys ...string) *yml.Node {
	for _, root := range slices.Backward(l) {
		if found := root.Get(keys...); found != nil {
			return found
		}
	}
	return nil
}

// keys returns those of a section in all of them.
func (l layers) keys(section string) (keys []string) {
	for _, root := range l {
		keys = slices.AppendSeq(keys, root.Get(section).Keys())
	}
	return slices.Compact(slices.Sorted(slices.Values(keys)))
}

func stem(name string) string { return strings.TrimSuffix(path.Base(name), path.Ext(name)) }

func isDefault(name string) bool { return stem(name) == "compose" || stem(name) == "docker-compose" }

// layersOf returns the files that Compose surely reads with this one, and all beside it that it may. isKnown is false
// if something is included that cannot be read here.
func layersOf(f *lint.File, root *yml.Node) (sure, possible layers, isKnown bool) {
	dir, isKnown := path.Dir(f.Path), true
	var read func(name string, root *yml.Node, depth int) layers
	read = func(name string, root *yml.Node, depth int) (all layers) {
		const deepest = 5
		for _, entry := range root.List("include") {
			for _, included := range append(entry.OneOrMore("path"), entry) {
				if !included.IsScalar() {
					continue
				}
				other := path.Join(path.Dir(name), included.Value)
				if documents := yml.Shared(f, other); len(documents) > 0 && depth < deepest {
					all = append(all, read(other, documents[0], depth+1)...)
				} else {
					isKnown = false
				}
			}
		}
		return append(all, root)
	}
	var above layers
	entries, _ := fs.ReadDir(f.FS(), dir)
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		if name == f.Path || !fileName().MatchString(entry.Name()) || len(yml.Shared(f, name)) == 0 {
			continue
		}
		other := read(name, yml.Shared(f, name)[0], 0)
		possible = append(possible, other...)
		if isDefault(name) && !isDefault(f.Path) {
			sure = append(sure, other...)
		} else if isDefault(f.Path) && stem(name) == stem(f.Path)+".override" {
			above = append(above, other...)
		}
	}
	own := read(f.Path, root, 0)
	return slices.Concat(sure, own, above), append(possible, own...), isKnown
}
