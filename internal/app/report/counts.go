package report

import (
	"context"
	"slices"

	"temper/internal/app/scope"
	"temper/internal/store"
	"temper/internal/task"
)

// Counts are the numbers of tasks that every view gives. A run counts as one task, and its steps as none.
// Work that was discarded or rolled back counts as that, whatever it was before.
type Counts struct {
	Total    int `json:"total"`
	NeedsYou int `json:"needs_you"`
	Live     int `json:"live"`
	Verified int `json:"verified"`
	// ByStatus has discarded and rolled_back among its statuses.
	ByStatus map[task.Status]int `json:"by_status"`

	ByStanding map[task.Standing]int `json:"-"`
	// Configs counts the tasks that make config files.
	Configs int `json:"-"`
	// Priced have a cost that is in the sums, and Unreported an agent that does not say what it costs.
	Priced, PricedVerified, Unreported int `json:"-"`
}

// CountTasks counts this project's tasks, or those of all.
func CountTasks(ctx context.Context, u *scope.User, allProjects bool) (Counts, error) {
	tallies, err := u.Store.Tallies(ctx, u.ProjectKey(allProjects))
	return countsOf(tallies...), err
}

func countsOf(tallies ...store.Tally) Counts {
	c := Counts{ByStatus: map[task.Status]int{}, ByStanding: map[task.Standing]int{}}
	for _, t := range tallies {
		if t.Step {
			continue
		}
		add := func(count *int, so bool) {
			if so {
				*count += t.Tasks
			}
		}
		status, verified := t.Status, t.Verified
		if t.Standing().Withdrawn() {
			status, verified = task.Status(t.Disposition), false
		}
		c.Total += t.Tasks
		c.ByStatus[status] += t.Tasks
		c.ByStanding[t.Standing()] += t.Tasks
		add(&c.Verified, verified)
		add(&c.Live, t.Stage == task.StageLive)
		add(&c.NeedsYou, slices.Contains(task.WaitingStages(), t.Stage))
		add(&c.Configs, t.Config)
		add(&c.Priced, t.Priced)
		add(&c.PricedVerified, t.Priced && verified)
		add(&c.Unreported, t.Unreported)
	}
	return c
}

// stoppedUnfinished counts the tasks that gave up, or were stopped by a limit or an error.
func (c Counts) stoppedUnfinished() (count int) {
	for status, tasks := range c.ByStatus {
		if stoppedUnfinished(status) {
			count += tasks
		}
	}
	return count
}
