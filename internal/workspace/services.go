package workspace

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"temper/internal/proc"
	"temper/internal/sandbox"
	"temper/internal/sandbox/services"
	"temper/internal/task"
)

// serving is a slot's own copy of the project's services. They start with its first command,
// on the host, in a checkout of their own that no agent has touched.
type serving struct {
	config Config
	slot   *preparedSlot
	set    *services.Set
	err    error
}

// serve returns the variables that name the services' ports, once they have started.
func (s *slot) serve(ctx context.Context) (proc.Env, error) {
	v := &s.services
	if !v.config.Spec.Services.Wanted() {
		return nil, nil
	}
	if v.slot == nil {
		v.err = s.startServices(ctx)
	}
	if v.err != nil {
		return nil, v.err
	}
	return v.set.Env(), nil
}

func (s *slot) startServices(ctx context.Context) (err error) {
	v := &s.services
	config, spec := v.config, v.config.Spec.Services
	env := config.Env.With(config.Sandbox.Env.Only(sandbox.DockerVariables()...))
	config.Spec, config.Sandbox = task.WorkspaceSpec{Copy: config.Spec.Copy}, sandbox.Plan{}
	v.slot, err = s.project.enter(ctx, servicesSlot, config)
	if err != nil {
		return err
	}
	r := v.slot
	if len(spec.Start) > 0 {
		r.Report(task.Event{Kind: task.EventSetup, Text: "starting services: " + task.Some(spec.Start, 3)})
	}
	if err := r.files.set(ctx, string(spec.Tree), r.files.everythingUntracked); err != nil {
		return err
	}
	if _, err := (setupFiles{r}).CopyIn(ctx); err != nil {
		return err
	}
	v.set, err = services.Start(ctx, spec, &r.shell, filepath.Join(r.Root(), r.Origin.Dir), r.path("log"), env)
	for _, port := range slices.Compact(slices.Sorted(maps.Values(v.set.Ports))) {
		err = errors.Join(err, s.box.Forward(port, port))
	}
	for usual, port := range v.set.Moved {
		// A port below 1024 cannot be had inside, and its variable then has to do.
		_ = s.box.Forward(usual, port)
		r.Report(task.Event{Kind: task.EventSetup, Text: fmt.Sprintf("Compose's port %d is at %d", usual, port)})
	}
	return err
}

func (v *serving) stop() {
	if v.set != nil {
		if err := v.set.Stop(); err != nil {
			v.config.Report(task.Event{Kind: task.EventNotice, Text: err.Error()})
		}
	}
	if v.slot != nil {
		v.slot.release()
	}
}
