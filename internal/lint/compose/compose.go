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
	serviceKey   = lazy.Regexp(`[\s{](image|build):`)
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
	return isDefault(f.Path) && !listsSeveral(f, "devcontainer.json")
}

// mayBeMerged reports whether a setting, or a Dev Container, may have the file read together with any other.
func mayBeMerged(f *lint.File) bool {
	return path.Dir(f.Tail()) == ".devcontainer" || slices.ContainsFunc([]string{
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
		// Another tool's file may be named after Compose, and then has nothing like a service.
		isStranger := len(root.Entries()) > 3 && root.Given("services include") == nil &&
			!serviceKey().MatchString(f.Text)
		f.Doubt(func() { schema().Check(f, root, "project", "the file") },
			func(lint.Finding) bool { return isStranger })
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
		if len(documents) == 1 {
			checkProject(f, root)
		}
	}
}
