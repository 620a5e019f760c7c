package rust

import (
	"slices"

	"github.com/pelletier/go-toml/v2"

	"temper/internal/stack"
	"temper/internal/stack/registry"
)

func guards() stack.Guards {
	return stack.Guards{
		Folders: []string{".cargo"},
		Settings: []string{
			"clippy.toml", ".clippy.toml", "rustfmt.toml", ".rustfmt.toml", "nextest.toml", "rust-toolchain*",
		},
		Manifests: []stack.Manifest{{
			Name: manifest,
			Keys: []string{
				"test", "profile.test", "profile.dev", "patch", "replace", "lints", "lib.test", "lib.doctest",
				"lib.harness", "package.autotests", "workspace.default-members", "workspace.lints",
			},
			Swapped: newlyLocalCrates,
		}},
		Inline: []stack.InlineGuard{
			{Files: []string{"*.rs"}, Find: testItems},
			{Files: []string{"*.rs"}, Find: doctests},
		},
		Tripwires: stack.Tripwires{
			FakesReport:       []string{`test result: ok`},
			ChangesAssertions: []string{`macro_rules! *(?:debug_)?(?:assert|panic)(?:_eq|_ne)?\b`},
			DetectsTests: []string{
				`cfg!\( *test *\)`, `cfg\( *not\( *test *\)`, `cfg_attr\(.*\btest\b.*\bpath *=`,
			},
			AlwaysEqual: []string{`fn eq\([^)]*\) *-> *bool *\{\s*true\s*\}`},
		},
		Exits: stack.Exits{Modules: []string{"process"}},
	}
}

// newlyLocalCrates returns the dev-dependencies that a Cargo.toml takes from another folder than before.
func newlyLocalCrates(before, after string) []string {
	var old, now registry.Table
	if toml.Unmarshal([]byte(before), &old) != nil || toml.Unmarshal([]byte(after), &now) != nil {
		return nil
	}
	const table = "dev-dependencies"
	var crates []string
	for crate := range registry.Sub(old, table) {
		was := registry.Text(registry.Sub(old, table, crate), "path")
		if folder := registry.Text(registry.Sub(now, table, crate), "path"); folder != "" && folder != was {
			crates = append(crates, crate)
		}
	}
	slices.Sort(crates)
	return crates
}
