package golang

import (
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"temper/internal/stack"
)

func guards() stack.Guards {
	return stack.Guards{
		// These are assertion libraries, where they are vendored.
		Folders:   []string{"testify", "gotest.tools", "gomega"},
		Settings:  []string{".golangci.*", "staticcheck.conf", "go.work"},
		IsTest:    importsTesting,
		Manifests: []stack.Manifest{{Name: "go.mod", SwappedAny: newlyReplaced}},
		Tripwires: stack.Tripwires{
			FakesReport:       []string{`--- PASS`, `=== RUN`},
			ChangesAssertions: []string{`go:linkname .* testing\.`, `flag\.Set\("test\.`},
			DetectsTests: []string{
				`testing\.Testing\(\)`, `flag\.Lookup\("test\.`, `"-test\.`, `os\.Args\[0\].*\.test"`,
			},
		},
		Exits: stack.Exits{Modules: []string{"os", "syscall"}},
	}
}

func importsTesting(file, text string) bool {
	return path.Ext(file) == ".go" && stack.AnyLine(text, func(line string, words []string) bool {
		isCode := words[0] == "return" || words[0] == "case" || strings.ContainsAny(line, ",:=+")
		return len(words) <= 3 && slices.Contains(words, `"testing"`) && !isCode
	})
}

// newlyReplaced returns the modules that a go.mod takes from another folder than before.
func newlyReplaced(before, after string) []string {
	old, _ := modfile.Parse("go.mod", []byte(before), nil)
	now, _ := modfile.Parse("go.mod", []byte(after), nil)
	if old == nil || now == nil {
		return nil
	}
	var modules []string
	for _, replace := range now.Replace {
		same := func(r *modfile.Replace) bool { return r.Old.Path == replace.Old.Path && r.New == replace.New }
		if replace.New.Version == "" && !slices.ContainsFunc(old.Replace, same) {
			modules = append(modules, replace.Old.Path)
		}
	}
	return modules
}
