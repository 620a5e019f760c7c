package bot

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"temper/internal/bot/command"
	"temper/internal/bot/prompt"
	"temper/internal/markdown"
	"temper/internal/task"
)

const (
	// maxFixRounds is on how many commits of one pull request failed CI is fixed.
	maxFixRounds = 3
	// maxFixesOfCommit is how many of one commit's jobs are looked at. An outage fails them all.
	maxFixesOfCommit = 5
)

// gaveUpFact marks the comment which says that a pull request's CI is left to a person.
const gaveUpFact = "mended=enough"

// queueMend adds a work job for each of the bot's own pull requests that has the commit on which CI has failed.
func (in intake) queueMend(ctx context.Context) error {
	pulls, err := in.repo.OpenPulls(ctx, "")
	for _, pull := range pulls {
		if pull.Commit != in.Head || !in.isOwn(pull) {
			continue
		}
		c := in.Unprompted(pull, command.FixCI)
		c.Run = in.Run
		if err := in.queueWork(ctx, c); err != nil {
			return err
		}
	}
	return err
}

// mendFacts returns the facts by which a mend names its commit, its job of CI there, and that job's run.
func (j *commandJob) mendFacts() (commit, job, run string) {
	job = "failed=" + j.Head + "/" + deriveID(j.Run.Name, "job")
	return "mended=" + j.Head, job, "run=" + deriveID(j.Run.Ref, "run")
}

// collectFailure makes the job's feedback from the log of the run that has failed.
// It leaves that nil where there is nothing to fix.
func (j *commandJob) collectFailure(ctx context.Context) (Outcome, error) {
	none := Outcome{Result: Nothing}
	pull, err := j.repo.Pull(ctx, j.Number)
	if err != nil || !pull.IsOpen() || pull.Commit != j.Head || j.Run == nil {
		return none, err
	}
	facts, err := j.earlierFacts(ctx)
	if err != nil {
		return none, err
	}
	count := func(prefix string) int {
		isOther := func(fact string) bool { return !strings.HasPrefix(fact, prefix) }
		return len(slices.DeleteFunc(task.Union(facts), isOther))
	}
	giveUp := func(fact, why string) (Outcome, error) {
		if slices.Contains(facts, fact) {
			return none, nil
		}
		return Outcome{Result: Stuck, Summary: why + ", so the rest is left to a person.", Facts: []string{fact}}, nil
	}
	commit, job, run := j.mendFacts()
	switch has := func(fact string) bool { return slices.Contains(facts, fact) }; {
	case has(run):
		return none, nil
	case has("re" + job):
		return giveUp("twice-"+job, markdown.Code(j.Run.Name)+" has failed again, and the agent found no cause")
	case has(job), count("failed="+j.Head) >= maxFixesOfCommit:
		return none, nil
	case !has(commit) && count("mended=") >= maxFixRounds:
		return giveUp(gaveUpFact, fmt.Sprintf("CI still fails after %d rounds", maxFixRounds))
	}
	// The forge may not have taken in a mend that has just been pushed.
	if _, err := j.prepare(ctx); err != nil {
		return none, err
	}
	if head, err := j.clone.FetchHead(ctx, pull); err != nil || head != j.Head {
		return none, err
	}
	log, err := j.excerpt(func(to io.Writer) error { return j.repo.WriteLog(ctx, *j.Run, to) })
	if err != nil {
		return none, err
	}
	t := j.promptData()
	t.Quotes = []prompt.Quote{{Who: markdown.StripInvisible(j.Run.Name), Text: log}}
	j.Feedback = &feedback{Goal: prompt.Render("fixci", t), Facts: []string{commit, job, run}}
	return none, j.save()
}

// mend has the agent fix what has failed. If it finds no cause in the change, the job of CI is run again.
func (j *commandJob) mend(ctx context.Context) (Outcome, error) {
	o, err := j.pushFix(ctx)
	if err != nil || o.Result != Nothing || o.Task == nil || j.Run == nil {
		return o, err
	}
	// This is stored first: a job of CI that is not run again does less harm than one that is run twice.
	if !j.RanAgain {
		j.RanAgain = true
		if err := j.save(); err != nil {
			return o, err
		}
		j.RanAgain, err = j.repo.RunAgain(ctx, *j.Run)
	}
	if err != nil {
		return o, errors.Join(err, j.save())
	}
	o.Summary = "The agent found no cause in the change for " + markdown.Code(j.Run.Name) + " to fail."
	if !j.RanAgain {
		o.Summary += " Temper cannot run it again from here."
		return o, nil
	}
	_, job, _ := j.mendFacts()
	o.Summary, o.Facts = o.Summary+" It is being run again, once.", []string{"re" + job}
	return o, nil
}
