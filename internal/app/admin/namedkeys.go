package admin

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"temper/internal/app/scope"
	"temper/internal/lazy"
	"temper/internal/task"
)

// keyName matches what a key may be called. That is also the name of its file.
var keyName = lazy.Regexp(`^[\pL\pN][\pL\pM\pN .'_@+-]{0,59}$`)

func namedKeysFolder(u *scope.User) string { return filepath.Join(u.Paths.State, "server.keys") }

func namedKeyFile(u *scope.User, name string) (string, error) {
	if !keyName().MatchString(name) {
		cause := fmt.Sprintf("%q cannot name a key: a name is up to 60 letters, digits, spaces and . ' _ @ + -", name)
		return "", task.Invalid(cause, "--name deploy-bot")
	}
	return filepath.Join(namedKeysFolder(u), name), nil
}

// NamedKey returns the key of one person or program. It makes one where there is none, or with replace.
func NamedKey(u *scope.User, name string, replace bool) (Credentials, error) {
	file, err := namedKeyFile(u, name)
	if err != nil {
		return Credentials{}, err
	}
	c, err := keyIn(file, replace)
	c.Name = name
	return c, err
}

// RevokeKey removes a named key, and with it its links and the sessions that it has started.
func RevokeKey(u *scope.User, name string) error {
	file, err := namedKeyFile(u, name)
	if err != nil {
		return err
	}
	err = os.Remove(file)
	if errors.Is(err, fs.ErrNotExist) {
		return task.Invalid(fmt.Sprintf("no key is called %q", name), "temper serve credentials lists the names")
	}
	return err
}

// ServerKeys returns all keys that work now, by their names. The server's own has none.
func ServerKeys(u *scope.User) (map[string]string, error) {
	own, err := ServerKey(u, false)
	if err != nil {
		return nil, err
	}
	keys := map[string]string{"": own.Key}
	files, err := os.ReadDir(namedKeysFolder(u))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, file := range files {
		// One that cannot be read, or has just been revoked, lets nobody in.
		text, _ := os.ReadFile(filepath.Join(namedKeysFolder(u), file.Name()))
		if key := strings.TrimSpace(string(text)); len(key) >= shortestKey && keyName().MatchString(file.Name()) {
			keys[file.Name()] = key
		}
	}
	return keys, nil
}
