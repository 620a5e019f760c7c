// Package audit seals Temper's record of what it did, and finds where that record was tampered with.
//
// Each entry is one line of JSON with an HMAC over itself and the entry before. The key and the
// newest entry's hash, the head, are kept in files apart from the entries, so that a cut tail or a
// deleted log shows too. Whoever can read the key can forge all of it.
package audit

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// An Entry is one thing that happened.
// Seq is its first field and Previous its last, where a check finds them without parsing.
type Entry struct {
	Seq  int64     `json:"seq"`
	Time time.Time `json:"timestamp"`
	User string    `json:"user"`
	// Via is the way in that a person took, for what they decided.
	Via     string `json:"via,omitempty"`
	Project string `json:"project,omitempty"`
	// Action is "task", "verdict", "write", "rollback", "clean", "recover", "scan" or "repair", and
	// Subject the id of what it was about.
	Action  string `json:"action"`
	Subject string `json:"id,omitempty"`
	Detail  string `json:"detail,omitempty"`
	// Digest is the tree that was judged, the change that was approved, or the entries that a repair found.
	Digest string `json:"digest,omitempty"`
	Files  []File `json:"files,omitempty"`
	// Paths are the first of the files that a decision was about, and MorePaths counts the rest.
	Paths     []string `json:"paths,omitempty"`
	MorePaths int      `json:"morePaths,omitempty"`
	Previous  string   `json:"previousHash"`
	Hash      string   `json:"hash,omitempty"`
}

// FileNames returns the paths that the entry names, whether they were written or decided about.
func (e Entry) FileNames() []string {
	names := slices.Clone(e.Paths)
	for _, f := range e.Files {
		names = append(names, f.Path)
	}
	return names
}

// A File is the SHA-256 of a file before and after a write. That of a file which is not there is empty.
type File struct {
	Path   string `json:"path"`
	Before string `json:"before"`
	After  string `json:"after"`
}

// A Link is an entry's place in the chain.
type Link struct {
	Seq  int64
	Hash string
}

// The lengths of a hash in hex, and of the end of a line that holds the line's own.
const (
	hashLength = 2 * sha256.Size
	sealLength = len(`,"hash":""}`) + hashLength
)

// Start returns the link before the first entry.
func Start() Link { return Link{Hash: strings.Repeat("0", hashLength)} }

// LinkOf returns the place of a stored line.
func LinkOf(seq int64, line []byte) Link {
	if len(line) < sealLength {
		return Link{Seq: seq, Hash: Start().Hash}
	}
	return Link{Seq: seq, Hash: string(line[len(line)-hashLength-2 : len(line)-2])}
}

// A Chain is the key and the head in one folder.
type Chain struct{ Dir string }

func (c Chain) keyFile() string  { return filepath.Join(c.Dir, "audit.key") }
func (c Chain) headFile() string { return filepath.Join(c.Dir, "audit.head") }

// NewKey returns a key for a new chain.
func NewKey() string { return rand.Text() + rand.Text() }

// Begin takes the key where there is none, and makes a head where there never was one.
// Only one process may call it at a time.
func (c Chain) Begin(fresh string) error {
	if _, err := os.Stat(c.keyFile()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	key, draft := []byte(fresh), c.keyFile()+".new"
	if err := os.WriteFile(draft, key, 0o600); err != nil {
		return err
	}
	// A head that is there was sealed with a key that is lost, and stays to show that.
	if text, _ := os.ReadFile(c.headFile()); len(text) == 0 || bytes.HasPrefix(text, []byte(fmt.Sprintf("%020d ", 0))) {
		if err := os.WriteFile(c.headFile(), headText(key, Start()), 0o600); err != nil {
			return err
		}
	}
	return os.Rename(draft, c.keyFile())
}

func seal(mac hash.Hash, text []byte) []byte {
	mac.Reset()
	mac.Write(text)
	return hex.AppendEncode(nil, mac.Sum(nil))
}

// headText has one length for every head, so that one write replaces it.
func headText(key []byte, head Link) []byte {
	text := fmt.Appendf(nil, "%020d %s ", head.Seq, head.Hash)
	return append(append(text, seal(hmac.New(sha256.New, key), text)...), '\n')
}

// withHead shows use the key and the head, which is nil if it is missing or not genuine.
// No other process has it meanwhile.
func (c Chain) withHead(use func(key []byte, head *Link, file *os.File) error) error {
	key, err := os.ReadFile(c.keyFile())
	if err != nil {
		return err
	}
	file, err := os.OpenFile(c.headFile(), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err != nil {
		return err
	}
	// A child that is being started shares the descriptor for a moment, so closing it is not enough.
	defer syscall.Flock(int(file.Fd()), syscall.LOCK_UN)
	text, err := io.ReadAll(io.LimitReader(file, 1000))
	if err != nil {
		return err
	}
	var head Link
	if _, unread := fmt.Sscanf(string(text), "%d %s", &head.Seq, &head.Hash); unread != nil ||
		!hmac.Equal(text, headText(key, head)) {
		return use(key, nil, file)
	}
	return use(key, &head, file)
}

// Seal returns the line that follows the last one stored. Where the head shows that one to be wrong,
// the line follows the head, or leaves a gap, so that going on never hides what was done.
func (c Chain) Seal(e Entry, last Link) (line []byte, link Link, err error) {
	err = c.withHead(func(key []byte, head *Link, _ *os.File) error {
		if head == nil {
			last.Seq++
		} else if head.Seq >= last.Seq {
			last = *head
		}
		e.Seq, e.Previous, e.Hash, e.Time = last.Seq+1, last.Hash, "", time.Now().UTC()
		line, err = json.Marshal(e)
		if err == nil {
			line = line[:len(line)-1]
			line = fmt.Appendf(line, `,"hash":"%s"}`, seal(hmac.New(sha256.New, key), line))
		}
		return err
	})
	return line, LinkOf(e.Seq, line), err
}

// Advance makes an entry the head, once it is stored for good.
func (c Chain) Advance(link Link) error {
	return c.withHead(func(key []byte, head *Link, file *os.File) (err error) {
		if head == nil {
			err = file.Truncate(0)
		}
		if err == nil && (head == nil || head.Seq < link.Seq) {
			_, err = file.WriteAt(headText(key, link), 0)
		}
		return err
	})
}
