package judge

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"temper/internal/configcheck"
	"temper/internal/git"
	"temper/internal/lazy"
	"temper/internal/lint"
	"temper/internal/task"
)

// fixture matches the files that tests read, which may be wrong on purpose.
var fixture = lazy.Regexp(`(?i)(^|/)(test-?data|test_data|(__)?fixtures?(__)?|testfiles)/`)

func isFixture(name string) bool { return fixture().MatchString(name) }

// checkConfigs requires that the change brings no new error into config files, and notes what else it does to them.
func (e *evaluation) checkConfigs(ctx context.Context) (err error) {
	// Code can break a config file only by going, or by being a manifest with scripts.
	bears := func(change git.Change) bool {
		return !isFixture(change.Path) &&
			(!change.New.Exists() || path.Ext(change.Path) == ".json" || e.mayBeConfig(change.Path))
	}
	if e.Configs == nil || !slices.ContainsFunc(e.changes, bears) {
		return nil
	}
	before, after := e.Project.Repo.AllFiles(ctx, string(e.Origin.Base)), e.Project.Repo.AllFiles(ctx, e.tree())
	paths := slices.DeleteFunc(e.changedPaths(), isFixture)
	tree := func(files *git.Files) configcheck.Tree {
		all := slices.DeleteFunc(files.Paths(), isFixture)
		files.Load(lint.Candidates(e.Formats, all))
		return configcheck.Tree{Files: files.FS(), Paths: all}
	}
	e.configs, err = e.Configs(ctx, configcheck.Change{Before: tree(before), After: tree(after), Paths: paths})
	if err := errors.Join(err, before.Err(), after.Err()); err != nil {
		return fmt.Errorf("check the config files: %w", err)
	}
	if fresh := e.configs.Errors; len(fresh) > 0 {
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
	for _, warning := range configcheck.Words(e.configs.Warnings[:min(len(e.configs.Warnings), mostNames)]) {
		e.verdict.Warnings = append(e.verdict.Warnings, e.Mask(warning))
	}
	for _, unchecked := range e.configs.Unchecked {
		switch name := unchecked.File; {
		case e.isVouchedFor(name):
			e.verdict.Vouched = append(e.verdict.Vouched, name)
		case e.stacks().IsSource(name), e.stacks().IsScript(name), task.IsSideline(path.Dir(name)):
			// Code is judged by whether the checks load it, and an example needs no check.
		default:
			unchecked.Needs = e.Mask(unchecked.Needs)
			e.verdict.Unchecked = append(e.verdict.Unchecked, unchecked)
		}
	}
	return nil
}

func (j *Judge) mayBeConfig(name string) bool {
	return len(lint.Candidates(j.Formats, []string{name})) > 0
}

// isVouchedFor reports whether a test, or a check that the user has named, reads a file. A formatter that was found in
// the project's CI reads it too, and knows no more of it than Temper does.
func (e *evaluation) isVouchedFor(name string) bool {
	return slices.ContainsFunc(e.result.Runs, func(r execution) bool {
		check, detected := e.Spec.Detected[r.Command]
		return r.opens(name) && (!detected || check.Kind == task.TestCheck)
	})
}

// concludeWithoutChecks gives the verdict where the project has no check for the change. One to config files alone
// needs none.
func (e *evaluation) concludeWithoutChecks(ctx context.Context) error {
	if err := e.checkConfigs(ctx); err != nil || e.verdict.Outcome != "" {
		return err
	}
	e.verdict.Outcome, e.verdict.Reason = task.Pass, e.verdict.Reservation()
	isOpen := func(name string) bool {
		return e.stacks().IsSource(name) || e.stacks().IsScript(name) ||
			!e.configs.Known[name] && !configcheck.NeedsNoCheck(name)
	}
	if len(e.configs.Known) == 0 || slices.ContainsFunc(e.changedPaths(), isOpen) {
		e.verdict.Reason = "there is no check to run; name one with --check"
	}
	return nil
}
