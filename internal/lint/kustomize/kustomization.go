// Package kustomize knows a project's kustomizations, and builds them with kustomize's own library.
//
// A build reads only the files that are being linted. What would reach the network or start a program is never
// given to the library.
package kustomize

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	"temper/internal/lazy"
	"temper/internal/lint"
	"temper/internal/lint/yml"
)

// Name is the format's.
const Name = "kustomize"

// FileNames returns those that kustomize looks for.
func FileNames() []string { return konfig.RecognizedKustomizationFileNames() }

// IsKustomization reports whether a path has one of those names.
func IsKustomization(name string) bool { return slices.Contains(FileNames(), path.Base(name)) }

// A Role is what a kustomization takes a file or folder for.
type Role int

// The roles.
const (
	Resource Role = iota
	Patch
	// data is a generator's input, which is often kept out of git.
	data
	// plugin configures a generator, a transformer or a validator.
	plugin
	setting
)

// An input is a file or folder that a kustomization names.
type input struct {
	role Role
	// written is how it names it, and path where that leads.
	written, path string
}

// A Kustomization is one such file.
type Kustomization struct {
	File *lint.File
	Dir  string

	spec   types.Kustomization
	inputs []input
	// invalid is why kustomize would not read it.
	invalid error
	// foreign names something in it that cannot be built here.
	foreign string
}

// remote matches all that kustomize might fetch, and more.
var remote = lazy.Regexp(`(?i)^\s*([a-z][a-z0-9+.-]*:|[^/]*@|github\.com)`)

// At returns the kustomization in a folder, or nil.
func At(f *lint.File, dir string) *Kustomization {
	return lint.Shared(f, "kustomization at "+dir, func() *Kustomization {
		for _, name := range FileNames() {
			if file := f.Neighbour(path.Join(dir, name)); file != nil {
				return read(file)
			}
		}
		return nil
	})
}

func read(file *lint.File) *Kustomization {
	k := &Kustomization{File: file, Dir: path.Dir(file.Path)}
	// The library has no limits of its own on nesting and aliases.
	if _, ok := yml.Parse(file, lint.Warning); !ok || yml.IsTemplate(file.Text) {
		k.foreign = "a template, or YAML that cannot be read"
		return k
	}
	k.invalid = k.spec.Unmarshal([]byte(file.Text))
	if k.invalid != nil {
		return k
	}
	k.spec.FixKustomization()
	k.invalid = k.spec.CheckEmpty()
	if faults := k.spec.EnforceFields(); len(faults) > 0 {
		k.invalid = fmt.Errorf("%s", strings.Join(faults, "; "))
	}
	k.listInputs()
	return k
}

func (k *Kustomization) listInputs() {
	s := k.spec
	k.add(Resource, slices.Concat(s.Resources, s.Components)...)
	k.add(setting, slices.Concat(s.Crds, s.Configurations)...)
	for _, patch := range slices.Concat(s.Patches, s.PatchesJson6902) {
		k.add(Patch, patch.Path)
	}
	for _, patch := range s.PatchesStrategicMerge {
		if !isInline(string(patch)) {
			k.add(Patch, string(patch))
		}
	}
	for _, replacement := range s.Replacements {
		k.add(setting, replacement.Path)
	}
	for _, generator := range k.generators() {
		k.add(data, generator.EnvSources...)
		for _, source := range generator.FileSources {
			k.add(data, source[strings.Index(source, "=")+1:])
		}
	}
	for _, entry := range slices.Concat(s.Generators, s.Transformers, s.Validators) {
		text := entry
		if !isInline(entry) {
			k.add(plugin, entry)
			text = ""
			if config := k.File.Neighbour(path.Join(k.Dir, entry)); config != nil {
				text = config.Text
			}
		}
		if !k.isBuiltIn(text) {
			k.foreign = "a plugin"
		}
	}
	if len(s.HelmCharts) > 0 {
		k.foreign = "a Helm chart"
	} else if len(s.OpenAPI) > 0 {
		k.foreign = "a schema of its own"
	}
}

func (k *Kustomization) generators() (all []types.GeneratorArgs) {
	for _, generator := range k.spec.ConfigMapGenerator {
		all = append(all, generator.GeneratorArgs)
	}
	for _, generator := range k.spec.SecretGenerator {
		all = append(all, generator.GeneratorArgs)
	}
	return all
}

func (k *Kustomization) add(role Role, entries ...string) {
	for _, entry := range entries {
		if remote().MatchString(entry) || path.IsAbs(entry) {
			k.foreign = "something from outside the project"
		} else if entry != "" {
			k.inputs = append(k.inputs, input{role, entry, path.Join(k.Dir, entry)})
		}
	}
}

func isInline(entry string) bool {
	return strings.Contains(entry, "\n") || strings.Contains(entry, ": ")
}

// isBuiltIn reports whether a plugin's configuration is for kustomize's own, and names nothing to fetch.
func (k *Kustomization) isBuiltIn(text string) bool {
	documents, _ := yml.Parse(k.File.Scratch(Name, k.File.Path, text), lint.Warning)
	builtIn := len(documents) > 0
	for _, document := range documents {
		builtIn = builtIn && document.Text("apiVersion") == "builtin" &&
			strings.HasSuffix(document.Text("kind"), "Transformer")
		document.Walk(func(n *yml.Node) {
			value := strings.ToLower(n.Value)
			builtIn = builtIn && !strings.HasPrefix(value, "http:") && !strings.HasPrefix(value, "https:")
		})
	}
	return builtIn
}

func (k *Kustomization) isComponent() bool { return k.spec.Kind == types.ComponentKind }

// IsRead reports whether all that it names is known.
func (k *Kustomization) IsRead() bool { return k.invalid == nil && k.spec.Kind != "" }

// lineOf returns the first line that ends with a text, or else the first that has it.
func (k *Kustomization) lineOf(text string) int {
	first := 0
	for i, line := range strings.Split(k.File.Text, "\n") {
		line, _, _ = strings.Cut(line, "#")
		if strings.HasSuffix(strings.TrimRight(line, `"' `), text) {
			return i + 1
		} else if first == 0 && strings.Contains(line, text) {
			first = i + 1
		}
	}
	return max(first, 1)
}
