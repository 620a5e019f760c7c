package gitlab

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"temper/internal/lint"
	"temper/internal/lint/yml"
)

// withIncludes returns a pipeline with the keys of the repository's files that it includes, and whether that is all
// that it includes.
func withIncludes(f *lint.File, root *yml.Node) (merged *yml.Node, whole bool) {
	merged, whole = &yml.Node{Kind: yml.Map, Line: root.Line}, true
	seen, defined := map[string]bool{f.Path: true}, map[string]bool{}
	for files := []*yml.Node{root}; len(files) > 0; files = files[1:] {
		for _, pair := range files[0].Entries() {
			if !defined[pair.Key] {
				merged.Pairs, defined[pair.Key] = append(merged.Pairs, pair), true
			}
		}
		for _, include := range files[0].OneOrMore("include") {
			written := cmp.Or(include.Text("local"), include.Text())
			if written == "" || strings.ContainsAny(written, ":$") || include.Has("inputs") {
				whole = false
				continue
			}
			names := matching(f, path.Join(path.Dir(f.Path), written))
			if len(names) == 0 && files[0] == root {
				f.Dangling(include.Line, true, "there is no "+written+" to include", "add it, or mend the path")
			}
			for _, name := range names {
				if !seen[name] {
					included := yml.Neighbour(f, name)
					files, seen[name] = append(files, included), true
					whole = whole && included != nil && !included.Has("spec")
				}
			}
		}
	}
	return merged, whole
}

// matching returns the files that a path or a pattern names. To GitLab, ** also crosses folders within a name.
func matching(f *lint.File, pattern string) []string {
	if f.Exists(pattern) {
		return []string{pattern}
	}
	pattern = strings.ReplaceAll(pattern, "**.", "**/*.")
	return slices.DeleteFunc(slices.Clone(f.Project().Paths), func(name string) bool {
		return !doublestar.MatchUnvalidated(pattern, name)
	})
}
