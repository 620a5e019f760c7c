package helm

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"temper/internal/lazy"
	"temper/internal/lint"
	"temper/internal/lint/yml"
)

// valuesOf returns the folder of the chart that the file has values for, or "".
func valuesOf(f *lint.File) string {
	dir := path.Dir(f.Path)
	if !strings.Contains(f.Tail(), "values") || !lint.HasSuffix(f.Path, yml.Extensions()...) {
		return ""
	}
	chart := dir
	if path.Base(dir) == "ci" || path.Base(dir) == "values" {
		chart = path.Dir(dir)
	} else if !strings.Contains(path.Base(f.Path), "values") {
		return ""
	}
	// Only the chart's own values are sure to be plain YAML.
	if !f.Exists(path.Join(chart, "Chart.yaml")) ||
		f.Path != path.Join(chart, "values.yaml") && yml.IsTemplate(f.Text) {
		return ""
	}
	return chart
}

var (
	valuePath = lazy.Regexp(`\.Values((?:\.\w+)*)`)
	action    = lazy.Regexp(`(?s)\{\{.*?\}\}`)
	word      = lazy.Regexp(`[\w-]+`)
)

// A reading is what a chart's templates may read of its values.
type reading struct {
	// whole has the paths that they use as they are, such as .image.tag, and words all words in their actions.
	whole, words map[string]bool
}

func readingOf(f *lint.File, chart string) reading {
	return lint.Shared(f, "reading "+chart, func() reading {
		r := reading{map[string]bool{}, map[string]bool{}}
		_ = fs.WalkDir(f.FS(), chart, func(name string, _ fs.DirEntry, _ error) error {
			file := f.Neighbour(name)
			if file == nil || !strings.Contains(file.Text, "{{") {
				return nil
			}
			for _, found := range valuePath().FindAllStringSubmatch(file.Text, -1) {
				r.whole[found[1]] = true
			}
			for _, found := range word().FindAllString(strings.Join(action().FindAllString(file.Text, -1), ""), -1) {
				r.words[found] = true
			}
			return nil
		})
		return r
	})
}

// checkValues warns of the values that no template reads, which Helm passes over in silence.
func checkValues(f *lint.File, chart string, values *yml.Node) {
	metadata := yml.Neighbour(f, path.Join(chart, "Chart.yaml"))
	others := map[string]bool{"global": true, "tags": true}
	for _, dependency := range metadata.List("dependencies") {
		for _, name := range []string{dependency.Text("name"), dependency.Text("alias")} {
			others[name] = true
			archives, _ := fs.Glob(f.FS(), path.Join(chart, "charts", dependency.Text("name")+"*"))
			if given := values.Get(name); given != nil && len(archives) == 0 &&
				!strings.HasPrefix(dependency.Text("repository"), "file://") {
				f.MarkGap(given.Line, given.Digest(), "the dependency "+name+"; run helm dependency build")
			}
		}
	}
	if !chartAt(f, chart).whole {
		return
	}
	r := readingOf(f, chart)
	lines := strings.Split(f.Text, "\n")
	var visit func(n *yml.Node, at string)
	visit = func(n *yml.Node, at string) {
		for _, pair := range n.Entries() {
			switch key := at + "." + pair.Key; {
			case r.whole[at] || r.whole[key] || at == "" && others[pair.Key] ||
				strings.Contains(lines[pair.Line-1], "&"):
			case r.words[pair.Key]:
				visit(pair.Value, key)
			default:
				f.WarnBroken(pair.Line, "unused", fmt.Sprintf("no template of the chart reads %s", key[1:]),
					f.Suggest(pair.Key, slices.Values(slices.Sorted(maps.Keys(r.words))),
						"use it in one, or remove it"))
			}
		}
	}
	// A template may read a whole file of values for another chart.
	isOwn := !r.words["Files"] || path.Dir(f.Path) != chart || strings.HasPrefix(path.Base(f.Path), "values")
	if len(r.words) > 0 && isOwn {
		visit(values, "")
	}
}

// guard matches what tests a value, or makes up for one that is not set.
var guard = lazy.Regexp(
	`\b(if|with|range|default|required|coalesce|empty|ternary|or|and|include|merge\w*|concat)\b|:=|/\*`)

// checkSet warns of a value that a template writes out untested, and that is not among those beside it.
func checkSet(f *lint.File, dir string) {
	values, actions := chartAt(f, dir).values, action().FindAllStringIndex(f.Text, -1)
	var tested strings.Builder
	for _, at := range actions {
		if guard().MatchString(f.Text[at[0]:at[1]]) {
			tested.WriteString(f.Text[at[0]:at[1]])
		}
	}
	for _, at := range actions {
		for _, found := range valuePath().FindAllStringSubmatch(f.Text[at[0]:at[1]], -1) {
			keys := strings.Split(found[1], ".")[1:]
			if len(keys) == 0 || keys[0] == "global" || values.Get(keys...) != nil {
				continue
			}
			name, siblings := keys[len(keys)-1], values.Get(keys[:len(keys)-1]...)
			if len(siblings.Entries()) > 0 && !strings.Contains(tested.String(), found[0]) &&
				!strings.Contains(otherValues(f, dir), name+":") {
				f.Dangling(1+strings.Count(f.Text[:at[0]], "\n"), true, found[0]+" is not set, so it is empty",
					f.Suggest(name, siblings.Keys(), "add it to values.yaml"))
			}
		}
	}
}

var comment = lazy.Regexp(`#.*`)

// otherValues returns the text of a chart's further files of values, and the comments in its own.
func otherValues(f *lint.File, dir string) string {
	return lint.Shared(f, "other values "+dir, func() string {
		var texts []string
		names, _ := fs.Glob(f.FS(), path.Join(dir, "*values*"))
		for _, name := range names {
			if file := f.Neighbour(name); file != nil && path.Base(name) == "values.yaml" {
				texts = append(texts, comment().FindAllString(file.Text, -1)...)
			} else if file != nil {
				texts = append(texts, file.Text)
			}
		}
		return strings.Join(texts, "\n")
	})
}
