// Package app holds the operations that every way in calls. It wires the engine to a project,
// a store and an agent, and leaves rendering to its callers.
package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"temper/internal/config"
	"temper/internal/devops/module"
	"temper/internal/forge"
	"temper/internal/lint"
	"temper/internal/llm"
	"temper/internal/notify"
	"temper/internal/price"
	"temper/internal/proc"
	"temper/internal/queue"
	"temper/internal/scan"
	"temper/internal/secret"
	"temper/internal/store"
	"temper/internal/task"
	"temper/internal/workspace"
)

// Parts are what brings heavy libraries with it, and is therefore handed in by the program's main package.
type Parts struct {
	// Services are the providers that there are, in the order in which one that has a key is preferred.
	Services []llm.Service
	// Formats are the kinds of config file that can be linted.
	Formats  []lint.Format
	Scanners []scan.Scanner
	// Forge is where issues and pull requests are.
	Forge forge.Forge
}

// An App is Temper as one user runs it from one folder.
type App struct {
	Env proc.Env
	Dir string
	// ConfigFile, if set, is read in place of the project's settings.
	ConfigFile string
	// Profile and Provider are what flags have chosen.
	Profile  string
	Provider config.Provider
	Parts
	// Watch is told what happens while an operation runs, already masked, from any goroutine.
	Watch func(task.Event)
	// Configured, if set, is shown the settings once they are known.
	Configured func(config.Settings)
	// Ask puts a yes-or-no question to the user. It is nil when nobody is there.
	Ask func(question string) bool
	// Yes answers every question but the one about trusting a project.
	Yes bool
	// Via says how that yes came, for the audit chain, if not on the command line.
	Via string
	// Server is true where a project's settings are a stranger's, and are never trusted.
	Server bool
	// Hide are paths that no sandbox may show.
	Hide []string
	// Telling is what flags have chosen for hooks and notifications.
	Telling Telling

	paths   config.Paths
	project *workspace.Project
	store   *store.Store
	// sending is the queue that tasks are handed to, once there has been one.
	sending     *queue.Queue
	sendingOnce sync.Mutex
	// revision, if set, stands in for the files in the project's folder.
	revision *Revision
	masker   *secret.Masker
	// loaded, prices and keys are known once the settings have been read.
	loaded config.Loaded
	prices func() (price.Table, error)
	keys   keys
	once   readiness
	// shelved has the modules, once they have been read.
	shelving sync.Once
	shelved  func() (module.Shelf, error)
	// lastChange spares parsing and diffing the same files again for their approval and their receipt.
	lastChange atomic.Pointer[Change]
	outbox     *notify.Outbox
	// begun, if set, is shown a task once it is stored and held.
	begun func(Receipt)
	// pinned has, by a hook's command, the fingerprint of its scripts before any agent worked.
	pinned map[string]string
	// aroundHook, if set, is called before each hook, and what it returns after it.
	aroundHook func(context.Context) func()
}

// databaseVariable names a PostgreSQL database to use in place of the state folder's own.
const databaseVariable = "TEMPER_DATABASE_URL"

// findPaths finds the user's folders. A profile that has been chosen stays chosen.
func (a *App) findPaths() error {
	paths, err := config.UserPaths(a.Env)
	paths.Profile = a.paths.Profile
	a.paths = paths
	return err
}

// open readies the store and finds the project.
func (a *App) open(ctx context.Context) (err error) {
	if a.store != nil {
		return nil
	}
	if err := a.findPaths(); err != nil {
		return err
	}
	if err := a.paths.CreateState(); err != nil {
		return err
	}
	var opening errgroup.Group
	opening.Go(func() (err error) {
		a.project, err = workspace.Find(ctx, a.Env, a.Dir, a.paths.State)
		return err
	})
	if address := a.Env[databaseVariable]; address != "" {
		a.store, err = store.Connect(ctx, a.paths.State, address)
	} else {
		a.store, err = store.Open(ctx, a.paths.State)
	}
	if err := errors.Join(opening.Wait(), err); err != nil {
		// An App that has a store counts as open.
		if a.store != nil {
			err, a.store = errors.Join(err, a.store.Close()), nil
		}
		return err
	}
	a.outbox = &notify.Outbox{}
	a.store.User = cmp.Or(a.Env["USER"], a.Env["LOGNAME"], fmt.Sprint("uid ", os.Getuid()))
	a.migrate(ctx, a.project)
	return a.recoverWrites(ctx)
}

// findProject returns the project that a folder belongs to, brought up to date.
func (a *App) findProject(ctx context.Context, dir string) (*workspace.Project, error) {
	project, err := workspace.Find(ctx, a.Env, dir, a.paths.State)
	if err == nil {
		a.migrate(ctx, project)
	}
	return project, err
}

// migrate only reports a failure. Snapshots that stay where they were can still be read, and the next command tries again.
func (a *App) migrate(ctx context.Context, project *workspace.Project) {
	err := project.Migrate(ctx, func(id string) ([]task.Task, error) { return a.store.Tasks(ctx, store.Query{Project: id}) })
	if err != nil {
		a.notify(err.Error())
	}
}

// look is open for an operation that must not create anything. The store stays nil if there is none yet.
func (a *App) look(ctx context.Context) (err error) {
	if err := a.findPaths(); err != nil {
		return err
	}
	if _, err := os.Stat(store.Path(a.paths.State)); !errors.Is(err, fs.ErrNotExist) || a.Env[databaseVariable] != "" {
		return a.open(ctx)
	}
	a.project, err = workspace.Find(ctx, a.Env, a.Dir, a.paths.State)
	return err
}

// Close gives notifications a moment to go out, and closes the store.
func (a *App) Close() error {
	if a.store == nil {
		return nil
	}
	a.outbox.Close(notifyPatience)
	return a.store.Close()
}

// Mask hides the secrets of the user's environment and of the files that tasks copy.
func (a *App) Mask(text string) string { return a.secrets().Mask(text) }

func (a *App) secrets() *secret.Masker {
	if a.masker == nil {
		a.masker = secret.New(a.Env)
	}
	return a.masker
}

func (a *App) notify(text string) { a.Watch(task.Event{Kind: task.EventNotice, Text: a.Mask(text)}) }

func (a *App) notifyAll(notices []string) {
	for _, notice := range notices {
		a.notify(notice)
	}
}

// confirm fails unless the user agrees.
func (a *App) confirm(situation, question, try string) error {
	if a.Yes || a.Ask != nil && a.Ask(situation+"\n"+question) {
		return nil
	}
	return &task.Problem{Kind: task.ApprovalNeeded, Cause: situation, Try: try}
}
