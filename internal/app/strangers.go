package app

import (
	"cmp"
	"context"
	"errors"

	"temper/internal/config"
	"temper/internal/sandbox/gateway"
	"temper/internal/task"
)

// ForStrangers readies the App to work on other people's repositories. It returns the request with a sandbox that is
// known to work, and whose network leads only to the package registries unless the operator has chosen otherwise.
func (a *App) ForStrangers(ctx context.Context, r Request, unconfined bool) (_ Request, err error) {
	if err := a.open(ctx); err != nil {
		return r, err
	}
	if err := a.useProfile(); err != nil {
		return r, err
	}
	a.Server = true
	if a.loaded, err = config.Load(a.paths, config.NoProject, ".", a.ConfigFile); err != nil {
		return r, err
	}
	if _, err := r.spec(a.loaded.Settings); err != nil {
		return r, err
	}
	own := a.loaded.Confinement
	switch chosen := cmp.Or(r.Sandbox, a.Env[sandboxVariable], own.Backend); {
	case unconfined && r.Sandbox != "" && r.Sandbox != task.SandboxOff:
		return r, task.Invalid("--no-sandbox and --sandbox contradict each other", "leave one of them out")
	case unconfined:
		r.Sandbox = task.SandboxOff
	case chosen == task.SandboxOff:
		return r, task.Invalid("the sandbox is turned off, and this runs other people's code", "turn it on, or pass --no-sandbox to give that code all that this user has")
	case chosen == task.SandboxAuto:
		r.Sandbox = task.SandboxAny
	default:
		r.Sandbox = chosen
	}
	if !unconfined && r.Network+own.Network == "" && !gateway.ClosesNetwork(union(r.AllowHosts, own.Hosts)) {
		r.AllowHosts = union(r.AllowHosts, []string{gateway.Registries})
	}
	spec, err := a.chooseSandbox(ctx, r.Confining, len(r.Hidden) > 0)
	if err != nil {
		if problem, ok := errors.AsType[*task.Problem](err); ok && problem.Kind == task.Failure {
			problem.Try += "; or pass --no-sandbox"
		}
		return r, err
	}
	a.notify(describeSandbox(spec))
	return r, a.gatherKeys(ctx)
}
