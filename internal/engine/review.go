package engine

import (
	"context"
	"regexp"
	"strings"

	"temper/internal/task"
)

// A Reviewer is a read-only agent that has seen nothing of how the work was done.
type Reviewer interface {
	Agent
	// Present gives the reviewer the work to read, and returns it as a patch.
	Present(ctx context.Context, work task.Snapshot) (string, error)
}

const (
	// maxSendBacks is how often a review's findings go back to the agent.
	maxSendBacks = 2
	// maxPatch is how much of the patch is in a review's prompt. The reviewer can read the rest.
	maxPatch = 60 << 10
)

// awaitsReview reports whether a review is all that stands between the task and this ending.
func awaitsReview(t *task.Task, ending task.Ending) bool {
	return t.Spec.Review && ending.Status.Done() && t.Last().Review == nil
}

// review has the work compared with the goal and each requirement.
func (r *run) review(ctx context.Context) error {
	t := r.task
	if err := r.awaitAccount(ctx); err != nil {
		return err
	}
	patch, err := r.Reviewer.Present(ctx, t.Work)
	if err != nil {
		return err
	}
	prompt := render("review", promptData{Task: t, Patch: task.Clip(patch, maxPatch), Told: told(t, true)})
	reply, err := r.take(ctx, r.Reviewer, task.Turn{Prompt: prompt}, task.Event{
		Kind: task.EventReview, Text: "comparing the work with the goal",
	})
	if err != nil {
		return r.getPast(ctx, err)
	}
	review := readReview(reply, r.Mask)
	t.Last().Review, r.setbacks = &review, 0
	return r.save(task.Event{Kind: task.EventReview, Text: review.String()})
}

func readReview(reply task.Reply, mask func(string) string) task.Opinion {
	const mostUnmet = 10
	message, claim := task.ParseClaim(mask(reply.Message), "")
	var review task.Opinion
	for _, line := range regexp.MustCompile(`(?m)^[-*\d.\s]*UNMET\**:\**(.+)$`).
		FindAllStringSubmatch(message, mostUnmet) {
		review.Unmet = append(review.Unmet, task.Clip(strings.TrimSpace(line[1]), task.MaxFindings/mostUnmet))
	}
	review.Met = claim == task.ClaimComplete && reply.Failure == "" && len(review.Unmet) == 0
	return review
}

// afterReview says what the last exam and review make of an ending that the judge agrees with.
func afterReview(t *task.Task, ending task.Ending, lastChance bool) (task.Ending, bool) {
	if t.Last().Verdict.Exam.Failed() {
		return afterFailedExam(t, lastChance)
	}
	review := t.Last().Review
	if review == nil || review.Met {
		return ending, true
	}
	faulted := 0
	for _, it := range t.Recent() {
		if it.Review != nil && len(it.Review.Unmet) > 0 {
			faulted++
		}
	}
	ending = task.Ending{Status: task.NeedsReview, Reason: "the checks pass, but " + review.String()}
	return ending, len(review.Unmet) == 0 || faulted > maxSendBacks || lastChance
}
