package opencode

import (
	"encoding/json"
	"io/fs"
	"os"
	"slices"

	"github.com/tidwall/jsonc"

	"temper/internal/task"
	"temper/internal/textfile"
)

// refusePlugins fails if the project brings plugins.
// OpenCode runs those even with --pure and the project's settings off.
func refusePlugins(root string) error {
	files := os.DirFS(root)
	glob := func(patterns ...string) (names []string) {
		for _, pattern := range patterns {
			found, _ := fs.Glob(files, pattern)
			names = append(names, found...)
		}
		return names
	}
	plugins := glob(".opencode/plugin/*.[jt]s", ".opencode/plugins/*.[jt]s")
	for _, name := range glob("opencode.json", "opencode.jsonc", ".opencode/*.json", ".opencode/*.jsonc") {
		text, err := textfile.ReadFS(files, name)
		var settings map[string][]json.RawMessage
		_ = json.Unmarshal(jsonc.ToJSON([]byte(text)), &settings) // Keys that are not lists are left out.
		if err != nil || len(slices.Concat(settings["plugin"], settings["plugins"])) > 0 {
			plugins = append(plugins, name)
		}
	}
	if len(plugins) == 0 {
		return nil
	}
	return &task.Problem{
		Cause: "OpenCode cannot be kept from running the project's plugins in " + task.Some(plugins, 3),
		Try:   "another agent, or --yolo if you trust them",
	}
}
