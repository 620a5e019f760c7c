package scan

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"temper/internal/lint"
	"temper/internal/proc"
	"temper/internal/stack"
	"temper/internal/task"
)

// Limits of a scan.
const (
	// maxMegabytes is the size of the largest file that is copied for a program.
	maxMegabytes = 64
	timeout      = 20 * time.Minute
)

// A Target is the files to scan.
type Target struct {
	Files fs.FS
	// Paths are the files that are not ignored, with slashes.
	Paths   []string
	Formats []lint.Format
	Env     proc.Env
	Offline bool

	copying sync.Once
	scratch string
	// large names the files that the copy lacks for their size, and unread those that could not be opened.
	large  []string
	unread []Unfinished
	err    error
}

// Open opens one of the files. It returns nil for one that has gone, or is not a plain file.
func (t *Target) Open(name string) (fs.File, error) {
	info, err := fs.Lstat(t.Files, name)
	switch {
	case errors.Is(err, fs.ErrPermission):
		return nil, err
	case err != nil || !info.Mode().IsRegular():
		return nil, nil
	}
	return t.Files.Open(name)
}

// Copy returns a folder with a copy of the files, which is all that a program is shown. It lacks the
// settings by which a project could have a scanner run its code, or send anything elsewhere.
func (t *Target) Copy() (string, error) {
	t.copying.Do(func() {
		t.scratch, t.err = os.MkdirTemp("", "temper-scan-")
		if t.err == nil {
			t.err = os.Mkdir(filepath.Join(t.scratch, "project"), 0o700)
		}
		for _, name := range t.Paths {
			if t.err == nil && !stack.MatchAny(path.Base(name), ".checkov.y*ml", "trivy.y*ml", ".npmrc") {
				t.err = t.copyFile(name)
			}
		}
	})
	return filepath.Join(t.scratch, "project"), t.err
}

func (t *Target) copyFile(name string) error {
	from, err := t.Open(name)
	if err != nil {
		t.unread = append(t.unread, Unfinished{File: name, Reason: err.Error()})
	}
	if from == nil {
		return nil
	}
	defer from.Close()
	if info, err := from.Stat(); err == nil && info.Size() > maxMegabytes<<20 {
		t.large = append(t.large, name)
		return nil
	}
	target := filepath.Join(t.scratch, "project", name)
	if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
		return err
	}
	to, err := os.Create(target)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close())
}

// noteLeftOut adds to a program's result those of its files that the copy lacks.
func (t *Target) noteLeftOut(s Scanner, result *Result) {
	if large := s.Select(t.large); len(large) > 0 {
		words := fmt.Sprintf("files over %d MB (%s)", maxMegabytes, task.Some(large, 3))
		result.PassedOver = append(result.PassedOver, words)
	}
	for _, u := range t.unread {
		if len(s.Select([]string{u.File})) > 0 {
			result.Unfinished = append(result.Unfinished, u)
		}
	}
}

func (t *Target) close() {
	if t.scratch != "" {
		_ = os.RemoveAll(t.scratch)
	}
}

// A Call is one run of a scanner's program, in the copy.
type Call struct {
	Argv []string
	// Dir is a folder of the project, or empty for its top.
	Dir   string
	Stdin string
	Env   proc.Env
	// Found are the exit codes besides 0 with which the program says that it has findings.
	Found []int
}

// Output runs a program, and returns what it printed.
func (t *Target) Output(ctx context.Context, call Call) ([]byte, error) {
	dir, err := t.Copy()
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithTimeoutCause(ctx, timeout, errors.New("stopped after "+task.Span(timeout)))
	defer stop()
	var shell proc.Shell
	defer shell.Close()
	var stdout bytes.Buffer
	complaint := &proc.Tail{Max: 2000}
	program, _ := t.Env.LookPath(call.Argv[0])
	exit, err := shell.Exec(ctx, proc.Command{
		Argv: append([]string{program}, call.Argv[1:]...), Dir: filepath.Join(dir, call.Dir),
		Env:   t.Env.With(call.Env).List(),
		Stdin: call.Stdin, Stdout: &stdout, Stderr: complaint,
	})
	if err == nil && (exit != 0 && !slices.Contains(call.Found, exit) || len(bytes.TrimSpace(stdout.Bytes())) == 0) {
		said := strings.Join(strings.Fields(complaint.String()), " ")
		err = fmt.Errorf("it exited with code %d and no report: %s", exit, task.Clip(said, 400))
	}
	return stdout.Bytes(), err
}

// Report runs a program, and decodes the JSON that it prints.
func Report[R any](ctx context.Context, t *Target, call Call) (report R, err error) {
	output, err := t.Output(ctx, call)
	if err == nil && json.Unmarshal(output, &report) != nil {
		err = errors.New("its report cannot be read") // The decoder's error could quote a secret.
	}
	return report, err
}

// Matching returns a Select for the files whose names fit any of the shell patterns.
func Matching(patterns ...string) func([]string) []string {
	return func(paths []string) []string {
		return slices.DeleteFunc(slices.Clone(paths), func(name string) bool {
			return !stack.MatchAny(path.Base(name), patterns...)
		})
	}
}

// All is the Select of a scanner that looks at every file.
func All(paths []string) []string { return paths }
