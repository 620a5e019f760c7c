package task

import "slices"

// Guidance is something that a person has told a task since it started.
type Guidance struct {
	Text string `json:"text"`
	// Unread is true until the agent has finished a turn with it.
	Unread bool `json:"unread,omitempty"`
}

// HasUnread reports whether the task has taken in guidance that its agent has yet to act on.
func (t *Task) HasUnread() bool {
	return slices.ContainsFunc(t.Guidance, func(g Guidance) bool { return g.Unread })
}
