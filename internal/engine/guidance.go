package engine

import "temper/internal/task"

// listen takes in what a person has told the task. What its agent has claimed so far then no longer ends it.
// last is true where the task is about to end unless there is something.
func (r *run) listen(last bool) (heard bool, err error) {
	t := r.task
	told, err := r.Ledger.Guidance(t, last)
	for _, text := range told {
		if err == nil {
			t.Guidance, t.Reopened = append(t.Guidance, task.Guidance{Text: text, Unread: true}), len(t.Iterations)
			err = r.save(task.Event{Kind: task.EventTold, Text: r.Mask(text)})
		}
	}
	return len(told) > 0, err
}

// conclude returns the ending, unless there is guidance to act on first.
func (r *run) conclude(ending task.Ending) error {
	if heard, err := r.listen(true); heard || err != nil {
		return err
	}
	return ending
}
