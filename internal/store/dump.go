package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"temper/internal/audit"
	"temper/internal/lazy"
)

// Contents say what a dump holds, in a form that is the same for both databases.
type Contents struct {
	// Schema is the number of the last migration.
	Schema int64        `json:"schema"`
	Chain  audit.Anchor `json:"audit"`
	Tables []Table      `json:"tables"`
}

// A Table is dumped as one JSON array for each row. Its values are strings, or null.
type Table struct {
	Name    string   `json:"name"`
	Columns []string `json:"columns"`
	Rows    int64    `json:"rows"`
}

var tableMade = lazy.Regexp(`(?im)^\s*CREATE TABLE (?:IF NOT EXISTS )?(\w+)`)

// Schema returns the number of the last migration, and the tables that the migrations make, each
// after those that it refers to.
func Schema() (version int64, tables []string) {
	files, _ := fs.ReadDir(migrations, "migrations") // They are embedded.
	for _, file := range files {
		number, _, _ := strings.Cut(file.Name(), "_")
		version, _ = strconv.ParseInt(number, 10, 64)
		text, _ := migrations.ReadFile("migrations/" + file.Name())
		for _, made := range tableMade().FindAllSubmatch(text, -1) {
			// Of these, shared has only the key of the chain, which travels as its Anchor.
			// Sessions stay behind, or a restore would bring back those that have ended since.
			if name := string(made[1]); name != "shared" && name != "sessions" && !slices.Contains(tables, name) {
				tables = append(tables, name)
			}
		}
	}
	return version, tables
}

// Dump writes every table as it was at one moment, each to the writer that into returns for it.
// Nobody has to wait for it.
func (s *Store) Dump(ctx context.Context, into func(table string) (io.Writer, error)) (c Contents, err error) {
	// The head is taken first. One that was ahead of the entries would show as a cut tail.
	c.Chain, err = s.chain.Anchor()
	if err != nil {
		return c, err
	}
	options := sql.TxOptions{ReadOnly: true}
	if s.db.shared {
		options.Isolation = sql.LevelRepeatableRead
	}
	tx, err := s.beginLong(ctx, &options)
	if err != nil {
		return c, err
	}
	defer tx.Rollback()
	var names []string
	c.Schema, names = Schema()
	for _, name := range names {
		table := Table{Name: name}
		out, err := into(name)
		if err == nil {
			err = table.dump(ctx, tx, out)
		}
		if err != nil {
			return c, fmt.Errorf("copy the table %s: %w", name, err)
		}
		c.Tables = append(c.Tables, table)
	}
	return c, nil
}

// beginLong starts a transaction that may wait for a slow disk.
func (s *Store) beginLong(ctx context.Context, options *sql.TxOptions) (*sql.Tx, error) {
	tx, err := s.db.BeginTx(ctx, options)
	if err == nil && s.db.shared {
		_, err = tx.ExecContext(ctx, `SET LOCAL idle_in_transaction_session_timeout = 0`)
		if err != nil {
			_ = tx.Rollback()
		}
	}
	return tx, err
}

func (t *Table) dump(ctx context.Context, tx *sql.Tx, out io.Writer) error {
	rows, err := tx.QueryContext(ctx, `SELECT * FROM `+t.Name)
	if err != nil {
		return err
	}
	defer rows.Close()
	t.Columns, err = rows.Columns()
	if err != nil {
		return err
	}
	values, places := make([]*string, len(t.Columns)), make([]any, len(t.Columns))
	for i := range values {
		places[i] = &values[i]
	}
	for lines := json.NewEncoder(out); rows.Next(); t.Rows++ {
		if err := rows.Scan(places...); err != nil {
			return err
		}
		if err := lines.Encode(values); err != nil {
			return err
		}
	}
	return rows.Err()
}
