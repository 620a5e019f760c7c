package store

import "context"

// Trust records that the user accepts a project's settings with this digest.
func (s *Store) Trust(ctx context.Context, project, digest string) error {
	_, err := s.db.ExecContext(ctx, `INSERT INTO trust VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, project,
		digest, now())
	return err
}

// Distrust forgets all that the user accepted for a project.
func (s *Store) Distrust(ctx context.Context, project string) error {
	_, err := s.db.ExecContext(ctx, `DELETE FROM trust WHERE project = $1`, project)
	return err
}

// Trusts reports whether the user has accepted a project's settings with this digest.
func (s *Store) Trusts(ctx context.Context, project, digest string) (bool, error) {
	var trusted bool
	err := s.db.QueryRowContext(ctx, `SELECT count(*) > 0 FROM trust WHERE project = $1 AND digest = $2`, project,
		digest).Scan(&trusted)
	return trusted, err
}
