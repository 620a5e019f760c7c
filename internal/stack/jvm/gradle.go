package jvm

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/magiconair/properties"

	"temper/internal/lazy"
	"temper/internal/stack/registry"
)

// gradleFiles translates Gradle's files, and gathers their properties.
type gradleFiles struct {
	*registry.Settings
	own map[string]string
	// system is what Gradle's virtual machines get.
	system systemProperties
}

// gradle translates Gradle's settings, and returns the properties that its wrapper must start with.
func gradle(s *registry.Settings) systemProperties {
	const name = ".gradle/gradle.properties"
	home := cmp.Or(s.Env["GRADLE_USER_HOME"], s.InHome(".gradle"))
	g := &gradleFiles{Settings: s, own: map[string]string{}}
	s.Variables["GRADLE_USER_HOME"] = filepath.Join(s.Home, ".gradle")
	s.Borrow(".gradle/caches", filepath.Join(home, "caches"), "modules-2/files-*", "modules-2/metadata-*")
	s.Borrow(".gradle/wrapper", filepath.Join(home, "wrapper"), "dists/gradle-*")
	s.Cover(g.properties, s.Installed("gradle", "gradle.properties")...)
	s.File(name, g.properties, filepath.Join(home, "gradle.properties"))
	if s.Files[name] == nil {
		if text, _ := g.properties(nil); len(text) > 0 { // No text parses.
			s.Files[name] = text
		}
	}

	scripts := registry.Glob(append(s.Installed("gradle", "init.d/*.gradle*"),
		filepath.Join(home, "init.gradle*"), filepath.Join(home, "init.d", "*.gradle*"))...)
	var mirrors []string
	for _, script := range scripts {
		if strings.HasSuffix(strings.TrimSuffix(script, ".kts"), ".gradle") {
			mirrors = append(mirrors, g.mirrorsIn(string(s.ReadSecret(script)))...)
		}
	}
	if len(scripts) > 0 {
		s.Files[".gradle/init.gradle"] = initScript(mirrors)
	}
	return g.system
}

func (g *gradleFiles) properties(text []byte) ([]byte, error) {
	file, err := (&properties.Loader{Encoding: properties.ISO_8859_1, DisableExpansion: true}).LoadBytes(text)
	if err != nil {
		return nil, err
	}
	maps.Copy(g.own, file.Map())
	kept, system := map[string]string{}, systemProperties{}
	for key, value := range g.own {
		value = strings.TrimSpace(value)
		if property, found := strings.CutPrefix(key, "systemProp."); found {
			system[property] = value
		} else if strings.HasSuffix(key, ".jvmargs") {
			flags, own := splitOptions(value)
			kept[key] = strings.TrimSpace(flags + " " + own.inside(g.Settings, "daemon").options())
		} else {
			kept[key] = buildProperty(g.Settings, key, value)
		}
	}
	for key, address := range g.own {
		if mirrorKey().MatchString(key) {
			// Artifactory has its users write artifactory_contextUrl beside artifactory_user.
			g.logIn(strings.TrimSuffix(key[:len(key)-len("url")], "context"), strings.TrimSpace(address), kept)
		}
	}
	g.system = system.inside(g.Settings, "gradle")
	for property, value := range g.system {
		kept["systemProp."+property] = value
	}
	maps.DeleteFunc(kept, func(_, value string) bool { return value == "" })
	written := properties.LoadMap(kept)
	written.Sort()
	var out bytes.Buffer
	_, err = written.Write(&out, properties.ISO_8859_1)
	return out.Bytes(), err
}

// logIn sets aside the login in properties such as nexusUsername and nexusPassword, which is for nexusUrl.
// A build that reads them finds a placeholder.
func (g *gradleFiles) logIn(prefix, address string, kept map[string]string) {
	var name, password string
	for key, value := range g.own {
		rest, found := strings.CutPrefix(key, prefix)
		rest = strings.ToLower(rest)
		switch {
		case found && (rest == "user" || rest == "username"):
			name, kept[key] = value, registry.Placeholder
		case found && (rest == "password" || rest == "token"):
			password, kept[key] = value, registry.Placeholder
		}
	}
	g.Login(address, registry.Basic(name, password))
}

var (
	// commentOrText matches strings too, since an address has two slashes.
	commentOrText = lazy.Regexp(`(?s)"[^"\n]*"|'[^'\n]*'|//[^\n]*|/\*.*?\*/`)
	assignment    = lazy.Regexp(`(\w+)\s*=\s*(?:"([^"\n]*)"|'([^'\n]*)')`)
	// repositoryPart matches where a repository gets its address or its login, with the rest of that statement.
	repositoryPart = lazy.Regexp(`\b(?:(url|setUrl|username|password)\b|maven\s*\()` +
		`((?:"[^"\n]*"|'[^'\n]*'|[^\n;{}"'])*)`)
	operand = lazy.Regexp(`"([^"\n]*)"|'([^'\n]*)'|\w+`)
)

// mirrorsIn returns the repositories that an init script declares, and sets their logins aside. A script is code,
// which may hold anything, so nothing of it goes in but those addresses.
func (g *gradleFiles) mirrorsIn(script string) []string {
	script = commentOrText().ReplaceAllStringFunc(script, func(match string) string {
		if match[0] == '/' {
			return ""
		}
		return match
	})
	known := maps.Clone(g.own)
	for _, match := range assignment().FindAllStringSubmatch(script, -1) {
		if !slices.Contains([]string{"url", "username", "password"}, match[1]) {
			known[match[1]] = match[2] + match[3]
		}
	}
	var mirrors []string
	var address, name, password string
	for _, match := range repositoryPart().FindAllStringSubmatch(script, -1) {
		switch value := g.evaluate(match[2], known); {
		case match[1] == "username":
			name = value
		case match[1] == "password":
			password = value
		case strings.Contains(value, "://") && !strings.HasPrefix(strings.TrimSpace(match[2]), "."):
			address, name, password = value, "", ""
			mirrors = append(mirrors, g.Mirror(address))
		}
		if name != "" && password != "" {
			g.Login(address, registry.Basic(name, password))
		}
	}
	return mirrors
}

// evaluate returns the value of an expression that is a string, or names a property or a variable.
func (g *gradleFiles) evaluate(expression string, known map[string]string) string {
	for _, match := range operand().FindAllStringSubmatch(expression, -1) {
		text := match[1] + match[2]
		name := strings.Trim(cmp.Or(text, match[0]), "${}")
		if value := cmp.Or(known[name], g.Env[name], text); value != "" {
			return value
		}
	}
	return ""
}

// initScript returns a script that puts the mirrors in front of the repositories that a build declares.
func initScript(mirrors []string) []byte {
	var quoted []string
	for _, mirror := range mirrors {
		if text := "'" + mirror + "'"; !strings.ContainsAny(mirror, `'\$`) && !slices.Contains(quoted, text) {
			quoted = append(quoted, text)
		}
	}
	if len(quoted) == 0 {
		return []byte("// Your init scripts name no repository.\n")
	}
	return fmt.Appendf(nil, `def mirrors = [%s]
def prefer = { repositories ->
    mirrors.each { address -> repositories.maven { url = address; allowInsecureProtocol = true } }
}
beforeSettings { settings ->
    prefer(settings.buildscript.repositories)
    prefer(settings.pluginManagement.repositories)
    prefer(settings.dependencyResolutionManagement.repositories)
}
settingsEvaluated { settings ->
    def plugins = settings.pluginManagement.repositories
    if (plugins.size() == mirrors.size()) plugins.gradlePluginPortal()
    def central = settings.dependencyResolutionManagement.repositories.size() > mirrors.size()
    settings.gradle.allprojects { project ->
        prefer(project.buildscript.repositories)
        if (!central) prefer(project.repositories)
    }
}
`, strings.Join(quoted, ", "))
}
