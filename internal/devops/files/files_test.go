package files_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"temper/internal/audit"
	"temper/internal/devops/files"
	"temper/internal/safewrite"
	"temper/internal/store"
)

func TestMain(m *testing.M) {
	safewrite.RecoverIfAsked()
	m.Run()
}

// A crash has come between the two files of a write.
func TestAWriteThatWasCutShortIsFinishedOrUndone(t *testing.T) {
	for second, want := range map[string]string{"old": "new new", "edited since": "old edited since"} {
		ctx, dir, state := t.Context(), t.TempDir(), t.TempDir()
		s, err := store.Open(ctx, state)
		if err != nil {
			t.Fatal(err)
		}
		before, after := files.Hash("old"), files.Hash("new")
		write := store.Write{
			ID: "w", Root: dir, Entry: audit.Entry{
				Files: []audit.File{
					{Path: "a", Before: before, After: after}, {Path: "b", Before: before, After: after},
				},
			},
		}
		err = errors.Join(s.KeepBlob(ctx, before, "old"), s.KeepBlob(ctx, after, "new"), s.BeginWrite(ctx, write))
		for name, text := range map[string]string{"a": "new", "b": second, ".temper-w": "ne"} {
			err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
		}
		if err != nil {
			t.Fatal(err)
		}
		writer := files.Writer{Folder: safewrite.Folder{Root: dir, State: state, Notify: func(string) {}}, Store: s}
		done, err := writer.Recover(ctx)
		a, _ := os.ReadFile(filepath.Join(dir, "a"))
		b, _ := os.ReadFile(filepath.Join(dir, "b"))
		left, _ := os.ReadDir(dir)
		pending, _ := s.PendingWrites(ctx, dir)
		err = errors.Join(err, s.Close())
		if err != nil || string(a)+" "+string(b) != want || len(left) != 2 || len(pending) != 0 {
			t.Errorf("%v, %v: the files hold %q and %q, of %v", done, err, a, b, left)
		}
	}
}
