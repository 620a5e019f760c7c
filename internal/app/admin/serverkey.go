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
	// Name is empty for the server's own key.
	Name string `json:"name,omitempty"`
	Key  string `json:"key"`
	// File holds the key, unless a variable gives it. New is true if it has just been made.
	File string `json:"file,omitempty"`
	New  bool   `json:"new"`
	Link string `json:"sign_in_link"`
	// Names are those of all keys that have one.
	Names []string `json:"names,omitempty"`
}

const shortestKey = 16

// ServerKey returns the key that the environment gives, or else the stored one.
// It makes one where there is none, or with replace.
func ServerKey(u *scope.User, replace bool) (c Credentials, err error) {
	source := "TEMPER_API_KEY or DOJOPS_API_KEY"
	c.Key = strings.TrimSpace(config.Variable(u.Env, "API_KEY"))
	if c.Key != "" && replace {
		return c, task.Invalid("the key comes from "+source+", which Temper cannot change",
			"unset that, or give it another value")
	} else if c.Key == "" {
		source = filepath.Join(u.Paths.State, "server.key")
		c, err = keyIn(source, replace)
		if err != nil {
			return c, err
		}
	}
	if len(c.Key) < shortestKey {
		return c, task.Invalid(fmt.Sprintf("the key in %s has fewer than %d characters, and could be guessed", source,
			shortestKey), "remove it, and Temper makes one")
	}
	return c, nil
}

// keyIn returns the key that a file has. It makes one where there is none, or with replace.
func keyIn(file string, replace bool) (Credentials, error) {
	text, err := os.ReadFile(file)
	c := Credentials{Key: strings.TrimSpace(string(text)), File: file}
	if replace || errors.Is(err, fs.ErrNotExist) {
		c.Key, c.New = "temper_"+rand.Text(), true
		err = config.WritePrivate(file, []byte(c.Key+"\n"))
	}
	return c, err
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
