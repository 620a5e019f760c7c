package store

import (
	"context"
	"time"
)

// passLifetime is how long a pass is believed. A digest cannot cover all that a check may
// depend on, such as the date or a service.
const passLifetime = 24 * time.Hour

// Passes are the checks that are known to pass.
type Passes struct{ db *database }

// Pass returns what was stored for a check that passed, or nothing.
func (s Passes) Pass(ctx context.Context, digest string) ([]byte, error) {
	var result []byte
	err := s.db.QueryRowContext(ctx, `SELECT max(result) FROM passes WHERE digest = $1 AND at > $2`, digest,
		passHorizon()).Scan(&result)
	return result, err
}

// KeepPass remembers that a check passed, and forgets passes that are too old to be believed.
func (s Passes) KeepPass(ctx context.Context, digest string, result []byte) error {
	if _, err := s.db.ExecContext(ctx, `DELETE FROM passes WHERE at <= $1`, passHorizon()); err != nil {
		return err
	}
	_, err := s.db.ExecContext(ctx, `INSERT INTO passes VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, digest, now(),
		string(result))
	return err
}

func passHorizon() int64 { return time.Now().Add(-passLifetime).UnixMilli() }
