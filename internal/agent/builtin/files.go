package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"temper/internal/agent/browse"
	"temper/internal/secret"
	"temper/internal/task"
)

const maxFile = 32 << 20

var errMask = errors.New(secret.Hidden +
	" stands for a secret that is hidden from you, and must not be written; use edit on the text around it")

// A file is a name that the rules permit, under a root from which no link can lead it out.
type file struct {
	*os.Root
	name string
}

func (s *session) open(path string, want access) (file, error) {
	if path == "" {
		return file{}, errors.New("path is missing")
	}
	target := resolveFrom(s.Root, path)
	if err := s.agent.rules.permitPath(s.Root, target, want); err != nil {
		return file{}, err
	}
	top := s.Root
	if !task.Holds(top, target) {
		top = "/"
	}
	root, err := os.OpenRoot(top)
	return file{root, cmp.Or(strings.TrimPrefix(target[len(top):], "/"), ".")}, err
}

func (f file) text() (string, error) {
	info, err := f.Stat(f.name)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	switch {
	case err != nil:
		return "", fmt.Errorf("%s: %w", f.name, err)
	case !info.Mode().IsRegular():
		return "", fmt.Errorf("%s is not a file; search lists a folder", f.name)
	case info.Size() > maxFile:
		return "", fmt.Errorf("%s is larger than %d MB", f.name, maxFile>>20)
	}
	content, err := f.ReadFile(f.name)
	return string(content), err
}

func (s *session) read(_ context.Context, in arguments) (string, error) {
	f, err := s.open(in.Path, reading)
	if err != nil {
		return "", err
	}
	defer f.Close()
	text, err := f.text()
	if err != nil {
		return "", err
	}
	return browse.Read(in.Arguments, f.name, text, s.mask)
}

func (s *session) write(_ context.Context, in arguments) (string, error) {
	if in.Content == nil {
		return "", errors.New("content is missing")
	}
	f, err := s.open(in.Path, writing)
	if err != nil {
		return "", err
	}
	defer f.Close()
	before, err := f.text()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	s.mask(before)
	if s.history.Masked && strings.Contains(*in.Content, secret.Hidden) {
		return "", errMask
	}
	if err := f.MkdirAll(filepath.Dir(f.name), 0o755); err != nil {
		return "", err
	}
	mode := os.FileMode(0o644)
	if strings.HasPrefix(*in.Content, "#!") {
		mode = 0o755
	}
	return "written", f.WriteFile(f.name, []byte(*in.Content), mode)
}

func (s *session) edit(_ context.Context, in arguments) (string, error) {
	if in.Old == "" || in.New == nil {
		return "", errors.New("old or new is missing")
	}
	f, err := s.open(in.Path, writing)
	if err != nil {
		return "", err
	}
	defer f.Close()
	text, err := f.text()
	if err != nil {
		return "", err
	}
	old, replacement := in.Old, *in.New
	// A model writes bare line ends, whatever the file has.
	if lines := strings.Count(text, "\n"); lines > 0 && lines == strings.Count(text, "\r\n") {
		crlf := strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n")
		old, replacement = crlf.Replace(old), crlf.Replace(replacement)
	}
	s.mask(text)
	found, masks := strings.Count(text, old), strings.Count(old, secret.Hidden)
	switch {
	case s.history.Masked && (strings.Count(replacement, secret.Hidden) > masks || found == 0 && masks > 0):
		return "", errMask
	case found == 0:
		return "", fmt.Errorf("old is not in %s; read it, and copy the text exactly", f.name)
	case found > 1 && !in.All:
		return "", fmt.Errorf("old is in %s %d times; give more of the text around it, or set all", f.name, found)
	case len(text)+found*(len(replacement)-len(old)) > maxFile:
		return "", fmt.Errorf("%s would be larger than %d MB", f.name, maxFile>>20)
	}
	return "edited", f.WriteFile(f.name, []byte(strings.ReplaceAll(text, old, replacement)), 0o644)
}
