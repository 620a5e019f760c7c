package workspace

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"

	"temper/internal/proc"
	"temper/internal/sandbox"
	"temper/internal/task"
	"temper/internal/workspace/setup"
)

// A Config is what a workspace needs to know of a task.
type Config struct {
	Origin task.Origin
	Spec   task.WorkspaceSpec
	Checks []string
	// Detection is what is known of those of the checks that were detected.
	Detection task.Detection
	// Env is what the task's processes may see.
	Env proc.Env
	// Report is told of set-up.
	Report func(task.Event)
	// Sandbox says what confines the task's processes. The workspace adds its own folders.
	Sandbox sandbox.Plan

	// sealed keeps the user's repository from the folder; see Project.Sealed.
	sealed bool
}

// A preparedSlot is a slot made ready for one task: the part that the agent's worktree and the
// judge's checkout have in common.
type preparedSlot struct {
	Config
	*slot
	files  checkout
	gitDir privateGitDir
	watch  watch
	plan   setup.Plan
	// givesInstallations is true while other checkouts may take a copy of what is installed here.
	givesInstallations bool
	// sealsInstallations is true if what a command has changed of an installation is never used again.
	sealsInstallations bool
	// token is this use of the slot's alone.
	token string
}

// enter takes a slot. If the config has a sandbox, that can write to the given folders too.
func (p *Project) enter(ctx context.Context, kind string, config Config, writable ...string) (*preparedSlot, error) {
	r := &preparedSlot{Config: config, token: rand.Text()}
	var listing errgroup.Group
	listing.Go(func() (err error) {
		if config.sealed {
			r.gitDir = privateGitDir{project: p, sealed: true}
			return nil
		}
		r.gitDir, err = p.privateGitDir(ctx, config.Origin.Head)
		return err
	})
	var filters, lineEnds []string
	listing.Go(func() error {
		lineEnds = p.lineEnds(ctx)
		return nil
	})
	if config.Sandbox.Confines() {
		// What a sandbox has left in a slot must never be run without one.
		kind += "-" + config.Sandbox.Backend
		listing.Go(func() error {
			filters = filtersFrom(ctx, p.Repo, p.Root)
			return nil
		})
	}
	s, err := p.acquire(ctx, kind)
	if err == nil {
		r.slot, r.files, s.services.config = s, s.checkout(), config
		err = emptyFolder(r.lentObjects(), "pack")
	}
	if err == nil {
		err = r.confine(writable...)
	}
	err = errors.Join(err, listing.Wait())
	if err == nil {
		err = r.useLineEnds(lineEnds)
	}
	if err != nil {
		if s != nil {
			s.release()
		}
		return nil, err
	}
	if config.Sandbox.Confines() {
		r.files = r.files.guarded(filters)
	}
	r.gitDir.objects = r.lentObjects()
	return r, nil
}

func (r *preparedSlot) lentObjects() string { return r.path("objects") }

// emptyFolder leaves a folder with nothing in it but an empty one.
func emptyFolder(dir, inner string) error {
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	return os.MkdirAll(filepath.Join(dir, inner), 0o755)
}

func (r *preparedSlot) release() {
	r.watch.close()
	r.slot.release()
}

// Root returns the folder that holds the files.
func (r *preparedSlot) Root() string { return r.files.WorkTree }

// Dir returns the project's folder within Root.
func (r *preparedSlot) Dir() string { return filepath.Join(r.Root(), r.Origin.Dir) }

// Environment returns the task's variables, with whatever led into the user's checkout leading here.
func (r *preparedSlot) Environment() proc.Env { return r.plan.Activate(r.ownEnvironment()) }

// ownEnvironment is Environment without the overlays.
func (r *preparedSlot) ownEnvironment() proc.Env {
	env := r.Env.With(r.project.Stacks.BuildEnv(r.Root(), r.Dir()))
	for _, name := range append(r.project.Stacks.SearchPaths(), "PATH", "LD_LIBRARY_PATH") {
		dirs := filepath.SplitList(env[name])
		for i, dir := range dirs {
			// A folder of ignored tools has no counterpart here, and is still wanted.
			if own := relocate(dir, r.project.Root, r.Root()); name != "PATH" || exists(own) {
				dirs[i] = own
			}
		}
		if len(dirs) > 0 {
			env[name] = strings.Join(dirs, string(os.PathListSeparator))
		}
	}
	return env
}

// Exec runs a command here, with its own variables on top of the task's. Its folder is Root unless it names one.
func (r *preparedSlot) Exec(ctx context.Context, cmd proc.Command) (int, error) {
	return r.exec(ctx, r.Root(), r.Environment(), cmd)
}

func (s *slot) exec(ctx context.Context, root string, env proc.Env, cmd proc.Command) (int, error) {
	if cmd.Dir == "" {
		cmd.Dir = root
	}
	ports, err := s.serve(ctx)
	if err != nil {
		return 0, err
	}
	cmd.Env = env.With(ports).With(proc.ParseEnv(cmd.Env)).With(proc.Env{"PWD": cmd.Dir}).List()
	if s.box != nil {
		return s.box.Exec(ctx, cmd)
	}
	return s.shell.Exec(ctx, cmd)
}

// Localise rewrites a script so that what it names in the user's checkout or environments is taken from here.
func (r *preparedSlot) Localise(script string) string { return r.plan.Localise(script) }
