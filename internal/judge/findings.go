package judge

import (
	"fmt"
	"slices"
	"strings"

	"temper/internal/stack/report"
	"temper/internal/task"
)

// mostNames bounds the lists of tests in a receipt.
const mostNames = 50

// fail ends the evaluation with the result's failing checks.
func (e *evaluation) fail(outcome task.Outcome) {
	failing := slices.DeleteFunc(slices.Clone(e.result.Runs), execution.passed)
	var findings []string
	for _, r := range failing {
		findings = append(findings, r.findings(task.MaxFindings/len(failing)-len("\n\n")))
	}
	reason := fmt.Sprintf("`%s` %s", task.Headline(failing[0].Command, 60), failing[0].summary())
	if names := failing[0].Report.Named(report.Failed); len(names) > 0 {
		reason += " (" + task.Clip(task.Some(names, 3), 200) + ")"
	}
	if outcome == task.OldFailures {
		reason += ", which also failed on the base"
	}
	if first := failing[0]; first.Advice != "" && first.Trouble == e.onBase(first.Command).Trouble {
		e.verdict.Notes = append(e.verdict.Notes, "set-up fails on the base too. Try: "+first.Advice)
	}
	e.verdict.Outcome, e.verdict.Reason, e.verdict.Findings = outcome, reason, strings.Join(findings, "\n\n")
}

// needsReview ends the evaluation with something that a person must look at. While tests still fail,
// those come first: fixing them is work that the agent has to do either way.
func (e *evaluation) needsReview(reason, findings string) {
	if e.result.passed() {
		e.verdict.Outcome, e.verdict.Reason, e.verdict.Findings = task.Review, reason, findings
		return
	}
	e.fail(task.OldFailures)
	e.verdict.Doubtful = true
	e.verdict.Reason += "; " + reason
	e.verdict.Findings = task.Clip(e.verdict.Findings, task.MaxFindings/2) + "\n\n" + findings
}

// findings tells the agent why a check failed, in at most limit bytes.
func (r execution) findings(limit int) string {
	text := fmt.Sprintf("`%s` %s.\n", task.Headline(r.Command, 120), r.summary())
	if names := r.Report.Named(report.Failed); len(names) > 0 {
		text += task.Clip(task.Bullets(names), limit/3) + "\n"
	}
	for line := range strings.Lines("\n" + r.Excerpt) {
		if len(text)+len(line) > limit {
			break
		}
		text += line
	}
	return strings.TrimSpace(text)
}

func (e *evaluation) checkResults() []task.CheckResult {
	results := make([]task.CheckResult, len(e.result.Runs))
	for i, r := range e.result.Runs {
		base := e.onBase(r.Command)
		results[i] = task.CheckResult{
			Command: e.Mask(r.Command), Passed: r.passed(), ExitCode: r.Exit, Base: "failed",
			From: e.Spec.Detected[r.Command].From, Kind: e.Spec.Detected[r.Command].Kind, OldFindings: r.Excused,
			Report:       strings.Join(r.Report.Runners, ", "),
			TestsPassed:  r.Report.Count(report.Passed),
			TestsFailed:  r.Report.Count(report.Failed),
			TestsSkipped: r.Report.Count(report.Skipped),
			Failing:      e.names(r.Report.Named(report.Failed)),
			FailedOnBase: e.names(base.Report.Named(report.Failed)),
			Flaky:        e.names(r.Flaky),
			Cached:       e.result.cached, DurationMS: r.Duration.Milliseconds(),
		}
		if base.passed() {
			results[i].Base = "passed"
		} else if base.Obstacle != noObstacle {
			results[i].Base = "could not run"
		}
	}
	return results
}

// names returns the names of tests as a receipt may hold them.
func (e *evaluation) names(all []string) []string {
	var names []string
	for _, name := range all[:min(len(all), mostNames)] {
		names = append(names, task.Clip(e.Mask(name), 300))
	}
	return names
}
