package sandbox

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"temper/docker"
	"temper/internal/proc"
	"temper/internal/task"
)

// label marks the images, containers and volumes that Temper made.
const label = "temper.sandbox=true"

// Docker is the docker program, as the user with this environment has set it up.
type Docker struct{ Env proc.Env }

// A Terminal is the streams of a program that the user watches or talks to.
type Terminal struct{ In, Out *os.File }

func (d Docker) command(args ...string) (*exec.Cmd, error) {
	program, found := d.Env.LookPath("docker")
	if !found {
		return nil, errors.New("docker is not installed")
	}
	cmd := exec.Command(program, args...)
	cmd.Env = d.Env.Harmless(nil).With(d.Env.Only(DockerVariables()...)).List()
	return cmd, nil
}

// DockerVariables names the variables with which the docker program finds its engine.
func DockerVariables() []string { return []string{"DOCKER_*", "XDG_RUNTIME_DIR"} }

// finish runs docker to its end, or to that of ctx.
func (d Docker) finish(ctx context.Context, connect func(*exec.Cmd), args ...string) error {
	cmd, err := d.command(args...)
	if err != nil {
		return err
	}
	connect(cmd)
	if err := cmd.Start(); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = cmd.Process.Signal(os.Interrupt) })()
	return cmd.Wait()
}

func (d Docker) ask(ctx context.Context, args ...string) (string, error) {
	var stdout, stderr strings.Builder
	if err := d.finish(ctx, func(cmd *exec.Cmd) { cmd.Stdout, cmd.Stderr = &stdout, &stderr }, args...); err != nil {
		return "", errors.New(cmp.Or(task.Headline(stderr.String(), 300), err.Error()))
	}
	return strings.TrimSpace(stdout.String()), nil
}

// Version returns the engine's version, or why it cannot be reached.
func (d Docker) Version(ctx context.Context) (string, error) {
	return d.ask(ctx, "version", "--format", "{{.Server.Version}}")
}

// ImageID returns the id of an image that is there. Nothing is pulled.
func (d Docker) ImageID(ctx context.Context, image string) (string, error) {
	id, err := d.ask(ctx, "image", "inspect", "--format", "{{.Id}}", "--", image)
	if err != nil && strings.Contains(err.Error(), "No such image") {
		err = errors.New("there is no image " + image)
	}
	return id, err
}

// Build builds Temper's Dockerfile, on another base image if one is named.
func (d Docker) Build(ctx context.Context, image, base string, t Terminal) error {
	args := []string{"build", "--label", label, "--tag", image}
	if base != "" {
		args = append(args, "--build-arg", "BASE="+base)
	}
	return d.finish(ctx, func(cmd *exec.Cmd) {
		cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(docker.File), t.Out, t.Out
	}, append(args, "-")...)
}

// A Kind is a kind of Docker object.
type Kind string

// The kinds, in the order in which they can be removed.
const (
	Containers Kind = "container"
	Volumes    Kind = "volume"
	Images     Kind = "image"
)

// Made returns the objects of a kind that Temper made, less the containers of live tasks.
func (d Docker) Made(ctx context.Context, kind Kind) ([]string, error) {
	args := []string{string(kind), "ls", "--filter", "label=" + label}
	switch kind {
	case Containers:
		listed, err := d.ask(ctx, append(args, "--all", "--format", "{{.Names}} {{.State}} {{.CreatedAt}}")...)
		return leftBehind(listed, time.Now()), err
	case Volumes:
		args = append(args, "--quiet")
	case Images:
		args = append(args, "--filter", "dangling=false", "--format", "{{.Repository}}:{{.Tag}}")
	}
	names, err := d.ask(ctx, args...)
	return strings.Fields(names), err
}

// leftBehind returns the listed containers that have ended or will never start. A new one is about to.
func leftBehind(listed string, now time.Time) (names []string) {
	for line := range strings.Lines(listed) {
		fields := strings.Fields(line)
		if len(fields) < 5 {
			continue
		}
		created, err := time.Parse(time.DateTime+" -0700", strings.Join(fields[2:5], " "))
		state, isOld := fields[1], err == nil && now.Sub(created) > time.Minute
		if state == "exited" || state == "dead" || state == "created" && isOld {
			names = append(names, fields[0])
		}
	}
	return names
}

// Remove removes objects of a kind, unless they are in use. One that Docker has removed meanwhile is no error.
func (d Docker) Remove(ctx context.Context, kind Kind, names []string) error {
	if len(names) == 0 {
		return nil
	}
	_, err := d.ask(ctx, append([]string{string(kind), "rm", "--"}, names...)...)
	if err == nil {
		return nil
	}
	left, listErr := d.Made(ctx, kind)
	if listErr != nil || slices.ContainsFunc(names, func(name string) bool { return slices.Contains(left, name) }) {
		return err
	}
	return nil
}

// A Volume keeps a login as a home folder. It never enters a task's sandbox.
type Volume struct {
	Docker
	Name, Image string
}

// Exists reports whether the volume is there.
func (v Volume) Exists(ctx context.Context) bool {
	_, err := v.ask(ctx, "volume", "inspect", "--", v.Name)
	return err == nil
}

// arguments put the volume on /var/tmp, whose mode a new volume inherits, so that any user may write to it.
func (v Volume) arguments(network string, flags, argv []string) []string {
	return slices.Concat(runArguments(containerUser()), flags, []string{
		"--network", network, "--volume", v.Name + ":/var/tmp", "--tmpfs", "/tmp",
		"--env", "HOME=/var/tmp", "--workdir", "/var/tmp", "--entrypoint", argv[0], v.Image,
	}, argv[1:])
}

// Output returns what a program prints whose home and folder are the volume.
func (v Volume) Output(ctx context.Context, network string, argv ...string) (string, error) {
	return v.ask(ctx, v.arguments(network, nil, argv)...)
}

// Talk makes the volume if need be, and lets the user talk to a program in it.
func (v Volume) Talk(ctx context.Context, network string, t Terminal, interactive bool, argv ...string) error {
	if !v.Exists(ctx) {
		if _, err := v.ask(ctx, "volume", "create", "--label", label, "--", v.Name); err != nil {
			return err
		}
	}
	flags := []string{"--interactive"}
	if interactive {
		flags = append(flags, "--tty")
	}
	connect := func(cmd *exec.Cmd) { cmd.Stdin, cmd.Stdout, cmd.Stderr = t.In, t.Out, t.Out }
	return v.finish(ctx, connect, v.arguments(network, flags, argv)...)
}
