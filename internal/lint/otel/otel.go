// Package otel checks the syntax of the OpenTelemetry collector's configuration, and that its pipelines name
// components which it defines. The components' settings are for the collector itself.
package otel

import (
	"fmt"
	"io/fs"
	"path"
	"strings"

	"temper/internal/lazy"
	"temper/internal/lint"
	"temper/internal/lint/yml"
)

// substitution matches a value that the collector takes from its surroundings, and that has no default.
var substitution = lazy.Regexp(`(?:^|[^$])\$\{(?:(?:env:)?\w+\}|(?:file|https?):)`)

// Format returns the format of a collector's configuration.
func Format() lint.Format {
	return lint.Format{
		Name: "otel-collector", Extensions: yml.Extensions(), Check: check, Shallow: true,
		Recognises: func(f *lint.File) bool {
			return strings.Contains(f.Text, "pipelines:") && yml.HasKey(f.Text, "service") &&
				yml.HasKey(f.Text, "receivers", "exporters", "processors") && !yml.IsTemplate(f.Text)
		},
	}
}

func check(f *lint.File) {
	if substitution().MatchString(f.Text) {
		f.MarkTemplate()
	}
	documents, _ := yml.Parse(f, lint.Error)
	for _, root := range documents {
		checkNames(f, root, root.Get("service"), "extensions")
		for _, pipeline := range root.Entries("service", "pipelines") {
			for _, section := range []string{"receivers", "processors", "exporters"} {
				checkNames(f, root, pipeline.Value, section)
			}
		}
	}
}

// checkNames checks the components of a section that the service or one of its pipelines lists.
func checkNames(f *lint.File, root, user *yml.Node, section string) {
	for _, item := range user.List(section) {
		name := item.Text()
		if root.Get(section, name) != nil || root.Get("connectors", name) != nil || strings.Contains(name, "${") {
			continue
		}
		// The collector merges its files, so this may be a part that it cannot read alone.
		f.MarkTemplate()
		if defined := definedBeside(f); !defined[section+" "+name] && !defined["connectors "+name] {
			f.WarnBroken(item.Line, "undefined", fmt.Sprintf("%q is not among the %s", name, section),
				f.Suggest(name, root.Get(section).Keys(), "define it, unless a file elsewhere does"))
		}
	}
}

// definedBeside returns the components of all YAML files in a file's folder, each after the name of its section.
func definedBeside(f *lint.File) map[string]bool {
	dir := path.Dir(f.Path)
	return lint.Shared(f, "collector components "+dir, func() map[string]bool {
		defined := map[string]bool{}
		entries, _ := fs.ReadDir(f.FS(), dir)
		for _, entry := range entries {
			if !lint.HasSuffix(entry.Name(), yml.Extensions()...) {
				continue
			}
			for _, section := range yml.Neighbour(f, path.Join(dir, entry.Name())).Entries() {
				for name := range section.Value.Keys() {
					defined[section.Key+" "+name] = true
				}
			}
		}
		return defined
	})
}
