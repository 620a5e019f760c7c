package store

import (
	"context"
	"database/sql"

	"temper/internal/audit"
)

// AddScan stores a scan's report, with the entry that records it.
func (s *Store) AddScan(ctx context.Context, entry audit.Entry, project, scope string, report []byte) error {
	return s.audited(ctx, entry, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `INSERT INTO scans VALUES ($1, $2, $3, $4, $5)`, entry.Subject, project, now(),
			scope, string(report))
		return err
	})
}

// LastScan returns the project's latest report of a scope, or of any for "", and how many there are.
func (s *Store) LastScan(ctx context.Context, project, scope string) (report []byte, count int, err error) {
	const matching = `FROM scans WHERE project = $1 AND (scope = $2 OR $2 = '')`
	err = s.db.QueryRowContext(ctx, `SELECT (SELECT body `+matching+` ORDER BY at DESC LIMIT 1), count(*) `+matching,
		project, scope).Scan(&report, &count)
	return report, count, err
}

// A Scan is a stored report, with what it covers.
type Scan struct{ Scope, Report string }

// Scans returns a project's latest scans, newest first, and how many it has in all.
func (s *Store) Scans(ctx context.Context, project string, limit int) (scans []Scan, total int, _ error) {
	rows, err := s.db.QueryContext(ctx,
		`SELECT scope, body, (SELECT count(*) FROM scans WHERE project = $1) FROM scans WHERE project = $1 ORDER BY `+
			`at DESC LIMIT $2`, project, limit)
	if err == nil {
		scans, err = collect(rows, func(one *Scan) error { return rows.Scan(&one.Scope, &one.Report, &total) })
	}
	return scans, total, err
}
