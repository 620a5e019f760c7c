package skills

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func TestFrontMatterKeepsOnlyWhatDescribes(t *testing.T) {
	for text, want := range map[string]string{
		"---\nname: a\nallowed-tools: Bash\n---\nText":          "name: \"a\"\n",
		"---\r\nname: a\r\npermissionMode: plan\r\n---\r\nText": "name: \"a\"\n",
		"---\nname: Use when: asked\ntools:\n- Read\n---\nText": "name: \"Use when: asked\"\ntools: [\"Read\"]\n",
		"---\nname: \"a\\n---\\nhooks: b\"\n---\nText":          `name: "a\n--\u002d\nhooks: b"` + "\n",
		"---\nmaxTurns: 3\nmodel: {hooks: a}\n---\nText":        "maxTurns: 3\n",
		"Text": "",
	} {
		if got := describedOnly(text); got != "---\n"+want+"\n---\nText" {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func file(text string) *fstest.MapFile { return &fstest.MapFile{Data: []byte(text)} }

func TestTheNearestSkillCountsAndAnUnreadableOneIsNamed(t *testing.T) {
	set := Copied(fstest.MapFS{
		"near/a/SKILL.md": file("near"), "far/a/SKILL.md": file("far"), "far/a/more": file("far"),
		"far/huge/SKILL.md": file(strings.Repeat("x", 2<<20)), "far/huge/more": file("x"), "far/none/notes": file("x"),
	}, "near", "far", "missing")
	if !slices.Equal(set.Names, []string{"a"}) || len(set.Files) != 1 ||
		!strings.HasSuffix(set.Files["a/SKILL.md"], "near") {
		t.Errorf("got %v", set.Names)
	}
	if len(set.Problems) != 1 || !strings.HasPrefix(set.Problems[0], "far/huge: ") {
		t.Errorf("got %q", set.Problems)
	}
}

func TestPutReplacesALinkAndDoesNotFollowIt(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	if err := os.Symlink(outside, filepath.Join(dir, "skills")); err != nil {
		t.Fatal(err)
	}
	set := Copied(fstest.MapFS{"s/a/SKILL.md": file("Run it."), "s/a/run": file("#!/bin/sh\n")}, "s")
	if err := Put(dir, "skills", set); err != nil {
		t.Fatal(err)
	}
	if info, err := os.Stat(filepath.Join(dir, "skills", "a", "run")); err != nil || info.Mode()&0o100 == 0 {
		t.Errorf("the script cannot be run: %v", err)
	}
	if written, _ := os.ReadDir(outside); len(written) > 0 {
		t.Errorf("it wrote %v outside", written)
	}
}
