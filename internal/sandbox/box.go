// Package sandbox confines commands, with bubblewrap or with Docker.
//
// A Box is one sandbox, in which commands run one at a time. Its first process is Temper's own
// binary, the guest, which talks to the host over its standard streams alone. When they close, which
// happens even after kill -9, the guest exits and all that is inside ends with it.
// Nothing of the host is there inside unless the box's view lists it.
package sandbox

import (
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"

	"github.com/hashicorp/yamux"

	"temper/internal/proc"
	"temper/internal/sandbox/gateway"
	"temper/internal/stack"
	"temper/internal/task"
)

// A Plan says what a box holds.
type Plan struct {
	task.SandboxSpec
	// Env is the user's whole environment, which says where the toolchains are. None of it gets inside.
	Env proc.Env
	// Stacks say what the languages' tools need inside.
	Stacks stack.Stacks
	// Project is the user's checkout. It is hidden, and a link in it is not trusted to lead out.
	Project string
	// Hide lists what must stay hidden even where it lies in a folder that is shown.
	Hide []string
	// Unfiltered lists what the user has put under sandbox.read. A settings file there goes in as it is.
	Unfiltered []string
	// Files are texts that are there, read-only, at these paths.
	Files map[string]string
	// Mounts are the workspace's and the agent's own paths. They must exist.
	Mounts []Mount
	// Dir is a folder for the box's own use, which keeps its caches.
	Dir string
	// EmptyCaches keeps the user's caches out, which hold what they have built of other projects.
	EmptyCaches bool
	// Own, if set, is a folder that the task keeps from box to box, for its agent's conversation.
	Own string
	// Hold stays open while anything runs inside.
	Hold *os.File
	// Notice is told of each host that the box is refused, and of what it must go without.
	Notice func(string)
}

// A Mount is a file or folder of the host that is there inside.
type Mount struct {
	Path string
	// At is where it is inside, if that is not Path.
	At       string
	Writable bool
}

// A Box is a sandbox that has been started.
type Box struct {
	plan Plan
	view *view

	process *exec.Cmd
	stderr  proc.Tail
	session *yamux.Session
	ended   func() error

	// native is set for that back end.
	native *native

	// ready waits until the box has its network, its limits and its settings.
	ready func() error
	gate  *gateway.Gate
	// direct is the way through the gate for connections that use no proxy.
	direct *gateway.Proxy
	// mirrorHosts are the names that have an alias on the private network.
	mirrorHosts []string

	mu        sync.Mutex
	listeners map[uint16]*listener
	// forwards has the way on from each address inside that leads to the host.
	forwards map[string]dialer

	running sync.Mutex
}

// Open starts a box, and does not wait for it to be ready.
func Open(plan Plan) (*Box, error) {
	b := &Box{
		plan: plan, stderr: proc.Tail{Max: 1000},
		listeners: map[uint16]*listener{}, forwards: map[string]dialer{},
	}
	guest, err := guestProgram()
	if err == nil {
		b.view, err = prepare(plan, guest)
	}
	if err != nil {
		return nil, fmt.Errorf("prepare the sandbox: %w", err)
	}
	if err := b.start(); err != nil {
		b.native.release()
		return nil, fmt.Errorf("start the %s sandbox: %w", plan.Backend, err)
	}
	b.openGate()
	go b.receiveCalls()
	b.ready = sync.OnceValue(b.getReady)
	go func() { _ = b.ready() }() // The first command gets the error.
	return b, nil
}

func (b *Box) start() (err error) {
	if b.plan.Backend == task.SandboxDocker {
		b.process, err = container(b.plan, b.view)
	} else {
		b.native = &native{plan: b.plan}
		b.process, err = b.native.command(b.view)
	}
	if err != nil {
		return err
	}
	// In a session of its own, it neither gets the terminal's Ctrl-C nor can type into that terminal.
	b.process.Dir, b.process.SysProcAttr = "/", &syscall.SysProcAttr{Setsid: true}
	b.process.Stderr = &b.stderr
	b.process.ExtraFiles = append([]*os.File{b.plan.Hold}, b.process.ExtraFiles...)
	in, inErr := b.process.StdinPipe()
	out, outErr := b.process.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return err
	}
	if err := b.process.Start(); err != nil {
		return err
	}
	b.ended = sync.OnceValue(b.process.Wait)
	b.session, err = yamux.Client(pipes{out, in}, muxConfig())
	return err
}

func (b *Box) getReady() error {
	var linkErr error
	if b.native != nil {
		guest, err := b.native.guestProcess()
		if err != nil {
			return b.broken()
		}
		var linking sync.WaitGroup
		linking.Go(func() { linkErr = b.native.link(guest) })
		err = b.native.limit(guest)
		linking.Wait()
		if err != nil {
			return err
		}
	}
	if b.plan.wantsSockets() && linkErr == nil {
		r, err := b.askOnce(order{Kind: orderLink})
		if err != nil {
			return err
		}
		linkErr = r.err()
	}
	private := b.plan.Network == task.NetworkPrivate
	if private && linkErr != nil {
		// There is no link either where the box has failed to start.
		if _, err := b.session.Ping(); err != nil {
			return b.broken()
		}
		b.plan.Notice(fmt.Sprintf("only tools that use an HTTP proxy get out of the sandbox, which has no link: %v "+
			"(to open all, loopback too: --network host)", linkErr))
	}
	return b.route(private && linkErr == nil)
}

// Close ends all that runs inside, and returns when it is gone.
func (b *Box) Close() {
	if b == nil {
		return
	}
	_ = b.session.Close()
	_, _ = b.ended(), b.ready()
	b.native.release()
	// An agent that keeps no conversation has left its folder empty.
	_, _, _ = RemoveAll(b.Temp()), RemoveAll(b.view.settingsDir()), os.Remove(b.plan.Own)
}

// Temp returns a folder that has the same path inside and outside. With no box, that is the usual one.
func (b *Box) Temp() string {
	if b == nil {
		return os.TempDir()
	}
	return b.plan.temp()
}

// Own returns the plan's Own, or else a folder that lasts as long as the box.
func (b *Box) Own() string { return cmp.Or(b.plan.Own, b.Temp()) }

// Identity sums up all of the box that a command's result may depend on.
func (b *Box) Identity() string {
	if b == nil {
		return ""
	}
	p := b.plan
	return fmt.Sprint(p.Backend, p.ImageID, p.Network, p.Hosts, p.Read, p.Write, p.Memory, p.MemoryAsked)
}

// wantsSockets reports whether the guest is to get a link, or at least to see which ports are tried in vain.
func (p Plan) wantsSockets() bool {
	return p.Network == task.NetworkPrivate ||
		p.Network == task.NetworkNone && p.Backend == task.SandboxNative && p.Project != ""
}

func (p Plan) temp() string { return filepath.Join(p.Dir, "shared") }

// Exec is proc.Shell's, inside the box. A program that is named without a path is looked for there.
func (b *Box) Exec(ctx context.Context, cmd proc.Command) (exit int, err error) {
	b.running.Lock()
	defer b.running.Unlock()
	if err := b.ready(); err != nil || ctx.Err() != nil {
		return 0, causeOr(ctx, err)
	}
	if b.plan.changesOwner() {
		defer func() { err = errors.Join(err, b.view.chownWritable(guestID, 0)) }()
		if err := b.view.chownWritable(0, guestID); err != nil {
			return 0, fmt.Errorf("give the container's user its folders: %w", err)
		}
	}
	stream, replies, err := b.ask(order{
		Kind: orderRun, Argv: cmd.Argv, Dir: cmd.Dir, Env: b.view.environment(proc.ParseEnv(cmd.Env)).List(),
		Stdin: cmd.Stdin, FedLater: cmd.Input != nil, SeparateStderr: cmd.Stderr != nil,
	})
	if err != nil {
		return 0, err
	}
	defer stream.Close()
	if cmd.Input != nil {
		defer cmd.Input.Close()
		go stream.sendInput(cmd.Input)
	}
	defer context.AfterFunc(ctx, func() { _ = stream.Close() })()
	for {
		var r reply
		switch err := replies.Decode(&r); {
		case err != nil:
			return 0, causeOr(ctx, b.broken())
		case r.Done:
			if r.Exit != 0 && ctx.Err() == nil {
				b.explain(cmp.Or(cmd.Stderr, cmd.Stdout), r.Refused)
			}
			return r.Exit, causeOr(ctx, r.err())
		case r.Stderr && cmd.Stderr != nil:
			_, _ = cmd.Stderr.Write(r.Output)
		default:
			_, _ = cmd.Stdout.Write(r.Output)
		}
	}
}

// causeOr returns why ctx has ended, or err if it has not.
func causeOr(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// explain adds to a failed command's output what the sandbox kept from it, so that the findings say so too.
func (b *Box) explain(output io.Writer, refused []uint16) {
	lines := b.gate.Missed(refused)
	if line := b.native.outOfMemory(); line != "" {
		b.plan.Notice(line)
		lines = append(lines, line)
	}
	for _, line := range lines {
		fmt.Fprintf(output, "\ntemper: %s\n", line)
	}
}

// askOnce gives the guest an order that is done with its one reply.
func (b *Box) askOnce(o order) (r reply, err error) {
	stream, replies, err := b.ask(o)
	if err != nil {
		return r, err
	}
	defer stream.Close()
	if replies.Decode(&r) != nil {
		return r, b.broken()
	}
	return r, nil
}

// ask gives the guest an order, which stands until the stream is closed.
func (b *Box) ask(o order) (*standing, *gob.Decoder, error) {
	stream, err := b.session.Open()
	sent := &standing{stream, gob.NewEncoder(stream)}
	if err != nil || sent.encoder.Encode(o) != nil {
		return nil, nil, b.broken()
	}
	return sent, gob.NewDecoder(stream), nil
}

// broken is the error for a box whose guest has gone, or never came.
func (b *Box) broken() error {
	_ = b.session.Close()
	exit := b.ended()
	return &task.Problem{
		Cause: fmt.Sprintf("the %s sandbox ended: %s", b.plan.Backend, cmp.Or(b.stderr.String(), fmt.Sprint(exit))),
		Try:   "temper sandbox status, or go without one with --sandbox=off",
	}
}
