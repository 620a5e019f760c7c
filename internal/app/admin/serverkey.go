package admin

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"temper/internal/app/scope"
	"temper/internal/config"
	"temper/internal/task"
)

// Credentials let a program or a browser use the server.
type Credentials struct {
	Key string `json:"key"`
	// File holds the key, unless a variable gives it. New is true if it has just been made.
	File string `json:"file,omitempty"`
	New  bool   `json:"new"`
	Link string `json:"sign_in_link"`
}

// ServerKey returns the key that the environment gives, or else the stored one.
// It makes one where there is none, or with replace.
func ServerKey(u *scope.User, replace bool) (c Credentials, err error) {
	const shortest = 16
	source := "TEMPER_API_KEY or DOJOPS_API_KEY"
	c.Key = strings.TrimSpace(config.Variable(u.Env, "API_KEY"))
	if c.Key != "" && replace {
		return c, task.Invalid("the key comes from "+source+", which Temper cannot change",
			"unset that, or give it another value")
	} else if c.Key == "" {
		c.File = filepath.Join(u.Paths.State, "server.key")
		text, err := os.ReadFile(c.File)
		c.Key, source = strings.TrimSpace(string(text)), c.File
		if replace || errors.Is(err, fs.ErrNotExist) {
			c.Key, c.New = "temper_"+rand.Text(), true
			err = config.WritePrivate(c.File, []byte(c.Key+"\n"))
		}
		if err != nil {
			return c, err
		}
	}
	if len(c.Key) < shortest {
		return c, task.Invalid(fmt.Sprintf("the key in %s has fewer than %d characters, and could be guessed", source,
			shortest), "remove it, and Temper makes one")
	}
	return c, nil
}

func serverURLFile(u *scope.User) string { return filepath.Join(u.Paths.State, "server.url") }

// NoteServer remembers where a server listens, for the sign-in links that other processes make.
func NoteServer(u *scope.User, url string) error {
	return config.WritePrivate(serverURLFile(u), []byte(url))
}

// LastServer returns where a server last listened, or "" if none has.
func LastServer(u *scope.User) string {
	url, _ := os.ReadFile(serverURLFile(u)) // Without it, the link leads to the usual port.
	return string(url)
}
