package admin

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"temper/internal/app/scope"
	"temper/internal/poll"
	"temper/internal/proc"
)

// RoutineFlag is the flag of `temper prune` that must lead to PruneRoutinely.
const RoutineFlag = "routine"

// prunedStamp is the file whose time says when a routine pruning last began.
func prunedStamp(u *scope.User) string { return filepath.Join(u.Paths.State, "temper.db.pruned") }

// PruneIfDue starts a process that prunes, once a day.
// It is for the end of a command, to which it adds a look at one file.
func PruneIfDue(u *scope.User) {
	if u.Store == nil {
		return
	}
	last, err := os.Stat(prunedStamp(u))
	if due := err == nil && time.Since(last.ModTime()).Abs() > 24*time.Hour; !due && !errors.Is(err, fs.ErrNotExist) {
		return
	} else if markPruned(u) != nil || !due {
		return
	}
	if out, err := proc.Detach([]string{"prune", "--" + RoutineFlag}, u.Paths.State, u.OwnEnv(), ""); err == nil {
		_ = out.Close()
	}
}

func markPruned(u *scope.User) error {
	return os.WriteFile(prunedStamp(u), []byte(time.Now().Format(time.RFC3339)+"\n"), 0o600)
}

// PruneRoutinely prunes what is old in all projects, unless the user has turned that off.
func PruneRoutinely(ctx context.Context, u *scope.User) (Pruned, error) {
	if own, err := u.OwnSettings(); err != nil || !own.Upkeep.Auto {
		return Pruned{}, err
	}
	_ = markPruned(u) // On a full disk, pruning is needed all the more.
	return Prune(ctx, u, PruneOptions{Routine: true})
}

// PrunePeriodically is PruneRoutinely for a process that lives on: once it has started up, and then
// every hour, until ctx ends.
func PrunePeriodically(ctx context.Context, u *scope.User, log *slog.Logger) {
	own, _ := u.OwnSettings() // Each round reports what is wrong with the settings.
	period := time.Hour
	if keep := time.Duration(own.Upkeep.Keep); keep > 0 {
		period = min(period, keep/4)
	}
	for pause := min(period, time.Minute); poll.Sleep(ctx, pause) == nil; pause = period {
		p, err := PruneRoutinely(ctx, u)
		if err != nil && ctx.Err() == nil {
			log.Warn("could not prune everything", "error", u.Mask(err.Error()))
		}
		var memory runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&memory)
		log.Info("kept house", "logs", p.Logs, "snapshots", len(p.Snapshots), "worktrees", len(p.Worktrees),
			"goroutines", runtime.NumGoroutine(), "heap", memory.HeapAlloc)
	}
}
