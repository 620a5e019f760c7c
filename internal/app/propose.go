package app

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
	"time"

	"temper/internal/config"
	"temper/internal/devops"
	"temper/internal/devops/hub"
	"temper/internal/devops/module"
	"temper/internal/engine"
	"temper/internal/proc"
	"temper/internal/task"
)

// propose runs the loop on a task for config files.
func (j *job) propose(ctx context.Context) error {
	t := j.task
	root, err := os.OpenRoot(j.project.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	shelf, err := j.modules()
	if err != nil {
		return err
	}
	m, err := shelf.Find(t.Spec.Config.Module)
	if err != nil {
		return j.become(engine.EndingOf(err))
	}
	paths, err := j.project.Files(ctx)
	if err != nil {
		return j.become(engine.EndingOf(err))
	}
	client, err := j.client(config.Provider{Name: t.Spec.Agent.Provider, Model: t.Spec.Agent.Model, Temperature: t.Spec.Agent.Temperature})
	if err != nil {
		return j.become(engine.EndingOf(err))
	}
	if m.Deterministic {
		client.Temperature = cmp.Or(client.Temperature, new(0.0))
	}
	var docs string
	if t.Spec.Config.Docs {
		docs = j.docs(ctx, m, func(text string) { j.log(task.Event{Kind: task.EventNotice, Text: text}) })
	}
	draft := &devops.Draft{Root: root, Blobs: j.store}
	return engine.Loop{
		Workspace: draft,
		Agent: &devops.Proposer{
			Draft: draft, Client: client, Module: m, Spec: *t.Spec.Config, Policy: j.policy(t), Formats: j.Formats, Masker: j.masker, Paths: paths,
			Docs: docs, Guidance: t.Spec.Instructions,
		},
		Judge:    j.configJudge(root, shelf, t, t.Origin.Base),
		Delivery: heldForApproval{},
		Ledger:   j.lease,
		Mask:     j.Mask,
		Iterated: j.iterated,
	}.Run(ctx, t)
}

// heldForApproval is the delivery of config files: none is written before someone or the policy agrees.
type heldForApproval struct{}

func (heldForApproval) Deliver(_ context.Context, t *task.Task) (task.Delivered, error) {
	if t.Step == nil && t.Status.Offered() && t.Changed() {
		return task.Delivered{}, engine.ErrApprovalNeeded
	}
	return task.Delivered{}, nil
}

func (a *App) configJudge(root *os.Root, shelf module.Shelf, t *task.Task, base task.Snapshot) devops.Judge {
	return devops.Judge{
		Root: root, Blobs: a.store, Formats: a.Formats, Modules: shelf.Modules, Masker: a.masker, Verify: a.runVerifier,
		Base: base, Goal: t.Spec.Goal, Skip: t.Spec.Config.SkipVerify, Fixing: t.Spec.Config.Module == module.Fix,
	}
}

// docs fetches a module's documentation. Only the module's own queries are sent.
func (a *App) docs(ctx context.Context, m module.Module, notice func(string)) string {
	const longest = 6000
	service := hub.Service{Address: cmp.Or(config.Variable(a.Env, "CONTEXT7_URL"), "https://context7.com/api/v2"), Token: config.Variable(a.Env, "CONTEXT7_API_KEY")}
	var all []string
	for _, library := range m.Libraries {
		if text, err := service.Docs(ctx, library.Name, library.Query); err != nil {
			notice("no documentation on " + library.Name + ": " + err.Error())
		} else {
			all = append(all, task.Clip(text, longest))
		}
	}
	return strings.Join(all, "\n\n")
}

// runVerifier runs a module's programs on a copy of its files and their neighbours.
func (a *App) runVerifier(ctx context.Context, m module.Module, project fs.FS, paths []string) (wrong, unable string, err error) {
	if trusted, err := a.trustsModule(ctx, m); err != nil || !trusted {
		return "", "the verifier of " + m.Name + " was not run; allow it with temper modules trust " + m.Name, err
	}
	dir, err := os.MkdirTemp("", "temper-verify-")
	if err != nil {
		return "", "", err
	}
	defer os.RemoveAll(dir)
	folder := path.Dir(paths[0])
	if err := copyNeighbours(dir, project, folder, paths, a.loaded.Policy.MaxBytes); err != nil {
		return "", "", err
	}
	limit := time.Duration(a.loaded.Policy.Timeout)
	limit = min(limit, cmp.Or(time.Duration(m.Verifier.TimeoutMS)*time.Millisecond, limit))
	limited, stop := context.WithTimeoutCause(ctx, limit, os.ErrDeadlineExceeded)
	defer stop()
	var shell proc.Shell
	defer shell.Close()
	env := a.withShelf(a.Env.Harmless().With(a.passed(a.loaded.Policy.Env...)))
	for _, argv := range m.Verifier.Steps("./" + path.Base(paths[0])) {
		program, installed := env.LookPath(argv[0])
		if !installed {
			return "", "the verifier " + argv[0] + " is not installed", nil
		}
		output := &proc.Tail{Max: task.MaxFindings / 2}
		exit, err := shell.Exec(limited, proc.Command{Argv: append([]string{program}, argv[1:]...), Dir: filepath.Join(dir, folder), Env: env.List(), Stdout: output})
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
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() && info.Size() <= int64(largest) && !devops.IsPrivate(entry.Name()) {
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
