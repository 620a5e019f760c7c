package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"temper/internal/app/coding"
	"temper/internal/app/record"
	"temper/internal/app/scope"
	"temper/internal/config"
	"temper/internal/safewrite"
	"temper/internal/sandbox"
	"temper/internal/snapshot"
	"temper/internal/store"
	"temper/internal/task"
	"temper/internal/workspace"
	"temper/internal/workspace/spare"
)

// PruneOptions is what is asked of Prune.
type PruneOptions struct {
	// OlderThan, if set, takes the place of the setting upkeep.keep.
	OlderThan   time.Duration
	AllProjects bool
	DryRun      bool
	// Routine is pruning that nobody has asked for. It takes all projects, and only what is old.
	Routine bool
}

// Pruned is what Prune removed, or would.
type Pruned struct {
	DryRun    bool     `json:"dry_run"`
	Worktrees []string `json:"worktrees"`
	Branches  []string `json:"branches"`
	// Snapshots, Conversations and Relayed hold the ids of the tasks that gave those up. The last are refs on a remote.
	Snapshots     []string `json:"snapshots"`
	Conversations []string `json:"conversations"`
	Relayed       []string `json:"relayed"`
	// Files are the folders of files that writes had replaced, or that no snapshot could hold.
	Files []string `json:"files,omitempty"`
	// Logs counts the tasks whose logs were shortened.
	Logs int `json:"logs"`
}

// However long all else is kept, an idle worktree goes after a week, and an object that nothing refers to after a day.
const (
	worktreeLife = 7 * 24 * time.Hour
	objectLife   = 24 * time.Hour
)

// A pruner is one round of pruning.
type pruner struct {
	user  *scope.User
	asked PruneOptions
	Pruned
	// old is the time before which a task must last have been written to, and orphaned the same for git's objects.
	old, orphaned time.Time
	// project is the id of the one project that is pruned, or "" for all.
	project string
}

// OpenAndPrune is Prune for the command line. On a full disk the store cannot be opened, so it first frees what
// can go without it. The caller closes what open returns.
func OpenAndPrune(
	ctx context.Context, c scope.Caller, open func(context.Context) (*scope.User, error), asked PruneOptions,
) (Pruned, error) {
	var freed []string
	u, err := open(ctx)
	if paths, noHome := config.UserPaths(c.Env); err != nil && asked.AllProjects && !asked.DryRun && noHome == nil {
		freed, _ = workspace.Sweep(ctx, paths.State, time.Now(), false)
		u, err = open(ctx)
	}
	if err != nil {
		return Pruned{}, err
	}
	pruned, err := Prune(ctx, u, asked)
	pruned.Worktrees = append([]string{}, task.Union(freed, pruned.Worktrees)...)
	return pruned, err
}

// Prune removes what docs/upkeep.md lists.
// Work that has not been delivered is never removed, nor is a receipt, spend or the audit chain.
// It goes on past what cannot be pruned, and returns all errors.
func Prune(ctx context.Context, u *scope.User, asked PruneOptions) (Pruned, error) {
	own, err := u.OwnSettings()
	if err != nil {
		return Pruned{}, err
	}
	keep, now := time.Duration(own.Upkeep.Keep), time.Now()
	age := cmp.Or(asked.OlderThan, keep)
	p := &pruner{user: u, asked: asked, old: now.Add(-age), orphaned: now.Add(-min(keep, objectLife))}
	p.Pruned = Pruned{
		DryRun: asked.DryRun, Worktrees: []string{}, Branches: []string{}, Snapshots: []string{},
		Conversations: []string{}, Relayed: []string{},
	}
	projects := []*workspace.Project{u.Checkout}
	var orphans []*snapshot.Store
	if asked.AllProjects || asked.Routine {
		projects, orphans, err = everyProject(ctx, u)
		if err != nil {
			return p.Pruned, err
		}
	} else {
		p.project = u.Checkout.ID()
		if p.project == "" {
			return p.Pruned, nil
		}
	}
	// These go first: retiring a task writes to it, which makes it young again.
	p.Logs, err = u.Store.PruneLogs(ctx, p.project, p.old, asked.DryRun)
	errs := []error{err, p.pruneConversations(ctx), p.pruneKeptFiles(ctx)}
	for _, project := range projects {
		if err := p.pruneRepository(ctx, project); err != nil {
			errs = append(errs, fmt.Errorf("prune %s: %w", project.Root, err))
		}
	}
	for _, orphan := range orphans {
		errs = append(errs, p.pruneOrphan(ctx, orphan))
	}
	if p.project == "" {
		since := time.Now()
		if asked.Routine {
			since = now.Add(-min(age, worktreeLife))
		}
		swept, err := workspace.Sweep(ctx, u.Paths.State, since, asked.DryRun)
		p.Worktrees, errs = append([]string{}, task.Union(p.Worktrees, swept)...), append(errs, err)
	}
	if !asked.DryRun {
		errs = append(errs, u.Store.PruneRest(ctx))
	}
	return p.Pruned, errors.Join(errs...)
}

// everyProject returns those that have had a task and are on this machine, and the clones of its workers.
// Of those that are no longer here, it returns the snapshots.
func everyProject(
	ctx context.Context, u *scope.User,
) (projects []*workspace.Project, orphans []*snapshot.Store, _ error) {
	ids, err := u.Store.ProjectIDs(ctx)
	if err != nil {
		return nil, nil, err
	}
	byID := map[string]*workspace.Project{}
	clones, _ := os.ReadDir(coding.WorkerClones(u))
	for _, clone := range clones {
		if project, err := u.FindCheckout(ctx, filepath.Join(coding.WorkerClones(u), clone.Name())); err == nil &&
			project.IsClone() {
			byID[cmp.Or(project.ID(), project.Root)] = project
		}
	}
	for _, id := range ids {
		newest, err := u.Store.Tasks(ctx, store.Query{Project: id, Limit: 1})
		if err != nil {
			return nil, nil, err
		}
		if len(newest) == 0 || id == "" {
			continue
		}
		if f := record.Place(ctx, u, &newest[0]); !f.Gone {
			byID[f.Scope.Checkout.ID()] = f.Scope.Checkout
		} else if orphan := workspace.Orphaned(u.Env, u.Paths.State, id); orphan != nil {
			orphans = append(orphans, orphan)
		}
	}
	return slices.Collect(maps.Values(byID)), orphans, nil
}

// endedTask returns a task of this store's that nobody is working on, or else nil, and whether it is old.
func (p *pruner) endedTask(ctx context.Context, id string) (_ *task.Task, old bool, _ error) {
	touched, err := p.user.Store.Touched(ctx, id)
	if err != nil || touched.IsZero() {
		return nil, false, err
	}
	t, err := p.user.Store.Task(ctx, id)
	if err != nil || t.Status.Held() {
		return nil, false, err
	}
	return t, touched.Before(p.old), nil
}

// pruneConversations removes what sandboxed agents remember of old tasks.
// One that is resumed after that starts afresh, from its work.
func (p *pruner) pruneConversations(ctx context.Context) error {
	dirs, _ := os.ReadDir(coding.ConversationDir(p.user, ""))
	for _, dir := range dirs {
		t, old, err := p.endedTask(ctx, dir.Name())
		if old && (p.project == "" || p.project == t.Origin.Project) {
			p.Conversations = append(p.Conversations, t.ID)
			if !p.DryRun {
				err = sandbox.RemoveAll(coding.ConversationDir(p.user, t.ID))
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// pruneKeptFiles removes what writes have replaced, and what no snapshot could hold, once nobody needs the task's work.
func (p *pruner) pruneKeptFiles(ctx context.Context) error {
	replaced, aside := safewrite.Replaced(p.user.Paths.State, ""), workspace.Aside(p.user.Paths.State, "")
	for _, all := range []string{replaced, aside} {
		dirs, _ := os.ReadDir(all)
		for _, dir := range dirs {
			t, old, err := p.endedTask(ctx, dir.Name())
			if err != nil {
				return err
			}
			if t == nil || p.project != "" && p.project != t.Origin.Project {
				continue
			}
			// Whoever prunes by hand after a discard wants the space now.
			unwanted := all == aside && !p.asked.Routine && t.Disposition == task.Discarded
			if !unwanted && (!old || !p.isUnneeded(ctx, nil, t)) {
				continue
			}
			p.Files = append(p.Files, filepath.Join(all, t.ID))
			if p.DryRun {
				continue
			}
			if err := sandbox.RemoveAll(filepath.Join(all, t.ID)); err != nil {
				return err
			}
		}
	}
	return nil
}

// pruneOrphan prunes the snapshots of a project whose repository is gone.
func (p *pruner) pruneOrphan(ctx context.Context, snapshots *snapshot.Store) error {
	ids, err := snapshots.Tasks(ctx)
	if err != nil {
		return err
	}
	for _, id := range slices.Sorted(maps.Keys(ids)) {
		t, old, err := p.endedTask(ctx, id)
		if err == nil && old && p.isUnneeded(ctx, nil, t) {
			p.Snapshots = append(p.Snapshots, id)
			if !p.DryRun {
				err = p.forget(ctx, snapshots, id)
			}
		}
		if err != nil {
			return err
		}
	}
	if p.DryRun {
		return nil
	}
	return snapshots.Collect(ctx, p.orphaned)
}

func (p *pruner) forget(ctx context.Context, snapshots *snapshot.Store, id string) error {
	if err := snapshots.Forget(ctx, id); err != nil {
		return err
	}
	return os.RemoveAll(spare.Dir(p.user.Paths.State, id))
}

func (p *pruner) pruneRepository(ctx context.Context, project *workspace.Project) error {
	if project.Snapshots == nil {
		return nil
	}
	ids, err := project.Snapshots.Tasks(ctx)
	errs, remotes := []error{err}, map[string]bool{project.NotedRemote(): true}
	for _, id := range slices.Sorted(maps.Keys(ids)) {
		t, old, err := p.endedTask(ctx, id)
		if t != nil {
			// Only a person who is there can sign in to a remote of theirs.
			if !p.asked.Routine {
				remotes[t.Spec.Workspace.Remote] = true
			}
			err = p.pruneTask(ctx, project, t, old)
		}
		errs = append(errs, err)
	}
	for address := range remotes {
		if address != "" {
			errs = append(errs, p.pruneRelayed(ctx, project, address))
		}
	}
	if !p.asked.Routine {
		emptied, err := project.Prune(ctx, p.DryRun)
		p.Worktrees, errs = append(p.Worktrees, emptied...), append(errs, err)
	}
	if p.DryRun {
		return errors.Join(errs...)
	}
	if project.IsClone() {
		errs = append(errs, project.ForgetFetched(ctx, p.old, func() bool {
			active, pending, err := p.user.Store.CountJobs(ctx)
			return err == nil && active+pending == 0
		}))
	}
	return errors.Join(append(errs, project.Collect(ctx, p.orphaned), project.Snapshots.Collect(ctx, p.orphaned))...)
}

// isUnneeded reports whether nobody needs a task's snapshots to get at its work: a person has decided
// on it, it is in their files, a server has pushed it, or there is none. A step's work is disposed of
// with that of the run in which it has landed.
func (p *pruner) isUnneeded(ctx context.Context, project *workspace.Project, t *task.Task) bool {
	clone := project != nil && project.IsClone()
	if t.Disposition != "" || t.Status.Done() && (!t.Changed() || t.Spec.Workspace.InPlace && t.Step == nil) ||
		clone && project.HasPushed(ctx, t) {
		return true
	} else if t.Step == nil {
		// A failed task that changed nothing can be resumed, but not from a server's clone.
		return clone && !t.Changed() && t.Run == nil && t.Status != task.Interrupted
	}
	run, _, _ := p.endedTask(ctx, t.Step.Run)
	return run != nil &&
		(run.Disposition == task.Discarded || run.Run.LandedSet()[t.ID] && p.isUnneeded(ctx, project, run))
}

// pruneTask removes a task's branch if that has been merged, and its snapshots if they are old and not needed.
func (p *pruner) pruneTask(ctx context.Context, project *workspace.Project, t *task.Task, old bool) error {
	deliverer, clone := p.user.In(project).Deliverer(), project.IsClone()
	if !old && (p.asked.Routine || clone) {
		return nil
	}
	merged, err := deliverer.IsMerged(ctx, t)
	// A copy of a repository also has the branches of the original's tasks, and says nothing of what became of those.
	merged = merged && (clone || project.Owns(t))
	// A worker pushes every snapshot before the store names it, so its clone has only copies.
	expired := old &&
		(merged || clone && t.Delegated() && t.Status != task.Interrupted || p.isUnneeded(ctx, project, t))
	if err != nil || !merged && !expired {
		return err
	}
	branch := merged || clone && t.Delivered.Branch != ""
	if !p.DryRun {
		if done, err := p.dropSnapshots(ctx, project, t, branch, expired); err != nil || !done {
			return err
		}
	}
	if branch {
		p.Branches = append(p.Branches, t.Delivered.Branch)
	}
	if expired {
		p.Snapshots = append(p.Snapshots, t.ID)
	}
	return nil
}

// dropSnapshots does nothing to a task that someone has taken up since it was looked at.
func (p *pruner) dropSnapshots(
	ctx context.Context, project *workspace.Project, seen *task.Task, branch, snapshots bool,
) (done bool, err error) {
	t, lease, err := p.user.Store.Claim(ctx, seen.ID)
	if errors.Is(err, store.ErrHeld) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer lease.Release()
	if t.Status != seen.Status || t.Work != seen.Work || t.Disposition != seen.Disposition {
		return false, nil
	}
	if branch {
		err = p.user.In(project).Deliverer().DeleteBranch(ctx, t)
	}
	if err == nil && snapshots {
		err = p.forget(ctx, project.Snapshots, t.ID)
	}
	if err != nil || project.IsClone() {
		return true, err
	}
	if branch {
		t.Disposition = task.Merged
	}
	return true, lease.Save(t, task.Event{Kind: task.EventStatus, Text: "pruned"})
}

// pruneRelayed has a remote forget the commits that it carried for old tasks, whose work is on a
// branch of its own or is not needed.
func (p *pruner) pruneRelayed(ctx context.Context, project *workspace.Project, address string) error {
	relays, branches, err := project.Relayed(ctx, address)
	errs := []error{err}
	for _, id := range slices.Sorted(maps.Keys(relays)) {
		t, old, err := p.endedTask(ctx, id)
		if err != nil || !old {
			errs = append(errs, err)
			continue
		}
		published := t.Delivered.Of == t.Work &&
			t.Delivered.Commit != "" && branches[t.Delivered.Branch] == t.Delivered.Commit
		if published || p.isUnneeded(ctx, project, t) {
			p.Relayed = append(p.Relayed, id)
			if !p.DryRun {
				errs = append(errs, relays[id].Clear(ctx))
			}
		}
	}
	return errors.Join(errs...)
}
