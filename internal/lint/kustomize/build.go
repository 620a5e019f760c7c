package kustomize

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"temper/internal/lazy"
	"temper/internal/lint"
	"temper/internal/lint/yml"
	"temper/internal/task"
)

// A Built is what a kustomization builds.
type Built struct {
	// Text has the objects, and Origins the path of the file that each came from.
	Text    string
	Origins []string
	// Failure is set if it does not build.
	Failure []lint.Finding
}

// building keeps builds apart, since the library keeps its schema in variables that they all share.
var building sync.Mutex //nolint:gochecknoglobals // It guards globals of the library.

// Build builds a kustomization that has no Obstacle, once for each run.
func (k *Kustomization) Build() Built {
	return lint.Shared(k.File, "build of "+k.Dir, func() Built {
		built, err := k.build()
		if err != nil {
			return Built{Failure: k.explain(err)}
		}
		return built
	})
}

func (k *Kustomization) build() (built Built, err error) {
	building.Lock()
	defer building.Unlock()
	defer func() {
		// The library panics on some malformed objects, as its command does.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("it crashes: %v", cause)
		}
	}()
	options := krusty.MakeDefaultOptions()
	options.LoadRestrictions = types.LoadRestrictionsNone
	objects, err := krusty.MakeKustomizer(options).Run(view{filesys.MakeFsInMemory(), k}, "/"+k.Dir)
	if err != nil {
		return built, err
	}
	var texts []string
	for _, object := range objects.Resources() {
		from := k.File.Path
		if origin, _ := object.GetOrigin(); origin != nil {
			from = path.Join(k.Dir, origin.Path+origin.ConfiguredIn)
		}
		if err := object.SetOrigin(nil); err != nil {
			return built, err
		}
		text, err := object.AsYAML()
		if err != nil {
			return built, err
		}
		texts, built.Origins = append(texts, string(text)), append(built.Origins, from)
	}
	built.Text = strings.Join(texts, "---\n")
	return built, nil
}

// A view shows the library the files that are being linted. What it embeds is empty, and takes the other calls.
type view struct {
	filesys.FileSystem
	top *Kustomization
}

func inside(name string) string { return path.Clean("./" + path.Clean("/"+name)) }

func (v view) Exists(name string) bool { return v.top.File.Exists(inside(name)) }
func (v view) IsDir(name string) bool  { return isFolder(v.top.File, inside(name)) }

func (v view) CleanedAbs(name string) (filesys.ConfirmedDir, string, error) {
	name = path.Clean("/" + name)
	if v.IsDir(name) {
		return filesys.ConfirmedDir(name), "", nil
	}
	return filesys.ConfirmedDir(path.Dir(name)), path.Base(name), nil
}

func (v view) ReadFile(name string) ([]byte, error) {
	f, name := v.top.File, inside(name)
	if IsKustomization(name) {
		at := slices.IndexFunc(v.top.Parts(), func(part *Kustomization) bool { return part.File.Path == name })
		if at < 0 {
			return nil, fs.ErrNotExist
		}
		return v.top.Parts()[at].modern()
	}
	file := f.Neighbour(name)
	switch isData := slices.Contains(v.top.data(), name); {
	case isData && (file == nil || strings.Contains(file.Text, "\x00")):
		return nil, nil
	case file == nil:
		return nil, fmt.Errorf("%s cannot be read", f.FromTop(name))
	case isData:
		return []byte(file.Text), nil
	}
	hasAnchor := strings.Contains(file.Text, "&") && anchor().MatchString(file.Text)
	if hasAnchor && isPastLimits(file) {
		return nil, fmt.Errorf("%s is past a limit", f.FromTop(name))
	}
	if !hasAnchor && strings.Contains(file.Text, schemaKey) && !v.top.patchesSchemas() {
		return []byte(withoutSchemas(file.Text)), nil
	}
	return []byte(file.Text), nil
}

const schemaKey = "openAPIV3Schema"

var anchor = lazy.Regexp(`&[\w-]+\s`)

// withoutSchemas empties the schemas in definitions of custom resources. They are most of many projects' text, the
// library is slow to copy them, and their own files' checks read them.
func withoutSchemas(text string) string {
	var kept strings.Builder
	depth := -1
	for line := range strings.Lines(text) {
		rest := strings.TrimLeft(line, " ")
		if depth >= 0 && (len(line)-len(rest) > depth || rest == "\n" || strings.HasPrefix(rest, "#")) {
			continue
		}
		depth = -1
		if rest == schemaKey+":\n" {
			depth, line = len(line)-len(rest), strings.TrimSuffix(line, "\n")+" {type: object}\n"
		}
		kept.WriteString(line)
	}
	return kept.String()
}

// patchesSchemas reports whether a build may need those schemas for a patch.
func (k *Kustomization) patchesSchemas() bool {
	return lint.Shared(k.File, "schemas patched in "+k.Dir, func() bool {
		names := slices.Concat(k.Files(Patch), k.Files(setting), k.Files(plugin))
		for _, part := range k.Parts() {
			names = append(names, part.File.Path)
		}
		return slices.ContainsFunc(names, func(name string) bool {
			file := k.File.Neighbour(name)
			return file != nil && strings.Contains(file.Text, schemaKey)
		})
	})
}

func (k *Kustomization) data() []string {
	return lint.Shared(k.File, "data of "+k.Dir, func() []string { return k.Files(data) })
}

func isPastLimits(file *lint.File) bool {
	return lint.Shared(file, "past limits "+file.Path, func() bool {
		yml.Parse(file, lint.Warning)
		return slices.ContainsFunc(file.Findings(), lint.Finding.Unchecked)
	})
}

// modern returns the kustomization without the deprecated fields, of which the library would print warnings.
// A variable is left in the text, where it counts as a placeholder.
func (k *Kustomization) modern() ([]byte, error) {
	s := k.spec
	var patches []types.Patch
	for _, patch := range s.PatchesStrategicMerge {
		if isInline(string(patch)) {
			patches = append(patches, types.Patch{Patch: string(patch)})
		} else {
			patches = append(patches, types.Patch{Path: string(patch)})
		}
	}
	s.Patches = append(patches, s.Patches...)
	if len(s.CommonLabels) > 0 {
		s.Labels = append(slices.Clip(s.Labels), types.Label{Pairs: s.CommonLabels, IncludeSelectors: true})
	}
	// These apply after the names and labels have changed, as a transformer does.
	var late []string
	for i, patch := range s.PatchesJson6902 {
		fields, err := json.Marshal(patch)
		if err != nil {
			return nil, err
		}
		late = append(late, fmt.Sprintf(`{"apiVersion": "builtin", "kind": "PatchTransformer", `+
			`"metadata": {"name": "patch-%d"}, %s`, i, fields[1:]))
	}
	s.Transformers = append(late, s.Transformers...)
	s.PatchesStrategicMerge, s.CommonLabels, s.PatchesJson6902, s.Vars = nil, nil, nil, nil
	s.BuildMetadata = []string{types.OriginAnnotations}
	return json.Marshal(s)
}

var (
	// within matches the library's way down to the kustomization that fails.
	within = lazy.Regexp(`(?s)^.*recursed accumulation of path '/([^']*)': `)
	detour = lazy.Regexp(`accumulating (resources|components): |accumulation err=|: must build at directory.*|` +
		"trouble configuring builtin \\w+ with config: `(?s:.*?)\n`: ")
	// quotation matches where the library quotes a file, which may be a Secret.
	quotation = lazy.Regexp(`(?s)(\[patch: "|\{"|map\[|\n|literal sources? |from \[[^\]]|cannot unmarshal !!\w+ ` +
		"`" + `).*`)
)

// explain returns a build's failure as a finding in the kustomization that it comes from.
func (k *Kustomization) explain(err error) []lint.Finding {
	cause, at := err.Error(), k
	if found := within().FindStringSubmatch(cause); found != nil {
		cause = cause[len(found[0]):]
		if inner := At(k.File, found[1]); inner != nil {
			at = inner
		}
	}
	cause = strings.ReplaceAll(detour().ReplaceAllString(cause, ""), "/"+at.Dir+"/", "")
	cause = strings.Trim(quotation().ReplaceAllString(cause, ""), ": ")
	line := 1
	if i := slices.IndexFunc(at.inputs, func(in input) bool { return strings.Contains(cause, in.written) }); i >= 0 {
		line = at.lineOf(at.inputs[i].written)
	} else if strings.Contains(cause, "patch") || strings.Contains(cause, "operation") {
		line = at.lineOf("patches")
	}
	file := at.File.Scratch(Name, at.File.Path, at.File.Text)
	message, hint := "kustomize cannot build this: "+task.Clip(cause, 400), "run kustomize build "+k.File.FromTop(k.Dir)
	if k.mayBeCompleted() {
		file.WarnBroken(line, "build", message, hint)
	} else {
		file.Error(line, "build", message, hint)
	}
	return file.Findings()
}

// mayBeCompleted reports whether something else may have its turn before the kustomization is built.
func (k *Kustomization) mayBeCompleted() bool {
	return k.IsBase() || slices.ContainsFunc(slices.Concat(k.Files(Resource), k.Files(Patch)), func(name string) bool {
		file := k.File.Neighbour(name)
		return file != nil && yml.IsTemplate(file.Text)
	})
}

// IsBase reports whether the kustomization is meant for others to build on.
func (k *Kustomization) IsBase() bool {
	isBase := func(dir string) bool { return path.Base(dir) == "base" || path.Base(dir) == "bases" }
	return len(Uses(k.File, k.Dir)) > 0 || isBase(k.Dir) || isBase(path.Dir(k.Dir)) ||
		k.File.Exists(path.Join(k.Dir, "../overlays"))
}
