package queue

import (
	"context"
	"encoding/json"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"temper/internal/poll"
)

const (
	// sweepInterval is how often a running queue looks for jobs whose worker has died.
	sweepInterval = time.Second
	// maxListed is the most jobs that River lists or deletes in one call.
	maxListed = 10_000
)

// sweepUntilDone gives the jobs of dead workers back to River, until ctx ends.
func (q *Queue) sweepUntilDone(ctx context.Context) {
	var unclaimed map[int64]time.Time
	_ = poll.Until(ctx, sweepInterval, func() (bool, error) {
		var err error
		unclaimed, err = q.sweep(ctx, unclaimed)
		q.logError(ctx, "look for abandoned jobs", err)
		return false, nil
	})
}

// sweep requeues each job that River counts as running and that no live worker holds.
//
// A job is also without a holder for a moment before its worker claims it, and again before River has stored how the
// attempt ended. Such a job is requeued only if the sweep before this one found the same attempt unclaimed too. For
// that, sweep takes and returns the start of each unclaimed attempt, by River's id for the job.
func (q *Queue) sweep(ctx context.Context, before map[int64]time.Time) (map[int64]time.Time, error) {
	filter := river.NewJobListParams().Kinds(jobArgs{}.Kind()).States(rivertype.JobStateRunning).First(maxListed)
	running, err := q.river.JobList(ctx, filter)
	if err != nil || len(running.Jobs) == 0 {
		return nil, err
	}
	holders, err := q.store.JobHolders(ctx)
	if err != nil {
		return nil, err
	}
	unclaimed := map[int64]time.Time{}
	for _, job := range running.Jobs {
		var args jobArgs
		if err := json.Unmarshal(job.EncodedArgs, &args); err != nil {
			return nil, err
		}
		switch alive, claimed := holders[args.ID]; {
		case alive:
		case claimed || before[job.ID].Equal(*job.AttemptedAt):
			if err := q.requeue(ctx, job); err != nil {
				return nil, err
			}
		default:
			unclaimed[job.ID] = *job.AttemptedAt
		}
	}
	return unclaimed, nil
}

// requeue makes a running job available again, in its old place and without using up an attempt. River has no call for
// that: its own rescue waits for jobTimeout. If the worker is alive after all, the next one's claim fails.
func (q *Queue) requeue(ctx context.Context, job *rivertype.JobRow) error {
	_, err := q.store.DB().ExecContext(ctx,
		`UPDATE river_job SET state = 'available', attempt = attempt - 1 WHERE id = $1 AND state = 'running'`, job.ID)
	return err
}
