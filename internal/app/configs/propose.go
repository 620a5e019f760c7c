package configs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"temper/internal/app/catalog"
	"temper/internal/app/check"
	"temper/internal/app/coding"
	"temper/internal/app/runner"
	"temper/internal/app/scope"
	"temper/internal/config"
	"temper/internal/configcheck"
	"temper/internal/devops"
	"temper/internal/devops/hub"
	"temper/internal/devops/module"
	"temper/internal/engine"
	"temper/internal/proc"
	"temper/internal/scan"
	"temper/internal/task"
)

// Work runs the loop on a task for config files.
func (kind) Work(ctx context.Context, h *runner.Held) error {
	p, t := h.Scope, h.Task
	root, err := os.OpenRoot(p.Checkout.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	lib, err := catalog.ModuleLibrary(p.User)
	if err != nil {
		return err
	}
	draft := &devops.Draft{Root: root, Blobs: p.Store}
	loop := h.Loop()
	loop.Agent, err = newProposer(ctx, h, draft, lib)
	if err != nil {
		return h.Become(engine.EndingOf(err))
	}
	loop.Workspace, loop.Judge, loop.Delivery = draft, configJudge(ctx, p, root, lib, t, t.Origin.Base),
		heldForApproval{}
	return loop.Run(ctx, t)
}

func newProposer(
	ctx context.Context, h *runner.Held, draft *devops.Draft, lib module.Library,
) (*devops.Proposer, error) {
	p, t := h.Scope, h.Task
	m, err := lib.Find(t.Spec.Config.Module)
	if err != nil {
		return nil, err
	}
	paths, err := p.Checkout.Files(ctx)
	if err != nil {
		return nil, err
	}
	agent := t.Spec.Agent
	client, err := p.Client(config.Provider{
		Name: agent.Provider, Model: agent.Model, Temperature: agent.Temperature, Effort: agent.Effort,
	})
	if err != nil {
		return nil, err
	}
	if m.Deterministic {
		client.Temperature = cmp.Or(client.Temperature, new(0.0))
	}
	proposer := &devops.Proposer{
		Draft: draft, Client: client, Module: m, Spec: *t.Spec.Config, Policy: policyFor(p, t), Formats: p.Formats,
		Masker: p.Masker(), Paths: paths, Goal: t.Spec.Goal, Guidance: t.Spec.Instructions,
	}
	if t.Spec.Config.Docs {
		proposer.Docs = ModuleDocs(ctx, p.User, m, h.Notice)
	}
	return proposer, nil
}

// heldForApproval is the delivery of config files: none is written before someone or the policy agrees.
type heldForApproval struct{}

func (heldForApproval) Deliver(_ context.Context, t *task.Task) (task.Delivered, error) {
	if t.Step == nil && t.Status.HasResult() && t.Changed() {
		return task.Delivered{}, engine.ErrApprovalNeeded
	}
	return task.Delivered{}, nil
}

func configJudge(
	ctx context.Context, p *scope.Project, root *os.Root, lib module.Library, t *task.Task, base task.Snapshot,
) devops.Judge {
	verify := func(ctx context.Context, m module.Module, project fs.FS, paths []string) (string, string, error) {
		return runVerifier(ctx, p, m, project, paths)
	}
	j := devops.Judge{
		Root: root, Blobs: p.Store, Configs: check.Configs(ctx, p, scan.Secrets, scan.IaC), Modules: lib.ByName,
		Paths:  sync.OnceValues(func() ([]string, error) { return p.Checkout.Files(ctx) }),
		Masker: p.Masker(), Verify: verify,
		Base: base, Goal: t.Spec.Goal, Skip: t.Spec.Config.SkipVerify, Fixing: t.Spec.Config.Module == module.Fix,
	}
	if hasChecks(p) {
		j.Checks = func(
			ctx context.Context, before, after devops.Files, found configcheck.Result,
		) (task.Verdict, error) {
			return coding.JudgeProposal(ctx, p,
				coding.Proposal{Before: before.Texts(), After: after.Texts(), Configs: found})
		}
	}
	return j
}

func hasChecks(p *scope.Project) bool { return len(p.Settings.Verify.Checks) > 0 }

// ModuleDocs fetches a module's documentation. Only the module's own queries are sent.
func ModuleDocs(ctx context.Context, u *scope.User, m module.Module, notice func(string)) string {
	const longest = 6000
	service := hub.Service{
		Address: cmp.Or(config.Variable(u.Env, "CONTEXT7_URL"), "https://context7.com/api/v2"),
		Token:   config.Variable(u.Env, "CONTEXT7_API_KEY"),
	}
	var all []string
	for _, lib := range m.Libraries {
		if text, err := service.Docs(ctx, lib.Name, lib.Query); err != nil {
			notice("no documentation on " + lib.Name + ": " + err.Error())
		} else {
			all = append(all, task.Clip(text, longest))
		}
	}
	return strings.Join(all, "\n\n")
}

// runVerifier runs a module's programs on a copy of its files and their neighbours.
func runVerifier(
	ctx context.Context, p *scope.Project, m module.Module, project fs.FS, paths []string,
) (wrong, unable string, err error) {
	if trusted, err := catalog.TrustsModule(ctx, p.User, m); err != nil || !trusted {
		return "", "the verifier of " + m.Name + " was not run; allow it with temper modules trust " + m.Name, err
	}
	dir, err := os.MkdirTemp("", "temper-verify-")
	if err != nil {
		return "", "", err
	}
	defer os.RemoveAll(dir)
	folder := path.Dir(paths[0])
	if err := copyNeighbours(dir, project, folder, paths, p.Settings.Policy.MaxBytes); err != nil {
		return "", "", err
	}
	limit := time.Duration(p.Settings.Policy.Timeout)
	limit = min(limit, cmp.Or(time.Duration(m.Verifier.TimeoutMS)*time.Millisecond, limit))
	limited, stop := context.WithTimeoutCause(ctx, limit, os.ErrDeadlineExceeded)
	defer stop()
	var shell proc.Shell
	defer shell.Close()
	env := catalog.WithToolchain(p.User, p.Env.Harmless(p.Stacks.Variables()).With(p.Passed(p.Settings.Policy.Env...)))
	for _, argv := range m.Verifier.Steps("./" + path.Base(paths[0])) {
		program, installed := env.LookPath(argv[0])
		if !installed {
			return "", "the verifier " + argv[0] + " is not installed", nil
		}
		output := &proc.Tail{Max: task.MaxFindings / 2}
		exit, err := shell.Exec(limited, proc.Command{
			Argv: append([]string{program}, argv[1:]...), Dir: filepath.Join(dir, folder), Env: env.List(),
			Stdout: output,
		})
		switch {
		case errors.Is(err, os.ErrDeadlineExceeded):
			return "", "the verifier " + argv[0] + " was stopped after " + task.Span(limit), nil
		case err != nil || exit != 0:
			return fmt.Sprintf("%s exits with %d: %s", argv[0], exit, output), "", err
		}
	}
	return "", "", nil
}

func copyNeighbours(to string, project fs.FS, folder string, paths []string, largest int) error {
	entries, _ := fs.ReadDir(project, folder)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil &&
			info.Mode().IsRegular() && info.Size() <= int64(largest) && !devops.IsPrivate(entry.Name()) {
			paths = append(slices.Clip(paths), path.Join(folder, entry.Name()))
		}
	}
	for _, name := range paths {
		text, err := fs.ReadFile(project, name)
		if err != nil {
			return err
		}
		if err := os.MkdirAll(filepath.Join(to, path.Dir(name)), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(to, name), text, 0o600); err != nil {
			return err
		}
	}
	return nil
}
