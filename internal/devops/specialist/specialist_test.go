package specialist

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"temper/internal/library"
)

const sre = "# sre\n\n## Domain\n\nreliability\n\n## Description\n\nRuns incidents\n\n## System Prompt\n\n" +
	"Stay calm.\n\n## Keywords\n\nincident, post mortem\n"

// The docs give these counts. After a change to the keywords, only new prompts give a figure.
func TestRoutingOnLabelledPrompts(t *testing.T) {
	table, err := os.ReadFile("testdata/routing.tsv")
	if err != nil {
		t.Fatal(err)
	}
	lib, counts := NewLibrary(), map[string]int{}
	for line := range strings.Lines(string(table)) {
		label, prompt, labelled := strings.Cut(strings.TrimSpace(line), "\t")
		if !labelled {
			continue
		}
		switch routed := lib.Route(prompt); routed.Name {
		case label:
			counts["right"]++
		case Generalist:
			counts["left to the generalist"]++
		default:
			counts["wrong"]++
			t.Logf("%s, and not %s: %s", routed.Name, label, prompt)
		}
	}
	if diff := cmp.Diff(map[string]int{"right": 108, "left to the generalist": 10, "wrong": 1}, counts); diff != "" {
		t.Error(diff)
	}
}

func TestTheBuiltInOnesAreWhole(t *testing.T) {
	all := NewLibrary().Sorted()
	for _, s := range all {
		if CheckName(s.Name) != nil || s.Prompt == "" || len(s.Related) == 0 {
			t.Errorf("%+v", s)
		}
	}
	if len(all) != 17 {
		t.Errorf("there are %d", len(all))
	}
}

func TestAFileAsPeopleWriteIt(t *testing.T) {
	want := Specialist{
		Name: "sre", Domain: "reliability", Description: "Runs incidents", Prompt: "Stay calm.",
		Keywords: []string{"incident", "post mortem"}, Type: Custom, File: "agents/sre/README.md",
	}
	for name, readme := range map[string]string{
		"as it is written":    want.README(),
		"on Windows":          "\ufeff" + strings.ReplaceAll(sre, "\n", "\r\n"),
		"with no blank lines": strings.ReplaceAll(sre, "\n\n", "\n"),
		"in other cases": strings.NewReplacer("System Prompt", "**system prompt:**", "Domain", "DOMAIN ##").
			Replace(sre),
		"one level down": strings.ReplaceAll(sre, "## ", "### "),
		"underlined":     strings.Replace(sre, "## Keywords", "Keywords\n--------", 1),
		"with rules":     strings.ReplaceAll(sre, "\n\n## ", "\n---\n## "),
		"with a list": strings.Replace(sre, "incident, post mortem",
			"- `Incident`\n- post  mortem\n- incident", 1),
		"with notes": "---\nowner: ops\n---\n" + sre + "\n## Notes\n\nAsk first.\n",
	} {
		lib := NewLibrary(library.Folder{Files: fstest.MapFS{"sre/README.md": {Data: []byte(readme)}}, Dir: "agents"})
		if got, err := lib.Find("sre"); err != nil || !cmp.Equal(want, got) {
			t.Errorf("%s: %v\n%s", name, err, cmp.Diff(want, got))
		}
	}
}

func TestAPromptKeepsItsOwnHeadings(t *testing.T) {
	const prompt = "Stay calm.\n\n## Rules\n\n```\n## Keywords\n```\n\n### Description\n\nBe brief."
	if s, err := Parse("sre", "", strings.Replace(sre, "Stay calm.", prompt, 1)); err != nil || s.Prompt != prompt {
		t.Errorf("%v: %q", err, s.Prompt)
	}
}

func TestABrokenFileIsNamedAndNeverPassedOver(t *testing.T) {
	for why, readme := range map[string]string{
		"Domain is missing":        strings.Replace(sre, "## Domain", "## Field", 1),
		"Keywords is missing":      strings.Replace(sre, "incident, post mortem", ", ,", 1),
		"System Prompt is missing": strings.Replace(sre, "Stay calm.", "", 1),
		"Domain twice":             sre + sre[len("# sre"):],
		"64 KB":                    sre + strings.Repeat("x", MaxBytes),
	} {
		lib := NewLibrary(library.Folder{Files: fstest.MapFS{"docker-specialist/README.md": {Data: []byte(readme)}}})
		if _, err := lib.Find("docker"); err == nil ||
			!strings.Contains(err.Error(), why) || !strings.Contains(err.Error(), "README.md") {
			t.Errorf("%s: %v", why, err)
		}
	}
}

func TestRoute(t *testing.T) {
	lib := NewLibrary(library.Folder{
		Files: fstest.MapFS{
			"sre/README.md": {Data: []byte(strings.Replace(sre, "incident,", "incident, helm, 障害,", 1))},
		},
	})
	for prompt, want := range map[string]string{
		"two Post-Mortems are due": "sre", "helm": "sre", "昨日の障害について": "sre",
		"terraform or kubernetes": Generalist, "an incidental bashful remark": Generalist, "": Generalist,
	} {
		if got := lib.Route(prompt); got.Name != want || (got.Confidence == 0) != (want == Generalist) {
			t.Errorf("%q: %+v", prompt, got)
		}
	}
	if _, err := lib.Find("ci"); err == nil || !strings.Contains(err.Error(), "ci-debugger, cicd-specialist") {
		t.Error(err)
	}
}
