// Package other is the little that Temper knows of the languages and tools for which it finds no check: enough to
// name them in a survey, to run them in a sandbox, and to tell their tests from their code.
//
// A language that gets a package of its own may take its entries from here. It need not, as none counts twice.
package other

import (
	"temper/internal/stack"
	"temper/internal/stack/registry"
)

// Stack returns one for all of them.
func Stack() stack.Stack {
	return stack.Stack{
		Languages: []stack.Language{
			{Name: "C#", Extensions: []string{".cs"}},
			{Name: "Dart", Extensions: []string{".dart"}},
			{Name: "Elixir", Extensions: []string{".ex", ".exs"}},
			{Name: "Swift", Extensions: []string{".swift"}},
		},
		Sources:   []string{".cs", ".ex", ".exs", ".lua", ".pl", ".swift"},
		Scripts:   []string{".pl"},
		Variables: []string{"DOTNET_ROOT"},
		Guards:    stack.Guards{Files: []string{"*.t"}},
		Calls: stack.Calls{
			Interpreters: []string{"lua", "perl"},
			ProgramFiles: map[string][]string{"just": {"justfile", ".justfile"}, "task": {"taskfile.y*ml"}},
		},
		Sandbox: registry.Ecosystem{Caches: []string{".nuget/packages"}, PathVariables: []string{"DOTNET_ROOT"}},
	}
}
