package task

import "time"

// An Event is one line of a task's history. Stored events are never reordered, and only pruning drops any.
type Event struct {
	Seq   int64     `json:"seq"`
	Time  time.Time `json:"time"`
	Kind  EventKind `json:"kind"`
	Text  string    `json:"text,omitempty"`
	Usage Usage     `json:"usage,omitzero"`
	// Step names the step of a run that the event is about, when it is shown among others'. It is not stored.
	Step string `json:"step,omitempty"`
}

// EventKind says what an event reports.
type EventKind string

// Bookkeeping reports whether events of this kind are only for the record, and tell a person nothing new.
func (k EventKind) Bookkeeping() bool {
	return k == EventPrompt || k == EventSpend || k == EventSnapshot || k == EventConversation
}

// Events that are stored.
const (
	EventStart        EventKind = "start"
	EventStatus       EventKind = "status"
	EventIteration    EventKind = "iteration"
	EventPrompt       EventKind = "prompt"
	EventConversation EventKind = "conversation"
	EventSaid         EventKind = "agent"
	EventTool         EventKind = "tool"
	EventDenied       EventKind = "denied"
	EventSpend        EventKind = "spend"
	EventSnapshot     EventKind = "snapshot"
	EventSetup        EventKind = "setup"
	EventCheck        EventKind = "check"
	EventVerdict      EventKind = "verdict"
	EventReview       EventKind = "review"
	EventExam         EventKind = "exam"
	EventMerge        EventKind = "merge"
	EventHook         EventKind = "hook"
	EventWatch        EventKind = "watch"
	EventTold         EventKind = "told"
	EventNotice       EventKind = "notice"
)

// Events that an agent sends to the loop alone.
const (
	// EventAlive is output that is not worth keeping.
	EventAlive EventKind = "alive"
	// EventResponse is the start of a model response, which the loop stops if the budget is spent.
	EventResponse EventKind = "response"
)
