// Package tutorial follows docs/tutorial.md, as a reader does.
//
// The page's sh blocks must succeed. In its console blocks, each command must print the lines below it.
package tutorial

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"temper/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// A step is some shell, and the output that the page shows for it.
type step struct{ script, output string }

func stepsOf(page string) (steps []step) {
	for _, block := range regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$").FindAllStringSubmatch(page, -1) {
		if block[1] == "sh" {
			steps = append(steps, step{script: "set -e\n" + block[2] + "set +e"})
			continue
		}
		for line := range strings.Lines(block[2]) {
			if command, is := strings.CutPrefix(line, "$ "); is {
				steps = append(steps, step{script: command})
			} else {
				steps[len(steps)-1].output += line
			}
		}
	}
	return steps
}

// matches reports whether an output is as shown, but for ids, times and the lines that the page leaves out.
func matches(shown, output string) bool {
	varying := regexp.MustCompile(`\b[0-9a-f]{8}\b|\b[0-9.]+m?s\b`)
	pattern := regexp.QuoteMeta(varying.ReplaceAllString(shown, "#"))
	pattern = strings.ReplaceAll(pattern, "…\n", `(?:.*\n)+`)
	return regexp.MustCompile(`\A` + pattern + `\z`).MatchString(varying.ReplaceAllString(output, "#"))
}

func TestTheTutorialGoesAsItSays(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(rig.Source(), "docs", "tutorial.md"))
	if err != nil {
		t.Fatal(err)
	}
	steps := stepsOf(string(page))
	if len(steps) == 0 {
		t.Fatal("the page has no commands")
	}

	// One shell runs all steps, so that a cd holds for the later ones.
	const separator = "--- end of a step ---"
	var script strings.Builder
	for _, s := range steps {
		script.WriteString(s.script + "\necho '" + separator + "'\n")
	}
	reader := &rig.Repo{Dir: t.TempDir(), Env: rig.Env(t.TempDir())}
	all, err := reader.Program("/bin/sh", "-c", script.String()).CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, all)
	}

	outputs := strings.Split(string(all), separator+"\n")
	for i, s := range steps {
		if !matches(s.output, outputs[i]) {
			t.Errorf("%s\nprints:\n%s\nbut the page shows:\n%s", s.script, outputs[i], s.output)
		}
	}
}
