package store

import (
	"context"
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"temper/internal/audit"
)

// KeepBlob stores contents under their hash.
func (s *Store) KeepBlob(ctx context.Context, hash, contents string) error {
	_, err := s.db.ExecContext(ctx, `INSERT INTO blobs VALUES ($1, $2) ON CONFLICT DO NOTHING`, hash,
		hex.EncodeToString([]byte(contents)))
	return err
}

// Blob returns the contents with a hash.
func (s *Store) Blob(ctx context.Context, hash string) (string, error) {
	var text string
	if err := s.db.QueryRowContext(ctx, `SELECT contents FROM blobs WHERE hash = $1`, hash).Scan(&text); err != nil {
		return "", fmt.Errorf("read the contents %.12s from the store: %w", hash, err)
	}
	contents, err := hex.DecodeString(text)
	return string(contents), err
}

// A Write is files that are written into a project together.
type Write struct {
	ID   string `json:"id"`
	Root string `json:"root"`
	// Entry records it, and has the files.
	Entry audit.Entry `json:"entry"`
	// Modes are those of the files before it, and Folders those that it makes, or removes if they are empty.
	Modes   map[string]fs.FileMode `json:"modes,omitempty"`
	Folders []string               `json:"folders,omitempty"`
}

// BeginWrite stores a write as pending, with its entry, and has both on the disk before it returns.
func (s *Store) BeginWrite(ctx context.Context, w Write) error {
	body, err := json.Marshal(w)
	if err == nil {
		err = s.audited(ctx, w.Entry, func(tx *sql.Tx) error {
			_, err := tx.ExecContext(ctx, `INSERT INTO writes VALUES ($1, $2, $3, $4, TRUE, $5)`, w.ID, w.Entry.Subject,
				w.Root, time.Now().UnixNano(), string(body))
			return err
		})
	}
	if err != nil || s.db.shared {
		return err
	}
	// SQLite's commit is not flushed by itself, and the files' earlier contents are about to be nowhere else.
	log, err := os.Open(Path(filepath.Dir(s.locks)) + "-wal")
	if err != nil {
		return err
	}
	return errors.Join(log.Sync(), log.Close())
}

// EndWrite marks a write as done.
func (s *Store) EndWrite(ctx context.Context, w Write) error {
	_, err := s.db.ExecContext(ctx, `UPDATE writes SET pending = FALSE WHERE id = $1`, w.ID)
	return err
}

// DropWrite forgets a write that was undone, and records that.
func (s *Store) DropWrite(ctx context.Context, w Write, why string) error {
	return s.audited(ctx, audit.Entry{
		Project: w.Entry.Project, Action: "recover", Subject: w.Entry.Subject, Detail: why,
	}, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `DELETE FROM writes WHERE id = $1`, w.ID)
		return err
	})
}

// PendingWrites returns the writes into a folder that are not done.
func (s *Store) PendingWrites(ctx context.Context, root string) ([]Write, error) {
	return s.writes(ctx, `SELECT body FROM writes WHERE pending AND root = $1 ORDER BY at`, root)
}

// WritesOf returns the writes that were done for a task, oldest first.
func (s *Store) WritesOf(ctx context.Context, id string) ([]Write, error) {
	return s.writes(ctx, `SELECT body FROM writes WHERE subject = $1 AND NOT pending ORDER BY at`, id)
}

func (s *Store) writes(ctx context.Context, query, argument string) ([]Write, error) {
	rows, err := s.db.QueryContext(ctx, query, argument)
	if err != nil {
		return nil, err
	}
	return collect(rows, func(w *Write) error {
		var body []byte
		if err := rows.Scan(&body); err != nil {
			return err
		}
		return json.Unmarshal(body, w)
	})
}
