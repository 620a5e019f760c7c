package app

import (
	"context"
	"log/slog"

	"temper/internal/queue"
	"temper/internal/task"
)

// Beside returns an App for one more operation at the same time, in a folder. It shares this one's store, and is not closed.
func (a *App) Beside(ctx context.Context, dir string, watch func(task.Event)) (*App, error) {
	if err := a.open(ctx); err != nil {
		return nil, err
	}
	project, err := a.findProject(ctx, dir)
	return &App{
		Env: a.Env, Dir: dir, ConfigFile: a.ConfigFile, Profile: a.Profile, Provider: a.Provider, Parts: a.Parts, Telling: a.Telling,
		Watch: watch, Server: a.Server, Hide: a.Hide, paths: a.paths, project: project, store: a.store, keys: a.keys, outbox: a.outbox,
	}, err
}

// State returns the folder of Temper's state.
func (a *App) State(ctx context.Context) (string, error) {
	err := a.open(ctx)
	return a.paths.State, err
}

// Queue opens the queue of the store's jobs.
func (a *App) Queue(ctx context.Context, log *slog.Logger, handlers ...queue.Handler) (*queue.Queue, error) {
	if err := a.open(ctx); err != nil {
		return nil, err
	}
	return queue.Open(ctx, a.store, log, handlers...)
}
