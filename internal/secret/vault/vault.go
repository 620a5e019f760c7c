// Package vault keeps the user's secrets: in the system's keychain, or where there is none in a
// file that only its owner can read.
package vault

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
	"github.com/zalando/go-keyring"
)

// A Vault is the secrets of one state folder.
type Vault struct {
	// File lists every secret, so the keychain, which is slow and may prompt, is asked only for those that it has.
	File string
	// Keychain is false where none is to be tried.
	Keychain bool
}

// An Entry is a secret as File has it.
type Entry struct {
	InKeychain bool   `json:"in_keychain,omitempty"`
	Value      string `json:"value,omitempty"`
}

// Where says in words where a secret is kept.
func (v Vault) Where(e Entry) string {
	if e.InKeychain {
		return "the system's keychain"
	}
	return v.File
}

// service keeps the secrets of one state folder apart from another's in the keychain.
func (v Vault) service() string { return "temper:" + filepath.Dir(v.File) }

// Entries returns the secrets by name.
func (v Vault) Entries() (map[string]Entry, error) {
	entries := map[string]Entry{}
	text, err := os.ReadFile(v.File)
	if errors.Is(err, fs.ErrNotExist) {
		return entries, nil
	}
	if err == nil && json.Unmarshal(text, &entries) != nil {
		err = fmt.Errorf("%s is damaged", v.File) // The decoder's error could quote a secret.
	}
	return entries, err
}

// Value returns the secret that an entry stands for.
func (v Vault) Value(name string, e Entry) (string, error) {
	if !e.InKeychain {
		return e.Value, nil
	}
	value, err := keyring.Get(v.service(), name)
	if err != nil {
		return "", fmt.Errorf("the keychain does not give out %s: %w", name, err)
	}
	return value, nil
}

// Set stores a secret.
func (v Vault) Set(name, value string) (Entry, error) {
	entry := Entry{Value: value}
	if v.Keychain && keyring.Set(v.service(), name, value) == nil {
		entry = Entry{InKeychain: true}
	}
	return entry, v.update(func(entries map[string]Entry) error {
		entries[name] = entry
		return nil
	})
}

// Delete removes a secret, if there is one.
func (v Vault) Delete(name string) error {
	return v.update(func(entries map[string]Entry) error {
		if entries[name].InKeychain {
			if err := keyring.Delete(v.service(), name); err != nil && !errors.Is(err, keyring.ErrNotFound) {
				return fmt.Errorf("the keychain does not let go of %s: %w", name, err)
			}
		}
		delete(entries, name)
		return nil
	})
}

func (v Vault) update(change func(map[string]Entry) error) error {
	lock := flock.New(v.File + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	entries, err := v.Entries()
	if err == nil {
		err = change(entries)
	}
	if err != nil {
		return err
	}
	text, err := json.MarshalIndent(entries, "", "  ")
	if err != nil {
		return err
	}
	return renameio.WriteFile(v.File, text, 0o600, renameio.WithStaticPermissions(0o600),
		renameio.WithTempDir(filepath.Dir(v.File)))
}
