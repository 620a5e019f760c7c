package coding

import (
	"cmp"
	"context"
	"errors"

	"temper/internal/app/scope"
	"temper/internal/config"
	"temper/internal/sandbox/gateway"
	"temper/internal/task"
)

// ForUntrusted returns the user for work on other people's repositories, whose settings are never trusted. It also
// returns the request with a sandbox that is known to work, and whose network leads only to the package registries
// unless the operator has chosen otherwise.
func ForUntrusted(ctx context.Context, u *scope.User, r Request, unconfined bool) (*scope.User, Request, error) {
	caller := u.Caller
	caller.Server = true
	server, err := u.For(ctx, caller)
	if err != nil {
		return nil, r, err
	}
	p, err := server.Project(ctx, scope.Source{Files: config.NoProject})
	if err != nil {
		return nil, r, err
	}
	r, err = confineUntrusted(ctx, p, r, unconfined)
	return server, r, err
}

func confineUntrusted(ctx context.Context, p *scope.Project, r Request, unconfined bool) (Request, error) {
	if _, err := r.spec(p.Settings.Settings); err != nil {
		return r, err
	}
	own := p.Settings.Confinement
	switch chosen := cmp.Or(r.Sandbox, p.Env[scope.SandboxVariable], own.Backend); {
	case unconfined && r.Sandbox != "" && r.Sandbox != task.SandboxOff:
		return r, task.Invalid("--no-sandbox and --sandbox contradict each other", "leave one of them out")
	case unconfined:
		r.Sandbox = task.SandboxOff
	case chosen == task.SandboxOff:
		return r, task.Invalid("the sandbox is turned off, and this runs other people's code",
			"turn it on, or pass --no-sandbox to give that code all that this user has")
	case chosen == task.SandboxAuto:
		r.Sandbox = task.SandboxAny
	default:
		r.Sandbox = chosen
	}
	if !unconfined && r.Network+own.Network == "" && !gateway.ClosesNetwork(task.Union(r.AllowHosts, own.Hosts)) {
		r.AllowHosts = task.Union(r.AllowHosts, []string{gateway.Registries})
	}
	spec, err := chooseSandbox(ctx, p, r.SandboxOptions, len(r.Hidden) > 0)
	if err != nil {
		if problem, ok := errors.AsType[*task.Problem](err); ok && problem.Kind == task.Failure {
			problem.Try += "; or pass --no-sandbox"
		}
		return r, err
	}
	p.Notice(DescribeSandbox(spec))
	return r, nil
}
