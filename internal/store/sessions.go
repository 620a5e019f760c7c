package store

import (
	"context"
	"time"
)

// Sessions are the browsers that are signed in, and the sign-in links that have been used.
type Sessions struct{ db *database }

// StartSession remembers a browser's session until it expires.
func (s Sessions) StartSession(ctx context.Context, digest string, expires time.Time) error {
	_, err := s.addExpiring(ctx, "sessions", digest, expires)
	return err
}

// HasSession reports whether a session has been started, and has neither ended nor expired.
func (s Sessions) HasSession(ctx context.Context, digest string) (bool, error) {
	const query = `SELECT EXISTS (SELECT 1 FROM sessions WHERE digest = $1 AND expires > $2)`
	var live bool
	err := s.db.QueryRowContext(ctx, query, digest, now()).Scan(&live)
	return live, err
}

// EndSession forgets a session, if there is one.
func (s Sessions) EndSession(ctx context.Context, digest string) error {
	_, err := s.db.ExecContext(ctx, `DELETE FROM sessions WHERE digest = $1`, digest)
	return err
}

// UseLink marks a sign-in link as used. Of all callers in all processes, one is told that it was the first.
func (s Sessions) UseLink(ctx context.Context, digest string, expires time.Time) (first bool, _ error) {
	return s.addExpiring(ctx, "used_links", digest, expires)
}

// addExpiring adds a row unless it is there, and removes the table's old ones.
func (s Sessions) addExpiring(ctx context.Context, table, digest string, expires time.Time) (added bool, _ error) {
	// A row is kept for a day more, as another machine's clock may be behind this one.
	old := time.Now().Add(-24 * time.Hour).UnixMilli()
	if _, err := s.db.ExecContext(ctx, `DELETE FROM `+table+` WHERE expires < $1`, old); err != nil {
		return false, err
	}
	insert := `INSERT INTO ` + table + ` VALUES ($1, $2) ON CONFLICT DO NOTHING`
	result, err := s.db.ExecContext(ctx, insert, digest, expires.UnixMilli())
	if err != nil {
		return false, err
	}
	rows, err := result.RowsAffected()
	return rows == 1, err
}
