package bot

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync"
	"time"

	"temper/internal/app"
	"temper/internal/app/coding"
	"temper/internal/app/record"
	"temper/internal/app/scope"
	"temper/internal/forge"
	"temper/internal/queue"
	"temper/internal/task"
)

// mostFailures is how often a job is put back for an error that may pass, before it is stuck. That takes about a day.
const mostFailures = 150

// progress is all that is stored of a job. Each part is filled in once, before anything is done with it.
type progress struct {
	Order
	Status post `json:"status,omitzero"`
	// Assignment is what a solve is to do, and Feedback what a revise or a mend is.
	Assignment *assignment `json:"assignment,omitempty"`
	Feedback   *feedback   `json:"feedback,omitempty"`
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

// A job is an order in the hands of this process.
type job struct {
	*Bot
	progress
	id string
	// held is nil for a job that is in no queue.
	held *queue.Job
	repo forge.Repo

	clone    clone
	revision scope.Revision
	// watch is told what the job's tasks do.
	watch func(task.Event)
	// writers remembers who has write access.
	writers map[string]bool
	// pushed has, by task, the branch that this try has seen its work on.
	pushed map[string]string

	// mu guards what the tasks' events add to the status comment.
	mu      sync.Mutex
	news    string
	notices []string
}

// doing returns a handler that takes a stored job through one stage.
func (b *Bot) doing(stage func(*job, context.Context) error) func(context.Context, *queue.Job) error {
	return func(ctx context.Context, held *queue.Job) error {
		j := &job{Bot: b, id: held.ID, held: held}
		j.watch = func(event task.Event) {
			b.log.Debug(task.Headline(event.Text, 200), "on", j.subject(), "event", event.Kind)
		}
		err := json.Unmarshal(held.Body, &j.progress)
		if err == nil && j.Verb != install {
			j.repo, err = b.account.Repo(j.Installation, j.Repo)
		}
		if err == nil {
			err = stage(j, ctx)
		}
		if err == nil || j.mayRetry(ctx, err) {
			return err
		}
		b.log.Error("gave up", "job", j.Verb, "on", j.subject(), "error", b.app.Mask(err.Error()))
		return nil
	}
}

// mayRetry reports whether the job is to be done again later, rather than end with the error.
func (j *job) mayRetry(ctx context.Context, err error) bool {
	if j.held == nil {
		return false
	}
	if ending, _ := errors.AsType[task.Ending](context.Cause(ctx)); ctx.Err() != nil && ending.Status != task.Cancelled {
		return true
	}
	passing := errors.Is(err, forge.ErrTemporary) || errors.As(err, new(unreachable)) || task.Explain(err).Kind == task.Conflict
	return passing && j.held.Failures < mostFailures
}

func (j *job) save() error {
	if j.held == nil {
		return nil
	}
	body, err := json.Marshal(j.progress)
	if err != nil {
		return err
	}
	return j.held.Save(body)
}

// see sees a job to its end, and tells GitHub.
func (j *job) see(ctx context.Context) error {
	if j.Outcome == nil {
		j.log.Info("started", "job", j.Verb, "on", j.subject(), "for", j.Sender)
		outcome, err := j.attempt(ctx)
		if err != nil && j.mayRetry(ctx, err) {
			return err
		}
		if ctx.Err() != nil && err != nil || errors.Is(err, errCancelled) {
			outcome = Outcome{Result: Cancelled, Summary: "No more will be pushed or posted."}
		} else if err != nil {
			problem := task.Explain(err)
			outcome = Outcome{Result: Stuck, Summary: "It could not go on.", Error: j.app.Mask(problem.Cause), Try: problem.Try, Task: outcome.Task}
			if r := outcome.Task; r != nil {
				outcome.Summary, outcome.Details = outcome.Summary+j.whereIs(*r), r.Markdown()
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
	j.log.Info(string(j.Outcome.Result), "job", j.Verb, "on", j.subject(), "summary", j.app.Mask(strings.TrimSpace(j.Outcome.Summary+" "+j.Outcome.Error+j.Outcome.URL)))
	// A rate limit must not keep a server from stopping. The job is then put back, with only this left to do.
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), 20*time.Second)
	defer stop()
	return j.conclude(ctx)
}

func (j *job) attempt(ctx context.Context) (Outcome, error) {
	if err := context.Cause(ctx); err != nil {
		return Outcome{}, err
	}
	if j.Verb == mend && j.Feedback == nil {
		// Nobody has asked for a mend, so nothing is said until it is known that there will be one.
		if outcome, err := j.diagnose(ctx); err != nil || j.Feedback == nil {
			return outcome, err
		}
	}
	if j.Status.ID == 0 {
		if err := j.acknowledge(ctx); err != nil {
			return Outcome{}, err
		}
	}
	defer j.report(ctx)()
	return map[Verb]func(context.Context) (Outcome, error){Solve: j.solve, Review: j.review, Revise: j.revise, mend: j.amend}[j.Verb](ctx)
}

// errCancelled is for a task that someone has stopped from outside its job.
var errCancelled = errors.New("the task was cancelled")

// at returns the App that works on a commit.
func (j *job) at(ctx context.Context, commit string) (*app.App, error) {
	revision := j.revision
	revision.Commit = commit
	return j.app.At(ctx, revision, j.observe)
}

// pursue has an agent work from the job's start, or goes on where an earlier try left that.
func (j *job) pursue(ctx context.Context, purpose string, r coding.Request) (record.Receipt, error) {
	at, err := j.at(ctx, j.Start)
	if err != nil {
		return record.Receipt{}, err
	}
	var receipt record.Receipt
	// What a machine that has gone had not pushed is done again, out of the same budget.
	for r.ID, err = j.id, coding.ErrElsewhere; errors.Is(err, coding.ErrElsewhere); r.SpentUSD += receipt.CostUSD {
		r.ID = derive(r.ID, purpose)
		receipt, err = at.Pursue(ctx, r)
	}
	err = task.CauseOr(ctx, err)
	if err == nil && receipt.Status == task.Cancelled {
		err = errCancelled
	}
	return receipt, err
}

// stuck is the outcome of a task that did not finish.
func stuck(r record.Receipt) Outcome {
	return Outcome{Result: Stuck, Summary: "The task ended as `" + string(r.Status) + "`.", Details: r.Markdown(), Task: &r}
}

// unchanged is the outcome of a task that finished, and has no work.
func unchanged(r record.Receipt) Outcome {
	return Outcome{Result: Nothing, Summary: "The agent changed nothing.", Details: r.Markdown(), Task: &r}
}
