// Package helm lints charts: their metadata, their templates' syntax, what those refer to, and what Helm makes of them.
package helm

import (
	"cmp"
	"path"
	"strings"
	"sync"

	"temper/internal/lazy"
	"temper/internal/lint"
	"temper/internal/lint/shape"
	"temper/internal/lint/yml"
)

const chartShape = `
Chart = {
  apiVersion!: "v1" | "v2" | "v3"  name!: string  version!: Version  appVersion: string  description: text  ` +
	`kubeVersion: text
  type: "application" | "library"  keywords: [text]  sources: [text]  home: text  icon: text  deprecated: bool  ` +
	`annotations: {*: text}
  maintainers: [{ name!: text  *: any }]  dependencies: [{ name!: text  *: any }]  *: any }
Version = string
Values = {*: any}
`

var (
	version = lazy.Regexp(`^v?\d+(\.\d+){0,2}(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.-]+)?$`)
	schema  = sync.OnceValue(func() *shape.Schema {
		rules := map[string]shape.Rule{"Version": shape.Matching(version, "a version", "write it like 0.1.0")}
		return shape.New(shape.Dialect{Rules: rules, NullIsAbsent: true, OldBools: true}, chartShape)
	})
)

// Format returns the format of a chart's files.
func Format() lint.Format {
	return lint.Format{
		Name:       "helm",
		Named:      func(name string) bool { return path.Base(name) == "Chart.yaml" },
		Extensions: append(yml.Extensions(), ".tpl", "NOTES.txt"),
		Recognises: func(f *lint.File) bool {
			return templateOf(f) != "" || valuesOf(f) != ""
		},
		Check: check, CheckRendering: checkRendering,
	}
}

// templateOf returns the folder of the chart whose template the file is, or "".
func templateOf(f *lint.File) string {
	for dir := path.Dir(f.Path); dir != "."; dir = path.Dir(dir) {
		if chart := path.Dir(dir); path.Base(dir) == "templates" && f.Exists(path.Join(chart, "Chart.yaml")) {
			return chart
		}
	}
	return ""
}

// outermost returns the chart that a chart is rendered as a part of, which may be itself.
func outermost(f *lint.File, chart string) string {
	for path.Base(path.Dir(chart)) == "charts" && f.Exists(path.Join(chart, "../../Chart.yaml")) {
		chart = path.Join(chart, "../..")
	}
	return chart
}

func check(f *lint.File) {
	if chart := cmp.Or(templateOf(f), valuesOf(f)); chart != "" {
		f.MarkPartOf(outermost(f, chart))
	} else if path.Base(f.Path) == "Chart.yaml" {
		f.MarkPartOf(outermost(f, path.Dir(f.Path)))
	}
	// Only Helm can tell what a template makes of its values.
	if path.Base(f.Path) != "Chart.yaml" && (templateOf(f) == "" || strings.Contains(f.Text, "{{")) {
		f.MarkGap(1, f.Text, "")
	}
	if chart := templateOf(f); chart != "" || strings.HasPrefix(f.Tail(), "templates/") {
		checkTemplate(f, chart)
		return
	}
	documents, ok := yml.Parse(f, lint.Warning)
	switch isChart := path.Base(f.Path) == "Chart.yaml"; {
	case len(documents) > 0 && isChart:
		schema().Check(f, documents[0], "Chart", "the chart")
	case len(documents) > 0:
		schema().Check(f, documents[0], "Values", "the values")
		if chart := valuesOf(f); chart != "" {
			checkValues(f, chart, documents[0])
		}
	case ok && isChart:
		shape.Missing(f, nil, "the chart", "apiVersion, name and version")
	}
}
