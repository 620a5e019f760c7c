package app

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"temper/internal/config"
	"temper/internal/proc"
)

// RoutineFlag is the flag of `temper prune` that must lead to PruneRoutinely.
const RoutineFlag = "routine"

// stamp is the file whose time says when a routine pruning last began.
func (a *App) stamp() string { return filepath.Join(a.paths.State, "temper.db.pruned") }

// PruneIfDue starts a process that prunes, once a day. It is for the end of a command, to which it adds a look at one file.
func (a *App) PruneIfDue() {
	if a.store == nil {
		return
	}
	last, err := os.Stat(a.stamp())
	if due := err == nil && time.Since(last.ModTime()).Abs() > 24*time.Hour; !due && !errors.Is(err, fs.ErrNotExist) {
		return
	} else if a.markPruned() != nil || !due {
		return
	}
	if out, err := proc.Detach([]string{"prune", "--" + RoutineFlag}, a.paths.State, a.withoutStoredSecrets(), ""); err == nil {
		_ = out.Close()
	}
}

// ownSettings returns the user's, with their profile and without any project's.
func (a *App) ownSettings() (config.Loaded, error) {
	if err := a.useProfile(); err != nil {
		return config.Loaded{}, err
	}
	return config.LoadOwn(a.paths)
}

func (a *App) markPruned() error {
	return os.WriteFile(a.stamp(), []byte(time.Now().Format(time.RFC3339)+"\n"), 0o600)
}

// PruneRoutinely prunes what is old in all projects, unless the user has turned that off.
func (a *App) PruneRoutinely(ctx context.Context) (Pruned, error) {
	if err := a.open(ctx); err != nil {
		return Pruned{}, err
	}
	if own, err := a.ownSettings(); err != nil || !own.Upkeep.Auto {
		return Pruned{}, err
	}
	_ = a.markPruned() // On a full disk, pruning is needed all the more.
	return a.Prune(ctx, Pruning{Routine: true})
}

// KeepHouse is PruneRoutinely for a process that lives on: once it has started up, and then every hour, until ctx ends.
func (a *App) KeepHouse(ctx context.Context, log *slog.Logger) {
	own, _ := a.ownSettings() // Each round reports what is wrong with the settings.
	period := time.Hour
	if keep := time.Duration(own.Upkeep.Keep); keep > 0 {
		period = min(period, keep/4)
	}
	for pause := min(period, time.Minute); ; pause = period {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		p, err := a.PruneRoutinely(ctx)
		if err != nil && ctx.Err() == nil {
			log.Warn("could not prune everything", "error", a.Mask(err.Error()))
		}
		var memory runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&memory)
		log.Info("kept house", "logs", p.Logs, "snapshots", len(p.Snapshots), "worktrees", len(p.Worktrees), "goroutines", runtime.NumGoroutine(), "heap", memory.HeapAlloc)
	}
}
