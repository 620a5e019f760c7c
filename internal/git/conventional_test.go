package git

import (
	"strings"
	"testing"
)

func TestAGoalBecomesAConventionalSubject(t *testing.T) {
	for goal, want := range map[string]string{
		"Fix the failing date tests.":        "fix: fix the failing date tests",
		"add a --json flag\n\nand more":      "feat: add a --json flag",
		"Add unit tests for the parser":      "test: add unit tests for the parser",
		"Update the README":                  "docs: update the README",
		"# Task: Build REST API":             "feat: build REST API",
		"API keys should expire":             "chore: API keys should expire",
		"feat(api)!: drop v1":                "feat(api)!: drop v1",
		"Note: rename the module":            "chore: note: rename the module",
		"답을 고쳐 주세요":                          "chore: 답을 고쳐 주세요",
		"###":                                "chore: apply a task's work",
		"rename " + strings.Repeat("x", 100): "refactor: rename " + strings.Repeat("x", 54) + "…",
	} {
		if got := Subject(goal); got != want {
			t.Errorf("%q gives %q, want %q", goal, got, want)
		}
	}
}

func TestFlagsOverruleWhatASubjectSays(t *testing.T) {
	got, err := Conventional{Type: "Bugfix", Subject: "feat(ui): stop it\nreally", Body: "Why."}.Message()
	if want := "fix(ui): stop it\n\nreally\n\nWhy."; got != want || err != nil {
		t.Errorf("got %q and %v, want %q", got, err, want)
	}
}
