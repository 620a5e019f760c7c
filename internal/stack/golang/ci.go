package golang

import (
	"path"
	"strings"

	"golang.org/x/mod/modfile"

	"temper/internal/stack"
	"temper/internal/task"
)

func ci() stack.CI {
	return stack.CI{
		SetsUp: []string{"go install", "go get", "go version", "go env", "go mod download", "go list"},
		Builds: []string{"go build"},
		Lints: []string{
			"go vet", "go fmt", "go mod verify", "go mod -diff", "gofmt", "gofumpt", "goimports", "golangci-lint",
			"staticcheck", "revive", "golint", "errcheck", "go tool golangci-lint", "go tool staticcheck",
		},
		Tests: []string{"go test", "gotestsum", "ginkgo"},
		Actions: map[string]func(map[string]string) string{
			"golangci/golangci-lint-action": func(in map[string]string) string {
				return "golangci-lint run " + in["args"]
			},
			"dominikh/staticcheck-action": func(map[string]string) string { return "staticcheck ./..." },
		},
	}
}

func moduleName(p stack.Project) string { return modfile.ModulePath([]byte(p.Read("go.mod"))) }

// workspaceImports returns the source of a module in a workspace, which may import another without requiring it.
func workspaceImports(p stack.Project) string {
	const mostFiles = 3000
	top := p
	for !top.Has("go.work") {
		if top.Dir == "." {
			return ""
		}
		top.Dir = path.Dir(top.Dir)
	}
	var files []string
	for _, file := range p.Files.Paths() {
		if path.Ext(file) == ".go" && task.Holds(p.Dir, file) && len(files) < mostFiles {
			files = append(files, file)
		}
	}
	p.Files.Load(files)
	var imports strings.Builder
	for _, file := range files {
		head, _, _ := strings.Cut(p.Files.Read(file), "\nfunc ")
		imports.WriteString(head)
	}
	return imports.String()
}
