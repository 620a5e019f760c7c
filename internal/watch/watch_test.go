package watch

import (
	"context"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestPatterns(t *testing.T) {
	for _, c := range []struct{ pattern, ignore, wanted, unwanted string }{
		{
			"", "", "a src/target/a.go .env",
			".git/HEAD target/a a/node_modules/b a/b.log a~ src/.a.swp .#a 4913 a___jb_tmp___",
		},
		{"*.rs", "", "a.rs src/deep/a.rs", "a.go"},
		{"./src/**/*.rs", "", "src/a.rs src/b/a.rs", "a.rs lib/src/a.rs"},
		{"src/", "*.tmp gen", "src/a lib/src/a", "a src/a.tmp src/gen/a"},
		{"*.{go,mod} .", "build/**", "a.go b", "build/a.go"},
	} {
		f, err := NewFilter(strings.Fields(c.pattern), strings.Fields(c.ignore), false)
		if err != nil {
			t.Fatal(err)
		}
		for name := range strings.FieldsSeq(c.wanted + " " + c.unwanted) {
			if f.Wants(name) != slices.Contains(strings.Fields(c.wanted), name) {
				t.Errorf("%q without %q: %s is judged wrongly", c.pattern, c.ignore, name)
			}
		}
	}
	if f, _ := NewFilter(nil, nil, true); !f.Wants("a") || f.Wants("src/a") {
		t.Error("a flat filter must take the top folder alone")
	}
}

func TestFoldersAreFollowedAsTheyComeAndGo(t *testing.T) {
	root := t.TempDir()
	filter, _ := NewFilter(nil, nil, false)
	ignoring := "skipped"
	w, err := New(root, filter, func(paths []string) []string {
		return slices.DeleteFunc(slices.Clone(paths), func(name string) bool {
			return !strings.HasPrefix(name, ignoring)
		})
	})
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	for _, step := range []struct {
		script  string
		folders int
	}{
		{"mkdir -p a/b/c skipped/d node_modules/e", 4},
		{"echo x >a/b/c/file", 4},
		{"mv a z", 4},
		{"echo y >z/b/c/file", 4},
		{"rm -r z; mkdir -p z/b", 3},
		{"echo x >z/b/file", 3},
		{"touch .gitignore", 5},
		{"echo x >skipped/d/file", 5},
	} {
		if strings.Contains(step.script, "gitignore") {
			ignoring = "nothing"
		}
		if out, err := exec.Command("sh", "-ec", `cd "$0"; `+step.script, root).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		err := w.Await(ctx)
		for quiet := false; err == nil && (!quiet || w.Folders() != step.folders); {
			quiet, err = w.Quiet(ctx, 50*time.Millisecond)
		}
		if err != nil {
			t.Fatalf("after %s, with %d folders followed: %v", step.script, w.Folders(), err)
		}
	}
}
