// Package compose lints Compose files against the Compose specification, and checks what their parts refer to.
package compose

import (
	_ "embed"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"temper/internal/lazy"
	"temper/internal/lint"
	"temper/internal/lint/shape"
	"temper/internal/lint/yml"
)

//go:generate go run ../shape/derive
//go:embed derived.shape
var derived string

var (
	schema = sync.OnceValue(func() *shape.Schema {
		rules := map[string]shape.Rule{"service": checkService, "healthcheck": checkHealth}
		return shape.New(shape.Dialect{Rules: rules, Opaque: isOpaque}, derived)
	})
	fileName     = lazy.Regexp(`^(docker-compose([._-].*)?|compose(\..*)?)\.ya?ml$`)
	serviceLine  = lazy.Regexp(`(?m)^services:.*\n(\s*(#.*)?\n)* +[\w.-]+:\s*\n(\s.*\n|\n)*? +(image|build):`)
	severalFiles = lazy.Regexp(
		`(?m)"dockerComposeFile"\s*:\s*\[[^\]]*\.ya?ml"[^\]]*\.ya?ml"|^COMPOSE_FILE=.*\.ya?ml[:;]`)
	resourceName  = lazy.Regexp(`^[a-zA-Z0-9._-]+$`)
	interpolation = lazy.Regexp(`\$\$|\$\{\w+(\}|:?[-?+][^}]*\})|\$\{`)
)

// Format returns the format of Compose files.
func Format() lint.Format {
	return lint.Format{
		Name: "docker-compose",
		Named: func(name string) bool {
			return strings.Contains(name, "compose") && fileName().MatchString(path.Base(name)) &&
				!slices.Contains([]string{"tasks", "templates", "handlers"}, path.Base(path.Dir(name)))
		},
		Extensions: yml.Extensions(),
		Recognises: func(f *lint.File) bool {
			return yml.HasKey(f.Text, "services") &&
				!yml.HasKey(f.Text, "apiVersion", "stages", "pipeline", "steps", "parameters") &&
				strings.Contains(f.Tail(), "compose") && serviceLine().MatchString(f.Text) && !yml.IsTemplate(f.Text)
		},
		Check: check,
	}
}

// isOpaque reports a value that a variable or an override decides.
func isOpaque(n *yml.Node) bool {
	return n.Tag == "!reset" || n.Kind == yml.String && strings.HasPrefix(n.Value, "$")
}

// isWhole reports whether the file is one that Compose reads by itself. Any other may be laid over that one.
func isWhole(f *lint.File) bool {
	return slices.Contains([]string{"compose", "docker-compose"},
		strings.TrimSuffix(path.Base(f.Path), path.Ext(f.Path))) &&
		!listsSeveral(f, "devcontainer.json")
}

// mayBeMerged reports whether Compose, or a Dev Container, may read the file together with another.
func mayBeMerged(f *lint.File) bool {
	return path.Dir(f.Tail()) == ".devcontainer" || slices.ContainsFunc(yml.Extensions(), func(extension string) bool {
		return f.Exists(strings.TrimSuffix(f.Path, path.Ext(f.Path)) + ".override" + extension)
	}) || slices.ContainsFunc([]string{
		".devcontainer.json", ".devcontainer/devcontainer.json", "../devcontainer.json", ".env",
	}, func(name string) bool {
		return listsSeveral(f, name)
	})
}

// listsSeveral reports whether a file near this one names several Compose files to merge.
func listsSeveral(f *lint.File, name string) bool {
	other := f.Neighbour(path.Join(path.Dir(f.Path), name))
	return other != nil && severalFiles().MatchString(other.Text)
}

func check(f *lint.File) {
	if yml.IsTemplate(f.Text) && strings.Contains(f.Text, "{%") {
		return
	}
	documents, ok := yml.Parse(f, lint.Error)
	if ok && len(documents) == 0 && isWhole(f) {
		shape.Missing(f, nil, "the file", "services")
	}
	for _, root := range documents {
		schema().Check(f, root, "project", "the file")
		root.Walk(func(n *yml.Node) {
			if strings.Contains(n.Value, "${") && slices.Contains(interpolation().FindAllString(n.Value, -1), "${") {
				shape.Invalid(f, n, "valid interpolation", "write ${NAME} or ${NAME:-default}, or $$ for a dollar sign")
			}
		})
		for _, section := range []string{"services", "volumes", "secrets", "configs"} {
			for _, pair := range root.Entries(section) {
				if !resourceName().MatchString(pair.Key) {
					f.Error(pair.Line, "invalid-value", fmt.Sprintf("%q is not a valid name", pair.Key),
						"use letters, digits, dots, dashes and underscores")
				}
			}
		}
		if root.Has("version") {
			f.Warn(root.At("version"), "obsolete", "version is obsolete, and is ignored", "remove it")
		}
		if len(documents) == 1 && isWhole(f) && !root.Has("include") {
			p := project{f, root, lint.Error}
			if mayBeMerged(f) {
				p.severity = lint.Warning
			}
			p.check()
		}
	}
}

// A project is a file that should define all that it uses.
type project struct {
	file *lint.File
	root *yml.Node
	// severity is a warning where an override file may supply what is missing.
	severity lint.Severity
}

func (p project) check() {
	for _, pair := range p.root.Entries("services") {
		service := pair.Value
		if service.Is(yml.Map) && len(service.Given("image build extends provider")) == 0 {
			p.file.Report(p.severity, pair.Line, "missing-field", "the service "+pair.Key+" needs image or build",
				"add one of them")
		}
		for section, field := range map[string]string{
			"services": "depends_on", "networks": "networks", "secrets": "secrets", "configs": "configs",
			"models": "models",
		} {
			for _, used := range names(service.Get(field)) {
				if used.Value.Text("required") != "false" && (section != "networks" || used.Key != "default") {
					p.need(section, used.Key, used.Line)
				}
			}
		}
		for _, link := range service.List("links") {
			name, _, _ := strings.Cut(link.Value, ":")
			p.need("services", name, link.Line)
		}
		if name, ok := strings.CutPrefix(service.Text("network_mode"), "service:"); ok {
			p.need("services", name, service.At("network_mode"))
		}
		if !service.Has("extends", "file") {
			p.need("services", service.Text("extends")+service.Text("extends", "service"), service.At("extends"))
		}
		for _, volume := range service.List("volumes") {
			if source, _, ok := strings.Cut(volume.Value, ":"); ok &&
				len(source) > 1 && !strings.ContainsAny(source[:1], `./~\`) {
				p.need("volumes", source, volume.Line)
			} else if volume.Text("type") == "volume" {
				p.need("volumes", volume.Text("source"), volume.Line)
			}
		}
	}
	for section, sources := range map[string]string{
		"secrets": "file environment", "configs": "file environment content",
	} {
		for _, pair := range p.root.Entries(section) {
			if len(pair.Value.Given("external driver")) == 0 && pair.Value.Get("content") == nil {
				shape.ExactlyOne(p.file, pair.Value, pair.Key, sources)
			}
		}
	}
	services := p.root.Get("services")
	if cycle := shape.Cycle(slices.Collect(services.Keys()), func(name string) (needs []string) {
		for _, used := range names(services.Get(name, "depends_on")) {
			needs = append(needs, used.Key)
		}
		return needs
	}); cycle != nil {
		p.file.Error(services.At(cycle[0], "depends_on"), "cycle",
			"services depend on each other: "+strings.Join(cycle, " -> "), "remove one of the dependencies")
	}
}

// names reads a mapping by name, a list of names, or a list of mappings that have a source.
func names(n *yml.Node) []yml.Pair {
	pairs := slices.Clone(n.Entries())
	for _, item := range n.List() {
		pairs = append(pairs, yml.Pair{Key: item.Text() + item.Text("source"), Line: item.Line})
	}
	return pairs
}

func (p project) need(section, name string, line int) {
	if name != "" && !strings.Contains(name, "$") && p.root.Get(section, name) == nil {
		p.file.Report(p.severity, line, "undefined", fmt.Sprintf("%q is not among the file's %s", name, section),
			p.file.Suggest(name, p.root.Get(section).Keys(), "define it under the top-level "+section))
	}
}
