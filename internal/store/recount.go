package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"slices"

	"github.com/pressly/goose/v3"

	"temper/internal/task"
)

// These migrations change how tasks are counted. Counting them anew takes more than SQL.
const (
	sumsMigration     = "007_guidance_and_sums.sql"
	commentsMigration = "010_comments.sql"
)

func (s *Store) countingMigrations() []*goose.Migration {
	index := ""
	if s.db.shared {
		index = `CREATE INDEX tasks_by_prefix ON tasks (` + s.bytewiseID() + `);`
	}
	return []*goose.Migration{recounting(7, sumsMigration, index), recounting(10, commentsMigration, "")}
}

// recounting returns a migration that runs a file and some more statements, and then counts all anew.
func recounting(version int64, file, more string) *goose.Migration {
	return goose.NewGoMigration(version, &goose.GoFunc{RunTx: func(ctx context.Context, tx *sql.Tx) error {
		schema, err := migrations.ReadFile("migrations/" + file)
		if err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, string(schema)+more); err != nil {
			return err
		}
		return recount(ctx, tx)
	}}, nil)
}

// Recount works all tallies and sums out anew, for rows that were written past the store.
func (s *Store) Recount(ctx context.Context) error {
	return s.db.transact(ctx, func(tx *sql.Tx) error { return recount(ctx, tx) })
}

// recountQuarters works out anew what the daily and monthly budgets count.
const recountQuarters = `DELETE FROM quarters;
	INSERT INTO quarters SELECT at / 900000 * 900000, sum(usd) FROM spend WHERE billed AND counted GROUP BY 1`

func recount(ctx context.Context, tx *sql.Tx) error {
	sums, err := addUp(ctx, tx, runOrTask, "")
	if err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, `DELETE FROM sums; `+recountQuarters); err != nil {
		return err
	}
	for some := range slices.Chunk(sums, 10) {
		if err := addSums(ctx, tx, some); err != nil {
			return err
		}
	}
	if err := reclassify(ctx, tx); err != nil {
		return err
	}
	return retally(ctx, tx)
}

// reclassify stores each task's stage and class, a page of tasks at a time.
func reclassify(ctx context.Context, tx *sql.Tx) error {
	for after := ""; ; {
		rows, err := tx.QueryContext(ctx,
			`SELECT id, body, class, EXISTS (SELECT 1 FROM sums WHERE facet = 'task' AND label = id)
			FROM tasks WHERE id > $1 ORDER BY id LIMIT 1000`, after)
		if err != nil {
			return err
		}
		changed := map[string]Class{}
		ids, err := collect(rows, func(id *string) error {
			var t task.Task
			var body []byte
			var stored string
			var spent bool
			if err := rows.Scan(id, &body, &stored, &spent); err != nil {
				return err
			}
			if err := json.Unmarshal(body, &t); err != nil {
				return err
			}
			if class := ClassOf(&t, spent); class.stored() != stored {
				changed[*id] = class
			}
			return nil
		})
		if err != nil || len(ids) == 0 {
			return err
		}
		for id, class := range changed {
			if _, err := tx.ExecContext(ctx, `UPDATE tasks SET stage = $2, class = $3 WHERE id = $1`, id, class.Stage,
				class.stored()); err != nil {
				return err
			}
		}
		after = ids[len(ids)-1]
	}
}
