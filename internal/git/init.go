package git

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"temper/internal/proc"
)

// Init returns the repository in a folder of Temper's own, which it makes if need be.
func Init(ctx context.Context, env proc.Env, dir string) (Repo, error) {
	r := Repo{GitDir: filepath.Join(dir, ".git"), WorkTree: dir, Env: env}
	if err := os.MkdirAll(r.GitDir, 0o700); err != nil {
		return r, err
	}
	return r, r.Alone(ctx, "init", func() error {
		if _, err := os.Stat(filepath.Join(r.GitDir, "objects", "pack")); err == nil {
			return nil
		}
		_, err := r.Run(ctx, "init", "--quiet", "--template=")
		return err
	})
}

// IsOwn reports whether Init has made the repository.
func (r Repo) IsOwn() bool {
	_, err := os.Stat(filepath.Join(r.GitDir, "temper-init"))
	return err == nil
}

// Alone does something while no other Temper does the same kind of thing in the repository.
func (r Repo) Alone(ctx context.Context, kind string, do func() error) error {
	lock := flock.New(filepath.Join(r.GitDir, "temper-"+kind))
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	return do()
}
