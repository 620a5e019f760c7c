// Package host runs temper serve on a machine that the system's ssh can reach.
//
// Each operation is one script from the folder remote, which travels with its files in one archive on standard input.
// So no secret is ever an argument, and nothing runs until all has arrived.
package host

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"temper/internal/lazy"
	"temper/internal/proc"
	"temper/internal/task"
)

//go:embed remote
var remote embed.FS

// unpack is what the login shell is given. It is one line without inner quotes, which every kind of shell reads alike.
const unpack = `sh -c 'd=$(mktemp -d) && cd "$d" && tar -xzmf - && if [ "$(id -u)" = 0 ]; then sh run.sh; ` +
	`elif sudo -n true; then sudo -n sh run.sh; else (exit 77); fi; s=$?; rm -rf "$d"; exit $s'`

// The exit codes of unpack and of ssh for failures of their own.
const (
	notRoot   = 77
	sshFailed = 255
)

// A Host is a machine on which the user is root, or has sudo with no password.
type Host struct {
	// Destination is as ssh takes it.
	Destination string
	Env         proc.Env
	// Unattended keeps ssh from asking anything.
	Unattended bool
	// Doing is told each step that takes a while.
	Doing func(step string)
}

var destination = lazy.Regexp(`^[\w\[][\w.@:/%+\[\]-]*$`)

// CheckDestination refuses what ssh would not take for a machine.
func CheckDestination(text string) error {
	if !destination().MatchString(text) {
		return task.Invalid(fmt.Sprintf("%q is not a destination for ssh", text),
			"root@HOST, ssh://root@HOST:PORT, or a name from ~/.ssh/config")
	}
	return nil
}

func (h Host) ssh(ctx context.Context, options []string, command ...string) (*exec.Cmd, error) {
	program, found := h.Env.LookPath("ssh")
	if !found {
		return nil, &task.Problem{Cause: "ssh is not on PATH", Try: "install OpenSSH's client"}
	}
	if h.Unattended {
		options = append(options, "-o", "BatchMode=yes")
	}
	cmd := exec.CommandContext(ctx, program, append(append(options, "--", h.Destination), command...)...)
	// A shared connection's master may outlive ssh, and keep its streams.
	cmd.Env, cmd.WaitDelay = h.Env.List(), time.Second
	return cmd, CheckDestination(h.Destination)
}

// Shell gives the streams to a shell on the host, or to a command as ssh takes one, and returns the exit code.
func (h Host) Shell(ctx context.Context, command []string, in, out, errs *os.File) (int, error) {
	cmd, err := h.ssh(ctx, nil, command...)
	if err != nil {
		return 0, err
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = in, out, errs
	if err := cmd.Run(); cmd.ProcessState == nil || !cmd.ProcessState.Exited() {
		return 0, task.CauseOr(ctx, err)
	}
	return cmd.ProcessState.ExitCode(), nil
}

// files are contents by name.
type files map[string][]byte

// facts are what a script told, by name.
type facts map[string][]string

func (f facts) get(name string) string { return strings.Join(f[name], "\n") }

// script returns a file of the folder remote, ready to run with the arguments.
func script(name string, args ...string) string {
	line := []string{"set --"}
	for _, arg := range args {
		line = append(line, proc.Quote(arg))
	}
	return strings.Join(line, " ") + "\n" + string(embedded("common.sh")) + string(embedded(name))
}

func embedded(name string) []byte {
	text, _ := remote.ReadFile("remote/" + name) // The names are constants.
	return text
}

// run runs a script as root. Each line of its output goes to each, unless that is nil.
func (h Host) run(ctx context.Context, script string, with files, each func(line string)) (facts, error) {
	cmd, err := h.ssh(ctx, []string{"-T", "-o", "ConnectTimeout=20", "-o", "ServerAliveInterval=15"}, unpack)
	if err != nil {
		return nil, err
	}
	told, said := facts{}, &proc.Tail{Max: 4000}
	lines := &proc.Lines{Max: 1 << 20, Each: func(line []byte) {
		switch name, value, _ := strings.Cut(string(line), "="); {
		case name == "doing":
			h.Doing(value)
		case each == nil || name == "cause" || name == "try":
			told[name] = append(told[name], value)
		default:
			each(string(line))
		}
	}}
	archive, sink := io.Pipe()
	defer archive.Close()
	go func() { sink.CloseWithError(pack(sink, script, with)) }()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = archive, lines, said
	err = cmd.Run()
	lines.Flush()
	if err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return told, nil
	} else if ctx.Err() != nil {
		return nil, &task.Problem{
			Cause: "stopped; what had begun on " + h.Destination + " goes on to its end", Try: "temper host status",
		}
	}
	problem := &task.Problem{Cause: told.get("cause"), Try: told.get("try")}
	switch cmd.ProcessState.ExitCode() {
	case sshFailed:
		problem.Cause, problem.Try = "ssh failed", "ssh "+proc.Quote(h.Destination)+", and then temper host status"
	case notRoot:
		problem.Cause, problem.Try = "Temper cannot become root",
			"sign in as root, or as a user whose sudo asks for no password"
	}
	problem.Cause = h.Destination +
		": " + cmp.Or(problem.Cause, "a step failed") + "\n" + strings.ReplaceAll(said.String(), "\r", "")
	return nil, problem
}

func pack(to io.Writer, script string, with files) error {
	zipped, _ := gzip.NewWriterLevel(to, gzip.BestSpeed)
	archive := tar.NewWriter(zipped)
	add := func(name string, contents []byte) error {
		if err := archive.WriteHeader(&tar.Header{Name: name, Mode: 0o600, Size: int64(len(contents))}); err != nil {
			return err
		}
		_, err := archive.Write(contents)
		return err
	}
	for name, contents := range with {
		if err := add(name, contents); err != nil {
			return err
		}
	}
	if err := add("run.sh", []byte(script)); err != nil {
		return err
	}
	if err := archive.Close(); err != nil {
		return err
	}
	return zipped.Close()
}
