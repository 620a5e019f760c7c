package judge

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"temper/internal/git"
	"temper/internal/lazy"
	"temper/internal/lint"
	"temper/internal/task"
)

var (
	// fixture matches the files that tests read, which may be wrong on purpose.
	fixture = lazy.Regexp(`(?i)(^|/)(test-?data|test_data|(__)?fixtures?(__)?|testfiles)/`)
	// place matches the lines and columns in a message, which move with any edit.
	place = lazy.Regexp(`:\d+`)
)

// lintConfigs requires that the config files which the change touches have no new errors.
func (h *hearing) lintConfigs(ctx context.Context) error { return h.lint(ctx, h.survey.Changes) }

// lintAlone is lintConfigs where there is no check, and so no survey of the change.
func (h *hearing) lintAlone(ctx context.Context) error {
	changes, err := h.Project.Repo.Diff(ctx, string(h.Origin.Base), h.tree())
	if err != nil {
		return err
	}
	return h.lint(ctx, changes)
}

func (h *hearing) lint(ctx context.Context, changes []git.Change) error {
	var paths []string
	for _, change := range changes {
		paths = append(paths, change.Path)
	}
	paths = slices.DeleteFunc(lint.Candidates(h.Formats, paths), func(path string) bool { return fixture().MatchString(path) })
	now, err := h.configErrors(ctx, h.tree(), paths)
	if err != nil || len(now) == 0 {
		return err
	}
	before, err := h.configErrors(ctx, string(h.Origin.Base), paths)
	// An old error is known by its words, so that it may move to another line or file.
	words := func(f lint.Finding) string { return f.Rule + place().ReplaceAllString(f.Message, "") }
	old := map[string]int{}
	for _, finding := range before {
		old[words(finding)]++
	}
	var fresh []lint.Finding
	for _, finding := range now {
		if old[words(finding)]--; old[words(finding)] < 0 {
			fresh = append(fresh, finding)
		} else if finding.Unchecked() {
			h.unlinted = finding.Path + " could not be linted: " + task.Headline(finding.Message, 120)
		}
	}
	if err != nil || len(fresh) == 0 {
		return err
	}
	var text strings.Builder
	for _, finding := range fresh {
		text.WriteString("\n" + finding.String())
	}
	h.verdict.Outcome = task.Fail
	h.verdict.Reason = fmt.Sprintf("the change leaves %s in config files (%s:%d: %s)",
		task.Count(len(fresh), "new error"), fresh[0].Path, fresh[0].Line, task.Headline(fresh[0].Message, 120))
	h.verdict.Findings = "The tools that read these config files would reject them:\n" + text.String()
	return nil
}

func (h *hearing) configErrors(ctx context.Context, tree string, paths []string) ([]lint.Finding, error) {
	files := h.Project.Repo.Files(ctx, tree)
	report, err := lint.Run(ctx, h.Formats, files.FS(), paths)
	if err != nil {
		return nil, err
	}
	return report.Errors(), files.Err()
}
