package agent

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"temper/internal/proc"
)

// A Journal follows the file of JSON lines in which a program records a conversation.
// Codex and Gemini CLI note each response's tokens there, while their streams tell only a finished turn's.
type Journal struct {
	dir      string
	pattern  func(conversation string) string
	lines    *proc.Lines
	file     string
	offset   int64
	confined bool
}

// Follow returns the journal under dir that a glob pattern names, and passes over what it holds of earlier turns.
func Follow[Entry any](s *Session, dir string, pattern func(conversation string) string, read func(Entry)) *Journal {
	j := &Journal{dir: dir, pattern: pattern, lines: jsonLines(read), confined: SandboxOf(s.shell) != nil}
	s.journal = j
	if file, err := j.open(s.Conversation); err == nil {
		defer file.Close()
		j.offset, _ = file.Seek(0, io.SeekEnd)
	}
	return j
}

func (j *Journal) open(conversation string) (*os.File, error) {
	if j.file == "" && conversation != "" {
		if found, _ := fs.Glob(os.DirFS(j.dir), j.pattern(conversation)); len(found) > 0 {
			j.file = found[len(found)-1]
		}
	}
	if j.confined {
		return OpenUntrusted(j.dir, j.file)
	} else if j.file == "" {
		return nil, fs.ErrNotExist
	}
	return os.Open(filepath.Join(j.dir, j.file))
}

// CatchUp reads what has been added. A file that is not there yet has nothing to add.
func (j *Journal) CatchUp(conversation string) {
	file, err := j.open(conversation)
	if err != nil {
		return
	}
	defer file.Close()
	if _, err := file.Seek(j.offset, io.SeekStart); err == nil {
		read, _ := io.Copy(j.lines, file)
		j.offset += read
	}
}
