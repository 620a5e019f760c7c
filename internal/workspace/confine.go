package workspace

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/sandbox"
	"temper/internal/workspace/setup"
)

// confine puts all that the slot runs from now on into the config's sandbox, if it has one.
// mounts is what the slot works on.
func (s *slot) confine(config Config, mounts ...sandbox.Mount) (err error) {
	plan := config.Sandbox
	if !plan.Confines() {
		return nil
	}
	root := s.project.Root
	plan.Project, plan.Dir, plan.Hold, plan.Mounts = root, s.path("sandbox"), s.lock, slices.Concat(plan.Mounts, mounts)
	dirs := []string{root, filepath.Join(root, config.Origin.Dir)}
	for _, check := range config.Detection.Detected {
		dirs = append(dirs, filepath.Join(root, check.Dir))
	}
	slices.Sort(dirs)
	plan.Read = slices.Concat(plan.Read, sandbox.Environments(s.project.Stacks, dirs...))
	s.box, err = sandbox.Open(plan)
	return err
}

// Box returns what confines the commands here, or nil.
func (s *slot) Box() *sandbox.Box { return s.box }

// confine starts the shell: with a sandbox, that can write the checkout, the overlays and the further folders.
func (r *preparedSlot) confine(writable ...string) error {
	if !r.Sandbox.Confines() {
		return r.shell.Open()
	}
	mounts := []sandbox.Mount{{Path: r.lentObjects()}}
	if !r.sealed {
		mounts = append(r.project.objectStores(), mounts...)
	}
	writable = append(writable, r.Root(), setup.OverlaysDir(r.dir))
	for _, dir := range writable {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
		mounts = append(mounts, sandbox.Mount{Path: dir, Writable: true})
	}
	return r.slot.confine(r.Config, mounts...)
}

// objectStores returns the folders of git objects that a privateGitDir borrows.
func (p *Project) objectStores() []sandbox.Mount {
	objects := filepath.Join(p.common, "objects")
	stores := []sandbox.Mount{{Path: objects}}
	alternates, _ := os.ReadFile(filepath.Join(objects, "info", "alternates"))
	for line := range strings.Lines(string(alternates)) {
		if dir := strings.TrimSpace(line); filepath.IsAbs(dir) && exists(dir) && filepath.Base(dir) == "objects" {
			stores = append(stores, sandbox.Mount{Path: dir})
		}
	}
	return stores
}

// confine keeps a sandbox on the user's own folder from all that tells git what to run.
func (w *InPlace) confine(ctx context.Context, config Config) error {
	if !config.Sandbox.Confines() {
		return nil
	}
	p := w.project
	fixed, err := p.users("").gitFiles(ctx)
	if err != nil {
		return err
	}
	if p.InGit {
		fixed = append(fixed, p.common, p.User.GitDir)
	} else if err := os.MkdirAll(filepath.Join(p.Root, ".git"), 0o755); err != nil {
		// Git passes over an empty .git, which keeps the place from a repository of the agent's.
		return err
	}
	fixed = slices.Concat(fixed, []string{filepath.Join(p.Root, ".git")}, p.filterScripts(ctx))
	mounts := []sandbox.Mount{{Path: p.Root, Writable: true}}
	for _, path := range fixed {
		// A folder that is mounted cannot be renamed, and another put in its place.
		for dir := filepath.Dir(path); sandbox.Within(p.Root, dir) && !slices.ContainsFunc(fixed,
			func(top string) bool { return sandbox.Within(top, dir) }); dir = filepath.Dir(dir) {
			mounts = append(mounts, sandbox.Mount{Path: dir, Writable: true})
		}
		mounts = append(mounts, sandbox.Mount{Path: path})
	}
	return w.slot.confine(config, mounts...)
}

// gitFiles returns the .git of each submodule in the user's checkout, or the whole folder of one that has none.
func (c checkout) gitFiles(ctx context.Context) ([]string, error) {
	if !exists(filepath.Join(c.WorkTree, ".gitmodules")) {
		return nil, nil
	}
	entries, err := c.List(ctx, "ls-files", "-z", "--stage")
	var files []string
	for _, entry := range entries {
		_, name, _ := strings.Cut(entry, "\t")
		dir := filepath.Join(c.WorkTree, name)
		switch gitFile := filepath.Join(dir, ".git"); {
		case !strings.HasPrefix(entry, "160000 "):
		case exists(gitFile):
			sub := c
			sub.WorkTree, sub.GitDir = dir, gitFile
			inner, innerErr := sub.gitFiles(ctx)
			files, err = append(append(files, gitFile), inner...), errors.Join(err, innerErr)
		default:
			files, err = append(files, dir), errors.Join(err, os.MkdirAll(dir, 0o755))
		}
	}
	return files, err
}
