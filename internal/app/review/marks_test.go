package review

import (
	"fmt"
	"testing"

	at "temper/internal/app/apptest"
	"temper/internal/git"
	"temper/internal/task"
)

func TestMarksGoToTheLinesThatTheJudgeNames(t *testing.T) {
	const hunks = "@@ -1,3 +1,3 @@\n def add(a, b):\n-    old\n+    new\n end\n"
	failure := task.Verdict{Outcome: task.Review, Reason: "it passes only with its changes to tests/test_a.py"}
	placed := failure
	placed.Findings = "test_a.py:2: AssertionError"
	survivor := task.Verdict{}
	survivor.Mutants = &task.Mutants{Survivors: []task.Fault{{File: "a.py", Line: 2}}}
	warned := task.Verdict{Scrutiny: task.Scrutiny{Warnings: []string{"a.py:2: unlike tests/test_a.py:1"}}}
	doubting := func(doubt string) task.Verdict {
		return task.Verdict{Scrutiny: task.Scrutiny{Doubts: []string{doubt}}}
	}
	for name, c := range map[string]struct {
		verdict task.Verdict
		stale   bool
		want    []string
	}{
		"a surviving fault":       {survivor, false, []string{"a.py add: No test notices"}},
		"one of another tree":     {survivor, true, []string{"a.py: No test notices"}},
		"the original test":       {placed, false, []string{"tests/test_a.py del: Needs review"}},
		"a failure without one":   {failure, false, []string{"tests/test_a.py: Needs review"}},
		"a doubt about a line":    {doubting("a.py:2 has a test's value"), false, []string{"a.py add: Doubt"}},
		"one about a function":    {doubting("add in a.py now swallows errors"), false, []string{"a.py : Doubt"}},
		"a warning":               {warned, false, []string{"a.py add: Warning"}},
		"one about a longer name": {doubting("data.py:2 and lib/a.py:2 are odd"), false, nil},
	} {
		files := []*File{
			{Path: "a.py"},
			{Path: "tests/test_a.py", IsGuard: true, change: git.Change{Old: git.Entry{Mode: "100644"}}},
		}
		mark(files, &c.verdict, !c.stale, true)
		var got []string
		for _, f := range files {
			f.Lines, _ = readHunks(hunks)
			f.placeMarks()
			for _, m := range f.Marks {
				got = append(got, f.Path+": "+m.Label)
			}
			for _, line := range f.Lines {
				for _, m := range line.Marks {
					got = append(got, fmt.Sprintf("%s %s: %s", f.Path, line.Kind, m.Label))
				}
			}
		}
		t.Run(name, func(t *testing.T) { at.Same(t, c.want, got) })
	}
}

func TestALineOfTheOriginalTestIsNotLookedForInALaterOne(t *testing.T) {
	file := &File{Path: "test_a.py", IsGuard: true, change: git.Change{Old: git.Entry{Mode: "100644"}}}
	mark([]*File{file}, &task.Verdict{Outcome: task.Review, Findings: "test_a.py:2: AssertionError"}, true, false)
	at.Same(t, 0, file.Marks[0].Line)
}
