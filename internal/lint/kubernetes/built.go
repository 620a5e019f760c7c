package kubernetes

import (
	"path"
	"slices"

	"temper/internal/lint"
	"temper/internal/lint/kustomize"
	"temper/internal/lint/yml"
)

// Kustomizations returns the format of kustomizations, which are judged by what they build.
func Kustomizations() lint.Format {
	return lint.Format{
		Name: kustomize.Name, Named: kustomize.IsKustomization,
		Check: func(f *lint.File) {
			if k := kustomize.Check(f); len(checkBuilds(f, k)) == 0 {
				f.MarkGap(1, f.Text, needsBuild(k))
			}
		},
	}
}

func needsBuild(k *kustomize.Kustomization) string {
	if k.Obstacle() != "" {
		return "a check of yours that runs kustomize build, since " + k.Obstacle()
	}
	return "a kustomization that takes it in and builds"
}

// checkBuilds checks all that a kustomization is built into, and returns the faults of each build that succeeds.
func checkBuilds(f *lint.File, k *kustomize.Kustomization) []faults {
	return lint.Shared(f, "builds with "+k.File.Path, func() (builds []faults) {
		for _, top := range k.Tops() {
			found := lint.Shared(f, "checked build of "+top.Dir, func() faults { return checkBuild(top) })
			if found != nil {
				builds = append(builds, found)
			}
		}
		return builds
	})
}

// faults holds the messages of findings.
type faults map[string]bool

func faultsOf(findings []lint.Finding) faults {
	messages := faults{}
	for _, finding := range findings {
		messages[finding.Message] = true
	}
	return messages
}

// checkBuild returns nil if the kustomization does not build.
func checkBuild(k *kustomize.Kustomization) faults {
	built := k.Build()
	if built.Failure != nil {
		k.File.Publish(built.Failure...)
		return nil
	}
	patches, marks := k.Files(kustomize.Patch), k.File.Scratch(Name, k.File.Path, "")
	for _, part := range k.Parts() {
		patches = append(patches, part.File.Path)
	}
	own := map[string]bool{}
	for _, name := range k.Inputs() {
		own[name] = true
		marks.MarkTaken(name)
	}
	findings := Rendering{
		Text: built.Text, Of: k.File.Path, Own: own,
		Sources: func(index, _ int) []string { return append([]string{built.Origins[index]}, patches...) },
	}.Check(k.File)
	for i, finding := range findings {
		if finding.Severity == lint.Error && k.IsBase() && isIncomplete(finding) {
			findings[i].Severity, findings[i].Broken = lint.Warning, true
		}
	}
	found := faultsOf(findings)
	// A file's own check has reported what was wrong before the build.
	k.File.Publish(slices.DeleteFunc(append(findings, marks.Findings()...), func(finding lint.Finding) bool {
		return finding.IsFault() && !isIncomplete(finding) && own[finding.Path] && hasAlone(k.File, finding)
	})...)
	return found
}

// hasAlone reports whether a file has a finding also by itself.
func hasAlone(f *lint.File, finding lint.Finding) bool {
	isResource := func(use kustomize.Use) bool { return use.Role == kustomize.Resource }
	return slices.ContainsFunc(kustomize.Uses(f, finding.Path), isResource) &&
		lint.Shared(f, "alone "+finding.Path, func() faults {
			alone := f.Scratch(Name, finding.Path, f.Neighbour(finding.Path).Text)
			CheckObjects(alone)
			return faultsOf(alone.Findings())
		})[finding.Message]
}

// checkKustomized checks a file that kustomizations name.
func checkKustomized(f *lint.File, objects []*yml.Node, uses []kustomize.Use) {
	var builds []faults
	isResource := false
	for _, use := range uses {
		builds, isResource = append(builds, checkBuilds(f, use.By)...), isResource || use.Role == kustomize.Resource
	}
	built := len(builds) > 0
	if !built {
		f.MarkGap(1, f.Text, needsBuild(uses[0].By))
	}
	if !isResource {
		return
	}
	if built {
		f.Suppress(incomplete)
	} else {
		imitateKustomize(f, objects)
	}
	renames := slices.ContainsFunc(uses, func(use kustomize.Use) bool { return use.By.RenamesNamespaces() })
	for _, object := range objects {
		if renames && object.Text("kind") == "Namespace" {
			object.Put(kustomized(object, "renamed"), "metadata", "name")
		}
		// A base may hold a stand-in for a value that every overlay replaces.
		f.Doubt(func() { checkObject(f, object) }, func(finding lint.Finding) bool {
			return built && isOfValue(finding) &&
				!slices.ContainsFunc(builds, func(found faults) bool { return found[finding.Message] })
		})
	}
}

func isOfValue(finding lint.Finding) bool {
	return lint.HasSuffix(finding.Rule, "/invalid-value", "/wrong-type")
}

// kustomized returns a value that kustomize puts into an object. Whether it is valid is no fault of that file.
func kustomized(object *yml.Node, value string) *yml.Node {
	return &yml.Node{Kind: yml.String, Line: object.Line, Value: value, Tag: "!kustomized"}
}

// checkListed warns of a manifest that stands among a kustomization's files, and is never applied.
func checkListed(f *lint.File) {
	dir := path.Dir(f.Path)
	for _, above := range f.Above() {
		k := kustomize.At(f, above)
		if k == nil {
			continue
		}
		isSibling := func(name string) bool { return path.Dir(name) == dir }
		if !k.IsRead() {
			f.Downgrade(incomplete)
		} else if above == dir || slices.ContainsFunc(k.Inputs(), isSibling) {
			f.WarnBroken(1, "unlisted", "no kustomization lists this file, so it is never applied",
				"add it to "+f.FromTop(k.File.Path))
		}
		return
	}
}
