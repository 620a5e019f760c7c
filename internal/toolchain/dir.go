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

// A Dir is the folder of installed tools. Each has a folder of its own in it, and links in bin.
type Dir struct {
	Path string
	Env  proc.Env
	// ToolVariables names those of its variables that an installer may need, as for proc.Env.Harmless.
	ToolVariables []string
}

// Bin returns the folder to put on the PATH.
func (d Dir) Bin() string { return filepath.Join(d.Path, "bin") }

// Installed returns the version of the tool that is installed, or "".
func (d Dir) Installed(t Tool) string {
	target, _ := os.Readlink(filepath.Join(d.Bin(), t.Programs[0]))
	if parts := strings.Split(target, "/"); len(parts) > 1 && strings.HasPrefix(parts[1], t.Name+"_") {
		return strings.Split(parts[1], "_")[1]
	}
	return ""
}

// Install fills a new folder, and only then points the links at it. An older version stays until that moment.
func (d Dir) Install(ctx context.Context, t Tool) error {
	return d.locked(ctx, func() error {
		dir, err := os.MkdirTemp(d.Path, t.Name+"_"+t.Version+"_")
		if err != nil {
			return err
		}
		if t.address == "" {
			err = d.pip(ctx, t, dir)
		} else {
			err = d.download(ctx, t, filepath.Join(dir, "bin"))
		}
		for _, program := range slices.Backward(t.Programs) {
			if err == nil {
				err = renameio.Symlink(filepath.Join("..", filepath.Base(dir), "bin", program),
					filepath.Join(d.Bin(), program))
			}
		}
		return err
	})
}

// Remove uninstalls tools.
func (d Dir) Remove(ctx context.Context, tools ...Tool) error {
	return d.locked(ctx, func() (err error) {
		for _, t := range tools {
			for _, program := range t.Programs {
				err = errors.Join(err, os.RemoveAll(filepath.Join(d.Bin(), program)))
			}
		}
		return err
	})
}

// locked makes a change, one at a time, and then removes the folders that no link leads to.
func (d Dir) locked(ctx context.Context, change func() error) error {
	if err := os.MkdirAll(d.Bin(), 0o755); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(d.Path, "lock"))
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	err := change()
	used := map[string]bool{}
	links, _ := os.ReadDir(d.Bin())
	for _, link := range links {
		target, _ := os.Readlink(filepath.Join(d.Bin(), link.Name()))
		used[filepath.Base(filepath.Dir(filepath.Dir(target)))] = true
	}
	entries, _ := os.ReadDir(d.Path)
	for _, entry := range entries {
		if strings.Contains(entry.Name(), "_") && !used[entry.Name()] {
			err = errors.Join(err, os.RemoveAll(filepath.Join(d.Path, entry.Name())))
		}
	}
	return err
}

// pip installs a Python package into an environment of its own. It checks each file against its index's checksum.
func (d Dir) pip(ctx context.Context, t Tool, dir string) error {
	python, found := d.Env.LookPath("python3")
	if !found {
		return &task.Problem{Cause: t.Name + " needs Python, and python3 is not on PATH"}
	}
	for _, argv := range [][]string{
		{python, "-m", "venv", dir},
		{
			filepath.Join(dir, "bin", "pip"), "install", "--quiet", "--disable-pip-version-check", "--only-binary",
			":all:", t.Name + "==" + t.Version,
		},
	} {
		cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
		cmd.Dir, cmd.Env = dir, d.Env.Harmless(d.ToolVariables).List()
		if said, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("install %s: %w: %s", t.Name, err, task.Clip(string(said), 1000))
		}
	}
	return nil
}
