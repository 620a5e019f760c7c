package git

import (
	"context"
	"maps"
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
	return r, r.WithLock(ctx, "init", func() error {
		if _, err := os.Stat(filepath.Join(r.GitDir, "objects", "pack")); err == nil {
			return nil
		}
		_, err := r.Run(ctx, "init", "--quiet", "--template=")
		return err
	})
}

// Skeleton writes the least that makes a folder a git directory, with some further files. It runs no git.
func Skeleton(dir string, sha256 bool, files map[string]string) error {
	all := map[string]string{"HEAD": "ref: refs/heads/main\n", "config": "[core]\n\trepositoryformatversion = 0\n"}
	if sha256 {
		all["config"] = "[core]\n\trepositoryformatversion = 1\n[extensions]\n\tobjectformat = sha256\n"
	}
	maps.Copy(all, files)
	for _, folder := range []string{"objects/info", "objects/pack", "refs"} {
		if err := os.MkdirAll(filepath.Join(dir, folder), 0o755); err != nil {
			return err
		}
	}
	for name, text := range all {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// IsOwn reports whether Init has made the repository.
func (r Repo) IsOwn() bool {
	_, err := os.Stat(filepath.Join(r.GitDir, "temper-init"))
	return err == nil
}

// WithLock runs a function while it holds the named lock of the repository, which other Temper processes wait for.
func (r Repo) WithLock(ctx context.Context, kind string, do func() error) error {
	lock := flock.New(filepath.Join(r.GitDir, "temper-"+kind))
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	return do()
}
