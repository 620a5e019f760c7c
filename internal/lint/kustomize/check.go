package kustomize

import (
	"fmt"
	"io/fs"
	"path"
	"reflect"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"temper/internal/lazy"
	"temper/internal/lint"
	"temper/internal/lint/yml"
	"temper/internal/task"
)

var unknownField = lazy.Regexp(`unknown field "([^"]*)"`)

// Check reports what is wrong with a kustomization's own text, and returns it.
func Check(f *lint.File) *Kustomization {
	k := At(f, path.Dir(f.Path))
	if k == nil || k.File.Path != f.Path {
		k = read(f.Scratch(Name, f.Path, f.Text))
	}
	if yml.IsTemplate(f.Text) {
		f.MarkTemplate()
		return k
	}
	yml.Parse(f, lint.Warning)
	if k.invalid != nil {
		k.reportInvalid(f)
	}
	for _, in := range k.inputs {
		k.checkInput(f, in)
	}
	if k.Obstacle() == "" && !k.isComponent() {
		k.checkTargets(f)
	}
	return k
}

func (k *Kustomization) reportInvalid(f *lint.File) {
	cause := strings.TrimPrefix(k.invalid.Error(), "invalid Kustomization: json: ")
	found := unknownField().FindStringSubmatch(cause)
	if found == nil {
		f.Error(1, "invalid-value", "kustomize cannot read this: "+cause, "see kustomize's reference")
		return
	}
	var fields []string
	for _, field := range reflect.VisibleFields(reflect.TypeFor[types.Kustomization]()) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		fields = append(fields, name)
	}
	f.Error(k.lineOf(found[1]+":"), "unknown-field", fmt.Sprintf("a kustomization has no field %q here", found[1]),
		f.Suggest(found[1], slices.Values(fields), "remove it, or check its indentation"))
}

func (k *Kustomization) checkInput(f *lint.File, in input) {
	switch missing := k.isMissing(in); {
	case missing && f.Exists(in.path):
		f.Error(k.lineOf(in.written), "undefined", "the folder "+in.written+" has no kustomization",
			"add one, or list its files")
	case missing:
		entries, _ := fs.ReadDir(f.FS(), path.Dir(in.path))
		var names []string
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
		message := "there is no " + in.written
		hint := f.Suggest(path.Base(in.path), slices.Values(names), "add it, or take it off the list")
		if in.role == data || !task.Holds(f.Project().Top, in.path) || strings.ContainsAny(in.written, "${") {
			f.Dangling(k.lineOf(in.written), true, message, hint)
		} else {
			f.Error(k.lineOf(in.written), "undefined", message, hint)
		}
	case !task.Holds(k.Dir, in.path) && !isFolder(f, in.path):
		f.WarnBroken(k.lineOf(in.written), "outside-root",
			"kustomize by default loads no file outside its own folder, such as "+in.written,
			"list a folder with a kustomization instead")
	}
}

// checkTargets reports the patches and images that apply to nothing, of which kustomize itself says nothing.
func (k *Kustomization) checkTargets(f *lint.File) {
	targeted := slices.DeleteFunc(slices.Concat(k.spec.Patches, k.spec.PatchesJson6902), func(p types.Patch) bool {
		return p.Target == nil || p.Target.Name == "" || strings.ContainsAny(p.Target.Name+p.Target.Kind, `*|([\+?^$`)
	})
	if len(targeted)+len(k.spec.Images) == 0 {
		return
	}
	texts := k.texts()
	for _, image := range k.spec.Images {
		isUsed := func(text string) bool { return hasImage(text, image.Name) }
		if !slices.ContainsFunc(texts, isUsed) && strings.Count(f.Text, "image: "+image.Name) == 0 {
			f.Dangling(k.lineOf("name: "+image.Name), true, fmt.Sprintf("no container has the image %q", image.Name),
				"give the image's name as the manifests have it")
		}
	}
	for _, patch := range targeted {
		names := k.namesOf(patch.Target.Kind)
		if !slices.Contains(names, patch.Target.Name) && !slices.Contains(names, k.withoutAffixes(patch.Target.Name)) &&
			!slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, "/metadata/name\n") }) {
			f.Dangling(k.lineOf("name: "+patch.Target.Name), true,
				fmt.Sprintf("the patch applies to nothing: there is no %s",
					strings.TrimSpace(patch.Target.Kind+" "+patch.Target.Name)),
				f.Suggest(patch.Target.Name, slices.Values(names), "name an object that this kustomization has"))
		}
	}
}

// hasImage reports whether a text has an image's whole name.
func hasImage(text, name string) bool {
	for from := 0; name != ""; {
		at := strings.Index(text[from:], name)
		if at < 0 {
			return strings.ContainsAny(name, "*[")
		}
		at, from = from+at, from+at+len(name)
		line := strings.TrimRight(text[strings.LastIndexByte(text[:at], '\n')+1:at], `"' `)
		if (from == len(text) || strings.IndexByte(":@\"' ,}\n", text[from]) >= 0) &&
			lint.HasSuffix(strings.ToLower(line), "image:", `image":`, "imagename:", "newname:", "value:",
				"repository:") {
			return true
		}
	}
	return true
}

// texts returns those of all that the kustomization builds on.
func (k *Kustomization) texts() (texts []string) {
	for _, part := range k.Parts()[1:] {
		texts = append(texts, part.File.Text)
	}
	for _, name := range slices.Concat(k.Files(Resource), k.Files(Patch)) {
		if file := k.File.Neighbour(name); file != nil {
			texts = append(texts, file.Text)
		}
	}
	return texts
}

// namesOf returns the names that the objects of a kind, or of any, have in their own files.
func (k *Kustomization) namesOf(kind string) (names []string) {
	for _, name := range k.Files(Resource) {
		for _, document := range yml.Shared(k.File, name) {
			for _, object := range append([]*yml.Node{document}, document.List("items")...) {
				if kind == "" || object.Text("kind") == kind {
					names = append(names, object.Text("metadata", "name"))
				}
			}
		}
	}
	for _, part := range k.Parts() {
		for _, generator := range part.generators() {
			names = append(names, generator.Name)
		}
		names = append(names, part.spec.Namespace)
	}
	return names
}

func (k *Kustomization) withoutAffixes(name string) string {
	for _, part := range k.Parts() {
		name = strings.TrimSuffix(strings.TrimPrefix(name, part.spec.NamePrefix), part.spec.NameSuffix)
	}
	return name
}

// Inputs returns all the files that a build reads, but for the kustomizations.
func (k *Kustomization) Inputs() []string {
	return slices.Concat(k.Files(Resource), k.Files(Patch), k.data(), k.Files(plugin), k.Files(setting))
}
