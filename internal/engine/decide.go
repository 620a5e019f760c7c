package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"temper/internal/task"
)

// awaitsVerdict reports whether the last iteration has yet to be judged.
func awaitsVerdict(t *task.Task) bool {
	last := t.Last()
	return last != nil && last.Verdict == nil && !t.MidTurn && last.Claim != task.ClaimBlocked && !t.Spec.WantsAnswer()
}

// decide says how the task ends, or that it needs another iteration.
func decide(t *task.Task) (task.Ending, bool) {
	limit, limited := reachedLimit(t)
	if len(t.Iterations) > t.Reopened && !t.MidTurn {
		// Work that has only been judged again, on another base, does not go back to the agent for old doubts.
		isUpdated := len(t.Iterations) == t.Renewed.Iterations
		if ending, ended := settled(t, limited || isUpdated); ended {
			return ending, true
		}
	}
	return limit, limited
}

// settled says how the last iteration ends the task, if it does.
func settled(t *task.Task, lastChance bool) (task.Ending, bool) {
	last := t.Last()
	switch {
	case last.Claim == task.ClaimBlocked:
		return task.Ending{
			Status: task.Blocked, Reason: cmp.Or(task.Clip(last.Message, 1000), "the agent gave no reason"),
		}, true
	case t.Spec.WantsAnswer():
		// A command that only says that it is done has found nothing to report, and would say the same again.
		answered := last.Message != "" || last.Claim == task.ClaimComplete && t.Spec.Agent.Command != ""
		return task.Ending{Status: task.Completed, Reason: "an answer is not checked"}, answered && last.Failure == ""
	case last.Claim != task.ClaimComplete:
		return task.Ending{}, false
	}

	verdict := last.Verdict
	review := task.Ending{Status: task.NeedsReview, Reason: verdict.Reason}
	switch {
	case verdict.Outcome == task.Pass && !t.Changed():
		return afterReview(t, task.Ending{Status: task.Unchanged, Reason: "the agent changed nothing"}, lastChance)
	case verdict.Outcome == task.Pass && verdict.Advice() != "" && !lastChance && !wasAdvised(t):
		return task.Ending{}, false
	case verdict.Outcome == task.Pass, t.Spec.Verify.Excuses(verdict) && t.Changed():
		return afterReview(t, task.Ending{Status: task.Completed, Reason: verdict.Reason}, lastChance)
	case verdict.Outcome == task.Review:
		asked := slices.ContainsFunc(before(t), func(it task.Iteration) bool {
			// Being asked about weakened checks is not being told of a secret, nor the other way round.
			v := it.Verdict
			return v != nil && v.Outcome == task.Review && (len(v.Secrets) > 0) == (len(verdict.Secrets) > 0)
		})
		return review, asked || lastChance
	default:
		return review, verdict.Outcome == task.OldFailures && disowns(last.Message)
	}
}

// before returns the iterations before the last one, as far back as a person last asked for more.
func before(t *task.Task) []task.Iteration {
	recent := t.Recent()
	return recent[:len(recent)-1]
}

// wasAdvised reports whether the judge's doubts have gone back to the agent before.
func wasAdvised(t *task.Task) bool {
	return slices.ContainsFunc(before(t), func(it task.Iteration) bool {
		return it.Verdict != nil && it.Verdict.Outcome == task.Pass && it.Verdict.Advice() != ""
	})
}

// MustMendOldFailures reports whether the last iteration is followed by another if tests that failed on the base
// still do. The verdict on it then need say no more than that.
func MustMendOldFailures(t *task.Task) bool {
	_, isLast := reachedLimit(t)
	return !isLast && !t.Spec.Verify.IgnoreFailingBase && !disowns(t.Last().Message)
}

// disowns reports whether the agent says that old failures are not its job. The prompt asks for
// the first of these phrases; the others are how agents say it unasked.
func disowns(message string) bool {
	message = strings.ToLower(message)
	return slices.ContainsFunc([]string{
		"outside", "out of scope", "unrelated", "not related", "not part of",
		"pre-existing", "preexisting", "already fail", "failed before", "failing before",
	}, func(phrase string) bool { return strings.Contains(message, phrase) })
}

func reachedLimit(t *task.Task) (task.Ending, bool) {
	limits := t.Spec.Limits
	if ending, spent := outOfBudget(t); spent {
		return ending, true
	}
	switch {
	case len(t.Iterations) >= limits.Iterations:
		return task.Ending{
			Status: task.MaxIterations,
			Reason: "not done after " + task.Count(len(t.Iterations), "iteration") + standing(t),
			Try:    fmt.Sprintf("temper resume %s --max-iterations %d", t.ID, 2*limits.Iterations),
		}, true
	case t.Elapsed >= limits.Timeout:
		return outOfTime(t.ID, limits), true
	case idleStreak(t) >= limits.Idle && !outgrown(t):
		if failure := t.Last().Failure; failure != "" && !t.Changed() {
			return task.Ending{Status: task.Errored, Reason: failure}, true
		}
		return task.Ending{
			Status: task.Stalled, Reason: "no progress in " + task.Count(limits.Idle, "iteration") + standing(t),
		}, true
	case limits.BudgetSet && !t.Spend.Reported && len(t.Iterations) > 0:
		return task.Ending{
			Status: task.Errored,
			Reason: "a budget was set, but the agent reports no cost, so the budget cannot be kept",
			Try:    howToReportCost(t) + ", or limit it with --max-iterations instead",
		}, true
	}
	return task.Ending{}, false
}

func howToReportCost(t *task.Task) string {
	if t.Spec.Agent.Name == task.ACPAgent {
		return "have the agent use a key that the gateway lends it, such as OPENAI_API_KEY"
	}
	return "have the agent write its cost to $TEMPER_COST_FILE"
}

// standing adds what was last known to be wrong to the reason for stopping.
func standing(t *task.Task) string {
	switch last := t.Last(); {
	case last.Failure != "":
		return ": " + last.Failure
	case t.HasUnread():
		return ": the agent has yet to read your guidance"
	case last.Verdict == nil:
		return ""
	case last.Verdict.Exam.Failed():
		return ": " + last.Verdict.Exam.String()
	case last.Review != nil:
		return ": " + last.Review.String()
	case last.Verdict.Outcome == task.Pass:
		return ": the agent never said that it was done"
	default:
		return ": " + last.Verdict.Reason
	}
}

func outOfTime(id string, limits task.Limits) task.Ending {
	return task.Ending{
		Status: task.TimedOut,
		Reason: "not done after " + task.Span(limits.Timeout),
		Try:    fmt.Sprintf("temper resume %s --timeout %s", id, task.Span(2*limits.Timeout)),
	}
}

// describe puts an iteration's claim and verdict in one line.
func describe(it *task.Iteration) string {
	v := it.Verdict
	switch {
	case v.Exam.Failed():
		return v.Exam.String()
	case it.Review != nil && !it.Review.Met:
		return it.Review.String()
	case v.Verified() && it.Claim == task.ClaimComplete && len(v.Doubts) > 0:
		return "verified, with no proof: " + v.Doubts[0]
	case v.Verified() && it.Claim == task.ClaimComplete && v.Advice() != "":
		return "verified, but no test notices " + v.Mutants.Survivors[0].String()
	case v.Verified() && it.Claim == task.ClaimComplete:
		return "verified"
	case v.Verified():
		return "the checks pass, but the agent has not said that it is done"
	case v.Outcome == task.Pass:
		return "not verified: " + v.Reason
	case v.Outcome == task.Review:
		return "needs review: " + v.Reason
	case it.Claim == task.ClaimComplete:
		return "claim rejected: " + v.Reason
	default:
		return "not done: " + v.Reason
	}
}
