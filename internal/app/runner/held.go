package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"temper/internal/app/record"
	"temper/internal/app/scope"
	"temper/internal/deliver"
	"temper/internal/engine"
	"temper/internal/store"
	"temper/internal/task"
)

// A Held is a task whose lease this process has.
type Held struct {
	// Scope is the project in the task's checkout.
	Scope *scope.Project
	Task  *task.Task
	Lease *store.Lease

	options Options
	// steps are a run's. A step shares its run's notifier.
	steps    []*task.Task
	notifier *notifier
}

// Options are what the process that holds a task wants beyond the settings.
type Options struct {
	// Begun, if set, is shown the task once it is stored and held. Nobody then waits for the task's end.
	Begun func(record.Receipt)
	// Pins, if set, are from before the first of several tasks.
	Pins Pins
	// AroundHook, if set, is called before each hook, and what it returns after it.
	AroundHook func(context.Context) func()
}

// Hold returns a task whose lease the caller has taken.
func Hold(p *scope.Project, t *task.Task, lease *store.Lease) *Held {
	return &Held{Scope: p, Task: t, Lease: lease}
}

// Found returns the task as one that was looked up.
func (h *Held) Found() record.Found { return record.Found{Task: h.Task, Scope: h.Scope.User} }

// Unattended reports whether nothing in this process waits for the task's end: no person, hook or notification.
func (h *Held) Unattended() bool {
	return h.options.Begun != nil && len(h.notifier.hooks)+len(h.Scope.Targets) == 0
}

// Log stores an event. If that fails, so will the next save, which ends the task.
func (h *Held) Log(event task.Event) {
	event.Text = h.Scope.Mask(event.Text)
	_ = h.Lease.Log(event)
}

// Notice logs something that changes no result.
func (h *Held) Notice(text string) { h.Log(task.Event{Kind: task.EventNotice, Text: text}) }

// logLate is Log for an event that may come after the lease has been given up. It is then only shown.
func (h *Held) logLate(event task.Event) {
	event.Text = h.Scope.Mask(event.Text)
	if h.Lease.Log(event) != nil {
		h.Scope.Event(event)
	}
}

// Become stores a change of status that the loop did not make.
func (h *Held) Become(ending task.Ending) error {
	ending.Reason = h.Scope.Mask(ending.Reason)
	h.Task.Ending = ending
	return h.Lease.Save(h.Task, ending.Event())
}

// Deliverer returns what delivers the task's work, and logs what a write has had to set aside.
func (h *Held) Deliverer() deliver.Deliverer {
	return deliver.Deliverer{Project: h.Scope.Checkout, Notify: h.Notice}
}

// Loop returns the parts of the task's loop that are the same for every kind.
func (h *Held) Loop() engine.Loop {
	return engine.Loop{Ledger: h.Lease, Mask: h.Scope.Mask, Iterated: h.afterIteration}
}

// ShowEvents has the task's events shown to the user from now on, and added to the log file if there is one.
func (h *Held) ShowEvents() {
	h.Lease.OnEvent = h.Scope.Event
	if h.Scope.Settings.Logging.File == "" {
		return
	}
	file := h.Scope.Absolute(h.Scope.Settings.Logging.File)
	err := os.MkdirAll(filepath.Dir(file), 0o755)
	if err == nil {
		err = appendTo(file, "")
	}
	if err != nil {
		h.Scope.Notice("nothing is logged to a file: " + err.Error())
		return
	}
	id := h.Task.ID
	h.Lease.OnEvent = func(event task.Event) {
		h.Scope.Event(event)
		if event.Text != "" {
			who := strings.TrimSpace(id + " " + task.Printable(event.Step))
			line := fmt.Sprintf("%s %s %s %q\n", time.Now().Format(time.RFC3339), who, event.Kind, event.Text)
			_ = appendTo(file, line) // The store has it too.
		}
	}
}

func appendTo(file, text string) error {
	log, err := os.OpenFile(file, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = log.WriteString(text)
	return errors.Join(err, log.Close())
}
