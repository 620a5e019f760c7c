package lint_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"temper/internal/lint"
)

func run(t *testing.T, format lint.Format, text string) lint.Report {
	t.Helper()
	files := fstest.MapFS{"f.yml": {Data: []byte(text)}}
	report, err := lint.Run(t.Context(), []lint.Format{format}, files, []string{"f.yml"})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestAFileWhoseCheckPanicsDoesNotPass(t *testing.T) {
	for name, format := range map[string]lint.Format{
		"checking":    lint.Format{Name: "a", Check: func(f *lint.File) { panic(f.Text) }}.Assumed(),
		"recognising": {Name: "a", Extensions: []string{".yml"}, Recognises: func(f *lint.File) bool { panic(f.Text) }},
	} {
		found := run(t, format, "password: tangerine").Errors()
		if len(found) != 1 || !found[0].Unchecked() || strings.Contains(found[0].Message, "tangerine") {
			t.Errorf("%s: %v", name, found)
		}
	}
}

func TestEveryFindingIsReported(t *testing.T) {
	const count = 5000
	format := lint.Format{Name: "a", Check: func(f *lint.File) {
		for line := range count {
			f.Error(line+1, "wrong", "it is wrong", "")
		}
	}}
	if found := run(t, format.Assumed(), "").Errors(); len(found) != count {
		t.Errorf("%d errors, want %d", len(found), count)
	}
}
