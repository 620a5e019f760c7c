package bot

import (
	"context"
	"fmt"
	"slices"

	"temper/internal/condense"
	"temper/internal/forge"
	"temper/internal/markdown"
	"temper/internal/proc"
	"temper/internal/secret"
)

// maxFixRounds is how often failed CI is fixed on one pull request.
const maxFixRounds = 3

// collectFailures makes the job's feedback from the logs of all checks that have failed on the commit.
// It leaves that nil where there is nothing to fix.
func (j *commandJob) collectFailures(ctx context.Context) (Outcome, error) {
	const maxChecks, maxBytes = 4, 6000
	none := Outcome{Result: Nothing}
	pull, err := j.repo.Pull(ctx, j.Number)
	if err != nil {
		return none, err
	}
	if isOwn := j.markerFacts(pull.Author, pull.Body) != nil; !isOwn || !pull.IsOpen() || pull.Commit != j.Head {
		return none, nil
	}
	facts, err := j.earlierFacts(ctx)
	if err != nil {
		return none, err
	}
	fixedFact, rounds := "mended="+j.Head, 0
	for _, fact := range facts {
		if fact == "verb="+string(fixCI) {
			rounds++
		}
	}
	if slices.Contains(facts, fixedFact) || rounds > maxFixRounds {
		return none, nil
	}
	if rounds == maxFixRounds {
		summary := fmt.Sprintf("CI still fails after %d rounds, so the rest is left to a person.", maxFixRounds)
		return Outcome{Result: Stuck, Summary: summary}, nil
	}

	t := promptData{Command: j.Command}
	t.Title = markdown.StripInvisible(pull.Title)
	checks, err := j.repo.Checks(ctx, j.Head)
	for _, check := range checks {
		if check.Conclusion != forge.Failure || j.isBot(check.Author) || len(t.Quotes) == maxChecks {
			continue
		}
		excerpt := condense.New(j.user.Mask)
		var keys secret.KeyFilter
		lines := &proc.Lines{Max: 4 << 10, Each: func(line []byte) { excerpt.Add(keys.Line(string(line))) }}
		if err := check.WriteLog(ctx, lines); err != nil {
			return none, err
		}
		lines.Flush()
		t.Quotes = append(t.Quotes, quote{check.Name, markdown.Fence("", excerpt.Text(maxBytes))})
	}
	if err != nil || len(t.Quotes) == 0 {
		return none, err
	}
	j.Feedback = &feedback{Goal: render("fixci", t), Facts: []string{fixedFact}}
	return none, j.save()
}
