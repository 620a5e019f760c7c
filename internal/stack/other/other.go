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
			{Name: "C", Extensions: []string{".c"}},
			{Name: "C#", Extensions: []string{".cs"}},
			{Name: "C++", Extensions: []string{".cc", ".cpp", ".cxx"}},
			{Name: "Dart", Extensions: []string{".dart"}},
			{Name: "Elixir", Extensions: []string{".ex", ".exs"}},
			{Name: "PHP", Extensions: []string{".php"}},
			{Name: "Ruby", Extensions: []string{".rb"}},
			{Name: "Swift", Extensions: []string{".swift"}},
		},
		Sources: []string{".c", ".h", ".cc", ".cpp", ".cs", ".ex", ".exs", ".lua", ".php", ".pl", ".rb", ".swift"},
		Scripts: []string{".php", ".pl", ".rb"},
		Variables: []string{
			"CC", "CXX", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "CPATH", "LIBRARY_PATH", "PKG_CONFIG_PATH",
			"SDKROOT", "DEVELOPER_DIR", "DOTNET_ROOT", "GEM_HOME", "GEM_PATH", "RBENV_ROOT",
		},
		Setup: stack.Setup{
			Inputs:      []string{"Gemfile", "composer.json"},
			Compiles:    func(commands, _ []string) bool { return stack.AnyWord(commands, "cmake", "cc", "gcc") },
			Toolchain:   []string{"cc"},
			BuildCaches: map[string]string{"CCACHE_DIR": "ccache"},
		},
		Guards: stack.Guards{
			Files:    []string{"*.t", "*_spec.rb"},
			Settings: []string{"phpunit.xml*", ".rspec"},
		},
		Calls: stack.Calls{
			Interpreters: []string{"lua", "perl", "php", "ruby"},
			ProgramFiles: map[string][]string{
				"just": {"justfile", ".justfile"}, "rake": {"rakefile"}, "task": {"taskfile.y*ml"},
			},
		},
		Sandbox: registry.Ecosystem{
			Hosts:      []string{"rubygems.org", "index.rubygems.org"},
			Caches:     []string{".nuget/packages"},
			Toolchains: []string{".rbenv"},
			PathVariables: []string{
				"CPATH", "LIBRARY_PATH", "PKG_CONFIG_PATH", "DOTNET_ROOT", "GEM_HOME", "GEM_PATH", "RBENV_ROOT",
			},
			Translate: func(s *registry.Settings) { s.Unset("CCACHE_DIR") },
		},
	}
}
