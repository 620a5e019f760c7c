package engine

import (
	"context"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"

	"temper/internal/task"
)

// An Examiner is an agent that writes tests for the goal in a folder that holds the base, and nothing of the work.
type Examiner interface {
	Agent
	// Signatures returns all that the examiner may be shown of the work.
	Signatures(ctx context.Context, work task.Snapshot) (string, error)
	// Begin readies the folder for a turn.
	Begin(ctx context.Context) error
	// Collect takes the new test files out of the folder, and returns their texts by path.
	Collect(ctx context.Context) (map[string]string, error)
	// Grade runs an exam on the tree of a verdict, where the agent can find nothing of it.
	Grade(ctx context.Context, exam task.Exam, verdict *task.Verdict) (task.ExamResult, error)
}

// examRounds is how often unmet requirements go back to the agent.
const examRounds = 2

// Examine gives the verdict of t's last iteration its exam, for work that no agent will go on with.
// Of the loop it needs only the Examiner, the Ledger and Mask.
func (l Loop) Examine(ctx context.Context, t *task.Task) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	r := &run{Loop: l, task: t, ticked: time.Now()}
	r.clock = time.AfterFunc(r.timeLeft(), func() { stop(outOfTime(t.ID, t.Spec.Limits)) })
	defer r.clock.Stop()
	for t.Last().Verdict.Exam == nil {
		if err := r.examine(ctx); err != nil {
			return task.CauseOr(ctx, err)
		}
	}
	return nil
}

// awaitsExam reports whether the work has yet to take the exam that stands between the task and this ending.
func awaitsExam(t *task.Task, ending task.Ending) bool {
	return t.Spec.Exam && ending.Status == task.Completed && t.Last().Verdict.Exam == nil
}

// examine takes one step: it has the exam written, or else grades the work by it.
//
// An exam is written again only when it no longer fits. Either a person has added to the goal, or the signatures have
// changed and it lacks a test or does not build.
func (r *run) examine(ctx context.Context) error {
	t, verdict := r.task, r.task.Last().Verdict
	signatures, err := r.Examiner.Signatures(ctx, t.Work)
	if err != nil {
		return err
	}
	signatures = r.Mask(signatures)
	isDated := t.Exam != nil && t.Exam.Signatures != signatures
	if t.Exam == nil || t.Exam.Guidance != len(t.Guidance) || isDated && len(t.Exam.Missing) > 0 {
		return r.writeExam(ctx, signatures)
	}
	result, err := r.Examiner.Grade(ctx, *t.Exam, verdict)
	if err != nil {
		return err
	}
	if isDated && result.Incomplete {
		return r.writeExam(ctx, signatures)
	}
	verdict.Exam = &result
	return r.save(task.Event{Kind: task.EventExam, Text: result.String()})
}

func (r *run) writeExam(ctx context.Context, signatures string) error {
	t := r.task
	if err := r.awaitAccount(ctx); err != nil {
		return err
	}
	if err := r.Examiner.Begin(ctx); err != nil {
		return err
	}
	data := promptData{Task: t, Signatures: task.Clip(signatures, maxPatch), Told: told(t, true)}
	reply, turnErr := r.take(ctx, r.Examiner, task.Turn{Prompt: render("exam", data)}, task.Event{
		Kind: task.EventExam, Text: "writing an exam from the goal",
	})
	// However the turn ended, its tests must not stay in the folder.
	files, err := r.Examiner.Collect(context.WithoutCancel(ctx))
	if setback, ok := errors.AsType[*task.Setback](turnErr); ok && setback.Kind == task.LostContext {
		reply.Failure = setback.Cause
	} else if turnErr != nil {
		return r.getPast(ctx, turnErr)
	}
	if err != nil {
		return err
	}
	exam := task.Exam{Failure: "the examiner did not finish: " + r.Mask(reply.Failure)}
	if reply.Failure == "" {
		exam = readExam(r.Mask(reply.Message), strings.Join(append(data.Told, t.Spec.Goal, signatures), "\n"))
		exam.Files = files
	} else if _, err := r.left(); err != nil {
		return err // With more money, the exam can still be written.
	}
	exam.Signatures, exam.Guidance = signatures, len(t.Guidance)
	t.Exam, r.setbacks = &exam, 0
	return r.save(task.Event{
		Kind: task.EventExam, Text: "the exam has " + task.Count(len(exam.Requirements), "test"),
	})
}

// readExam returns the requirements that the examiner's last message names. known is what the agent knows already.
func readExam(message, known string) task.Exam {
	const most, longest = 30, 300
	exam := task.Exam{Requirements: map[int]string{}}
	lines := regexp.MustCompile(`(?m)^[-*\d. \t]*(?:TEST (\d{1,4})|MISSING)\**:\**[ \t]*(\S.*)$`)
	for _, line := range lines.FindAllStringSubmatch(message, most) {
		words := task.Headline(task.Printable(withoutValues(line[2], known)), longest)
		if number, err := strconv.Atoi(line[1]); err == nil {
			exam.Requirements[number] = words
		} else {
			exam.Missing = append(exam.Missing, words)
		}
	}
	return exam
}

// withoutValues takes out the numbers and quoted texts that the agent does not know, as they may be a test's.
func withoutValues(words, known string) string {
	value := regexp.MustCompile("\"[^\"]*\"|`[^`]*`|“[^”]*”|\\B'[^']*'\\B|\\b\\d(?:[.,]?\\w)*")
	return value.ReplaceAllStringFunc(words, func(found string) string {
		whole := `(?:^|\W)` + regexp.QuoteMeta(strings.Trim(found, "\"`'“”")) + `(?:\W|$)`
		if isKnown, _ := regexp.MatchString(whole, known); isKnown { // Text that makes no pattern counts as unknown.
			return found
		}
		return "…"
	})
}

// afterFailedExam says whether the task ends on the exam that its work has failed, or goes back to the agent.
func afterFailedExam(t *task.Task, lastChance bool) (task.Ending, bool) {
	failures := 0
	for _, it := range t.Iterations[t.Reopened:] {
		if it.Verdict != nil && it.Verdict.Exam.Failed() {
			failures++
		}
	}
	reason := "the checks pass, but " + t.Last().Verdict.Exam.String()
	return task.Ending{Status: task.NeedsReview, Reason: reason}, failures > examRounds || lastChance
}
