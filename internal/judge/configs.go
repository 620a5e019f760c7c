package judge

import (
	"context"
	"fmt"
	"slices"
	"strings"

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
func (e *evaluation) lintConfigs(ctx context.Context) error {
	paths := slices.DeleteFunc(lint.Candidates(e.Formats, e.changedPaths()), func(path string) bool {
		return fixture().MatchString(path)
	})
	now, err := e.configErrors(ctx, e.tree(), paths)
	if err != nil || len(now) == 0 {
		return err
	}
	before, err := e.configErrors(ctx, string(e.Origin.Base), paths)
	// An old error is known by its words, so that it may move to another line or file.
	words := func(f lint.Finding) string { return f.Rule + place().ReplaceAllString(f.Message, "") }
	old := map[string]int{}
	for _, finding := range before {
		old[words(finding)]++
	}
	var fresh []lint.Finding
	for _, finding := range now {
		old[words(finding)]--
		if old[words(finding)] < 0 {
			fresh = append(fresh, finding)
		} else if finding.Unchecked() {
			e.unlinted = finding.Path + " could not be linted: " + task.Headline(finding.Message, 120)
		}
	}
	if err != nil || len(fresh) == 0 {
		return err
	}
	var text strings.Builder
	for _, finding := range fresh {
		text.WriteString("\n" + finding.String())
	}
	e.verdict.Outcome = task.Fail
	e.verdict.Reason = fmt.Sprintf("the change leaves %s in config files (%s:%d: %s)",
		task.Count(len(fresh), "new error"), fresh[0].Path, fresh[0].Line, task.Headline(fresh[0].Message, 120))
	e.verdict.Findings = "The tools that read these config files would reject them:\n" + text.String()
	return nil
}

func (e *evaluation) configErrors(ctx context.Context, tree string, paths []string) ([]lint.Finding, error) {
	files := e.Project.Repo.Files(ctx, tree)
	report, err := lint.Run(ctx, e.Formats, files.FS(), paths)
	if err != nil {
		return nil, fmt.Errorf("lint the config files: %w", err)
	}
	return report.Errors(), files.Err()
}
