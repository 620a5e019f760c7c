package audit_test

import (
	"bytes"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"temper/internal/audit"
	"temper/internal/store"
)

// A book is a store with five entries, which a test can tamper with while it is closed.
type book struct {
	t   *testing.T
	dir string
}

func (b book) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b book) with(use func(*store.Store) error) {
	b.t.Helper()
	s, err := store.Open(b.t.Context(), b.dir)
	b.must(err)
	b.must(errors.Join(use(s), s.Close()))
}

func (b book) record(entry audit.Entry) {
	b.with(func(s *store.Store) error { return s.Record(b.t.Context(), entry) })
}

func (b book) verify() (f audit.Finding) {
	b.with(func(s *store.Store) (err error) {
		f, err = s.Chain().Verify(s.AuditLines(b.t.Context()))
		return err
	})
	return f
}

func (b book) sql(statement string) {
	db, err := sql.Open("sqlite", store.Path(b.dir))
	b.must(err)
	_, err = db.Exec(statement)
	b.must(errors.Join(err, db.Close()))
}

func (b book) remove(names ...string) {
	for _, name := range names {
		b.must(os.Remove(filepath.Join(b.dir, name)))
	}
}

func newBook(t *testing.T) book {
	t.Helper()
	b := book{t, t.TempDir()}
	for i := range 5 {
		b.record(audit.Entry{Action: "write", Detail: fmt.Sprint("deed ", i+1)})
	}
	return b
}

func TestTamperingShowsAndKeepsShowing(t *testing.T) {
	for name, tamper := range map[string]func(book){
		"an edit": func(b book) { b.sql(`UPDATE audit SET line = replace(line, 'deed 2', 'deed X')`) },
		"a swap": func(b book) {
			b.sql(`UPDATE audit SET seq = seq + 10 WHERE seq IN (2, 3); UPDATE audit SET seq = 15 - seq WHERE seq > 10`)
		},
		"nonsense": func(b book) { b.sql(`UPDATE audit SET line = 'x' WHERE seq = 5`) },
		"a new hash": func(b book) {
			b.sql(fmt.Sprintf(`UPDATE audit SET line = substr(line, 1, length(line) - 66) || '%x"}' WHERE seq = 5`,
				sha256.Sum256(nil)))
		},
		"a gap":                    func(b book) { b.sql(`DELETE FROM audit WHERE seq = 3`) },
		"a cut tail":               func(b book) { b.sql(`DELETE FROM audit WHERE seq > 3`) },
		"a cut tail, and no head":  func(b book) { b.sql(`DELETE FROM audit WHERE seq > 3`); b.remove("audit.head") },
		"no store":                 func(b book) { b.remove("temper.db") },
		"no store, and no head":    func(b book) { b.remove("temper.db", "audit.head") },
		"no store, and a new key":  func(b book) { b.remove("temper.db", "audit.key") },
		"a new key and a new head": func(b book) { b.remove("audit.key", "audit.head") },
	} {
		t.Run(name, func(t *testing.T) {
			b := newBook(t)
			if f := b.verify(); !f.Valid || f.Entries != 5 {
				t.Fatalf("untouched: %+v", f)
			}
			tamper(b)
			at := b.verify()
			b.record(audit.Entry{Action: "write", Detail: "later"})
			if at.Valid || b.verify().Valid {
				t.Fatalf("at once: %+v; after another entry: %+v", at, b.verify())
			}

			b.with(func(s *store.Store) error {
				evidence, err := audit.DigestBefore(s.AuditLines(t.Context()), math.MaxInt64)
				return errors.Join(err, s.Record(t.Context(), audit.Entry{Action: "repair", Digest: evidence}))
			})
			if f := b.verify(); !f.Valid || len(f.Repaired) == 0 {
				t.Fatalf("repaired: %+v", f)
			}
			b.sql(`UPDATE audit SET line = replace(line, 'later', 'never')`)
			if b.verify().Valid {
				t.Error("a repair covers what was done after it")
			}
		})
	}
}

func TestAnExportIsCheckedWithThePublicKeyAlone(t *testing.T) {
	var export bytes.Buffer
	var key string
	newBook(t).with(func(s *store.Store) (err error) {
		key, _ = s.Chain().PublicKey()
		_, err = s.Chain().Export(s.AuditLines(t.Context()), &export)
		return err
	})
	text := export.String()
	lines := strings.SplitAfter(text, "\n")
	for text, valid := range map[string]bool{
		text: true, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"): true, "": false,
		strings.Replace(text, "deed 2", "deed X", 1): false,
		strings.Join(lines[:5], ""):                  false, strings.Join(lines[1:], ""): false,
		lines[1] + lines[0] + strings.Join(lines[2:], ""): false,
	} {
		if f, err := audit.VerifyExport(strings.NewReader(text), key); err != nil || f.Valid != valid {
			t.Errorf("%+v, %v for:\n%s", f, err, text)
		}
	}
	if f, _ := audit.VerifyExport(&export, strings.Repeat("ab", 32)); f.Valid {
		t.Error("another key was taken")
	}
}
