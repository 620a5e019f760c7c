package app

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"temper/internal/agent"
	"temper/internal/sandbox"
	"temper/internal/sandbox/gateway"
	"temper/internal/stack/stacks"
	"temper/internal/task"
	"temper/internal/workspace"
)

// Confining is what flags ask of the sandbox. What it leaves empty comes from the environment, and else from the settings.
type Confining struct {
	Sandbox, Image, Network string
	AllowHosts              []string
}

func (c Confining) choosesSandbox() bool {
	return c.Sandbox+c.Image+c.Network != "" || len(c.AllowHosts) > 0
}

// sandboxVariable chooses the back end as --sandbox does.
const sandboxVariable = "TEMPER_SANDBOX"

// containerMemory is a container's limit where the settings name none.
const containerMemory = "8g"

// confine settles what confines a new task, and fixes the files that its services start from.
func (a *App) confine(ctx context.Context, spec *task.Spec, c Checking, base task.Snapshot) (err error) {
	if spec.Workspace.Services.Wanted() {
		spec.Workspace.Services.Tree = base
	}
	if spec.Sandbox, err = a.chooseSandbox(ctx, c.Confining, len(spec.Verify.Hidden) > 0); err == nil && spec.Sandbox.Confines() {
		// A check from the project's own files must not open the way to whatever it names.
		spec.Sandbox.Read = append(spec.Sandbox.Read, a.namedIn(c.Checks...)...)
	}
	return err
}

// namedIn returns what commands name that a sandbox would lack. The project's own folders are there as the worktree's.
func (a *App) namedIn(commands ...string) []string {
	return slices.DeleteFunc(sandbox.Named(a.Env, commands...), func(path string) bool {
		info, err := os.Stat(path)
		return err != nil || info.IsDir() && (sandbox.Within(a.project.Root, path) || sandbox.Within(path, a.project.Root))
	})
}

// chooseSandbox finds the back end for what has been asked. It never gives less.
func (a *App) chooseSandbox(ctx context.Context, flags Confining, hides bool) (task.SandboxSpec, error) {
	s, off := a.loaded.Confinement, task.SandboxSpec{Backend: task.SandboxOff}
	if s.Backend == task.SandboxOff && a.loaded.Sandbox {
		s.Backend = task.SandboxAny
	}
	s.Backend, s.Image, s.Hosts = cmp.Or(flags.Sandbox, a.Env[sandboxVariable], s.Backend), cmp.Or(flags.Image, s.Image), union(s.Hosts, flags.AllowHosts)
	s.Network = cmp.Or(flags.Network, s.Network)
	closes := gateway.ClosesNetwork(flags.AllowHosts)
	if closes && flags.Network == "" || gateway.ClosesNetwork(s.Hosts) && s.Network == "" {
		s.Network = task.NetworkNone
	}
	if key, fault := s.Fault(); key != "" {
		return off, task.Invalid(map[string]string{"backend": "--sandbox or " + sandboxVariable, "network": "--network", "allow_hosts": "--allow-host", "image": "--image"}[key]+" "+fault, "")
	}
	wantsDocker := flags.Image != "" || s.Network == task.NetworkBridge
	flagged := hides || flags.Image != "" || flags.Network != "" || len(flags.AllowHosts) > 0
	insists := flagged || a.loaded.Sandbox || s.Network == task.NetworkNone || s.Network == task.NetworkPrivate
	switch {
	case closes && s.Network != task.NetworkNone:
		return off, task.Invalid("--allow-host opens hosts for --network none; with "+s.Network+" all are open", "leave one of them out")
	case flags.Sandbox == task.SandboxOff && flagged:
		return off, task.Invalid("--hidden-check, --network, --allow-host and --image need a sandbox", "leave out --sandbox=off")
	case s.Backend == task.SandboxOff && !flagged:
		return off, nil
	case s.Backend == task.SandboxNative && wantsDocker:
		return off, task.Invalid("--image and --network bridge are for Docker, not for the native sandbox",
			"--sandbox=docker, or --network private, host or none")
	case wantsDocker:
		s.Backend = task.SandboxDocker
	case s.Backend == task.SandboxOff, s.Backend == task.SandboxAuto && insists:
		s.Backend = task.SandboxAny
	}
	spec := task.SandboxSpec{
		Backend: s.Backend, Network: cmp.Or(s.Network, task.NetworkPrivate), Hosts: s.Hosts, Image: s.Image,
		Volume: s.Volume, Memory: cmp.Or(s.Memory, containerMemory), MemoryAsked: s.Memory != "", Processes: s.Processes,
	}
	for _, path := range s.Read {
		spec.Read = append(spec.Read, sandbox.Expand(a.Env, path))
	}
	for _, path := range s.Write {
		spec.Write = append(spec.Write, sandbox.Expand(a.Env, path))
	}
	return a.findBackend(ctx, spec)
}

// findBackend makes sure that the spec's back end works, or chooses one that does.
func (a *App) findBackend(ctx context.Context, spec task.SandboxSpec) (task.SandboxSpec, error) {
	var why string
	if spec.Backend != task.SandboxDocker {
		err := sandbox.CheckNative(ctx, a.Env, a.paths.State)
		switch {
		case err == nil:
			spec.Unasked = spec.Unasked || spec.Backend == task.SandboxAuto
			spec.Backend, spec.ImageID = task.SandboxNative, ""
			return spec, nil
		case spec.Backend == task.SandboxAuto:
			return task.SandboxSpec{Backend: task.SandboxOff, Missing: err.Error()}, nil
		case spec.Backend == task.SandboxNative:
			return spec, &task.Problem{Cause: "the native sandbox cannot be had: " + err.Error(), Try: "install bubblewrap and allow user namespaces, or --sandbox=docker"}
		}
		why = "neither sandbox can be had: " + err.Error() + ", and "
	}
	var err error
	spec.Backend = task.SandboxDocker
	if spec.ImageID, err = (sandbox.Docker{Env: a.Env}).ImageID(ctx, spec.Image); err != nil {
		return spec, &task.Problem{Cause: cmp.Or(why, "the Docker sandbox cannot be had: ") + err.Error(), Try: "install bubblewrap, or start Docker and run temper sandbox build"}
	}
	return spec, nil
}

// reconfine returns the sandbox of a task that goes on: its own, but for what the flags change.
func (a *App) reconfine(ctx context.Context, spec task.Spec, flags Confining) (task.SandboxSpec, error) {
	had := spec.Sandbox
	switch {
	case !flags.choosesSandbox():
		if !had.Confines() {
			return had, nil
		}
		return a.findBackend(ctx, had)
	case had.Confines() && flags.Sandbox != task.SandboxOff:
		if flags.Sandbox == "" && flags.Image == "" && flags.Network != task.NetworkBridge {
			flags.Sandbox = had.Backend
		}
		if flags.Sandbox == task.SandboxDocker {
			flags.Image = cmp.Or(flags.Image, had.Image)
		}
		if had.Network == task.NetworkNone && cmp.Or(flags.Network, had.Network) == had.Network {
			flags.Network, flags.AllowHosts = had.Network, union(had.Hosts, flags.AllowHosts)
		} else if flags.Network == "" && !gateway.ClosesNetwork(flags.AllowHosts) && flags.Sandbox == had.Backend {
			flags.Network = had.Network
		}
		flags.AllowHosts = union(onLoopback(had.Hosts), flags.AllowHosts)
	}
	now, err := a.chooseSandbox(ctx, flags, len(spec.Verify.Hidden) > 0)
	if now.Confines() {
		now.Read, now.Write = union(had.Read, now.Read), union(had.Write, now.Write)
		// Whoever now asks for a sandbox has seen the task's checks.
		if !had.Confines() {
			now.Read = append(now.Read, a.namedIn(spec.Verify.Checks...)...)
		}
	}
	return now, err
}

func onLoopback(hosts []string) []string {
	return slices.DeleteFunc(slices.Clone(hosts), func(host string) bool { return !gateway.IsLoopback(host) })
}

// briefFor returns what a workspace needs to know of a task. Its sandbox lacks the files of hidden checks.
func (a *App) briefFor(o task.Origin, spec task.Spec, report func(task.Event)) workspace.Brief {
	plan := sandbox.Plan{
		SandboxSpec: spec.Sandbox, Env: a.Env, Hide: append([]string{a.paths.State, a.paths.Config, a.paths.Cache}, a.Hide...),
		Ecosystems: stacks.Ecosystems(),
		Notice:     func(text string) { report(task.Event{Kind: task.EventNotice, Text: text}) },
	}
	for _, path := range a.loaded.Confinement.Read {
		plan.Unfiltered = append(plan.Unfiltered, sandbox.Expand(a.Env, path))
	}
	for _, path := range a.namedIn(spec.Verify.Hidden...) {
		if !sandbox.IsInstalled(path) && !slices.Contains(spec.Sandbox.Read, path) {
			plan.Hide = append(plan.Hide, path)
		}
	}
	return workspace.Brief{Origin: o, Spec: spec.Workspace, Checks: spec.Verify.Checks, Env: a.environment(spec), Report: report, Sandbox: plan}
}

// agentBrief is the job's brief, with what its agents need in a sandbox.
func (j *job) agentBrief(agents map[string]agent.Agent) workspace.Brief {
	brief := j.brief()
	plan := &brief.Sandbox
	if !plan.Confines() {
		return brief
	}
	plan.Read = slices.Concat(plan.Read, j.namedIn(j.task.Spec.Agent.Command))
	for _, one := range agents {
		if confinable, ok := one.(agent.Confinable); ok {
			needs := confinable.InSandbox()
			plan.Read, plan.Write, plan.Hosts = union(plan.Read, needs.Read), union(plan.Write, needs.Write), union(plan.Hosts, needs.Hosts)
		}
	}
	return brief
}

// conversationDir is where the agent of a sandboxed task keeps its conversation.
func (a *App) conversationDir(id string) string {
	return filepath.Join(a.paths.State, "agents", "sandboxed", id)
}

// describeSandbox says in one line what confines a task.
func describeSandbox(s task.SandboxSpec) string {
	if !s.Confines() {
		return "no sandbox: " + cmp.Or(s.Missing, "it is turned off")
	}
	what, network := "the native sandbox", "the network is open, and this machine's own ports too"
	if s.Backend == task.SandboxDocker {
		what = "a Docker container of " + s.Image
	}
	switch s.Network {
	case task.NetworkNone:
		network = "the network leads only to " + task.Some(append([]string{"the model"}, s.Hosts...), 5)
	case task.NetworkBridge:
		network = "the network is open"
	case task.NetworkPrivate:
		network = "the network is open, but not to this machine"
		if ports := onLoopback(s.Hosts); len(ports) > 0 {
			network += " other than at " + task.Some(ports, 5)
		}
	}
	return fmt.Sprintf("confined by %s; %s", what, network)
}
