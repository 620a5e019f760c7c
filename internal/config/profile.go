package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"temper/internal/task"
)

// NoProfile is the name by which a user asks for config.toml alone.
const NoProfile = "default"

// profiles is the folder that has a file for each profile, and the name of the one in use in "active".
func (p Paths) profiles(name string) string { return filepath.Join(p.Config, "profiles", name) }

// userFiles returns the user's own settings, the strongest last.
func (p Paths) userFiles() []string {
	files := []string{filepath.Join(p.Config, "config.toml")}
	if p.Profile != "" {
		files = append(files, p.profiles(p.Profile+".toml"))
	}
	return files
}

// UserFile returns the file that a change to the user's settings goes into.
func (p Paths) UserFile() string { return p.userFiles()[len(p.userFiles())-1] }

// Profiles returns the names of the user's profiles.
func (p Paths) Profiles() []string {
	names := []string{NoProfile}
	entries, _ := os.ReadDir(p.profiles(""))
	for _, entry := range entries {
		if name, isProfile := strings.CutSuffix(entry.Name(), ".toml"); isProfile && name != NoProfile {
			names = append(names, name)
		}
	}
	return names
}

// WithProfile returns the paths with the named profile, or for no name with the one in use.
func (p Paths) WithProfile(name string) (Paths, error) {
	active, _ := os.ReadFile(p.profiles("active"))
	name = cmp.Or(name, strings.TrimSpace(string(active)), NoProfile)
	switch {
	case name == NoProfile:
		p.Profile = ""
	case slices.Contains(p.Profiles(), name):
		p.Profile = name
	default:
		return p, task.Invalid(fmt.Sprintf("there is no profile %q", name),
			"temper config profile use "+strings.Join(p.Profiles(), " or "))
	}
	return p, nil
}

// UseProfile makes a profile the one in use.
func (p Paths) UseProfile(name string) error {
	if _, err := p.WithProfile(name); err != nil {
		return err
	}
	return WritePrivate(p.profiles("active"), []byte(name+"\n"))
}

// CreateProfile starts a profile as a copy of the one in use, and returns the paths with it.
func (p Paths) CreateProfile(name string) (Paths, error) {
	if err := CheckName("profile", name); err != nil {
		return p, err
	}
	if slices.Contains(p.Profiles(), name) {
		return p, task.Invalid("there is a profile "+name+" already", "change it with temper config --profile "+name)
	}
	text, err := os.ReadFile(p.profiles(p.Profile + ".toml"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return p, err
	}
	p.Profile = name
	return p, WritePrivate(p.UserFile(), text)
}

// CheckName fails unless the name can be that of a file in one of Temper's folders.
func CheckName(of, name string) error {
	const longest = 100
	odd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.", r)
	}
	if name == "" || name[0] == '.' || len(name) > longest || strings.ContainsFunc(name, odd) {
		return task.Invalid(fmt.Sprintf("%q cannot be the name of a %s", name, of), "use letters, digits, - and _")
	}
	return nil
}
