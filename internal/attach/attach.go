// Package attach runs one command for a person who is there: with their input, on a terminal if they have one, and
// with the ports that it listens on open to their browser.
//
// The command is started by a deputy, which is Temper's own binary run where the command is to run. The deputy makes
// the terminal there, so only bytes cross between the two sides, and never a descriptor of the user's. Output and the
// exit code take the way of any command's. Input, window sizes and connections go over one connection from the
// deputy, and nothing that comes over it is trusted.
package attach

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/hashicorp/yamux"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"temper/internal/proc"
	"temper/internal/sandbox"
)

// A Folder is a workspace that commands run in.
type Folder interface {
	Exec(context.Context, proc.Command) (int, error)
	// Box is nil where there is no sandbox.
	Box() *sandbox.Box
}

// Streams are the user's standard streams.
type Streams struct{ In, Out, Err *os.File }

// A Command is a program to run for a person.
type Command struct {
	// Argv is looked up where it runs. Without any, it is the user's shell.
	Argv []string
	Dir  string
	Env  proc.Env
	Streams
	// Notice is told of each port that is forwarded. The user's terminal may be raw at that time.
	Notice func(string)
}

// Run runs the command to its end, and returns its exit code. It leaves the user's terminal as it was, and reads
// nothing more from it.
func Run(ctx context.Context, folder Folder, cmd Command) (int, error) {
	box := folder.Box()
	program, listener, err := meetingPoint(box)
	if err != nil {
		return 0, fmt.Errorf("prepare for the command's input: %w", err)
	}
	defer listener.Close()
	b := brief{Address: listener.Addr().String(), Token: rand.Text(), WatchPorts: box.HasOwnNetwork()}
	if isOwnTerminal(cmd.In) && isTerminal(cmd.Out) {
		b.Terminal, b.ErrorsToo, b.Size = true, isTerminal(cmd.Err), sizeOf(cmd.Out)
		before, err := term.MakeRaw(int(cmd.In.Fd()))
		if err != nil {
			return 0, fmt.Errorf("take over the terminal: %w", err)
		}
		defer term.Restore(int(cmd.In.Fd()), before)
	}
	text, _ := json.Marshal(b) // It is plain data.

	var serving sync.WaitGroup
	defer serving.Wait()
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	serving.Go(func() {
		if conn := admit(running, listener, b.Token); conn != nil {
			serve(running, conn, cmd)
		}
	})
	exit, err := folder.Exec(running, proc.Command{
		Argv: append([]string{program, deputyMode}, cmd.Argv...), Dir: cmd.Dir, Env: cmd.Env.List(),
		Stdin: string(text), Stdout: output{cmd.Out, stop}, Stderr: output{cmd.Err, stop},
	})
	if errors.Is(err, syscall.EPIPE) {
		return 128 + int(syscall.SIGPIPE), nil
	}
	return exit, err
}

// An output stops the command when it cannot be written to, as when it is piped into head.
type output struct {
	file *os.File
	stop context.CancelCauseFunc
}

func (o output) Write(p []byte) (int, error) {
	n, err := o.file.Write(p)
	if err != nil {
		o.stop(err)
	}
	return n, err
}

// meetingPoint returns the deputy's program, and a listener that it can reach.
func meetingPoint(box *sandbox.Box) (program string, listener net.Listener, err error) {
	if box != nil {
		listener, err = box.Listen(0)
		return sandbox.OwnProgram, listener, err
	}
	program, err = os.Executable()
	if err == nil {
		listener, err = net.Listen("tcp", "127.0.0.1:0")
	}
	return program, listener, err
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// isOwnTerminal is false in a background job, which would be stopped for reading its terminal.
func isOwnTerminal(file *os.File) bool {
	foreground, err := unix.IoctlGetInt(int(file.Fd()), unix.TIOCGPGRP)
	return isTerminal(file) && (err != nil || foreground == syscall.Getpgrp())
}

func sizeOf(terminal *os.File) size {
	columns, rows, _ := term.GetSize(int(terminal.Fd())) // Zero means unknown to any program.
	return size{Columns: uint16(columns), Rows: uint16(rows)}
}

// admit returns the first connection that starts with the token, or nil once ctx ends.
// Other users of the machine may be able to reach the listener.
func admit(ctx context.Context, listener net.Listener, token string) net.Conn {
	defer listener.Close()
	admitted := make(chan net.Conn)
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			context.AfterFunc(ctx, func() { _ = conn.Close() })
			go func() {
				given := make([]byte, len(token))
				if _, err := io.ReadFull(conn, given); err != nil ||
					subtle.ConstantTimeCompare(given, []byte(token)) != 1 {
					_ = conn.Close()
					return
				}
				select {
				case admitted <- conn:
				case <-ctx.Done():
				}
			}()
		}
	}()
	select {
	case conn := <-admitted:
		return conn
	case <-ctx.Done():
		return nil
	}
}

// serve is the user's side of the connection, until ctx ends. If that breaks, the deputy says so and exits.
func serve(ctx context.Context, conn net.Conn, cmd Command) {
	session, err := yamux.Client(conn, sandbox.MuxConfig())
	if err != nil {
		return
	}
	context.AfterFunc(ctx, func() { _ = session.Close() })
	var streams [3]net.Conn
	for i := range streams {
		streams[i], err = session.Open()
		if err != nil {
			return
		}
	}
	var all sync.WaitGroup
	defer all.Wait()
	all.Go(func() { sendSizes(ctx, streams[sizeStream], cmd.Out) })
	all.Go(func() { forwardPorts(session, streams[portStream], cmd.Notice) })
	if !isTerminal(cmd.In) || isOwnTerminal(cmd.In) {
		copyUntil(ctx, streams[inputStream], cmd.In)
	}
	_ = streams[inputStream].Close()
}

func sendSizes(ctx context.Context, to io.Writer, terminal *os.File) {
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	defer signal.Stop(resized)
	for send(to, sizeOf(terminal)) == nil {
		select {
		case <-resized:
		case <-ctx.Done():
			return
		}
	}
}
