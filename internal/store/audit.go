package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"math"

	"temper/internal/audit"
)

// Chain returns the key and head of the audit chain, whose entries are rows here.
func (s *Store) Chain() audit.Chain { return s.chain }

// audited makes a change and appends the entry that records it, both or neither.
func (s *Store) audited(ctx context.Context, entry audit.Entry, change func(*sql.Tx) error) error {
	var link audit.Link
	entry.User = cmp.Or(entry.User, s.User)
	err := s.db.transact(ctx, func(tx *sql.Tx) error {
		if err := change(tx); err != nil {
			return err
		}
		if err := s.db.lockKey(ctx, tx, "audit"); err != nil {
			return err
		}
		var line []byte
		last := audit.Start()
		err := tx.QueryRowContext(ctx, `SELECT seq, line FROM audit ORDER BY seq DESC LIMIT 1`).Scan(&last.Seq, &line)
		if err != nil && !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		line, link, err = s.Chain().Seal(entry, audit.LinkOf(last.Seq, line))
		if err == nil {
			_, err = tx.ExecContext(ctx, `INSERT INTO audit VALUES ($1, $2)`, link.Seq, string(line))
		}
		return err
	})
	if err != nil {
		return err
	}
	return s.Chain().Advance(link)
}

// Record appends an entry for something that changes nothing else in the store.
func (s *Store) Record(ctx context.Context, entry audit.Entry) error {
	return s.audited(ctx, entry, func(*sql.Tx) error { return nil })
}

// AuditLines returns the chain's entries.
func (s *Store) AuditLines(ctx context.Context) audit.Lines {
	return s.auditLines(ctx, "seq > $1 ORDER BY seq", math.MinInt64)
}

// NewestAuditLines returns those before an entry, or for 0 all, from the newest back.
func (s *Store) NewestAuditLines(ctx context.Context, before int64) audit.Lines {
	return s.auditLines(ctx, "seq < $1 ORDER BY seq DESC", cmp.Or(before, math.MaxInt64))
}

// auditLines reads a page at a time, so that a server's other requests get their turns at the database.
func (s *Store) auditLines(ctx context.Context, beyond string, from int64) audit.Lines {
	return func(each func(int64, []byte) error) error {
		for seq := from; ; {
			before := seq
			if err := s.auditPage(ctx, beyond, &seq, each); err != nil || seq == before {
				return err
			}
		}
	}
}

func (s *Store) auditPage(ctx context.Context, beyond string, seq *int64, each func(int64, []byte) error) error {
	rows, err := s.db.QueryContext(ctx, `SELECT seq, line FROM audit WHERE `+beyond+` LIMIT 500`, *seq)
	if err != nil {
		return err
	}
	defer rows.Close()
	var line sql.RawBytes
	for rows.Next() {
		if err := rows.Scan(seq, &line); err != nil {
			return err
		}
		if err := each(*seq, line); err != nil {
			return err
		}
	}
	return rows.Err()
}
