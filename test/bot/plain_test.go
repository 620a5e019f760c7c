//go:build !tools

package bot

import "testing"

// description is empty without the tools, so requests are not compared with GitHub's API description.
func description(*testing.T) string { return "" }
