package store

import (
	"context"
	"database/sql"
	"time"
)

// KeptCalls is how many of a project's calls are kept.
const KeptCalls = 1000

// Calls are the record of what the API was asked.
type Calls struct{ db *database }

// Add stores a call to the server, and forgets the project's oldest beyond KeptCalls.
func (s Calls) Add(ctx context.Context, project, id, kind string, body []byte) error {
	return s.db.transact(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `INSERT INTO calls VALUES ($1, $2, $3, $4, $5)`, id, project,
			time.Now().UnixMicro(), kind, string(body))
		if err == nil {
			_, err = tx.ExecContext(ctx,
				`DELETE FROM calls WHERE project = $1 AND at <= (SELECT at FROM calls WHERE project = $1 ORDER BY at `+
					`DESC LIMIT 1 OFFSET $2)`, project, KeptCalls)
		}
		return err
	})
}

// A CallQuery selects calls. An empty ID or Kind is any.
type CallQuery struct {
	ID, Kind      string
	Limit, Offset int
}

// List returns a project's calls, newest first.
func (s Calls) List(ctx context.Context, project string, q CallQuery) ([]string, error) {
	return s.db.texts(ctx,
		`SELECT body FROM calls WHERE project = $1 AND ($2 = '' OR id = $2) AND ($3 = '' OR kind = $3) ORDER BY at `+
			`DESC LIMIT $4 OFFSET $5`,
		project, storable(q.ID), q.Kind, q.Limit, q.Offset)
}

// Clear forgets a project's calls.
func (s Calls) Clear(ctx context.Context, project string) error {
	_, err := s.db.ExecContext(ctx, `DELETE FROM calls WHERE project = $1`, project)
	return err
}
