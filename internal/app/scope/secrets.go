package scope

import (
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"github.com/joho/godotenv"

	"temper/internal/config"
	"temper/internal/proc"
	"temper/internal/secret"
	"temper/internal/secret/vault"
	"temper/internal/task"
	"temper/internal/textfile"
)

// Vault returns where the user's secrets are stored.
func (u *User) Vault() vault.Vault { return vaultOf(u.ownEnv, u.Paths) }

func vaultOf(env proc.Env, paths config.Paths) vault.Vault {
	// Without a session bus, asking for the keychain on Linux would start one.
	hasKeychain := env["DBUS_SESSION_BUS_ADDRESS"] != "" || runtime.GOOS == "darwin"
	return vault.Vault{
		File: filepath.Join(paths.State, "secrets.json"), Keychain: hasKeychain && env["TEMPER_KEYCHAIN"] != "off",
	}
}

type storedSecrets struct {
	values proc.Env
	// where says in words where each is kept.
	where map[string]string
	// unread says why any of them could not be read.
	unread []string
}

// storedIn returns a function that reads the vault when it is first called, as that may start a program.
func storedIn(v vault.Vault) func() (storedSecrets, error) {
	return sync.OnceValues(func() (storedSecrets, error) {
		entries, err := v.Entries()
		s := storedSecrets{values: proc.Env{}, where: map[string]string{}}
		for name, entry := range entries {
			value, err := v.Value(name, entry)
			if err != nil {
				s.unread = append(s.unread, err.Error())
			}
			s.values[name], s.where[name] = value, v.Where(entry)
		}
		return s, err
	})
}

// newMasker returns one that knows the stored secrets, whatever their names, and the secret ones of the variables.
func newMasker(stored func() (storedSecrets, error), variables ...map[string]string) *secret.Masker {
	secrets, _ := stored() // What cannot be read cannot leak.
	for _, value := range secrets.values {
		variables = append(variables, map[string]string{"": value})
	}
	return secret.New(variables...)
}

// NewMasker returns the masker for what happens outside any project.
func NewMasker(c Caller) *secret.Masker {
	paths, err := config.UserPaths(c.Env)
	if err != nil {
		return secret.New(c.Env)
	}
	return newMasker(storedIn(vaultOf(c.Env, paths)), c.Env)
}

// Masking returns the User with a masker that also knows the .env files of a task: those in its folder of the
// checkout, and those that it copies.
func (u *User) Masking(dir string, copied []string) *User {
	wider := *u
	checkout := u.Checkout
	wider.masker = sync.OnceValue(func() *secret.Masker {
		known := []map[string]string{u.ownEnv, u.Revision.variables()}
		sources, _ := checkout.CopySources(dir, append([]string{secret.Dotenv}, copied...))
		nearby, _ := checkout.CopySources(checkout.From, []string{secret.Dotenv})
		for _, source := range task.Union(sources, nearby, []string{".env"}) {
			if strings.Contains(path.Base(source), ".env") {
				known = append(known, readDotenv(filepath.Join(checkout.Root, source)))
			}
		}
		return newMasker(u.stored, known...)
	})
	return &wider
}

// Masker hides the secrets of the environment, the vault and the checkout's .env files, and all that looks like one.
func (u *User) Masker() *secret.Masker { return u.masker() }

// Mask returns the text without its secrets.
func (u *User) Mask(text string) string { return u.Masker().Mask(text) }

// MaskAll is Mask for each text.
func (u *User) MaskAll(texts []string) []string { return u.Masker().MaskAll(texts) }

// ConfigMasker returns a function that masks config files. Beyond Mask, it goes by where a value stands:
// in the text that it is given, or in any of the related ones.
func (u *User) ConfigMasker(related ...string) func(string) string {
	configMasker := u.Masker().ConfigMasker()
	for _, text := range related {
		configMasker.Learn(text)
	}
	return func(text string) string { return secret.Masked(configMasker.Cover(text)) }
}

// readDotenv returns nothing for a file that is missing, or is not of this form.
func readDotenv(file string) proc.Env {
	variables, _ := ReadVariables(file)
	return variables
}

// ReadVariables reads a file of NAME=value lines.
func ReadVariables(file string) (proc.Env, error) {
	text, err := textfile.Read(file, 1)
	if err != nil {
		return nil, err
	}
	variables, err := godotenv.Unmarshal(text)
	if err != nil {
		// The library's error would quote the line, which may hold a secret.
		return variables, task.Invalid(file+" is not a list of NAME=value lines", "")
	}
	return variables, nil
}
