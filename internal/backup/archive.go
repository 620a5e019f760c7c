package backup

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"temper/internal/store"
	"temper/internal/task"
)

// An Archive is one that is whole, and that this Temper can restore.
type Archive struct {
	Manifest
	zip *zip.ReadCloser
}

// Open reads all of an archive, and checks it against its checksums and its manifest.
func Open(ctx context.Context, file string) (*Archive, error) {
	files, err := zip.OpenReader(file)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return nil, task.Invalid(err.Error(), "")
	}
	a := &Archive{zip: files}
	if err == nil {
		err = a.check(ctx)
		if err == nil {
			return a, nil
		}
		_ = a.Close()
	}
	if errors.As(err, new(*task.Problem)) || ctx.Err() != nil {
		return nil, err
	}
	return nil, task.Invalid(fmt.Sprintf("%s is damaged, or no backup of Temper's, so nothing was restored: %v", file,
		err), "another backup")
}

func (a *Archive) check(ctx context.Context) error {
	text, err := fs.ReadFile(a.zip, manifestName)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, &a.Manifest); err != nil {
		return err
	}
	if schema, _ := store.Schema(); a.Format > format || a.Schema > schema {
		return task.Invalid("a newer Temper ("+a.Temper+") wrote this backup, so nothing was restored",
			"temper upgrade")
	} else if a.Format < 1 || a.Chain.Key == "" || len(a.Tables) == 0 {
		return errors.New("its manifest is incomplete")
	}
	lines, others := map[string]int64{}, 0
	for _, file := range a.zip.File {
		if !filepath.IsLocal(file.Name) {
			return fmt.Errorf("it has the path %q", file.Name)
		}
		var count lineCount
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := extract(file, &count); err != nil {
			return fmt.Errorf("%s: %w", file.Name, err)
		}
		lines[file.Name] = int64(count)
		if !file.Mode().IsDir() && (strings.HasPrefix(file.Name, "state/") || strings.HasPrefix(file.Name, "config/")) {
			others++
		}
	}
	for _, table := range a.Tables {
		if rows, there := lines[tableFile(table.Name)]; !there || rows != table.Rows {
			return fmt.Errorf("the table %s has %d of its %d rows", table.Name, rows, table.Rows)
		}
	}
	if others != a.Files {
		return fmt.Errorf("it has %d of its %d files", others, a.Files)
	}
	return nil
}

type lineCount int64

func (n *lineCount) Write(text []byte) (int, error) {
	*n += lineCount(bytes.Count(text, []byte("\n")))
	return len(text), nil
}

func extract(file *zip.File, into io.Writer) error {
	in, err := file.Open()
	if err != nil {
		return err
	}
	defer in.Close()
	_, err = io.Copy(into, in)
	return err
}

// Close closes the archive.
func (a *Archive) Close() error { return a.zip.Close() }

// Rows opens a table.
func (a *Archive) Rows(table string) (io.ReadCloser, error) { return a.zip.Open(tableFile(table)) }

// Unpack writes the files that the folders lack. It replaces none, and returns those that differ from the archive's.
func (a *Archive) Unpack(into Folders) (kept []string, _ error) {
	for _, p := range into.parts() {
		for _, file := range a.zip.File {
			name, ours := strings.CutPrefix(file.Name, p.name+"/")
			if !ours || !filepath.IsLocal(name) {
				continue
			}
			target := filepath.Join(p.dir, name)
			var err error
			if _, missing := os.Lstat(target); file.Mode().IsDir() {
				err = os.MkdirAll(target, 0o700)
			} else if missing != nil {
				err = create(target, file)
			} else if differs(target, file) {
				kept = append(kept, target)
			}
			if err != nil {
				return kept, err
			}
		}
	}
	return kept, nil
}

func create(target string, file *zip.File) error {
	if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
		return err
	}
	draft, err := renameio.NewPendingFile(target, renameio.WithTempDir(filepath.Dir(target)),
		renameio.WithStaticPermissions(0o600|file.Mode()&0o100))
	if err != nil {
		return err
	}
	defer draft.Cleanup()
	if err := extract(file, draft); err != nil {
		return err
	}
	return draft.CloseAtomicallyReplace()
}

func differs(target string, file *zip.File) bool {
	own, err := os.Open(target)
	if err != nil {
		return true
	}
	defer own.Close()
	sum := crc32.NewIEEE()
	_, err = io.Copy(sum, own)
	return err != nil || sum.Sum32() != file.CRC32
}
