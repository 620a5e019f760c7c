package kustomize

import (
	"fmt"
	"io/fs"
	"path"
	"slices"

	"temper/internal/lint"
)

// A Use is a kustomization that names some file or folder.
type Use struct {
	By   *Kustomization
	Role Role
}

// Uses returns the project's kustomizations that name a file or folder.
func Uses(f *lint.File, name string) []Use {
	return lint.SharedInProject(f, "uses by kustomizations", func(project *lint.Project) map[string][]Use {
		uses := map[string][]Use{}
		for _, file := range project.Paths {
			if !IsKustomization(file) {
				continue
			}
			if k := At(f, path.Dir(file)); k != nil {
				for _, in := range k.inputs {
					uses[in.path] = append(uses[in.path], Use{k, in.role})
				}
			}
		}
		return uses
	})[name]
}

// Parts returns the kustomization with all that it takes in, however deep, the outer ones first.
func (k *Kustomization) Parts() []*Kustomization {
	return lint.Shared(k.File, "parts of "+k.Dir, func() []*Kustomization {
		parts, seen := []*Kustomization{k}, map[string]bool{k.Dir: true}
		for i := 0; i < len(parts); i++ {
			for _, in := range parts[i].inputs {
				if in.role != Resource || seen[in.path] || !isFolder(k.File, in.path) {
					continue
				}
				seen[in.path] = true
				if part := At(k.File, in.path); part != nil {
					parts = append(parts, part)
				}
			}
		}
		return parts
	})
}

func isFolder(f *lint.File, name string) bool {
	return lint.Shared(f, "is folder "+name, func() bool {
		info, err := fs.Stat(f.FS(), name)
		return err == nil && info.IsDir()
	})
}

// Files returns those that its parts name in a role.
func (k *Kustomization) Files(role Role) (names []string) {
	for _, part := range k.Parts() {
		for _, in := range part.inputs {
			if in.role == role && !isFolder(k.File, in.path) {
				names = append(names, in.path)
			}
		}
	}
	return names
}

// isMissing reports whether kustomize would not find an input.
func (k *Kustomization) isMissing(in input) bool {
	return !k.File.Exists(in.path) || isFolder(k.File, in.path) && in.role == Resource && At(k.File, in.path) == nil
}

// Obstacle says why the kustomization cannot be built here, or is empty.
func (k *Kustomization) Obstacle() string {
	return lint.Shared(k.File, "obstacle to "+k.Dir, func() string {
		for _, part := range k.Parts() {
			lacks := func(in input) bool { return in.role != data && part.isMissing(in) }
			if name := k.File.FromTop(part.File.Path); part.foreign != "" {
				return name + " has " + part.foreign
			} else if part.invalid != nil || slices.ContainsFunc(part.inputs, lacks) {
				return name + " has errors"
			}
		}
		// The library's time grows with the square of the objects.
		const mostFiles = 3000
		if len(k.Files(Resource)) > mostFiles {
			return fmt.Sprintf("it takes in more than the limit of %d files", mostFiles)
		}
		return ""
	})
}

// outer returns the kustomization with all that take it in, however far out.
func (k *Kustomization) outer() []*Kustomization {
	outer, seen := []*Kustomization{k}, map[string]bool{k.Dir: true}
	for i := 0; i < len(outer); i++ {
		for _, use := range Uses(k.File, outer[i].Dir) {
			if !seen[use.By.Dir] && use.Role == Resource {
				outer, seen[use.By.Dir] = append(outer, use.By), true
			}
		}
	}
	return outer
}

// Tops returns the outermost kustomizations that take this one in and can be built. That may be itself.
func (k *Kustomization) Tops() []*Kustomization {
	isBuilt := func(one *Kustomization) bool { return one.Obstacle() == "" && !one.isComponent() }
	return slices.DeleteFunc(k.outer(), func(one *Kustomization) bool {
		// Of those that take each other in, each is a top, and fails to build.
		return !isBuilt(one) || slices.ContainsFunc(one.outer(), func(other *Kustomization) bool {
			return isBuilt(other) && !slices.Contains(one.Parts(), other)
		})
	})
}

// RenamesNamespaces reports whether the kustomization, or any that takes it in, gives a Namespace another name.
func (k *Kustomization) RenamesNamespaces() bool {
	return slices.ContainsFunc(k.outer(), func(one *Kustomization) bool { return one.spec.Namespace != "" })
}
