package module

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"temper/internal/lazy"
)

var blank = lazy.Regexp(`\{\w+\}`)

// Fill puts values into a text's {blanks}, and leaves the others as they are.
func Fill(text string, values map[string]string) string {
	return blank().ReplaceAllStringFunc(text, func(found string) string {
		if value, known := values[found[1:len(found)-1]]; known {
			return value
		}
		return found
	})
}

// isRootOnly reports whether a path means something only from the repository's top.
func isRootOnly(name string) bool { return strings.HasPrefix(name, ".git") }

// Place returns where an output goes for a user who is in the folder from.
// A blank without a value is the module's name.
func (m Module) Place(output Output, from string, inputs map[string]string) string {
	name := blank().ReplaceAllString(Fill(strings.ReplaceAll(output.Path, "{outputPath}", "."), inputs), m.Name)
	if isRootOnly(path.Clean(name)) {
		return path.Clean(name)
	}
	return path.Join(from, name)
}

// MatchAny reports whether a path matches any of a module's patterns, from the project's top or from the folder from.
func MatchAny(patterns []string, from, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		pattern = path.Clean(blank().ReplaceAllString(strings.ReplaceAll(pattern, "{outputPath}", "**"), "*"))
		local, within := strings.CutPrefix(name, from+"/")
		return doublestar.MatchUnvalidated(pattern, name) || within && doublestar.MatchUnvalidated(pattern, local)
	})
}
