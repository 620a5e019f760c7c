package workspace

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"temper/internal/git"
	"temper/internal/snapshot"
	"temper/internal/task"
)

// Sweep empties the folders of all projects, also of those that are gone, which have not been used since a time.
// One that may hold work which no snapshot has stays as it is.
func Sweep(ctx context.Context, state string, since time.Time, dryRun bool) (swept []string, _ error) {
	all := filepath.Join(state, "worktrees")
	for _, project := range namesIn(all) {
		for _, name := range namesIn(filepath.Join(all, project)) {
			dir := filepath.Join(all, project, name)
			// Git replaces the index in it on every use.
			if info, err := os.Stat(dir); err != nil ||
				info.ModTime().After(since) || !exists(filepath.Join(dir, "files")) {
				continue
			}
			s, err := new(Project).trySlot(dir)
			if s != nil {
				if owner(dir) == "" {
					swept = append(swept, dir)
					if !dryRun {
						err = s.empty(ctx)
					}
				}
				s.release()
			}
			if err != nil {
				return swept, err
			}
		}
	}
	return swept, nil
}

// HasPushed reports whether a server has pushed the task's work as it stands.
func (p *Project) HasPushed(ctx context.Context, t *task.Task) bool {
	tree, _ := p.Snapshots.Resolve(ctx, t.ID, snapshot.Pushed)
	return tree == string(t.Work)
}

// IsClone reports whether the repository is a server's or a worker's, and no person's.
func (p *Project) IsClone() bool { return p.User.IsOwn() }

// ForgetFetched deletes the refs of a clone for what was fetched and is older than a time, if idle
// says that no job relies on them.
func (p *Project) ForgetFetched(ctx context.Context, before time.Time, idle func() bool) error {
	return p.User.WithLock(ctx, "fetch", func() error {
		refs, err := p.User.Run(ctx, "for-each-ref", "--format=%(committerdate:iso-strict) %(refname)", fetchedPrefix)
		var deletions strings.Builder
		for line := range strings.Lines(refs) {
			date, ref, _ := strings.Cut(strings.TrimSpace(line), " ")
			if at, err := time.Parse(time.RFC3339, date); err == nil && at.Before(before) && ref != lastFetched {
				deletions.WriteString("delete " + ref + "\n")
			}
		}
		if err == nil && deletions.Len() > 0 && idle() {
			_, err = p.User.Feed(ctx, deletions.String(), "update-ref", "--stdin")
		}
		return err
	})
}

// Collect has git pack a repository of Temper's own if it needs that, and drop what nothing refers to
// and is older than a time.
// A person's repository is left to their own git gc. The store of snapshots is collected by itself.
func (p *Project) Collect(ctx context.Context, before time.Time) error {
	if p.InGit && !p.IsClone() {
		return nil
	}
	repo := p.User
	repo.Config = []string{
		"gc.auto=256", "gc.autoPackLimit=10", "gc.autoDetach=false", "gc.reflogExpireUnreachable=now",
		"gc.pruneExpire=" + before.Format(time.RFC3339),
	}
	return repo.WithLock(ctx, git.Transfers, func() error {
		_, err := repo.Run(ctx, "gc", "--auto", "--quiet")
		return err
	})
}

// NoteRemote records the one remote that a worker's clone is of.
func (p *Project) NoteRemote(address string) error {
	if p.NotedRemote() == address {
		return nil
	}
	return os.WriteFile(filepath.Join(p.common, "temper-remote"), []byte(address), 0o600)
}

// NotedRemote returns what NoteRemote recorded, or "".
func (p *Project) NotedRemote() string {
	address, _ := os.ReadFile(filepath.Join(p.common, "temper-remote"))
	return string(address)
}

// Relayed returns the relay of each task that has refs on a remote, ready to be cleared, and the
// commits of the remote's branches.
func (p *Project) Relayed(
	ctx context.Context, address string,
) (relays map[string]*Relay, branches map[string]string, _ error) {
	refs, err := p.User.Run(ctx, "ls-remote", "--refs", "--", address, "refs/temper-relay/*", "refs/heads/*")
	relays, branches = map[string]*Relay{}, map[string]string{}
	for line := range strings.Lines(refs) {
		commit, ref, _ := strings.Cut(strings.TrimSpace(line), "\t")
		if branch, is := strings.CutPrefix(ref, "refs/heads/"); is {
			branches[branch] = commit
		} else if rest, is := strings.CutPrefix(ref, "refs/temper-relay/"); is {
			id, _, _ := strings.Cut(rest, "/")
			if relays[id] == nil {
				relays[id] = &Relay{project: p, address: address, id: id, there: map[string]bool{}}
			}
			relays[id].there[commit] = true
		}
	}
	return relays, branches, err
}
