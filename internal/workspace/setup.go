package workspace

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/renameio/v2"

	"temper/internal/git"
	"temper/internal/proc"
	"temper/internal/sandbox"
	"temper/internal/stack"
	"temper/internal/task"
)

// setupTimeout bounds each set-up command.
const setupTimeout = 20 * time.Minute

// A setupRecord is what set-up last did in a slot.
type setupRecord struct {
	// Key sums up the steps and the tools. It is empty after a set-up that failed.
	Key  string
	Tree string
	// Products are the untracked files and folders that set-up made.
	Products []string
	// Leftovers are the files among those that the project does not ignore.
	Leftovers []string
	// Copied are the files of the `copy` list.
	Copied []string
}

func (r setupRecord) foreign() []string { return slices.Concat(r.Leftovers, r.Copied) }

func (s *slot) readSetup() setupRecord {
	var record setupRecord
	if text, err := os.ReadFile(s.path("setup")); err != nil || json.Unmarshal(text, &record) != nil {
		return setupRecord{}
	}
	return record
}

func (r *preparedSlot) writeSetup(record setupRecord) error {
	r.files.foreign = record.foreign()
	text, err := json.Marshal(record)
	if err != nil {
		return err
	}
	return renameio.WriteFile(r.path("setup"), text, 0o600)
}

// A SetupFailure is a set-up command that did not succeed.
type SetupFailure struct {
	Command string
	Exit    int
	Output  string
}

func (f *SetupFailure) Error() string {
	return fmt.Sprintf("set-up command %q failed with exit code %d\n%s", f.Command, f.Exit, f.Output)
}

// A setupPlan is how to make a tree usable.
type setupPlan struct {
	steps []stack.Step
	key   string
	// fresh is true when what the last set-up made is still good.
	fresh bool
}

func (r *preparedSlot) planSetup(ctx context.Context, tree string, last setupRecord) (setupPlan, error) {
	stacks := r.project.Stacks
	project := stack.Project{
		Files: r.files.Files(ctx, tree), Dir: r.Origin.Dir, Home: r.project.Root, Env: r.Env,
		InContainer: r.Sandbox.Backend == task.SandboxDocker,
	}
	r.interpreters = stacks.Interpreters(project, slices.Concat(r.Checks, r.Spec.Setup))
	var plan setupPlan
	for _, user := range r.interpreters {
		step := user.Overlay.Create(project, user, r.path(user.Overlay.Dir), r.Root(), r.Spec.Setup == nil)
		plan.steps = append(plan.steps, step)
	}
	for _, dir := range task.Union(r.Projects, []string{r.Origin.Dir}) {
		inner := project
		inner.Dir = dir
		for _, step := range stacks.Install(inner) {
			if r.Spec.Setup == nil && !slices.Contains(plan.steps, step) {
				plan.steps = append(plan.steps, step)
			}
		}
	}
	for _, command := range r.Spec.Setup {
		plan.steps = append(plan.steps, stack.Step{Name: command, Script: r.Localise(command), Dir: r.Origin.Dir})
	}
	if len(plan.steps) == 0 {
		plan.fresh = last.Key == "" && len(last.Products) == 0
		return plan, project.Files.Err()
	}
	plan.key = digest(fmt.Sprint(plan.steps), r.Toolchain())
	plan.fresh = plan.key == last.Key && r.stillGood(ctx, last, tree, stacks.LocalDependencies(project))
	return plan, project.Files.Err()
}

// stillGood reports whether the products of the same steps on another tree serve for this one.
// They may hold copies of the installed folders.
func (r *preparedSlot) stillGood(ctx context.Context, last setupRecord, tree string, installed []string) bool {
	copied := newPathSet(installed)
	changes, err := r.files.Diff(ctx, last.Tree, tree)
	missing := func(name string) bool { return !exists(filepath.Join(r.Root(), name)) }
	return err == nil &&
		!slices.ContainsFunc(last.Products, missing) && !slices.ContainsFunc(changes, func(change git.Change) bool {
		return copied.covers(change.Path) || r.project.Stacks.AffectsSetup(change.Path, r.Spec.Setup, last.Products)
	})
}

// furnish copies files in and runs set-up, as far as the plan needs it.
func (r *preparedSlot) furnish(ctx context.Context, tree string, plan setupPlan, record setupRecord) error {
	if !plan.fresh {
		record = setupRecord{}
		if err := errors.Join(r.writeSetup(record), r.removeOverlays(),
			r.files.set(ctx, tree, r.files.strays(nil))); err != nil {
			return err
		}
	}
	sources, err := r.project.CopySources(r.Origin.Dir, r.Spec.Copy)
	if err != nil {
		return err
	}
	copied, err := r.files.copyIn(ctx, sources)
	if err != nil {
		return err
	}
	if !slices.Equal(copied, record.Copied) {
		record.Copied = copied
		err = r.writeSetup(record)
	}
	if err != nil || plan.fresh || len(plan.steps) == 0 {
		return err
	}
	failure := r.runSteps(ctx, plan.steps)
	if failure == nil {
		record.Key, record.Tree = plan.key, tree
	}
	if err := r.takeStock(ctx, tree, record); err != nil {
		return err
	}
	return failure
}

func (r *preparedSlot) removeOverlays() (err error) {
	for _, overlay := range r.project.Stacks.Overlays() {
		err = errors.Join(err, sandbox.RemoveAll(r.path(overlay.Dir)))
	}
	return err
}

// takeStock records what set-up made, and undoes what it did to tracked files. Neither is anyone's work.
func (r *preparedSlot) takeStock(ctx context.Context, tree string, record setupRecord) (err error) {
	record.Products, err = r.files.strays(record.Copied)(ctx)
	if err != nil {
		return err
	}
	record.Products = slices.DeleteFunc(record.Products, r.project.Stacks.IsStale)
	record.Leftovers, err = r.files.added(ctx)
	if err != nil {
		return err
	}
	return errors.Join(r.writeSetup(record), r.files.set(ctx, tree, nothing))
}

// strays lists all that is untracked, except the given paths and compilers' own caches.
func (c checkout) strays(keep []string) func(context.Context) ([]string, error) {
	return func(ctx context.Context) ([]string, error) {
		untracked, err := c.everythingUntracked(ctx)
		kept := newPathSet(keep)
		return slices.DeleteFunc(untracked, func(name string) bool {
			return kept.covers(name) || c.stacks.IsBuildCache(filepath.Join(c.WorkTree, name))
		}), err
	}
}

func (r *preparedSlot) runSteps(ctx context.Context, steps []stack.Step) error {
	for _, step := range steps {
		r.Report(task.Event{Kind: task.EventSetup, Text: step.Name})
		output := &proc.Tail{Max: 2000}
		limited, cancel := context.WithTimeoutCause(ctx, setupTimeout, os.ErrDeadlineExceeded)
		dir := filepath.Join(r.Root(), step.Dir)
		exit, err := 1, error(nil)
		if direct(r.Root(), step.Dir) {
			err = os.MkdirAll(dir, fs.ModePerm)
		}
		if err == nil {
			exit, err = r.Exec(limited, proc.Command{
				Argv: proc.Script(step.Script), Dir: dir, Stdin: step.Stdin, Stdout: output,
			})
		}
		cancel()
		if errors.Is(err, os.ErrDeadlineExceeded) {
			_, _ = io.WriteString(output, "\nstopped after "+task.Span(setupTimeout))
			exit, err = 124, nil
		}
		if err != nil {
			return err
		}
		if exit != 0 {
			return &SetupFailure{Command: step.Name, Exit: exit, Output: output.String()}
		}
	}
	return nil
}

// Toolchain sums up the tools that are installed.
func (r *preparedSlot) Toolchain() string {
	return r.project.Stacks.Toolchain(r.Env, r.interpreters) + r.Sandbox.ImageID
}

func nothing(context.Context) ([]string, error) { return nil, nil }
