package app

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"temper/internal/config"
	"temper/internal/store"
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

// ServerKey returns the key that the environment gives, or else the stored one. It makes one where there is none, or with replace.
// Once the App is open, any goroutine may call it.
func (a *App) ServerKey(ctx context.Context, replace bool) (c Credentials, err error) {
	const shortest = 16
	if err := a.open(ctx); err != nil {
		return c, err
	}
	source := "TEMPER_API_KEY or DOJOPS_API_KEY"
	if c.Key = strings.TrimSpace(config.Variable(a.Env, "API_KEY")); c.Key != "" && replace {
		return c, task.Invalid("the key comes from "+source+", which Temper cannot change", "unset that, or give it another value")
	} else if c.Key == "" {
		c.File = filepath.Join(a.paths.State, "server.key")
		text, err := os.ReadFile(c.File)
		if c.Key, source = strings.TrimSpace(string(text)), c.File; replace || errors.Is(err, fs.ErrNotExist) {
			c.Key, c.New = "temper_"+rand.Text(), true
			err = config.WritePrivate(c.File, []byte(c.Key+"\n"))
		}
		if err != nil {
			return c, err
		}
	}
	if len(c.Key) < shortest {
		return c, task.Invalid(fmt.Sprintf("the key in %s has fewer than %d characters, and could be guessed", source, shortest), "remove it, and Temper makes one")
	}
	return c, nil
}

// Sessions returns where a server keeps who is signed in.
func (a *App) Sessions(ctx context.Context) (*store.Store, error) {
	err := a.open(ctx)
	return a.store, err
}

func (a *App) serverURLFile() string { return filepath.Join(a.paths.State, "server.url") }

// NoteServer remembers where a server of this open App's listens, for the sign-in links that other processes make.
func (a *App) NoteServer(url string) error {
	return config.WritePrivate(a.serverURLFile(), []byte(url))
}

// LastServer returns where a server last listened, or "" if none has.
func (a *App) LastServer() string {
	url, _ := os.ReadFile(a.serverURLFile()) // Without it, the link leads to the usual port.
	return string(url)
}
