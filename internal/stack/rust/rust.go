// Package rust is what Temper knows of Rust.
package rust

import (
	"os"
	"path/filepath"
	"strings"

	"temper/internal/proc"
	"temper/internal/stack"
)

const manifest = "Cargo.toml"

// Stack returns that of Rust and Cargo.
func Stack() stack.Stack {
	return stack.Stack{
		BuildTools: []stack.BuildTool{{
			Manifests: []string{manifest},
			Check:     check,
			Covers:    isMember,
			Name:      crateName,
			Commands: stack.Subcommands("cargo", "build", "check", "test", "run", "fmt", "clippy", "add", "remove",
				"update", "tree", "doc", "metadata", "init", "new", "generate-lockfile"),
			WithSubcommands: []string{"cargo"},
		}},
		Languages: []stack.Language{{Name: "Rust", Extensions: []string{".rs"}, Manifest: manifest}},
		Sources:   []string{".rs"},
		Variables: []string{
			"CARGO_HOME", "CARGO_HTTP_CAINFO", "CARGO_NET_OFFLINE", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "RUSTFLAGS",
		},
		Setup: stack.Setup{
			Inputs: []string{manifest, "Cargo.lock"}, Toolchain: []string{"cargo", "rustc"}, Env: targetDir,
			Prebuilt: prebuilt,
		},
		Output:  stack.Output{IsBuildCache: isTargetDir},
		CI:      ci(),
		Reports: reports(),
		Obstacles: stack.Obstacles{
			NothingToRun: []string{"could not find `Cargo.toml`"},
			Providers:    map[string]string{"cargo": "Rust"},
			Build:        &stack.Build{Unit: buildUnit, Marker: "test]", TestsIn: testNames},
		},
		Syntaxes: syntaxes(),
		Guards:   guards(),
		Sandbox:  ecosystem(),
	}
}

func check(p stack.Project) string {
	if strings.Contains(p.Read(manifest), "[workspace]") {
		return "cargo test --workspace"
	}
	return "cargo test"
}

func hasManifest(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, manifest))
	return err == nil
}

func targetDir(root, dir string) proc.Env {
	for _, folder := range []string{root, dir} {
		if hasManifest(folder) {
			return proc.Env{"CARGO_TARGET_DIR": filepath.Join(folder, "target")}
		}
	}
	return nil
}

func isTargetDir(dir string) bool {
	return filepath.Base(dir) == "target" && hasManifest(filepath.Dir(dir))
}
