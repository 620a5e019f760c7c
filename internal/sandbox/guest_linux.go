package sandbox

import (
	"context"
	"encoding/gob"
	"fmt"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"

	"github.com/hashicorp/yamux"

	"temper/internal/proc"
	"temper/internal/sandbox/network"
)

// The descriptors that a native box's guest inherits: the plan's Hold, and its end of the socket pair.
const holdFD, pairFD = 3, 4

// ServeIfAsked becomes a box's guest, or makes a box's link, if this process was started for that, and then never
// returns. Every program that opens a Box calls it first, test binaries too.
func ServeIfAsked() {
	var err error
	switch {
	case os.Args[0] == guestPath:
		err = serve()
	case len(os.Args) == 3 && os.Args[1] == linkMode:
		err = sendSockets(os.Args[2])
	default:
		return
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// A guest is a box's first process.
type guest struct {
	session *yamux.Session
	// sockets returns what makeSockets made for this box.
	sockets  func() ([]*os.File, error)
	open     []*os.File
	refusals *network.Refusals
}

func serve() (err error) {
	// Commands start from this thread, which is the one that is restricted.
	runtime.LockOSThread()
	// No signal from inside may end the guest. They are caught, since commands would inherit ignoring them.
	signal.Notify(make(chan os.Signal, 1),
		syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGABRT, syscall.SIGPIPE)
	g := &guest{}
	g.sockets, err = initGuest(os.Args[1:])
	if err != nil {
		return err
	}
	if err := harden(); err != nil {
		return err
	}
	g.session, err = yamux.Server(pipes{os.Stdin, os.Stdout}, muxConfig())
	if err != nil {
		return err
	}
	for {
		stream, err := g.session.Accept()
		if err != nil {
			g.closeSockets()
			return nil
		}
		var o order
		decoder := gob.NewDecoder(stream)
		if err := decoder.Decode(&o); err != nil {
			return err
		}
		ctx, withdraw := context.WithCancel(context.Background())
		input, err := receiveInput(o, decoder, withdraw)
		if err != nil {
			return err
		}
		out := &replier{encoder: gob.NewEncoder(stream)}
		switch o.Kind {
		case orderRun:
			last := execute(ctx, o, input, out)
			last.Refused = g.refusals.Take()
			out.send(last)
		case orderListen:
			out.send(g.listen(ctx, o))
		case orderLink:
			out.send(reply{Done: true, Error: errorText(g.link())})
		}
		_ = stream.Close()
	}
}

func (g *guest) link() error {
	sockets, err := g.sockets()
	if err != nil {
		return err
	}
	g.open = sockets
	g.refusals, err = network.WatchRefusals(sockets[0])
	if err != nil || len(sockets) == 1 {
		return err
	}
	return network.Serve(sockets[1], g.dial)
}

// closeSockets closes the sockets side by side.
// The kernel waits some milliseconds for each, and on exit one after the other.
func (g *guest) closeSockets() {
	var closing sync.WaitGroup
	for _, socket := range g.open {
		closing.Go(func() { _ = socket.Close() })
	}
	closing.Wait()
}

// dial asks the host for a connection.
func (g *guest) dial(kind, address string) (net.Conn, error) {
	raw, err := g.session.Open()
	if err != nil {
		return nil, err
	}
	stream := &network.Stream{Conn: raw}
	fmt.Fprint(stream, kind+" "+address) // If that fails, so does the reading.
	if _, err := stream.Read(make([]byte, 1)); err != nil {
		stream.Abort()
		return nil, err
	}
	return stream, nil
}

func execute(ctx context.Context, o order, input *os.File, out *replier) reply {
	// The guest's own environment is the image's.
	own, asked := proc.ParseEnv(os.Environ()), proc.ParseEnv(o.Env)
	env := own.With(asked)
	env["PATH"] = strings.Trim(asked["PATH"]+":"+own["PATH"], ":")
	if name := o.Argv[0]; !filepath.IsAbs(name) {
		var found bool
		o.Argv[0], found = env.LookPath(name)
		if !found {
			return reply{
				Done: true, Error: name + " is not installed: add it to the image, or name another with --image",
			}
		}
	}
	cmd := proc.Command{
		Argv: o.Argv, Dir: o.Dir, Env: env.List(), Stdin: o.Stdin, Input: input, Stdout: output{out, false},
	}
	if o.SeparateStderr {
		cmd.Stderr = output{out, true}
	}
	exit, err := proc.ExecHere(ctx, cmd)
	return reply{Done: true, Exit: exit, Error: errorText(err)}
}

// listen passes the calls to an address on to the host, until ctx ends.
func (g *guest) listen(ctx context.Context, o order) reply {
	l, err := net.Listen("tcp", o.Address)
	if err != nil {
		return reply{Done: true, Error: err.Error()}
	}
	context.AfterFunc(ctx, func() { _ = l.Close() })
	if o.Call == callForward {
		// Most services need only TCP.
		if socket, err := net.ListenPacket("udp", o.Address); err == nil {
			context.AfterFunc(ctx, func() { _ = socket.Close() })
			go network.RelayDatagrams(socket, func() (net.Conn, error) { return g.dial(callForwardUDP, o.Address) })
		}
	}
	go func() {
		for {
			call, err := l.Accept()
			if err != nil {
				return
			}
			go func() {
				defer call.Close()
				if onward, err := g.dial(o.Call, l.Addr().String()); err == nil {
					network.Join(call, onward)
				}
			}()
		}
	}()
	return reply{Done: true, Port: l.Addr().(*net.TCPAddr).AddrPort().Port()}
}

type replier struct {
	mu      sync.Mutex
	encoder *gob.Encoder
}

// send has nobody to tell if the host has gone.
func (r *replier) send(message reply) {
	r.mu.Lock()
	defer r.mu.Unlock()
	_ = r.encoder.Encode(message)
}

type output struct {
	*replier
	stderr bool
}

func (o output) Write(p []byte) (int, error) {
	o.send(reply{Output: p, Stderr: o.stderr})
	return len(p), nil
}
