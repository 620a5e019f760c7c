package app

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"sync"

	"temper/internal/config"
	"temper/internal/proc"
	"temper/internal/task"
)

// DetachedCommand is the argument with which Temper is started to see a task through. It must lead to SeeThrough.
const DetachedCommand = "detached"

// An errand is all that a detached process needs to do what this one was asked.
type errand struct {
	ConfigFile, Profile string
	Provider            config.Provider
	Telling             Telling
	Yes, Server         bool
	Hide                []string
	// Either Request is set, or Resume names a task.
	Request    *Request
	Resume     string
	Resumption Resumption
}

// A word is what a detached process sends back: any events, and then either a receipt or a problem.
type word struct {
	Event   *task.Event   `json:",omitempty"`
	Receipt *Receipt      `json:",omitempty"`
	Problem *task.Problem `json:",omitempty"`
}

// Detach is Run in a process of its own, which outlives this one. It returns as soon as the task is stored, with
// its receipt so far. A request that Run would refuse is refused here too, and nothing is left running.
func (a *App) Detach(ctx context.Context, r Request) (Receipt, error) {
	return a.dispatch(ctx, errand{Request: &r})
}

// DetachResume is to Resume what Detach is to Run.
func (a *App) DetachResume(ctx context.Context, ref string, r Resumption) (Receipt, error) {
	return a.dispatch(ctx, errand{Resume: ref, Resumption: r})
}

// dispatch has the other process store the task as well, so that there is no moment at which nobody holds it.
func (a *App) dispatch(ctx context.Context, e errand) (Receipt, error) {
	if a.revision != nil {
		return Receipt{}, errors.New("work on a revision cannot be detached")
	}
	// Only this process can ask whether to trust the project.
	if err := a.open(ctx); err != nil {
		return Receipt{}, err
	}
	if err := a.configure(ctx, a.onDisk, e.Request != nil); err != nil {
		return Receipt{}, err
	}
	e.ConfigFile, e.Profile, e.Provider, e.Telling, e.Yes = a.ConfigFile, a.Profile, a.Provider, a.Telling, a.Yes
	e.Server, e.Hide = a.Server, a.Hide
	text, err := json.Marshal(e)
	if err != nil {
		return Receipt{}, err
	}
	words, err := proc.Detach([]string{DetachedCommand}, a.Dir, a.withoutStoredSecrets(), string(text))
	if err != nil {
		return Receipt{}, fmt.Errorf("start a detached process: %w", err)
	}
	defer words.Close()
	// This waits even if ctx ends: the task is about to run, and its id must not get lost.
	for decoder := json.NewDecoder(words); ; {
		var w word
		switch err := decoder.Decode(&w); {
		case err != nil:
			return Receipt{}, &task.Problem{Cause: "the detached process ended before it had stored the task", Try: "run it without --detach"}
		case w.Problem != nil:
			return Receipt{}, w.Problem
		case w.Receipt != nil:
			return *w.Receipt, nil
		case w.Event != nil:
			a.Watch(*w.Event)
		}
	}
}

// withoutStoredSecrets returns the environment for another Temper. Other programs could read them there.
func (a *App) withoutStoredSecrets() proc.Env {
	env := maps.Clone(a.Env)
	maps.DeleteFunc(env, func(name, _ string) bool { return a.keys.from[name] != "" })
	return env
}

// SeeThrough is the detached process's side of Detach. It returns when the task has ended.
func (a *App) SeeThrough(ctx context.Context, in io.Reader, out io.Writer) error {
	var e errand
	if err := json.NewDecoder(in).Decode(&e); err != nil {
		return task.Invalid("this command is for Temper's own use", "temper run --detach GOAL")
	}
	a.ConfigFile, a.Profile, a.Provider, a.Telling, a.Yes, a.Ask = e.ConfigFile, e.Profile, e.Provider, e.Telling, e.Yes, nil
	a.Server, a.Hide = e.Server, e.Hide
	var mu sync.Mutex
	answered := false
	say := func(w word) {
		mu.Lock()
		defer mu.Unlock()
		if !answered {
			answered = json.NewEncoder(out).Encode(w) != nil || w.Event == nil
		}
	}
	a.Watch = func(event task.Event) { say(word{Event: &event}) }
	a.begun = func(r Receipt) { say(word{Receipt: &r}) }

	var r Receipt
	var err error
	if e.Request != nil {
		r, err = a.Run(ctx, *e.Request)
	} else {
		r, err = a.Resume(ctx, e.Resume, e.Resumption)
	}
	if err != nil {
		problem := task.Explain(err)
		problem.Cause = a.Mask(problem.Cause)
		say(word{Problem: &problem})
	}
	say(word{Receipt: &r})
	return err
}
