package workspace

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"temper/internal/proc"
	"temper/internal/sandbox"
	"temper/internal/stack"
	"temper/internal/workspace/setup"
)

// A JudgeCheckout is the judge's own checkout. Before each use it holds exactly one tree, the files of the
// `copy` list and what set-up made, and shares no build cache with an agent.
type JudgeCheckout struct {
	*preparedSlot
	temp string
	// history is the commit of the user's that the checkout is on, if that is not where the task started.
	history string
	// trees has those of the user's commits.
	trees       map[string]string
	baseFailure error
}

// JudgeCheckout returns a checkout for the task. cache is where the judge keeps its build caches.
func (p *Project) JudgeCheckout(ctx context.Context, config Config, cache string) (*JudgeCheckout, error) {
	return p.judgeCheckout(ctx, judgeSlot, config, cache)
}

// HiddenCheckout is JudgeCheckout for hidden checks. It has nothing in common with that of the others.
func (p *Project) HiddenCheckout(ctx context.Context, config Config, cache string) (*JudgeCheckout, error) {
	return p.judgeCheckout(ctx, hiddenSlot, config, cache)
}

func (p *Project) judgeCheckout(ctx context.Context, kind string, config Config, cache string) (*JudgeCheckout, error) {
	// The temporary folder is outside the slot because a socket's path must be short.
	temp, err := os.MkdirTemp("", "temper-")
	if err != nil {
		return nil, err
	}
	r, err := p.enter(ctx, kind, config, temp)
	if err != nil {
		return nil, errors.Join(err, os.Remove(temp))
	}
	// The link lets the next user of the slot clean up after a crash.
	if left, err := os.Readlink(r.path("temp")); err == nil {
		_ = errors.Join(sandbox.RemoveAll(left), os.Remove(r.path("temp")))
	}
	s := &JudgeCheckout{preparedSlot: r, temp: temp, trees: map[string]string{}}
	r.givesInstallations, r.sealsInstallations = kind == judgeSlot, true
	if err := os.Symlink(temp, r.path("temp")); err != nil {
		s.Close()
		return nil, err
	}
	r.Env = r.Env.With(p.Stacks.CacheEnv(cache)).With(proc.Env{"TMPDIR": s.temp})
	return s, nil
}

// Temp returns a folder that is emptied at each Checkout.
func (s *JudgeCheckout) Temp() string { return s.temp }

// Checkout gets ready to run the checks of some projects on a tree. The failures are the tree's fault.
func (s *JudgeCheckout) Checkout(
	ctx context.Context, tree string, checks, projects []string,
) ([]*SetupFailure, error) {
	kept := setup.ReadRecord(s.dir).Kept()
	var commit string
	group, preparing := errgroup.WithContext(ctx)
	group.Go(func() error { return s.planSetup(ctx, tree, checks, projects) })
	group.Go(func() (err error) {
		commit, err = s.commitFor(preparing, tree)
		return err
	})
	group.Go(func() error {
		return s.watch.settle(s.files, func(c checkout) error {
			return c.set(preparing, tree, c.strays(kept))
		})
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for _, name := range namesIn(s.temp) {
		if err := sandbox.RemoveAll(filepath.Join(s.temp, name)); err != nil {
			return nil, err
		}
	}
	if err := s.gitDir.install(s.files, commit); err != nil {
		return nil, err
	}
	defer s.watch.begin(s.files)
	failures, err := s.setUp(ctx, tree)
	if tree != string(s.Origin.Base) {
		return failures, err
	}
	for _, failure := range failures {
		if s.baseFailure == nil && s.isNeeded(failure) {
			s.baseFailure = failure.Problem()
		}
		failure.Output = strings.TrimSpace(failure.Output) + "\nTry: " + failure.Try
	}
	return failures, err
}

// BaseFailure returns the error for a set-up that has failed on the base, and that the task cannot do without.
func (s *JudgeCheckout) BaseFailure() error { return s.baseFailure }

// commitFor returns the commit to check a tree out at: the real one if it has one, or else a new one on top of that.
func (s *JudgeCheckout) commitFor(ctx context.Context, tree string) (string, error) {
	parent := s.gitDir.head
	if tree != string(s.Origin.Base) {
		parent = cmp.Or(s.Origin.Tip, parent)
	}
	s.history = ""
	if parent != s.gitDir.head {
		s.history = parent
	}
	if _, known := s.trees[parent]; !known && parent != "" {
		own, err := s.project.Repo.TreeOf(ctx, parent)
		if err != nil {
			return "", err
		}
		s.trees[parent] = own
	}
	if s.trees[parent] == tree {
		return parent, nil
	}
	commit, err := s.files.Wrap(ctx, tree, parent)
	if err != nil {
		return "", err
	}
	return commit, s.gitDir.lend(ctx, commit, tree)
}

// Produced returns the untracked files with the given ending that were written at or after a time.
func (s *JudgeCheckout) Produced(ctx context.Context, ending string, since time.Time) ([]string, error) {
	paths, err := s.watch.narrow(s.files).strays(nil)(ctx)
	var files []string
	for _, name := range slices.DeleteFunc(paths, s.project.Stacks.IsLitter) {
		_ = filepath.WalkDir(filepath.Join(s.Root(), name), func(file string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() || !strings.HasSuffix(file, ending) {
				return nil
			}
			if info, err := entry.Info(); err == nil && !info.ModTime().Before(since) {
				files = append(files, file)
			}
			return nil
		})
	}
	return files, err
}

// Rewritten returns the tree as a check left its tracked files.
func (s *JudgeCheckout) Rewritten(ctx context.Context, tree string) (string, error) {
	changed, err := s.watch.narrow(s.files).modified(ctx)
	if err != nil || len(changed) == 0 {
		return tree, err
	}
	return s.files.record(ctx, changed, nil)
}

// Revert gives the tracked files what a tree has again. All else stays.
func (s *JudgeCheckout) Revert(ctx context.Context, tree string) error {
	return s.files.set(ctx, tree, nothing)
}

// mostCompared bounds the files that conditions are taken from. With more, no result counts twice.
const mostCompared = 20_000

func isDir(path string) bool { return exists(path + "/.") }

// Conditions sums up all that the checks' result depends on besides the tree and the commands. The outside
// files that a check names count with all else in their folders, as a script may read its neighbours.
func (s *JudgeCheckout) Conditions(checks []string) string {
	env := s.Env.With(proc.Env{"TMPDIR": ""})
	parts := append(env.List(), s.Origin.Dir, s.history, s.plan.Toolchain(), fmt.Sprintf("%#v", s.Spec.Setup),
		fmt.Sprint(s.Spec.Services), s.box.Identity())
	sources, _ := s.project.CopySources(s.Origin.Dir, s.Spec.Copy)
	for i, source := range sources {
		sources[i] = filepath.Join(s.project.Root, source)
	}
	for _, named := range append(sandbox.Named(s.Env, checks...), s.Sandbox.Read...) {
		if sandbox.IsScript(s.project.Stacks, named) {
			named = filepath.Dir(named)
		}
		if !sandbox.IsInstalled(named) || !isDir(named) && !sandbox.Within("/dev", named) {
			sources = append(sources, named)
		}
	}
	for _, source := range sources {
		target, _ := filepath.EvalSymlinks(source)
		_ = filepath.WalkDir(cmp.Or(target, source), func(file string, _ fs.DirEntry, _ error) error {
			parts = append(parts, stack.Fingerprint(file))
			if len(parts) > mostCompared {
				return fs.SkipAll
			}
			return nil
		})
	}
	if len(parts) > mostCompared {
		return rand.Text()
	}
	return digest(parts...)
}

// Withheld returns the ignored paths of the user's checkout that this one lacks.
func (s *JudgeCheckout) Withheld(ctx context.Context) ([]string, error) {
	ignored, err := allIgnored(ctx, s.project.Repo)
	return slices.DeleteFunc(ignored, func(name string) bool {
		return s.project.Stacks.IsLitter(name) || exists(filepath.Join(s.Root(), name))
	}), err
}

// Close frees the checkout.
func (s *JudgeCheckout) Close() {
	_ = errors.Join(sandbox.RemoveAll(s.temp), os.Remove(s.path("temp")))
	s.release()
}
