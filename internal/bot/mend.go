package bot

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"temper/internal/condense"
	"temper/internal/forge"
	"temper/internal/markdown"
	"temper/internal/proc"
	"temper/internal/secret"
)

// mostRounds is how often failed CI is mended on one pull request.
const mostRounds = 3

// diagnose makes the job's feedback from the logs of all checks that have failed on the commit. It makes none where there is to be no mend.
func (j *job) diagnose(ctx context.Context) (Outcome, error) {
	const mostChecks, mostBytes = 4, 6000
	none := Outcome{Result: Nothing}
	pull, err := j.repo.Pull(ctx, j.Number)
	if err != nil || !pull.IsOpen() || pull.Commit != j.Head || j.facts(pull.Author, pull.Body) == nil {
		return none, err
	}
	history, err := j.history(ctx)
	if err != nil {
		return none, err
	}
	mended := slices.DeleteFunc(slices.Clone(history), func(fact string) bool { return !strings.HasPrefix(fact, "mended=") })
	said := len(slices.DeleteFunc(history, func(fact string) bool { return fact != "verb="+string(mend) }))
	if slices.Contains(mended, "mended="+j.Head) || said > mostRounds {
		return none, nil
	} else if said == mostRounds {
		return Outcome{Result: Stuck, Summary: fmt.Sprintf("CI still fails after %d rounds, so the rest is left to a person.", mostRounds)}, nil
	}

	t := text{Order: j.Order}
	t.Title = markdown.Shown(pull.Title)
	runs, err := j.repo.Checks(ctx, j.Head)
	for _, run := range runs {
		if run.Conclusion != forge.Failure || j.is(run.Author) || len(t.Sayings) == mostChecks {
			continue
		}
		excerpt := condense.New(j.app.Mask)
		var keys secret.KeyFilter
		lines := &proc.Lines{Max: 4 << 10, Each: func(line []byte) { excerpt.Add(keys.Line(string(line))) }}
		if err := run.WriteLog(ctx, lines); err != nil {
			return none, err
		}
		lines.Flush()
		t.Sayings = append(t.Sayings, saying{run.Name, markdown.Fence("", excerpt.Text(mostBytes))})
	}
	if err != nil || len(t.Sayings) == 0 {
		return none, err
	}
	j.Feedback = &feedback{Goal: render("mend", t), Facts: []string{"mended=" + j.Head}}
	return none, j.save()
}
