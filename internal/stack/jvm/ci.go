package jvm

import (
	"path"
	"path/filepath"
	"strings"

	"temper/internal/lazy"
	"temper/internal/stack"
)

func ci() stack.CI {
	all := stack.CI{WithoutTests: map[string]string{}}
	for _, maven := range []string{"mvn", "mvnw"} {
		all.Publishes = append(all.Publishes, stack.Subcommands(maven, "release:*", "*:release", "*:deploy*",
			"site-deploy", "*:publish*", "*:push", "*:upload*", "jib:*", "sonar:*", "coveralls:*")...)
		all.Tests = append(all.Tests, stack.Subcommands(maven, "test", "verify", "package", "install")...)
		all.Lints = append(all.Lints, stack.Subcommands(maven, "*:check", "*:validate")...)
		all.Builds = append(all.Builds, stack.Subcommands(maven, "compile", "test-compile")...)
		all.WithoutTests[maven+" verify"] = "-DskipTests"
	}
	for _, gradle := range []string{"gradle", "gradlew"} {
		all.Publishes = append(all.Publishes, stack.Subcommands(gradle, "*[pP]ublish*", "*[uU]pload*", "*[dD]eploy*",
			"*[pP]ush*", "release", "*:release", "jreleaser*", "coveralls*", "jib*", "sonar*", "--scan")...)
		all.Tests = append(all.Tests, stack.Subcommands(gradle, "test", "check", "build")...)
		all.Lints = append(all.Lints, stack.Subcommands(gradle, "*Check", "checkstyle*", "detekt*", "lint*")...)
		all.Builds = append(all.Builds, stack.Subcommands(gradle, "assemble", "classes")...)
		all.WithoutTests[gradle+" check"], all.WithoutTests[gradle+" build"] = "-x test", "-x test"
	}
	return all
}

var (
	parent     = lazy.Regexp(`(?s)<parent>.*?</parent>`)
	artifactID = lazy.Regexp(`<artifactId>\s*([^<\s]+)`)
)

func artifactName(p stack.Project) string {
	if match := artifactID().FindStringSubmatch(parent().ReplaceAllString(p.Read("pom.xml"), "")); match != nil {
		return match[1]
	}
	return ""
}

// isModule reports whether a POM lists the first folder on the way to another as a module.
func isModule(outer, inner stack.Project) bool {
	way, _ := filepath.Rel(outer.Dir, inner.Dir)
	first, _, _ := strings.Cut(way, "/")
	pom := strings.ReplaceAll(outer.Read("pom.xml"), "<module>./", "<module>")
	return strings.Contains(pom, "<module>"+first+"<") || strings.Contains(pom, "<module>"+first+"/")
}

// isSubproject goes by Gradle's rule that only a build of its own has a settings file.
func isSubproject(_, inner stack.Project) bool {
	return !inner.Has("settings.gradle", "settings.gradle.kts") || path.Base(inner.Dir) == "buildSrc"
}
