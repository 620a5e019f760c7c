// Package golang is what Temper knows of Go.
package golang

import "temper/internal/stack"

// Stack returns Go's.
func Stack() stack.Stack {
	return stack.Stack{
		BuildTools: []stack.BuildTool{{
			Manifests: []string{"go.mod"},
			Check:     func(stack.Project) string { return "go test ./..." },
			Name:      moduleName,
			Imports:   workspaceImports,
			Commands: append([]string{"gofmt"}, stack.Subcommands("go",
				"build", "test", "vet", "run", "fmt", "mod", "get", "list", "doc", "generate", "version")...),
			WithSubcommands: []string{"go"},
		}},
		Languages: []stack.Language{{Name: "Go", Extensions: []string{".go"}, Manifest: "go.mod"}},
		Sources:   []string{".go"},
		Variables: []string{
			"GOROOT", "GOPATH", "GOCACHE", "GOMODCACHE", "GOFLAGS", "GOENV", "GOPROXY", "GOPRIVATE", "GONOPROXY",
			"GONOSUMDB", "GOSUMDB", "GOTOOLCHAIN", "GOEXPERIMENT", "CGO_*",
		},
		Setup: stack.Setup{
			Inputs:      []string{"go.mod", "go.sum", "go.work"},
			Toolchain:   []string{"go"},
			BuildCaches: map[string]string{"GOCACHE": "go-build"},
		},
		CI:      ci(),
		Reports: reports(),
		Obstacles: stack.Obstacles{
			NothingToRun:   []string{"go.mod file not found", "no packages to test"},
			NothingToBuild: []string{"does not contain main module"},
			Providers:      map[string]string{"go": "Go"},
		},
		Syntaxes: syntaxes(),
		Guards:   guards(),
		Calls:    stack.Calls{Follow: followRun},
		Sandbox:  ecosystem(),
	}
}

// followRun returns the file or package that `go run` runs. The top package is the code under test.
func followRun(call stack.Call) (_ stack.Callees, known bool) {
	operands := call.Operands()
	if call.Program != "go" || len(operands) < 2 || operands[0] != "run" || operands[1] == "." {
		return stack.Callees{}, false
	}
	return stack.Callees{Runs: []string{call.Path(operands[1]), call.Path(operands[1] + "/*.go")}}, true
}
