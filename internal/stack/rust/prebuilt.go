package rust

import (
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"temper/internal/stack"
)

// prebuilt returns what the user's Cargo has compiled of crates from registries and git. Cargo knows those by their
// versions. It knows the project's own by the times of their files, which say nothing of another checkout.
func prebuilt(p stack.Project) (folder string, paths func() []string) {
	if p.InContainer || !p.Has(manifest) {
		return "", nil
	}
	for dir := p.Dir; ; dir = path.Dir(dir) {
		top := filepath.Join(p.Home, dir)
		if _, err := os.Stat(filepath.Join(top, "target", "debug")); err == nil &&
			p.Files.Has(path.Join(dir, manifest)) {
			return path.Join(dir, "target"), func() []string { return builtOfFetched(top) }
		}
		if dir == "." {
			return "", nil
		}
	}
}

// builtOfFetched returns paths within the target folder of the workspace at top.
func builtOfFetched(top string) []string {
	lock, _ := os.ReadFile(filepath.Join(top, "Cargo.lock")) // Without one, nothing is known to be fetched.
	fetched, debug := fetchedCrates(lock), filepath.Join(top, "target", "debug")
	// Each unit of a build is named crate-hash, and all its files carry that hash.
	hashes := map[string]bool{}
	units, _ := os.ReadDir(filepath.Join(debug, ".fingerprint"))
	for _, unit := range units {
		if crate, hash := splitUnit(unit.Name()); fetched[crate] {
			hashes[hash] = true
		}
	}
	paths := []string{"CACHEDIR.TAG"}
	for _, dir := range []string{"deps", "build", ".fingerprint"} {
		entries, _ := os.ReadDir(filepath.Join(debug, dir))
		for _, entry := range entries {
			stem, _, _ := strings.Cut(entry.Name(), ".")
			if _, hash := splitUnit(stem); hashes[hash] {
				paths = append(paths, path.Join("debug", dir, entry.Name()))
			}
		}
	}
	return paths
}

func splitUnit(name string) (crate, hash string) {
	at := strings.LastIndexByte(name, '-')
	return name[:max(at, 0)], name[at+1:]
}

// fetchedCrates tells for each name in a lock file whether all crates of that name are fetched.
func fetchedCrates(text []byte) map[string]bool {
	var lock struct {
		Package []struct{ Name, Source string }
	}
	_ = toml.Unmarshal(text, &lock) // Then nothing is known to be fetched.
	fetched := map[string]bool{}
	for _, crate := range lock.Package {
		others, seen := fetched[crate.Name]
		fetched[crate.Name] = crate.Source != "" && (others || !seen)
	}
	return fetched
}
