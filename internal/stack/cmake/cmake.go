// Package cmake is what Temper knows of C and C++ projects that CMake builds.
package cmake

import (
	"path"
	"slices"
	"strings"

	"temper/internal/lazy"
	"temper/internal/stack"
	"temper/internal/stack/registry"
	"temper/internal/task"
)

const (
	manifest = "CMakeLists.txt"
	// cacheFile marks a folder that CMake builds in.
	cacheFile = "CMakeCache.txt"
	// buildDir is named as CLion names its own, which many projects ignore already.
	buildDir = "cmake-build-test"
)

// Stack returns that of CMake and CTest.
func Stack() stack.Stack {
	paths := []string{"CPATH", "LIBRARY_PATH", "PKG_CONFIG_PATH", "CMAKE_PREFIX_PATH", "VCPKG_ROOT"}
	return stack.Stack{
		BuildTools: []stack.BuildTool{{
			Manifests: []string{manifest},
			Check:     check,
			Covers:    func(_, _ stack.Project) bool { return true },
			Commands:  []string{"cmake -S", "cmake -B", "cmake --build", "ctest"},
		}},
		Languages: []stack.Language{
			{Name: "C", Extensions: []string{".c"}},
			{Name: "C++", Extensions: []string{".cc", ".cpp", ".cxx"}},
		},
		Sources: sources(),
		Variables: append([]string{
			"CC", "CXX", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "SDKROOT", "DEVELOPER_DIR", "CMAKE_GENERATOR",
		}, paths...),
		Setup: stack.Setup{
			Compiles:    func(commands, _ []string) bool { return stack.AnyWord(commands, "cmake", "cc", "gcc") },
			Toolchain:   []string{"cc", "cmake"},
			BuildCaches: map[string]string{"CCACHE_DIR": "ccache"},
		},
		Output: stack.Output{Markers: []string{cacheFile}},
		// The check configures and builds, so CI's own steps for that add nothing.
		CI: stack.CI{
			Tests: []string{"cmake", "ctest", "ninja"},
			Lints: []string{"clang-format* --dry-run", "cppcheck", "cpplint"},
		},
		Reports:   reports(),
		Obstacles: stack.Obstacles{Providers: map[string]string{"cmake": "CMake", "ctest": "CMake"}},
		Syntaxes:  syntaxes(),
		Guards: stack.Guards{
			Settings: []string{"CTestCustom.cmake*", "CTestConfig.cmake", ".clang-tidy", ".clang-format"},
			Inline:   []stack.InlineGuard{{Files: []string{manifest, "*.cmake"}, Find: testCommands}},
			Tripwires: stack.Tripwires{
				ChangesAssertions: []string{`# *(?:define +(?:NDEBUG|assert)|undef +assert)\b`},
			},
		},
		Sandbox: registry.Ecosystem{
			PathVariables: paths,
			Translate:     func(s *registry.Settings) { s.Unset("CCACHE_DIR") },
		},
	}
}

func sources() []string { return []string{".c", ".h", ".cc", ".cpp", ".cxx", ".hpp"} }

var (
	declaresProject = lazy.Regexp(`(?im)^\s*project\s*\(`)
	enablesTests    = lazy.Regexp(`(?im)^\s*(?:enable_testing\s*\(|include\s*\(\s*CTest)`)
	// testOption matches the declaration of an option without which the tests are not built.
	testOption = lazy.Regexp(`(?im)^\s*(?:cmake_dependent_)?option\s*\(\s*` +
		`((?:\w*(?:BUILD|ENABLE|WITH)_?(?:UNIT_?)?|[a-z0-9]+_)TEST(?:S|ING)?)\s`)
	testCommand = lazy.Regexp(
		`(?im)^[ \t]*(?:add_test|set_tests_properties|\w+_discover_tests|set_property\s*\(\s*TEST)` +
			`\b\s*\(?(?:[^()"]|"[^"]*"|\([^()]*\))*\)`)
)

func check(p stack.Project) string {
	text := p.Read(manifest)
	hasTests := func(file string) bool {
		return task.Holds(p.Dir, file) && stack.MatchAny(path.Base(file), manifest, "*.cmake") &&
			enablesTests().MatchString(p.Files.Read(file))
	}
	if !declaresProject().MatchString(text) ||
		!enablesTests().MatchString(text) && !slices.ContainsFunc(p.Files.Paths(), hasTests) {
		return ""
	}
	var options strings.Builder
	for _, option := range testOption().FindAllStringSubmatch(text, -1) {
		options.WriteString(" -D" + option[1] + "=ON")
	}
	return "cmake -B " + buildDir + options.String() +
		" && cmake --build " + buildDir + " && ctest --test-dir " + buildDir
}

// testCommands finds the commands that say what a test runs, and what counts as passing.
func testCommands(text string) []stack.Span {
	var spans []stack.Span
	for _, at := range testCommand().FindAllStringIndex(text, -1) {
		spans = append(spans, stack.Span{Start: at[0], End: at[1], Movable: true})
	}
	return spans
}
