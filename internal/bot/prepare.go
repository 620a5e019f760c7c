package bot

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"

	"temper/internal/app/scope"
	"temper/internal/bot/clone"
	"temper/internal/bot/command"
	"temper/internal/git"
	"temper/internal/task"
	"temper/internal/workspace"
)

// prepare readies the clone, and chooses the commit whose settings count: the default branch's, whatever is worked on.
// It returns the name of that branch.
func (j *commandJob) prepare(ctx context.Context) (branch string, err error) {
	var requests errgroup.Group
	if j.Verb != command.Review && !j.Verb.IsAnswered() {
		requests.Go(func() (err error) {
			j.revision.Variables, err = j.repo.Variables(ctx)
			return err
		})
	}
	requests.Go(func() (err error) {
		branch, err = j.fetchSettings(ctx)
		return err
	})
	if err := requests.Wait(); err != nil {
		return "", err
	}
	j.revision = scope.Revision{
		Dir: j.clone.WorkTree, Settings: j.Settings, Variables: j.revision.Variables,
		Services: command.IsListed(j.Trusted, j.Repo),
	}
	return branch, nil
}

// fetchSettings brings the default branch into the clone, which it makes if need be, and returns the branch's name.
func (j *commandJob) fetchSettings(ctx context.Context) (branch string, err error) {
	j.clone.Remote, j.clone.Name, j.clone.ForgeName = j.repo, j.Repo, j.forge.Name()
	j.clone.URL, branch, err = j.repo.Describe(ctx)
	if err != nil {
		return "", err
	}
	if j.clone.GitDir == "" {
		j.clone.Repo, err = git.Init(ctx, j.user.Env, filepath.Join(j.Clones, strings.ToLower(j.Repo.String())))
		if err != nil {
			return "", fmt.Errorf("create the clone: %w", err)
		}
	}
	if j.Settings != "" {
		return branch, j.refetch(ctx)
	}
	j.Settings, err = j.clone.Fetch(ctx, "heads/"+branch)
	return branch, err
}

// refetch gets the commits that an earlier attempt has chosen. That may have been on another machine.
func (j *commandJob) refetch(ctx context.Context) error {
	for _, commit := range []string{j.Settings, j.Start, j.Onto} {
		if commit == "" {
			continue
		}
		if err := j.clone.FetchCommit(ctx, commit); err != nil {
			return err
		}
	}
	for key, p := range j.Pushes {
		if j.clone.Has(ctx, p.Commit) {
			continue
		}
		if _, err := j.clone.Fetch(ctx, "heads/"+p.Branch); err != nil && task.Explain(err).Kind != task.BadInput {
			return err
		} else if !j.clone.Has(ctx, p.Commit) {
			delete(j.Pushes, key)
		}
	}
	return nil
}

// complete gets what commits keep outside git: their files in LFS, and their submodules. Work goes on without what
// cannot be had, and the status comment names it.
func (j *commandJob) complete(ctx context.Context, commits ...string) error {
	// The bot's token may read more than the people of one repository may.
	signIn := j.account == nil && !j.user.Server || command.IsListed(j.Trusted, j.Repo)
	for _, commit := range task.Union(commits) {
		failures := []error{j.clone.FetchLFS(ctx, commit)}
		if j.clone.IsOwn() {
			failures = append(failures, j.clone.FetchSubmodules(ctx, commit, j.Settings, signIn))
		}
		for _, err := range failures {
			if errors.As(err, new(clone.Outage)) || ctx.Err() != nil {
				return task.CauseOr(ctx, err)
			} else if err != nil {
				j.notice(err.Error())
			}
		}
	}
	return nil
}

// openAt returns the scope that works on a commit.
func (j *commandJob) openAt(ctx context.Context, commit string) (*scope.User, error) {
	revision := j.revision
	revision.Commit = commit
	return j.user.At(ctx, revision, j.observe)
}

// projectAt is openAt with the settings.
func (j *commandJob) projectAt(ctx context.Context, commit string) (*scope.Project, error) {
	at, err := j.openAt(ctx, commit)
	if err != nil {
		return nil, err
	}
	return at.Project(ctx, scope.Source{})
}

// project returns the clone with the snapshots of its tasks, which the clone alone does not have.
func (j *commandJob) project(ctx context.Context) (*workspace.Project, error) {
	at, err := j.openAt(ctx, j.Start)
	if err != nil {
		return nil, err
	}
	return at.Checkout, nil
}

// anyTask returns a scope in which a stored task can be found, before the clone has been prepared.
func (j *commandJob) anyTask(ctx context.Context) (*scope.User, error) {
	caller := j.user.Unattended(j.watch)
	caller.Dir = j.Clones
	return j.user.For(ctx, caller)
}
