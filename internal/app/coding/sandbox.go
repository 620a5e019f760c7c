package coding

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"temper/internal/app/scope"
	"temper/internal/sandbox"
	"temper/internal/sandbox/gateway"
	"temper/internal/task"
	"temper/internal/workspace"
)

// SandboxOptions is what flags ask of the sandbox.
// What it leaves empty comes from the environment, and else from the settings.
type SandboxOptions struct {
	Sandbox, Image, Network string
	AllowHosts              []string
}

func (c SandboxOptions) choosesSandbox() bool {
	return c.Sandbox+c.Image+c.Network != "" || len(c.AllowHosts) > 0
}

// containerMemory is a container's limit where the settings name none.
const containerMemory = "8g"

// confine settles what confines a new task, and fixes the files that its services start from.
func confine(ctx context.Context, p *scope.Project, spec *task.Spec, c CheckOptions, base task.Snapshot) (err error) {
	if spec.Workspace.Services.Wanted() {
		spec.Workspace.Services.Tree = base
	}
	spec.Sandbox, err = chooseSandbox(ctx, p, c.SandboxOptions, len(spec.Verify.Hidden) > 0)
	if err == nil && spec.Sandbox.Confines() {
		// A check from the project's own files must not open the way to whatever it names.
		spec.Sandbox.Read = append(spec.Sandbox.Read, namedIn(p.User, c.Checks...)...)
	}
	return err
}

// namedIn returns what commands name that a sandbox would lack. The project's own folders are there as the worktree's.
func namedIn(u *scope.User, commands ...string) []string {
	return slices.DeleteFunc(sandbox.Named(u.Env, commands...), func(path string) bool {
		info, err := os.Stat(path)
		return err != nil ||
			info.IsDir() && (sandbox.Within(u.Checkout.Root, path) || sandbox.Within(path, u.Checkout.Root))
	})
}

// DefaultSandbox returns what would confine a task that is started with no flag.
func DefaultSandbox(ctx context.Context, p *scope.Project) (task.SandboxSpec, error) {
	return chooseSandbox(ctx, p, SandboxOptions{}, false)
}

// chooseSandbox finds the back end for what has been asked. It never gives less.
func chooseSandbox(ctx context.Context, p *scope.Project, flags SandboxOptions, hides bool) (task.SandboxSpec, error) {
	s, off := p.Settings.Confinement, task.SandboxSpec{Backend: task.SandboxOff}
	if s.Backend == task.SandboxOff && p.Settings.Sandbox {
		s.Backend = task.SandboxAny
	}
	s.Backend, s.Image, s.Hosts = cmp.Or(flags.Sandbox, p.Env[scope.SandboxVariable], s.Backend), cmp.Or(flags.Image,
		s.Image), task.Union(s.Hosts, flags.AllowHosts)
	s.Network = cmp.Or(flags.Network, s.Network)
	closes := gateway.ClosesNetwork(flags.AllowHosts)
	if closes && flags.Network == "" || gateway.ClosesNetwork(s.Hosts) && s.Network == "" {
		s.Network = task.NetworkNone
	}
	if key, fault := s.Fault(); key != "" {
		return off, task.Invalid(map[string]string{
			"backend": "--sandbox or " + scope.SandboxVariable, "network": "--network", "allow_hosts": "--allow-host",
			"image": "--image",
		}[key]+" "+fault, "")
	}
	wantsDocker := flags.Image != "" || s.Network == task.NetworkBridge
	flagged := hides || flags.Image != "" || flags.Network != "" || len(flags.AllowHosts) > 0
	insists := flagged || p.Settings.Sandbox || s.Network == task.NetworkNone || s.Network == task.NetworkPrivate
	switch {
	case closes && s.Network != task.NetworkNone:
		return off, task.Invalid("--allow-host opens hosts for --network none; with "+s.Network+" all are open",
			"leave one of them out")
	case flags.Sandbox == task.SandboxOff && flagged:
		return off, task.Invalid("--hidden-check, --network, --allow-host and --image need a sandbox",
			"leave out --sandbox=off")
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
		Volume: s.Volume, Memory: cmp.Or(s.Memory, containerMemory), MemoryAsked: s.Memory != "",
		Processes: s.Processes,
	}
	for _, path := range s.Read {
		spec.Read = append(spec.Read, sandbox.Expand(p.Env, path))
	}
	for _, path := range s.Write {
		spec.Write = append(spec.Write, sandbox.Expand(p.Env, path))
	}
	return findBackend(ctx, p.User, spec)
}

// findBackend makes sure that the spec's back end works, or chooses one that does.
func findBackend(ctx context.Context, u *scope.User, spec task.SandboxSpec) (task.SandboxSpec, error) {
	var why string
	if spec.Backend != task.SandboxDocker {
		err := sandbox.CheckNative(ctx, u.Env, u.Paths.State)
		switch {
		case err == nil:
			spec.Unasked = spec.Unasked || spec.Backend == task.SandboxAuto
			spec.Backend, spec.ImageID = task.SandboxNative, ""
			return spec, nil
		case spec.Backend == task.SandboxAuto:
			return task.SandboxSpec{Backend: task.SandboxOff, Missing: err.Error()}, nil
		case spec.Backend == task.SandboxNative:
			return spec, &task.Problem{
				Cause: "the native sandbox cannot be had: " + err.Error(),
				Try:   "install bubblewrap and allow user namespaces, or --sandbox=docker",
			}
		}
		why = "neither sandbox can be had: " + err.Error() + ", and "
	}
	var err error
	spec.Backend = task.SandboxDocker
	spec.ImageID, err = (sandbox.Docker{Env: u.Env}).ImageID(ctx, spec.Image)
	if err != nil {
		return spec, &task.Problem{
			Cause: cmp.Or(why, "the Docker sandbox cannot be had: ") + err.Error(),
			Try:   "install bubblewrap, or start Docker and run temper sandbox build",
		}
	}
	return spec, nil
}

// reconfine returns the sandbox of a task that goes on: its own, but for what the flags change.
func reconfine(ctx context.Context, p *scope.Project, spec task.Spec, flags SandboxOptions) (task.SandboxSpec, error) {
	had := spec.Sandbox
	switch {
	case !flags.choosesSandbox():
		if !had.Confines() {
			return had, nil
		}
		return findBackend(ctx, p.User, had)
	case had.Confines() && flags.Sandbox != task.SandboxOff:
		if flags.Sandbox == "" && flags.Image == "" && flags.Network != task.NetworkBridge {
			flags.Sandbox = had.Backend
		}
		if flags.Sandbox == task.SandboxDocker {
			flags.Image = cmp.Or(flags.Image, had.Image)
		}
		if had.Network == task.NetworkNone && cmp.Or(flags.Network, had.Network) == had.Network {
			flags.Network, flags.AllowHosts = had.Network, task.Union(had.Hosts, flags.AllowHosts)
		} else if flags.Network == "" && !gateway.ClosesNetwork(flags.AllowHosts) && flags.Sandbox == had.Backend {
			flags.Network = had.Network
		}
		flags.AllowHosts = task.Union(onLoopback(had.Hosts), flags.AllowHosts)
	}
	now, err := chooseSandbox(ctx, p, flags, len(spec.Verify.Hidden) > 0)
	if now.Confines() {
		now.Read, now.Write = task.Union(had.Read, now.Read), task.Union(had.Write, now.Write)
		// Whoever now asks for a sandbox has seen the task's checks.
		if !had.Confines() {
			now.Read = append(now.Read, namedIn(p.User, spec.Verify.Checks...)...)
		}
	}
	return now, err
}

func onLoopback(hosts []string) []string {
	return slices.DeleteFunc(slices.Clone(hosts), func(host string) bool { return !gateway.IsLoopback(host) })
}

// folderConfig returns what a workspace needs to know of a task. Its sandbox lacks the files of hidden checks.
func folderConfig(p *scope.Project, o task.Origin, spec task.Spec, report func(task.Event)) workspace.Config {
	plan := sandbox.Plan{
		SandboxSpec: spec.Sandbox, Env: p.Env,
		Hide:   append([]string{p.Paths.State, p.Paths.Config, p.Paths.Cache}, p.Hide...),
		Stacks: p.Stacks, EmptyCaches: p.Server,
		Notice: func(text string) { report(task.Event{Kind: task.EventNotice, Text: text}) },
	}
	for _, path := range p.Settings.Confinement.Read {
		plan.Unfiltered = append(plan.Unfiltered, sandbox.Expand(p.Env, path))
	}
	for _, path := range namedIn(p.User, spec.Verify.Hidden...) {
		if !sandbox.IsInstalled(path) && !slices.Contains(spec.Sandbox.Read, path) {
			plan.Hide = append(plan.Hide, path)
		}
	}
	return workspace.Config{
		Origin: o, Spec: spec.Workspace, Checks: spec.Verify.Checks, Detection: spec.Verify.Detection,
		Env: p.TaskEnv(spec), Report: report, Sandbox: plan,
	}
}

// FolderOf is folderConfig for a stored task, in its own sandbox but for what the flags change.
func FolderOf(
	ctx context.Context, p *scope.Project, t *task.Task, flags SandboxOptions, report func(task.Event),
) (_ workspace.Config, err error) {
	spec := t.Spec
	if t.Delegated() { // Its sandbox is its last worker's, which this machine need not have.
		spec.Sandbox, err = chooseSandbox(ctx, p, flags.atLeast(spec.Sandbox), false)
	} else {
		spec.Sandbox, err = reconfine(ctx, p, spec, flags)
	}
	return folderConfig(p, t.Origin, spec, report), err
}

// ConversationDir is where the agent of a sandboxed task keeps its conversation.
func ConversationDir(u *scope.User, id string) string {
	return filepath.Join(u.Paths.State, "agents", "sandboxed", id)
}

// DescribeSandbox says in one line what confines a task.
func DescribeSandbox(s task.SandboxSpec) string {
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

// atLeast returns a worker's sandbox, made as tight as the one that a task has asked for.
func (c SandboxOptions) atLeast(asked task.SandboxSpec) SandboxOptions {
	if !asked.Confines() || asked.Unasked {
		return c
	}
	if asked.Backend == task.SandboxDocker {
		c.Sandbox, c.Image = asked.Backend, asked.Image
	} else if c.Sandbox == task.SandboxOff {
		c.Sandbox = task.SandboxAny
	}
	if asked.Network == task.NetworkNone {
		closed := c.Network == task.NetworkNone || gateway.ClosesNetwork(c.AllowHosts)
		hosts := slices.DeleteFunc(slices.Clone(asked.Hosts), func(host string) bool {
			return (closed || gateway.IsLoopback(host) && c.Network != task.NetworkHost) &&
				!slices.Contains(c.AllowHosts, host)
		})
		c.Network, c.AllowHosts = task.NetworkNone, hosts
	} else if asked.Network == task.NetworkPrivate && c.Network == task.NetworkHost {
		c.Network, c.AllowHosts = task.NetworkPrivate, onLoopback(asked.Hosts)
	}
	return c
}
