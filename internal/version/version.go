// Package version says which Temper this is.
package version

import (
	"cmp"
	"runtime/debug"
)

// stamped is the version of a release.
var stamped string //nolint:gochecknoglobals // Only the linker sets it.

// Current returns the version of the release, or else that of the module that was built.
func Current() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		info = new(debug.BuildInfo)
	}
	return cmp.Or(stamped, info.Main.Version, "(devel)")
}
