// Package git runs the git program's plumbing.
//
// No call here runs a hook, signs unasked, prompts or depends on how the user has git display things.
package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"temper/internal/proc"
	"temper/internal/task"
)

// A Repo is a git directory, with the working tree and index to use it with.
type Repo struct {
	GitDir   string
	WorkTree string
	// Index replaces the repository's own index.
	Index string
	// Objects replaces the folder to which new objects are written, and Borrowed has further folders to read them from.
	Objects  string
	Borrowed []string
	// LFS replaces the folder in which Git LFS keeps its objects.
	LFS string
	// Config holds settings, as name=value, that override the user's.
	Config []string
	Env    proc.Env
	// Sign has commits signed. Git then shares the terminal, on which it may ask for a passphrase.
	Sign bool
	// Hold stays open in git, so that a lock on it outlasts a git that outlives Temper.
	Hold *os.File
	// Warn, if set, is shown what a command that succeeds has written to its standard error.
	Warn func(text string)
}

// An Error is a git command that exited with a failure.
type Error struct {
	Command string
	Exit    int
	Stderr  string
}

func (e *Error) Error() string { return fmt.Sprintf("git %s: %s", e.Command, e.Stderr) }

// Exited reports whether err is git exiting with the given code.
func Exited(err error, code int) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Exit == code
}

// Run returns git's output without its last newline.
func (r Repo) Run(ctx context.Context, args ...string) (string, error) {
	return r.Feed(ctx, "", args...)
}

// Feed is Run with input.
func (r Repo) Feed(ctx context.Context, input string, args ...string) (string, error) {
	out, err := r.Raw(ctx, input, args...)
	return strings.TrimSuffix(out, "\n"), err
}

// Raw returns git's output exactly, also when git fails.
func (r Repo) Raw(ctx context.Context, input string, args ...string) (string, error) {
	// Pipes would each need a goroutine, and waking those costs as much as a short git command.
	stdin, err := streamOf(input)
	if err != nil {
		return "", err
	}
	defer stdin.Close()
	stdout, err := newStream()
	if err != nil {
		return "", err
	}
	defer stdout.Close()
	err = r.run(ctx, stdin, stdout, args)
	out, unread := contents(stdout)
	if err == nil {
		err = unread
	}
	return out, err
}

// Pipe gives the output of a command here to a command in another repository, without holding it in memory.
func (r Repo) Pipe(ctx context.Context, input string, args []string, to Repo, toArgs ...string) error {
	return errors.Join(r.stream(ctx, input, args, func(output *os.File) error {
		return to.run(ctx, output, nil, toArgs)
	}))
}

// stream hands the output of a command to read as it comes, and returns how each of the two has ended.
func (r Repo) stream(
	ctx context.Context, input string, args []string, read func(*os.File) error,
) (readErr, commandErr error) {
	stdin, err := streamOf(input)
	if err != nil {
		return nil, err
	}
	defer stdin.Close()
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	ended := make(chan error)
	go func() {
		err := r.run(ctx, stdin, writer, args)
		ended <- errors.Join(err, writer.Close())
	}()
	readErr = read(reader)
	_ = reader.Close()
	return readErr, <-ended
}

func (r Repo) run(ctx context.Context, stdin, stdout *os.File, args []string) error {
	program, ok := r.Env.LookPath("git")
	if !ok {
		return &task.Problem{Cause: "git is not on PATH", Try: "install git 2.38 or later"}
	}
	settings := slices.Concat([]string{"core.hooksPath=/dev/null", "core.fsmonitor=false", "gc.auto=0"}, r.Config)
	if r.LFS != "" {
		settings = append(settings, "lfs.storage="+r.LFS)
	}
	options := []string{"--literal-pathspecs"}
	for _, setting := range settings {
		options = append(options, "-c", setting)
	}
	stderr, err := newStream()
	if err != nil {
		return err
	}
	defer stderr.Close()
	cmd := exec.CommandContext(ctx, program, append(options, args...)...)
	cmd.Dir, cmd.Env = r.WorkTree, r.environment().List()
	cmd.Stdin, cmd.Stderr = stdin, stderr
	if stdout != nil {
		cmd.Stdout = stdout
	}
	if r.Hold != nil {
		cmd.ExtraFiles = []*os.File{r.Hold}
	}
	// Git is kept from the terminal's Ctrl-C, and asked rather than forced to stop, so that it leaves no lock behind.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: !r.Sign}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	err = cmd.Run()
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err == nil && r.Warn != nil {
		said, _ := contents(stderr)
		r.Warn(said)
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		said, _ := contents(stderr)
		return &Error{Command: args[0], Exit: exit.ExitCode(), Stderr: strings.TrimSpace(said)}
	}
	return err
}

func streamOf(text string) (*os.File, error) {
	stream, err := newStream()
	if err != nil {
		return nil, err
	}
	if _, err := stream.WriteAt([]byte(text), 0); err != nil {
		return nil, errors.Join(err, stream.Close())
	}
	return stream, nil
}

func contents(stream *os.File) (string, error) {
	var text strings.Builder
	_, err := io.Copy(&text, io.NewSectionReader(stream, 0, math.MaxInt64))
	return text.String(), err
}

func (r Repo) environment() proc.Env {
	env := r.Env.With(proc.Env{
		"GIT_DIR": r.GitDir, "GIT_WORK_TREE": r.WorkTree, "GIT_INDEX_FILE": r.Index,
		"GIT_COMMON_DIR": "", "GIT_OBJECT_DIRECTORY": r.Objects, "GIT_PREFIX": "",
		"GIT_ALTERNATE_OBJECT_DIRECTORIES": pathList(r.Borrowed),
		"GIT_TERMINAL_PROMPT":              "0", "GIT_OPTIONAL_LOCKS": "0", "GIT_NO_REPLACE_OBJECTS": "1",
		"LANGUAGE": "en",
	})
	if r.GitDir == "" {
		delete(env, "GIT_WORK_TREE")
	}
	maps.DeleteFunc(env, func(name, value string) bool { return value == "" && strings.HasPrefix(name, "GIT_") })
	return env
}

// pathList joins folders for git, which wants one with a colon in it quoted.
func pathList(dirs []string) string {
	quoted := slices.Clone(dirs)
	for i, dir := range quoted {
		if strings.Contains(dir, ":") {
			quoted[i] = Quote(dir)
		}
	}
	return strings.Join(quoted, ":")
}

// Quote returns a path as git reads it where one may be quoted.
func Quote(path string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(path) + `"`
}

// List runs a command whose output is separated by NUL bytes.
func (r Repo) List(ctx context.Context, args ...string) ([]string, error) {
	out, err := r.Raw(ctx, "", args...)
	return splitNUL(out), err
}

// Each runs a command that reads NUL-separated items, unless there are none.
func (r Repo) Each(ctx context.Context, items []string, args ...string) error {
	if len(items) == 0 {
		return nil
	}
	_, err := r.Raw(ctx, strings.Join(items, "\x00")+"\x00", args...)
	return err
}

func splitNUL(out string) []string {
	if out == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(out, "\x00"), "\x00")
}
