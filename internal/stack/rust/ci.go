package rust

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"temper/internal/stack"
	"temper/internal/task"
)

func ci() stack.CI {
	cargo := func(in map[string]string) string { return "cargo " + in["command"] + " " + in["args"] }
	clippy := func(in map[string]string) string { return "cargo clippy " + in["args"] }
	return stack.CI{
		SetsUp: []string{"rustup", "rustc", "cargo install", "cargo binstall", "cargo fetch", "cargo update"},
		Builds: []string{"cargo build", "cargo check"},
		Lints:  []string{"cargo fmt", "cargo clippy", "cargo doc", "rustfmt"},
		// An optimised build takes many times as long as the tests, which find all that it would.
		Tests: []string{"cargo test", "cargo nextest", "cargo build --release"},
		Actions: map[string]func(map[string]string) string{
			"actions-rs/cargo": cargo, "actions-rs/clippy-check": clippy,
			"actions-rust-lang/rustfmt": func(map[string]string) string { return "cargo fmt --all --check" },
		},
	}
}

type cargoManifest struct {
	Package   struct{ Name string }
	Workspace *struct{ Exclude []string }
}

func readManifest(p stack.Project) (m cargoManifest) {
	_ = toml.Unmarshal([]byte(p.Read(manifest)), &m) // Cargo says what is wrong with it.
	return m
}

func crateName(p stack.Project) string { return readManifest(p).Package.Name }

// isMember goes by Cargo's rule that a crate within a workspace belongs to it, unless one of the two says otherwise.
func isMember(outer, inner stack.Project) bool {
	workspace := readManifest(outer).Workspace
	dir, _ := filepath.Rel(outer.Dir, inner.Dir)
	excludes := func(folder string) bool { return task.Holds(strings.Trim(folder, "./"), dir) }
	return workspace != nil && readManifest(inner).Workspace == nil && !slices.ContainsFunc(workspace.Exclude, excludes)
}
