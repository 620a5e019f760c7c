// Package ruby is what Temper knows of Ruby.
package ruby

import (
	"cmp"
	_ "embed"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/lazy"
	"temper/internal/stack"
	"temper/internal/stack/registry"
	"temper/internal/stack/report"
	"temper/internal/task"
)

const gemfile = "Gemfile"

//go:embed shim.rb
var shim []byte

// Stack returns that of Ruby, with Bundler, RSpec, minitest and test-unit.
func Stack() stack.Stack {
	paths := []string{"GEM_HOME", "GEM_PATH", "RBENV_ROOT"}
	return stack.Stack{
		BuildTools: []stack.BuildTool{{
			Manifests: []string{gemfile, "Rakefile", ".rspec"},
			Check:     check,
			Commands: slices.Concat([]string{"ruby", "rspec", "rake test", "bin/rails test"},
				stack.Subcommands("bundle", "install", "add", "exec rspec", "exec rake test", "exec rubocop")),
			WithSubcommands: []string{"bundle", "rake"},
		}},
		Languages: []stack.Language{{Name: "Ruby", Extensions: []string{".rb"}, Manifest: gemfile}},
		Sources:   []string{".rb"},
		Scripts:   []string{".rb"},
		Variables: append([]string{"RBENV_VERSION"}, paths...),
		Setup: stack.Setup{
			Install:     install,
			Inputs:      []string{gemfile, "*.gemspec", ".ruby-version"},
			Toolchain:   []string{"ruby"},
			SearchPaths: []string{"RUBYLIB"},
		},
		Output: stack.Output{Litter: []string{".rspec_status"}},
		CI: stack.CI{
			SetsUp:    []string{"bundle install", "bundle config", "gem install", "gem update"},
			Lints:     []string{"rubocop", "standardrb", "srb tc", "steep check", "rake rubocop", "rake standard"},
			Tests:     []string{"rspec", "rake test*", "rake spec*", "rails test*"},
			Publishes: []string{"gem push", "rake release*"},
			Launchers: []string{"bundle exec"},
		},
		Reports: report.Format{
			Instrument: instrument, Files: []string{"RSpec.*", "minitest.*", "test-unit.*"}, ReadFile: report.ReadJUnit,
		},
		Obstacles: stack.Obstacles{
			NothingToRun:   []string{"Don't know how to build task", "No Rakefile found"},
			MissingProgram: []string{`^bundler: command not found: (\S+)`},
			Providers:      map[string]string{"bundle": "Bundler", "ruby": "Ruby"},
		},
		Syntaxes: syntaxes(),
		Guards: stack.Guards{
			Files:    []string{"*_spec.rb"},
			Settings: []string{".rspec", ".rubocop*.yml", ".standard.yml", ".simplecov"},
			Tripwires: stack.Tripwires{
				ChangesAssertions: []string{`module +(?:Minitest::Assertions|RSpec::(?:Matchers|Expectations))\b`},
				DetectsTests:      []string{`defined\?\(? *(?:::)?(?:RSpec|Minitest)\b`},
				AlwaysEqual:       []string{`def ==\([^)]*\)[\s;=]*true\b`},
			},
		},
		Calls: stack.Calls{
			Interpreters: []string{"ruby"},
			ProgramFiles: map[string][]string{"rake": {"rakefile"}},
		},
		Sandbox: registry.Ecosystem{
			Hosts:         []string{"rubygems.org", "index.rubygems.org"},
			Toolchains:    []string{".rbenv", ".rubies", ".gem/ruby", ".local/share/gem/ruby"},
			PathVariables: paths,
			Translate: func(s *registry.Settings) {
				// GEM_HOME is often the folder that has the key for publishing.
				s.Withhold(s.InHome(".gem/credentials"), s.InData("gem/credentials"),
					filepath.Join(cmp.Or(s.Env["RBENV_ROOT"], s.InHome(".rbenv")), "vars"))
			},
		},
	}
}

var definesTestTask = lazy.Regexp(`TestTask|task\(? *(?::test\b|test:)`)

func check(p stack.Project) string {
	has := func(folder, pattern string) bool {
		return slices.ContainsFunc(p.Files.Paths(), func(file string) bool {
			return task.Holds(filepath.Join(p.Dir, folder), file) && stack.MatchAny(filepath.Base(file), pattern)
		})
	}
	bundled := ""
	if p.Has(gemfile) {
		bundled = "bundle exec "
	}
	switch {
	case definesTestTask().MatchString(p.Read("Rakefile")) && !p.Has(".rspec"):
		return bundled + "rake test"
	case has("spec", "*_spec.rb"):
		return bundled + "rspec"
	case p.Has("bin/rails") && has("test", "*_test.rb"):
		return "bin/rails test"
	}
	return ""
}

// install takes the user's gems if they will do. Else all go into the checkout, as the user's cannot be added to.
func install(p stack.Project) []stack.Step {
	if !p.Has(gemfile) {
		return nil
	}
	const script = "bundle check >/dev/null || { bundle config set --local path vendor/bundle && bundle install; }"
	return []stack.Step{{Name: "bundle install", Script: script, Dir: p.Dir}}
}

// instrument has every Ruby process load the shim. RUBYOPT cannot hold a path with a space, so that goes in RUBYLIB.
func instrument(check *report.Check) error {
	check.Added["RUBYLIB"] = strings.TrimPrefix(check.Env["RUBYLIB"]+":"+check.Dir, ":")
	check.Added["RUBYOPT"] = strings.TrimSpace(check.Env["RUBYOPT"] + " -rtemper_shim")
	check.Added["TEMPER_RUBY_REPORTS"] = check.Dir
	return os.WriteFile(filepath.Join(check.Dir, "temper_shim.rb"), shim, 0o600)
}
