package forge

import (
	"os"
	"path/filepath"
	"runtime"
)

// Description returns the file of GitHub's API description, for Options.OpenAPI, or "" until `make tools` has
// installed it. This package's tests behind the `tools` tag fail without it.
func Description() string {
	_, source, _, _ := runtime.Caller(0)
	file := filepath.Join(source, "../../../.tools/node/node_modules/@octokit/openapi/generated/api.github.com.json")
	if _, err := os.Stat(file); err != nil {
		return ""
	}
	return file
}
