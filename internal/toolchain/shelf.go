package toolchain

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"temper/internal/proc"
	"temper/internal/task"
)

// A Shelf is the folder of installed tools. Each has a folder of its own in it, and links in bin.
type Shelf struct {
	Dir string
	Env proc.Env
	// ToolVariables names those of its variables that an installer may need, as for proc.Env.Harmless.
	ToolVariables []string
}

// Bin returns the folder to put on the PATH.
func (s Shelf) Bin() string { return filepath.Join(s.Dir, "bin") }

// Installed returns the version of the tool that is on the shelf, or "".
func (s Shelf) Installed(t Tool) string {
	target, _ := os.Readlink(filepath.Join(s.Bin(), t.Programs[0]))
	if parts := strings.Split(target, "/"); len(parts) > 1 && strings.HasPrefix(parts[1], t.Name+"_") {
		return strings.Split(parts[1], "_")[1]
	}
	return ""
}

// Install fills a new folder, and only then points the links at it. An older version stays until that moment.
func (s Shelf) Install(ctx context.Context, t Tool) error {
	return s.locked(ctx, func() error {
		dir, err := os.MkdirTemp(s.Dir, t.Name+"_"+t.Version+"_")
		if err != nil {
			return err
		}
		if t.address == "" {
			err = s.pip(ctx, t, dir)
		} else {
			err = s.download(ctx, t, filepath.Join(dir, "bin"))
		}
		for _, program := range slices.Backward(t.Programs) {
			if err == nil {
				err = renameio.Symlink(filepath.Join("..", filepath.Base(dir), "bin", program), filepath.Join(s.Bin(), program))
			}
		}
		return err
	})
}

// Remove takes tools off the shelf.
func (s Shelf) Remove(ctx context.Context, tools ...Tool) error {
	return s.locked(ctx, func() (err error) {
		for _, t := range tools {
			for _, program := range t.Programs {
				err = errors.Join(err, os.RemoveAll(filepath.Join(s.Bin(), program)))
			}
		}
		return err
	})
}

// locked makes a change, one at a time, and then removes the folders that no link leads to.
func (s Shelf) locked(ctx context.Context, change func() error) error {
	if err := os.MkdirAll(s.Bin(), 0o755); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(s.Dir, "lock"))
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	err := change()
	used := map[string]bool{}
	links, _ := os.ReadDir(s.Bin())
	for _, link := range links {
		target, _ := os.Readlink(filepath.Join(s.Bin(), link.Name()))
		used[filepath.Base(filepath.Dir(filepath.Dir(target)))] = true
	}
	entries, _ := os.ReadDir(s.Dir)
	for _, entry := range entries {
		if strings.Contains(entry.Name(), "_") && !used[entry.Name()] {
			err = errors.Join(err, os.RemoveAll(filepath.Join(s.Dir, entry.Name())))
		}
	}
	return err
}

// pip installs a Python package into an environment of its own. It checks each file against its index's checksum.
func (s Shelf) pip(ctx context.Context, t Tool, dir string) error {
	python, found := s.Env.LookPath("python3")
	if !found {
		return &task.Problem{Cause: t.Name + " needs Python, and python3 is not on PATH"}
	}
	for _, argv := range [][]string{
		{python, "-m", "venv", dir},
		{filepath.Join(dir, "bin", "pip"), "install", "--quiet", "--disable-pip-version-check", "--only-binary", ":all:", t.Name + "==" + t.Version},
	} {
		cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
		cmd.Dir, cmd.Env = dir, s.Env.Harmless(s.ToolVariables).List()
		if said, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("install %s: %w: %s", t.Name, err, task.Clip(string(said), 1000))
		}
	}
	return nil
}
