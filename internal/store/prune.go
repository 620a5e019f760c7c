package store

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"temper/internal/task"
)

// finishedJobRetention is how long a finished job's id is known. GitHub sends nothing again after a week.
const finishedJobRetention = 30 * 24 * time.Hour

// Touched returns when a task was last written to. It is the zero time for an id that names none.
func (s *Store) Touched(ctx context.Context, id string) (time.Time, error) {
	var at int64
	err := s.db.QueryRowContext(ctx, `SELECT updated FROM tasks WHERE id = $1`, id).Scan(&at)
	if errors.Is(err, sql.ErrNoRows) {
		return time.Time{}, nil
	}
	return time.UnixMilli(at), err
}

// ProjectIDs returns the projects that have tasks.
func (s *Store) ProjectIDs(ctx context.Context) ([]string, error) {
	return s.db.texts(ctx, `SELECT DISTINCT project FROM tallies`)
}

// PruneLogs shortens the logs of the tasks that have ended and were last written to before a time, in
// one project or for "" in all.
// What stays of each is a line that says so, and its last event. It returns the number of tasks.
func (s *Store) PruneLogs(ctx context.Context, project string, before time.Time, dryRun bool) (int, error) {
	const old = `updated < $1 AND stage <> '` + string(task.StageLive) + `'`
	ids, err := s.db.texts(ctx, `SELECT id FROM tasks t WHERE `+old+` AND (project = $2 OR $2 = '')
		AND EXISTS (SELECT 1 FROM events WHERE task_id = t.id AND seq > 1 AND seq < t.last_event)`,
		before.UnixMilli(), project)
	for i := 0; i < len(ids) && err == nil && !dryRun; i++ {
		// One transaction each, so that running tasks never wait long.
		err = s.db.transact(ctx, func(tx *sql.Tx) error {
			_, err := tx.ExecContext(ctx, `DELETE FROM events WHERE task_id = $2 AND seq > 1
				AND seq < (SELECT last_event FROM tasks WHERE id = $2 AND `+old+`)`, before.UnixMilli(), ids[i])
			if err == nil {
				_, err = tx.ExecContext(ctx,
					`UPDATE events SET kind = $2, text = 'the rest of this log has been pruned' WHERE task_id `+
						`= $1 AND seq = 1
					AND NOT EXISTS (SELECT 1 FROM events WHERE task_id = $1 AND seq = 2)`, ids[i], task.EventNotice)
			}
			return err
		})
	}
	return len(ids), err
}

// PruneRest forgets jobs that finished long ago, and removes the lock files of holders that died.
func (s *Store) PruneRest(ctx context.Context) error {
	if err := s.ForgetJobs(ctx, time.Now().Add(-finishedJobRetention)); err != nil || s.db.shared {
		return err
	}
	files, err := os.ReadDir(s.locks)
	for _, file := range files {
		// Others wait for these two kinds, of which there is one for the store and one for each project.
		if name := file.Name(); name != "open" && !strings.HasPrefix(name, "write-") {
			if lock, err := lockAlive(filepath.Join(s.locks, name)); err == nil {
				unlockAlive(lock)
			}
		}
	}
	return err
}

// lockAlive takes the file by which a holder shows that it lives, or fails with ErrHeld.
func lockAlive(file string) (*flock.Flock, error) {
	for {
		lock := flock.New(file)
		if free, err := lock.TryLock(); err != nil {
			return nil, err
		} else if !free {
			return nil, ErrHeld
		}
		// The last holder may have removed the file since it was opened here.
		held, err := lock.Stat()
		named, missing := os.Stat(file)
		if err == nil && missing == nil && os.SameFile(held, named) {
			return lock, nil
		}
		_ = lock.Close()
		if err != nil || missing != nil && !errors.Is(missing, fs.ErrNotExist) {
			return nil, errors.Join(err, missing)
		}
	}
}

func unlockAlive(lock *flock.Flock) {
	_ = os.Remove(lock.Path())
	_ = lock.Close()
}
