// Package jvm is what Temper knows of Java and the other languages of its virtual machine.
package jvm

import (
	"path"
	"slices"
	"strings"

	"temper/internal/stack"
	"temper/internal/stack/report"
)

// Stack returns that of Maven and Gradle. Both write JUnit XML, which the judge reads for any language.
func Stack() stack.Stack {
	gradleTasks := []string{"test", "build", "check", "assemble"}
	return stack.Stack{
		BuildTools: []stack.BuildTool{{
			Manifests: []string{"pom.xml"},
			Check:     wrapped("mvnw", ".mvn/wrapper/maven-wrapper.properties", "mvn", "-B test"),
			Covers:    isModule,
			Name:      artifactName,
			Commands:  slices.Concat(mavenCommands("mvn"), mavenCommands("./mvnw")),
		}, {
			Manifests: []string{"build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"},
			Check:     wrapped("gradlew", "gradle/wrapper/gradle-wrapper.jar", "gradle", "test"),
			Covers:    isSubproject,
			Commands: slices.Concat(
				stack.Subcommands("gradle", gradleTasks...), stack.Subcommands("./gradlew", gradleTasks...)),
		}},
		Languages: []stack.Language{
			{Name: "Java", Extensions: []string{".java"}, Manifest: "pom.xml"},
			{Name: "Kotlin", Extensions: []string{".kt"}},
			{Name: "Scala", Extensions: []string{".scala"}},
		},
		Sources: []string{".java", ".kt", ".scala"},
		Variables: []string{
			"JAVA_HOME", "MAVEN_HOME", "MAVEN_OPTS", "MVNW_REPOURL", "GRADLE_USER_HOME", "ANDROID_HOME",
		},
		Setup: stack.Setup{
			Inputs:    []string{"pom.xml", "*.gradle", "*.gradle.kts"},
			Toolchain: []string{"java", "mvn"},
		},
		CI:      ci(),
		Output:  stack.Output{Litter: []string{".gradle"}, FolderOf: mavenTarget},
		Reports: report.Format{Instrument: selectClasses},
		Obstacles: stack.Obstacles{
			NothingToRun: []string{"there is no POM"},
			Providers:    map[string]string{"mvn": "Maven"},
		},
		Syntaxes: syntaxes(),
		Guards: stack.Guards{
			Files:    []string{"*IT.java"},
			Folders:  []string{".mvn"},
			Settings: []string{"junit-platform.properties", "testng.xml"},
			Exits:    stack.Exits{Modules: []string{"System"}},
		},
		Sandbox: ecosystem(),
	}
}

// selectClasses has Maven run only the wanted classes. Gradle would fail in each project that has none of them.
func selectClasses(check *report.Check) error {
	var classes []string
	for _, file := range check.Only.With(".java", ".kt") {
		classes = append(classes, strings.TrimSuffix(path.Base(file.Path), path.Ext(file.Path))+"*")
	}
	if len(classes) > 0 {
		check.AddArguments(func(words []string) bool { return stack.MatchAny(words[0], "mvn", "./mvnw") },
			"-Dtest="+strings.Join(classes, ","), "-Dsurefire.failIfNoSpecifiedTests=false", "-DfailIfNoTests=false")
	}
	return nil
}

// wrapped returns the check of a build tool that projects often carry a wrapper script for. The script cannot
// start without the file that it needs, which ignore rules often keep out of a repository.
func wrapped(wrapper, needed, program, args string) func(stack.Project) string {
	return func(p stack.Project) string {
		if p.Has(wrapper) && p.Has(needed) {
			return "./" + wrapper + " " + args
		}
		return program + " " + args
	}
}

func mavenCommands(program string) []string {
	var commands []string
	for _, options := range []string{"", " -B", " -q"} {
		commands = append(commands, stack.Subcommands(program+options, "compile", "test", "package", "verify")...)
	}
	return commands
}

// mavenTarget recognises Maven's output by the status files that its compiler plugin writes there.
func mavenTarget(file string) (string, bool) {
	before, _, found := strings.Cut("/"+file, "/target/maven-status/")
	return path.Join(strings.TrimPrefix(before, "/"), "target"), found
}
