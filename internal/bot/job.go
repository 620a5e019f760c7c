package bot

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"temper/internal/app/coding"
	"temper/internal/app/record"
	"temper/internal/app/scope"
	"temper/internal/forge"
	"temper/internal/queue"
	"temper/internal/task"
)

// maxFailures is how often a job is put back for a temporary error before it is stuck. That takes about a day.
const maxFailures = 150

// progress is all that is stored of a job. Each part is filled in once, before anything is done with it.
type progress struct {
	Command
	Status postedComment `json:"status,omitzero"`
	// IssueTree is what a solve is to do, and Feedback what a revise or a fixCI is to act on.
	IssueTree *issueTree `json:"assignment,omitempty"`
	Feedback  *feedback  `json:"feedback,omitempty"`
	// Settings and Start are the commits that the job works from, and Base the branch that the work is meant for.
	Settings string `json:"settings,omitempty"`
	Start    string `json:"start,omitempty"`
	Base     string `json:"base,omitempty"`
	// Pushes has, by the task whose work it holds, each commit that is to be pushed.
	Pushes  map[string]push    `json:"pushes,omitempty"`
	Check   *forge.CheckResult `json:"check,omitempty"`
	Outcome *Outcome           `json:"outcome,omitempty"`
}

// An Outcome is how a job ended.
type Outcome struct {
	Result Result `json:"result"`
	// Summary is plain text, and URL the pull request or the review that it is about.
	Summary string `json:"summary"`
	URL     string `json:"url,omitempty"`
	// Error and Try are for a job that an error has stopped.
	Error string `json:"error,omitempty"`
	Try   string `json:"try,omitempty"`
	// Details is Markdown for the status comment.
	Details string          `json:"details,omitempty"`
	Task    *record.Receipt `json:"task,omitempty"`
}

// A Result is an Outcome in a word.
type Result string

// The results.
const (
	Done      Result = "done"
	Nothing   Result = "nothing_to_do"
	Stuck     Result = "stuck"
	Cancelled Result = "cancelled"
)

// A commandJob is one attempt, in this process, to carry out a Command.
type commandJob struct {
	*Bot
	progress
	id string
	// held is nil for a job that was started from the command line.
	held *queue.Job
	repo forge.Repo

	clone    clone
	revision scope.Revision
	// watch is told what the job's tasks do.
	watch func(task.Event)
	// writers caches who has write access.
	writers map[string]bool
	// pushed has, by task, the branch that this attempt has seen its work on.
	pushed map[string]string

	// mu guards what the tasks' events add to the status comment: the latest step, and the notices.
	mu      sync.Mutex
	latest  string
	notices []string
}

// handle returns a handler that takes a stored job through one stage.
func (b *Bot) handle(stage func(context.Context, *commandJob) error) func(context.Context, *queue.Job) error {
	return func(ctx context.Context, held *queue.Job) error {
		j := &commandJob{Bot: b, id: held.ID, held: held}
		j.watch = func(event task.Event) {
			b.log.Debug(task.Headline(event.Text, 200), "on", j.subject(), "event", event.Kind)
		}
		err := json.Unmarshal(held.Body, &j.progress)
		if err == nil && j.Verb != install {
			j.repo, err = b.account.Repo(j.Installation, j.Repo)
		}
		if err == nil {
			err = stage(ctx, j)
		}
		if err == nil || j.mayRetry(ctx, err) {
			return err
		}
		b.log.Error("gave up", "job", j.Verb, "on", j.subject(), "error", b.user.Mask(err.Error()))
		return nil
	}
}

// mayRetry reports whether the job is to be done again later, rather than end with the error.
func (j *commandJob) mayRetry(ctx context.Context, err error) bool {
	if j.held == nil {
		return false
	}
	ending, _ := errors.AsType[task.Ending](context.Cause(ctx))
	if ctx.Err() != nil && ending.Status != task.Cancelled {
		return true
	}
	temporary := errors.Is(err, forge.ErrTemporary) || errors.As(err, new(outageError)) ||
		task.Explain(err).Kind == task.Conflict
	return temporary && j.held.Failures < maxFailures
}

func (j *commandJob) save() error {
	if j.held == nil {
		return nil
	}
	body, err := json.Marshal(j.progress)
	if err != nil {
		return fmt.Errorf("encode the job: %w", err)
	}
	return j.held.Save(body)
}

// runWork is the work job. It finds the command's outcome, unless an earlier attempt has, and posts it.
func runWork(ctx context.Context, j *commandJob) error {
	if j.Outcome == nil {
		j.log.Info("started", "job", j.Verb, "on", j.subject(), "for", j.Sender)
		outcome, err := j.attempt(ctx)
		switch {
		case err == nil:
		case j.mayRetry(ctx, err):
			return err
		case ctx.Err() != nil, errors.Is(err, errCancelled):
			outcome = Outcome{Result: Cancelled, Summary: "No more will be pushed or posted."}
		default:
			problem := task.Explain(err)
			outcome = Outcome{Result: Stuck, Summary: "It could not go on.", Task: outcome.Task}
			outcome.Error, outcome.Try = j.user.Mask(problem.Cause), problem.Try
			if r := outcome.Task; r != nil {
				outcome.Summary, outcome.Details = outcome.Summary+j.workLocation(*r), r.Markdown()
			}
		}
		// Feedback that has not been dealt with is still there for the next revise.
		if j.Verb == Revise && (outcome.Result == Stuck || outcome.Result == Cancelled) {
			j.Feedback = nil
		}
		j.Outcome = &outcome
		if err := j.save(); err != nil {
			return err
		}
	}
	summary := strings.TrimSpace(j.Outcome.Summary + " " + j.Outcome.Error + j.Outcome.URL)
	j.log.Info(string(j.Outcome.Result), "job", j.Verb, "on", j.subject(), "summary", j.user.Mask(summary))
	// A rate limit must not keep a server from stopping. The job is then put back, with only this left to do.
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), 20*time.Second)
	defer stop()
	return j.postOutcome(ctx)
}

func (j *commandJob) attempt(ctx context.Context) (Outcome, error) {
	if err := context.Cause(ctx); err != nil {
		return Outcome{}, err
	}
	if j.Verb == fixCI && j.Feedback == nil {
		// Nobody has asked for this, so nothing is posted until it is known that there is something to fix.
		if outcome, err := j.collectFailures(ctx); err != nil || j.Feedback == nil {
			return outcome, err
		}
	}
	if j.Status.ID == 0 {
		if err := j.acknowledge(ctx); err != nil {
			return Outcome{}, err
		}
	}
	defer j.showProgress(ctx)()
	switch j.Verb {
	case Solve:
		return j.solve(ctx)
	case Review:
		return (&reviewer{job: j}).review(ctx)
	case Revise:
		return j.revise(ctx)
	}
	return j.pushFix(ctx)
}

// errCancelled is for a task that someone has stopped from outside its job.
var errCancelled = errors.New("the task was cancelled")

// openAt returns the scope that works on a commit.
func (j *commandJob) openAt(ctx context.Context, commit string) (*scope.User, error) {
	revision := j.revision
	revision.Commit = commit
	return j.user.At(ctx, revision, j.observe)
}

// projectAt is openAt with the settings.
func (j *commandJob) projectAt(ctx context.Context, commit string) (*scope.Project, error) {
	at, err := j.openAt(ctx, commit)
	if err != nil {
		return nil, err
	}
	return at.Project(ctx, scope.Source{})
}

// runTask has an agent work from the job's start, or resumes the task of an earlier attempt.
func (j *commandJob) runTask(ctx context.Context, purpose string, r coding.Request) (record.Receipt, error) {
	at, err := j.projectAt(ctx, j.Start)
	if err != nil {
		return record.Receipt{}, err
	}
	var receipt record.Receipt
	// Work that is on another machine, and was never pushed, is done again out of the same budget.
	for r.ID, err = j.id, coding.ErrElsewhere; errors.Is(err, coding.ErrElsewhere); r.SpentUSD += receipt.CostUSD {
		r.ID = deriveID(r.ID, purpose)
		receipt, err = coding.RunOrResume(ctx, at, r)
	}
	err = task.CauseOr(ctx, err)
	if err == nil && receipt.Status == task.Cancelled {
		err = errCancelled
	}
	return receipt, err
}

// stuck is the outcome of a task that did not finish.
func stuck(r record.Receipt) Outcome {
	summary := "The task ended as `" + string(r.Status) + "`."
	return Outcome{Result: Stuck, Summary: summary, Details: r.Markdown(), Task: &r}
}

// unchanged is the outcome of a task that finished, and has no work.
func unchanged(r record.Receipt) Outcome {
	return Outcome{Result: Nothing, Summary: "The agent changed nothing.", Details: r.Markdown(), Task: &r}
}
