package setup

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"temper/internal/git"
	"temper/internal/proc"
	"temper/internal/sandbox"
	"temper/internal/stack"
	"temper/internal/task"
)

// Files is what set-up needs of a checkout. Paths are from its top.
type Files interface {
	// Diff returns how two trees differ.
	Diff(ctx context.Context, from, to string) ([]git.Change, error)
	// Untracked lists what the tree lacks, but for the given paths and compilers' own caches.
	Untracked(ctx context.Context, except []string) ([]string, error)
	// Unignored lists the untracked files that the project does not ignore.
	Unignored(ctx context.Context) ([]string, error)
	// Reset gives the tracked files what the tree has, and removes the untracked paths.
	Reset(ctx context.Context, tree string, untracked []string) error
	// CopyIn brings in the files of the `copy` list, and returns them.
	CopyIn(ctx context.Context) ([]string, error)
}

// A Checkout is where a plan is carried out. It holds the plan's tree.
type Checkout struct {
	Files
	Tree string
	// Env returns the variables of its commands, without the overlays'.
	Env    func() proc.Env
	Exec   func(context.Context, proc.Env, proc.Command) (exit int, err error)
	Report func(task.Event)
	// Offline is true if commands can reach no registry.
	Offline bool
	// Sealed is true if an installation serves no more once a command has changed it. A check runs a change's code,
	// and what that does to the dependencies must not decide a later verdict.
	Sealed  bool
	Sharing Sharing
}

// A run is one plan being carried out.
type run struct {
	*Plan
	Checkout
	record Record
	// changes has how the tree differs from each that something was installed for.
	changes map[string][]git.Change
	// rebuilds has, by the job's id, the products that stay while it builds the project's own code again.
	rebuilds map[string][]string
}

// Apply does as much of the plan as the checkout lacks, and returns the slot's new record. It goes on after a job has
// failed, and returns those failures in the order of the projects.
func (p *Plan) Apply(ctx context.Context, c Checkout) (Record, []*Failure, error) {
	r := &run{
		Plan: p, Checkout: c, record: ReadRecord(p.request.Slot),
		changes: map[string][]git.Change{}, rebuilds: map[string][]string{},
	}
	failures, err := r.apply(ctx)
	return r.record, failures, err
}

func (r *run) apply(ctx context.Context) (failures []*Failure, _ error) {
	due, err := r.dropOutdated(ctx)
	if err != nil {
		return nil, err
	}
	copied, err := r.CopyIn(ctx)
	if err != nil {
		return nil, err
	}
	if !slices.Equal(copied, r.record.Copied) {
		r.record.Copied = copied
		if err := r.record.write(r.request.Slot); err != nil {
			return nil, err
		}
	}
	r.copyPrebuilt(ctx)
	// A project is never installed with another package manager than its own.
	var lackManager []string
	for _, j := range due {
		if slices.Contains(lackManager, j.steps[0].Dir) && len(j.overlays) == 0 {
			continue
		}
		err := r.do(ctx, j)
		if failure, ok := errors.AsType[*Failure](err); ok {
			failures = append(failures, failure)
			if j.fetchesManager {
				lackManager = append(lackManager, failure.Dir)
			}
		} else if err != nil {
			return nil, err
		}
	}
	return failures, r.writeChoosers()
}

// dropOutdated removes the installations that do not serve for the tree, and returns the jobs that are to be done.
// One that the plan does not need stays while it serves, as the next checks may be that project's.
func (r *run) dropOutdated(ctx context.Context) (due []job, _ error) {
	before := r.record
	r.record.Installations = slices.DeleteFunc(slices.Clone(before.Installations), func(old Installation) bool {
		return !r.keeps(ctx, old)
	})
	due = slices.DeleteFunc(slices.Clone(r.jobs), func(j job) bool {
		return slices.ContainsFunc(r.record.Installations, func(kept Installation) bool { return kept.ID == j.id })
	})
	if len(due)+len(before.Unfinished) == 0 && len(r.record.Installations) == len(before.Installations) {
		return nil, nil
	}
	r.record.Unfinished, r.record.Copied = nil, nil
	kept := r.record.Kept()
	for _, products := range r.rebuilds {
		kept = append(kept, products...)
	}
	if err := r.record.write(r.request.Slot); err != nil {
		return nil, err
	}
	if err := r.removeOverlays(); err != nil {
		return nil, err
	}
	untracked, err := r.Untracked(ctx, kept)
	if err == nil {
		err = r.Reset(ctx, r.Tree, untracked)
	}
	if err != nil {
		return nil, err
	}
	return due, r.noteLeftovers(ctx)
}

// keeps reports whether one of the slot's installations still serves. Of one that needs only a rebuild, it notes that.
func (r *run) keeps(ctx context.Context, old Installation) bool {
	at := slices.IndexFunc(r.jobs, func(j job) bool { return j.id == old.ID })
	isPlanned, isUsers := at >= 0, old.ID == usersJob || r.request.Commands != nil
	isGone := func(dir string) func(string) bool {
		return func(name string) bool { return !exists(filepath.Join(dir, name)) }
	}
	if isPlanned {
		old.Inputs.Copies = task.Union(old.Inputs.Copies, r.jobs[at].steps[0].Inputs.Copies)
	}
	if isPlanned && r.jobs[at].key != old.Key || !isPlanned && isUsers ||
		slices.ContainsFunc(old.Products, isGone(r.request.Root)) ||
		slices.ContainsFunc(old.Overlays, isGone(OverlaysDir(r.request.Slot))) || r.seal(old) != old.Seal {
		return false
	}
	installed, built := r.serves(ctx, old)
	if installed && !built && isPlanned && r.jobs[at].steps[0].Rebuild != "" {
		r.rebuilds[old.ID] = slices.DeleteFunc(slices.Clone(old.Products), func(product string) bool {
			return !r.request.Stacks.IsDependencyFolder(product)
		})
	}
	return installed && built
}

// serves reports whether an installation has the dependencies of this tree, and whether what it built of the project's
// own code is up to date.
func (r *run) serves(ctx context.Context, old Installation) (installed, built bool) {
	changes, known := r.changes[old.Tree]
	if !known && old.Tree != r.Tree {
		var err error
		changes, err = r.Diff(ctx, old.Tree, r.Tree)
		if err != nil {
			return false, false // That tree has been pruned.
		}
		r.changes[old.Tree] = changes
	}
	stacks := r.request.Stacks
	installed = !slices.ContainsFunc(changes, func(change git.Change) bool {
		return stacks.Reads(old.Inputs, change.Path) ||
			old.ID == usersJob && stacks.AffectsSetup(change.Path, r.request.Commands, old.Products)
	})
	return installed, len(changes) == 0 || !stacks.Compiles(nil, old.Products)
}

// removeOverlays removes those that no installation has.
func (r *run) removeOverlays() (err error) {
	dir := OverlaysDir(r.request.Slot)
	for _, name := range namesIn(dir) {
		hasIt := func(kept Installation) bool { return slices.Contains(kept.Overlays, name) }
		if !slices.ContainsFunc(r.record.Installations, hasIt) {
			err = errors.Join(err, sandbox.RemoveAll(filepath.Join(dir, name)))
		}
	}
	return errors.Join(err, os.MkdirAll(dir, 0o755))
}

// do takes a copy of a job's installation, or else runs its steps.
func (r *run) do(ctx context.Context, j job) error {
	store, err := r.openStore(ctx, j)
	if err != nil {
		return err
	}
	defer store.close()
	_, rebuilding := r.rebuilds[j.id]
	if !rebuilding && store.fetch(ctx) {
		r.announce(j.steps[0], ": copied from an earlier one")
		return r.takeStock(ctx, j, true)
	}
	if rebuilding || !r.Sharing.Gives {
		store.close()
	}
	var failure error
	if rebuilding || !r.adopt(ctx, j.steps[0]) {
		failure = r.runSteps(ctx, j)
	}
	if err := r.takeStock(ctx, j, failure == nil); err != nil {
		return err
	}
	if failure == nil {
		store.keep(ctx, r.record.Installations[len(r.record.Installations)-1])
	}
	return failure
}

// adopt does a step by copying what the user has installed, and reports whether it has. If not, the step is to be run.
func (r *run) adopt(ctx context.Context, step stack.Step) bool {
	if step.Adopt == nil || !r.Sharing.TakesUsers || r.Sharing.Private != "" {
		return false
	}
	paths, script := step.Adopt()
	from, to := filepath.Join(r.request.Origin.Home, step.Dir), filepath.Join(r.request.Root, step.Dir)
	if len(paths) == 0 || r.makeFolder(step.Dir) != nil || (copier{}).copy(ctx, from, to, paths) != nil {
		return false
	}
	step.Name, step.Script = step.Name+", from a copy of yours", script
	return r.runSteps(ctx, job{steps: []stack.Step{step}}) == nil
}

func (r *run) runSteps(ctx context.Context, j job) error {
	for i, step := range j.steps {
		env := r.Env()
		if i >= len(j.overlays) {
			if err := r.writeChoosers(); err != nil {
				return err
			}
			env = r.Activate(env)
		}
		if _, rebuilding := r.rebuilds[j.id]; rebuilding {
			step.Name, step.Script = "the build of "+step.Name, step.Rebuild
		}
		if err := r.makeFolder(step.Dir); err != nil {
			return err
		}
		if err := r.runStep(ctx, step, env); err != nil {
			return err
		}
	}
	return nil
}

// makeFolder makes a folder of the checkout, and follows no link out of it.
func (r *run) makeFolder(dir string) error {
	root, err := os.OpenRoot(r.request.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll(dir, os.ModePerm); err != nil {
		return fmt.Errorf("make the folder %s: %w", dir, err)
	}
	return nil
}

// takeStock records what a job made, and undoes what it did to tracked files. Neither is anyone's work.
func (r *run) takeStock(ctx context.Context, j job, succeeded bool) error {
	others := append(r.record.Kept(), r.record.Unfinished...)
	for id, products := range r.rebuilds {
		if id != j.id {
			others = append(others, products...)
		}
	}
	products, err := r.Untracked(ctx, others)
	if err != nil {
		return err
	}
	if succeeded {
		made := Installation{
			ID: j.id, Key: j.key, Tree: r.Tree, Inputs: j.steps[0].Inputs, Overlays: j.overlays,
			Products: slices.DeleteFunc(products, r.request.Stacks.IsStale),
		}
		made.Seal = r.seal(made)
		r.record.Installations = append(r.record.Installations, made)
	} else {
		r.record.Unfinished = append(r.record.Unfinished, products...)
	}
	if err := r.noteLeftovers(ctx); err != nil {
		return err
	}
	return r.Reset(ctx, r.Tree, nil)
}

func (r *run) noteLeftovers(ctx context.Context) (err error) {
	r.record.Leftovers, err = r.Unignored(ctx)
	if err != nil {
		return err
	}
	return r.record.write(r.request.Slot)
}

// copyPrebuilt gives a checkout that has built nothing yet what the user has built of the dependencies.
func (r *run) copyPrebuilt(ctx context.Context) {
	for _, dir := range r.projects {
		for _, s := range r.request.Stacks {
			if s.Setup.Prebuilt == nil || !r.Sharing.TakesUsers {
				continue
			}
			folder, paths := s.Setup.Prebuilt(r.project(dir))
			to := filepath.Join(r.request.Root, folder)
			if folder == "" || exists(to) || r.makeFolder(folder) != nil {
				continue
			}
			if (copier{}).copy(ctx, filepath.Join(r.request.Origin.Home, folder), to, paths()) != nil {
				_ = sandbox.RemoveAll(to) // The build makes it anew.
			}
		}
	}
}
