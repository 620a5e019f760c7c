package config

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"temper/internal/lint"
	"temper/internal/task"
	"temper/internal/textfile"
)

// Loaded is the settings for a project.
type Loaded struct {
	// Settings has all that the project's file may set without being trusted.
	Settings
	// File names the project's file, or its two files, from its root. It is "" if there is none.
	File string
	// Loosening is what more the file asks for.
	Loosening []string
	// Notices name settings that have no effect.
	Notices []string
	// Dir is the folder whose checks, set-up, services or copy list the file gives, or "" if it gives none.
	Dir string
	// Home is the folder that File is in, or the project's top.
	Home string

	wanted Settings
	// layers are what has been read, weakest first.
	layers []layer
}

// Trust applies the settings that were held back.
func (l *Loaded) Trust() { l.Settings, l.Loosening = l.wanted, nil }

// TrustServices applies those of them that say how services start and stop.
func (l *Loaded) TrustServices() {
	if len(l.Loosening) > 0 {
		l.Services = l.wanted.Services
		l.Loosening = slices.DeleteFunc(l.Loosening, func(setting string) bool {
			return strings.HasPrefix(setting, "services.")
		})
	}
}

// LintExclusions returns what [lint] leaves out of a report whose paths start at the project's top.
func (l *Loaded) LintExclusions() lint.Exclusions {
	return lint.Exclusions{Dir: l.Home, Paths: l.Lint.Exclude, Rules: l.Lint.Disable}
}

// A Source opens a project's files by their paths from its root.
type Source func(name string) (io.ReadCloser, error)

// NoProject is the Source of a project that has no files.
func NoProject(string) (io.ReadCloser, error) { return nil, fs.ErrNotExist }

func disk(name string) (io.ReadCloser, error) { return os.Open(name) }

// LoadOwn reads the user's file and profile, and nothing of a project.
func LoadOwn(paths Paths) (Loaded, error) {
	l := Loaded{Settings: Defaults()}
	if paths.Config == "" {
		return l, nil
	}
	for _, file := range paths.userFiles() {
		if err := l.read(disk, file, true); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return Loaded{}, err
		}
	}
	return l, nil
}

// Load reads the user's file, and then the project file that is nearest to the folder from.
// A file that the user names takes the place of the project's, and is trusted.
func Load(paths Paths, project Source, from, named string) (Loaded, error) {
	l, err := LoadOwn(paths)
	if err != nil {
		return Loaded{}, err
	}
	if named != "" {
		err := l.read(disk, named, true)
		if errors.Is(err, fs.ErrNotExist) {
			err = task.Invalid("there is no settings file "+named, "")
		}
		return l, err
	}
	users := l.Settings
	for dir := from; ; dir = path.Dir(dir) {
		if err := l.readProject(project, dir); err != nil {
			return Loaded{}, err
		}
		if !slices.Equal(l.Verify.Checks, users.Verify.Checks) ||
			!reflect.DeepEqual(l.Workspace, users.Workspace) || !reflect.DeepEqual(l.Services, users.Services) {
			l.Dir = dir
		}
		l.Home = dir
		if l.File != "" || dir == "." {
			break
		}
	}
	l.wanted = l.Settings
	l.Loosening = withholdUntrusted(users, &l.Settings, func(command string) string {
		return Fingerprint(project, l.Home, command)
	})
	return l, nil
}

func (l *Loaded) readProject(project Source, dir string) error {
	for _, names := range [][]string{{"temper.toml"}, {doodooriFile, doobeeFile}} {
		var found []string
		for _, name := range names {
			name = path.Join(dir, name)
			if err := l.read(project, name, false); err == nil {
				found = append(found, name)
			} else if !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		l.File = strings.Join(found, " and ")
		if l.File != "" {
			break
		}
	}
	return nil
}

// read lays one file over the settings.
func (l *Loaded) read(open Source, name string, users bool) error {
	file, err := open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	text, err := textfile.Decode(name, file, 1)
	if err != nil {
		return task.Invalid(err.Error(), "")
	}
	before := l.Settings
	l.Settings = before.clone()
	doc, parse := &document{name: name, text: text}, parseTOML
	if path.Ext(name) == ".json" {
		parse = parseDoobee
	}
	if at := strings.IndexRune(text, utf8.RuneError); at >= 0 {
		return doc.fault(doc.lineAt(at), "this line is not UTF-8 text", "save the file as UTF-8")
	}
	if err := parse(doc, &l.Settings); err != nil {
		return err
	}
	if _, given := doc.given["provider.model"]; !given {
		l.Provider.Model = ""
	}
	l.Provider = before.Provider.Under(l.Provider)
	if key, fault := l.validate(); key != "" {
		return doc.badValue(key, fault)
	}
	for key := range doc.given {
		if !users && strings.HasPrefix(key, "upkeep.") {
			return doc.badValue(key, "belongs in your own config.toml, and not in a project's settings")
		}
	}
	if len(doc.unused) > 0 {
		l.Notices = append(l.Notices, name+": this version of Temper does not use "+strings.Join(doc.unused, ", "))
	}
	if users {
		l.Hooks.resolvePaths(name, before.Hooks)
	}
	// A path is relative to the file that gives it.
	for _, p := range []struct{ now, was *string }{
		{&l.PriceFile, &before.PriceFile}, {&l.InstructionsFile, &before.InstructionsFile},
		{&l.Logging.File, &before.Logging.File},
	} {
		if *p.now != *p.was && *p.now != "" && !filepath.IsAbs(*p.now) {
			*p.now = filepath.Join(filepath.Dir(name), *p.now)
			if users {
				*p.now, err = filepath.Abs(*p.now)
			}
		}
	}
	l.layers = append(l.layers, layer{
		name: name, keys: slices.Collect(maps.Keys(doc.given)), unused: doc.unused, settings: l.Settings,
	})
	return err
}
