package admin

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"temper/internal/app/scope"
	"temper/internal/secret"
	"temper/internal/secret/vault"
	"temper/internal/task"
)

// A Secret is a stored variable.
type Secret struct {
	Name string `json:"name"`
	// Value is given by GetSecret alone.
	Value    string `json:"value,omitempty"`
	StoredIn string `json:"stored_in"`
}

// SetSecret stores a variable that Temper then has as if it were in its environment.
func SetSecret(u *scope.User, name, value string) (Secret, error) {
	if !regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]{0,199}$`).MatchString(name) {
		return Secret{}, task.Invalid("a secret is named like a variable, with letters, digits and _",
			"temper secret set OPENAI_API_KEY")
	}
	value = strings.TrimSpace(value)
	if value == "" || strings.ContainsRune(value, 0) || !utf8.ValidString(value) {
		return Secret{}, task.Invalid("the value for "+name+" is empty, or is not text", "")
	}
	entry, err := u.Vault().Set(name, value)
	if err == nil && !entry.InKeychain {
		u.Notice("no keychain could be reached, so it is in a file that only you can read")
	}
	return Secret{Name: name, StoredIn: u.Vault().Where(entry)}, err
}

// Secrets lists what is stored, without the values.
func Secrets(u *scope.User) ([]Secret, error) {
	entries, err := u.Vault().Entries()
	secrets := []Secret{}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		secrets = append(secrets, Secret{Name: name, StoredIn: u.Vault().Where(entries[name])})
	}
	return secrets, err
}

func storedSecret(u *scope.User, name string) (vault.Entry, error) {
	entries, err := u.Vault().Entries()
	entry, known := entries[name]
	if err == nil && !known {
		err = task.Invalid("no secret "+name+" is stored", "temper secret list")
	}
	return entry, err
}

// GetSecret returns a secret: whole if it is to be revealed, and else just enough to tell it by.
func GetSecret(u *scope.User, name string, reveal bool) (Secret, error) {
	entry, err := storedSecret(u, name)
	if err != nil {
		return Secret{}, err
	}
	value, err := u.Vault().Value(name, entry)
	if !reveal {
		value = abbreviateSecret(value)
	}
	return Secret{Name: name, Value: value, StoredIn: u.Vault().Where(entry)}, err
}

// abbreviateSecret shows the ends of a secret that is long enough to stay one without them.
func abbreviateSecret(value string) string {
	const end, shortest = 4, 20
	if runes := []rune(value); len(runes) >= shortest {
		return string(runes[:end]) + "…" + string(runes[len(runes)-end:])
	}
	return secret.Hidden
}

// DeleteSecret removes a secret, once the user agrees.
func DeleteSecret(u *scope.User, name string) (Secret, error) {
	entry, err := storedSecret(u, name)
	if err == nil {
		err = u.Confirm(name+" cannot be brought back once it is deleted", "Delete it?",
			"temper secret delete --yes "+name)
	}
	if err != nil {
		return Secret{}, err
	}
	return Secret{Name: name, StoredIn: u.Vault().Where(entry)}, u.Vault().Delete(name)
}
