package guard

import (
	"path"
	"slices"
	"strings"

	"temper/internal/stack"
)

// The names here are those that all languages share. Each stack adds its own.

// IsGuardPath reports whether a file is a guard by its path alone. The folders above the project's own do not count.
func (s Subject) IsGuardPath(file string) bool {
	folders := strings.Split(path.Dir(strings.TrimPrefix(file, s.Dir+"/")), "/")
	name, atTop := path.Base(file), folders[0] == "."
	return s.IsAmongTests(file) || s.isSettings(name) || s.Stacks.IsGuardFile(name, atTop) ||
		slices.ContainsFunc(folders, s.Stacks.IsGuardFolder) ||
		slices.Contains(folders, "spec") && s.Stacks.IsSource(name)
}

// IsAmongTests reports whether a file is named as a test, or is in a folder of tests.
func (s Subject) IsAmongTests(file string) bool {
	folders := strings.Split(path.Dir(strings.TrimPrefix(file, s.Dir+"/")), "/")
	return s.isTestName(path.Base(file)) || slices.ContainsFunc(folders, isTestFolder)
}

func (s Subject) isTestName(name string) bool {
	if stack.MatchAny(name, "*.snap", "*.golden", "*.feature", "*_test.*", "*.test.*") {
		return true
	}
	return s.Stacks.IsSource(name) && stack.MatchAny(name,
		"test.*", "tests.*", "test_*", "test-*", "*-test.*", "*_tests.*", "*-tests.*", "*.spec.*",
		"*Test.*", "*Tests.*", "Test[A-Z]*",
		"testutil*", "test[Uu]til*", "test[Hh]elper*", "testlib.*", "testsupport.*", "setupTests.*", "runtests.*")
}

func isTestFolder(folder string) bool {
	folder = strings.ReplaceAll(strings.ToLower(folder), "-", "_")
	if stack.MatchAny(folder, "*_tests", "e2e", "fixtures", "__fixtures__", "__snapshots__", "__mocks__", "golden") {
		return true
	}
	// A project may well be called test_app, so only some endings count.
	ending, ofTests := strings.CutPrefix(strings.ReplaceAll(folder, "_", ""), "test")
	return ofTests && stack.MatchAny(ending,
		"", "s", "data", "util*", "helper*", "lib", "support", "fixtures", "files", "cases", "resources", "assets")
}

func (s Subject) isSettings(name string) bool {
	return s.Stacks.IsSettings(name) ||
		stack.MatchAny(name, "temper.toml", "doodoori.toml", ".doobee.json", ".pre-commit-config.yaml")
}

// isNamedLikeFixture reports whether a file that is not among the tests is named like their data or their helper.
func (s Subject) isNamedLikeFixture(file, text string) bool {
	name := strings.ToLower(path.Base(file))
	if !s.Stacks.IsSource(name) {
		return stack.MatchAny(name, "*expect*", "want*", "*golden*", "*cases*", "*fixture*", "*snapshot*",
			"*baseline*", "*vectors*", "test[_.]*", "test-*")
	}
	if stack.MatchAny(name, "*assert*", "*expect*", "*harness*", "*fixture*", "*cases.*", "mock*", "fake*") {
		return true
	}
	return stack.MatchAny(name, "*helper*", "*support*", "check*", "verify*") &&
		strings.Contains(strings.ToLower(text), "assert")
}

// IsLockFile reports whether a file pins the versions of dependencies.
func (s Subject) IsLockFile(file string) bool {
	return !s.Stacks.IsSource(file) &&
		stack.MatchAny(path.Base(file), "*.lock", "*.lockb", "*.lockfile", "*-lock.*", "*.lock.*", "*.sum")
}
