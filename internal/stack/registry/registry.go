// Package registry turns the user's package manager settings into those of a sandbox.
//
// No file is copied. Each is parsed, and a new one is written from the keys that its Ecosystem allows. Logins are
// set aside for the gateway, which adds them on the host. Mirrors keep their addresses, so lock files come out as
// they would outside.
package registry

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/proc"
)

// An Ecosystem is what a sandbox must know of one language's tools. With the zero Ecosystem, it shows
// the programs on PATH, and has none of the user's settings for them.
type Ecosystem struct {
	// Hosts are its public registries, with the hosts that those redirect to. They are what "registries" allows.
	Hosts []string
	// Caches are the folders of a sandbox's home that outlast a task. Any other is emptied, except .cache.
	// Name those within .cache too: they hold nothing that an installed package needs.
	Caches []string
	// Toolchains are the folders of the user's home in which version managers install tools. They are shown.
	Toolchains []string
	// PathVariables name the variables whose paths the tools must be able to read.
	PathVariables []string
	// PackageFolders name the folders that hold installed packages. A program within one is shown with all of it.
	PackageFolders []string
	// EnvironmentFile marks a folder as an environment of installed packages. One in the user's project is shown,
	// together with the installation that the link EnvironmentProgram in its bin folder leads to.
	EnvironmentFile, EnvironmentProgram string

	// IndexNames are last parts of a mirror's path that hold only its index. The packages lie beside them.
	IndexNames []string
	// AccountPaths are patterns of the paths at which a mirror hands out credentials. They never get a login.
	AccountPaths []string
	// Netrc is true if the tools look for a mirror's login in ~/.netrc.
	Netrc bool

	// Translate reads the user's settings, and gives the sandbox its own. If nil, it gets none.
	Translate func(*Settings)
}

// A Route is how a sandbox reaches the outside.
type Route struct {
	// Home is the home folder inside, and Dir is where the Settings' Extras are there.
	Home, Dir string
	// Closed is true if only named hosts can be reached, and Offline if there are none.
	Closed, Offline bool
	// Gateway is a proxy that every tool must be told to use, if there is one.
	Gateway string
	// Through returns the address inside of a proxy that leads on to one of the user's.
	Through func(proxy string) string
	// Authority is the PEM certificate that vouches for the gateway, where that stands in for a mirror.
	Authority []byte
}

// A User is whose settings are read.
type User struct {
	// Env is the user's whole environment.
	Env proc.Env
	// Project is their checkout. Anyone may have committed a settings file there.
	Project string
	// Environments are their environments of installed packages that the sandbox shows.
	Environments []string
}

// Settings are a sandbox's package manager settings.
type Settings struct {
	User
	Route

	// Files are by name in the home folder, Covers by the path of the file that each replaces, and Extras by name
	// in Dir.
	Files, Covers, Extras map[string][]byte
	// Variables replace a command's own. An empty one removes it.
	Variables proc.Env
	// Options are added to the end of a command's variables.
	Options proc.Env
	// Downloads has folders of the user's to show read-only, by their paths inside.
	Downloads map[string]string
	// Links has, by the name of a folder in the home folder, the files among the Downloads that it gets links to.
	// A folder that starts from one of the Caches needs none.
	Links map[string][]string
	// Caches has those of the user's that the sandbox may start from, by their names in its home folder.
	Caches map[string]Cache
	// Unreadable lists the files that could not be parsed.
	Unreadable []string

	// Mirrors and Authorities, which are PEM certificates that the user trusts, are for the gateway alone.
	Mirrors     []Mirror
	Authorities []func() []byte

	ecosystem Ecosystem
	// inProject is true while a file of the project's is read.
	inProject bool
}

// Translate returns the settings for a sandbox. It reads the user's files, and writes none.
func Translate(ecosystems []Ecosystem, user User, route Route) *Settings {
	s := &Settings{
		User: user, Route: route, Variables: proc.Env{}, Options: proc.Env{},
		Files: map[string][]byte{}, Covers: map[string][]byte{}, Extras: map[string][]byte{},
		Downloads: map[string]string{}, Links: map[string][]string{}, Caches: map[string]Cache{},
	}
	s.Trust("SSL_CERT_FILE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO")
	for _, ecosystem := range ecosystems {
		if ecosystem.Translate != nil {
			s.ecosystem = ecosystem
			ecosystem.Translate(s)
		}
	}
	return s
}

// A Translator parses a settings file, and returns the text of the sandbox's.
type Translator func(text []byte) ([]byte, error)

// File gives the sandbox's home a file that is made from the first of the user's paths that exists. Since a tool's
// own folder may lie where the sandbox shows it, they are covered too.
func (s *Settings) File(name string, translate Translator, paths ...string) {
	for _, path := range paths {
		if text, found := s.translate(path, translate); found {
			s.Files[name], s.Covers[resolve(path)] = text, text
			s.Withhold(paths...)
			return
		}
	}
}

// Withhold has files be empty wherever a sandbox would show them, unless they have a translation.
func (s *Settings) Withhold(paths ...string) {
	for _, path := range paths {
		if _, covered := s.Covers[resolve(path)]; !covered && isFile(path) {
			s.Covers[resolve(path)] = nil
		}
	}
}

// ReadSecret is Read for a file that stays outside.
func (s *Settings) ReadSecret(path string) []byte {
	s.Withhold(path)
	return Read(path)
}

func resolve(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && filepath.IsAbs(path)
}

// Cover replaces files that a sandbox may show where they are, such as those under /etc.
func (s *Settings) Cover(translate Translator, paths ...string) {
	inProject := func(path string) bool { return s.Project != "" && strings.HasPrefix(path, s.Project+"/") }
	for _, path := range paths {
		if !isFile(path) {
			continue
		}
		target := resolve(path)
		if _, done := s.Covers[target]; done {
			continue
		}
		s.inProject = inProject(path) || inProject(target)
		if text, found := s.translate(target, translate); found {
			s.Covers[target] = text
		}
	}
	s.inProject = false
}

// unreadable stands in for a file that cannot be parsed. A tool stops at it, as it would at the user's own file,
// rather than ask a public registry for private names.
const unreadable = "[Temper could not parse your own copy of this file\n"

func (s *Settings) translate(path string, translate Translator) (_ []byte, found bool) {
	text := Read(path)
	if text == nil {
		return nil, false
	}
	translated, err := translate(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")))
	if err != nil {
		// The error is not shown, as it may quote a secret.
		s.Unreadable = append(s.Unreadable, path)
		return []byte(unreadable), true
	}
	return translated, true
}

// Read returns a file's text without a byte order mark, or nil if there is no such file.
func Read(path string) []byte {
	if !isFile(path) {
		return nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil
	}
	return bytes.TrimPrefix(text, []byte("\ufeff"))
}

// Pass gives the sandbox those of the user's variables that are set, as the rule leaves them.
func (s *Settings) Pass(rule Rule, names ...string) {
	for name, value := range s.Env.Only(names...) {
		s.Variables[name] = rule(value)
	}
}

// Unset keeps variables out of the sandbox.
func (s *Settings) Unset(names ...string) {
	for _, name := range names {
		s.Variables[name] = ""
	}
}

// Lend shows a folder of the user's downloads at a path inside, and reports whether there is one.
func (s *Settings) Lend(folder, inside string) bool {
	_, err := os.Stat(folder)
	if err == nil {
		s.Downloads[inside] = folder
	}
	return err == nil
}

// A Cache is a folder of the user's with what their tools have downloaded or built. A sandbox can change only its own
// view of it.
type Cache struct {
	Folder string
	// Only has patterns for the paths in it that are shown. If nil, all are.
	Only []string
}

// Borrow has the folder of a name in the sandbox's home start as one of the user's caches. The patterns must leave out
// whatever records requests to a mirror, as that may hold a login.
func (s *Settings) Borrow(name, folder string, only ...string) {
	s.Caches[name] = Cache{Folder: folder, Only: only}
}

// InCache returns a path in the user's folder of caches.
func (s *Settings) InCache(name string) string {
	return filepath.Join(cmp.Or(s.Env["XDG_CACHE_HOME"], s.InHome(".cache")), name)
}

// InData returns a path in the user's folder of data.
func (s *Settings) InData(name string) string {
	return filepath.Join(cmp.Or(s.Env["XDG_DATA_HOME"], s.InHome(".local/share")), name)
}

// InHome returns a path in the user's home folder.
func (s *Settings) InHome(name string) string { return filepath.Join(s.Env["HOME"], name) }

// InConfig returns a path in the user's folder of settings, or in one of those that some tools prefer on macOS.
func (s *Settings) InConfig(name string) string {
	for _, dir := range []string{"Library/Application Support", "Library/Preferences"} {
		path := s.InHome(filepath.Join(dir, name))
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return filepath.Join(cmp.Or(s.Env["XDG_CONFIG_HOME"], s.InHome(".config")), name)
}

// InSystemConfig returns a path in each of the system's folders of settings.
func (s *Settings) InSystemConfig(name string) []string {
	var paths []string
	for _, dir := range append(filepath.SplitList(s.Env["XDG_CONFIG_DIRS"]), "/etc/xdg") {
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths
}

// Installed returns a path within each installation of a program that is on PATH.
func (s *Settings) Installed(program, name string) []string {
	var paths []string
	for _, dir := range filepath.SplitList(s.Env["PATH"]) {
		if target, err := filepath.EvalSymlinks(filepath.Join(dir, program)); err == nil && filepath.IsAbs(dir) {
			paths = append(paths, filepath.Join(dir, "..", name), filepath.Join(target, "..", "..", name))
		}
	}
	return slices.Compact(paths)
}

// Glob returns the files that match any of the patterns.
func Glob(patterns ...string) []string {
	var paths []string
	for _, pattern := range patterns {
		found, _ := filepath.Glob(pattern) // A path that is no pattern matches nothing.
		paths = append(paths, found...)
	}
	return paths
}

// VariableName returns a name as it is spelled within a variable's name.
func VariableName(name string) string {
	return strings.ToUpper(strings.NewReplacer("-", "_", ".", "_").Replace(name))
}
