package detect

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"

	"temper/internal/lazy"
	"temper/internal/proc"
	"temper/internal/stack"
)

// deepest bounds how many scripts deep a command is followed.
const deepest = 6

// A meaning is what a command does, with all the scripts that it leads to.
type meaning struct {
	// purpose is the weightiest of all, and lints is true if any part only looks.
	purpose stack.Purpose
	lints   bool
	// unknown is true if it runs a program of which neither a stack nor a name says what it is for.
	unknown bool
	// containers is true if it needs a container engine, which no sandbox has.
	containers bool
	// start is the program with its subcommand or script.
	start string
	// calls has the folder and the words of each call, the command's own first. text has all the scripts.
	calls [][2]string
	text  string
	// scripts are those that the command itself runs. inPlace are the same, if they must be run in its place,
	// and tools is what they then need.
	scripts, inPlace []stack.Script
	tools            []string
}

func (m *meaning) add(part meaning) {
	m.purpose, m.lints = max(m.purpose, part.purpose), m.lints || part.lints
	m.unknown, m.containers = m.unknown || part.unknown, m.containers || part.containers
	m.calls, m.text = append(m.calls, part.calls...), m.text+part.text
}

// goByName lets the name of a script say what its unknown programs are for. With no such name, it is not run.
func (m *meaning) goByName(named stack.Purpose) {
	switch {
	case m.purpose >= stack.Tests:
	case named == 0:
		m.purpose = stack.Unknown
	default:
		m.purpose, m.unknown = named, false
	}
}

func (s *sorter) meaningOf(dir, script string, depth int) meaning {
	const mostCalls = 500
	calls, err := proc.Calls(script)
	m := meaning{purpose: stack.SetsUp}
	if err != nil {
		// What cannot be read is still searched for a word that rules it out.
		calls, m.unknown = []proc.Call{{Words: append(strings.Fields(script), "")}}, true
	}
	for i, call := range calls {
		if call.Words[0] == "cd" && len(call.Words) == 2 {
			dir = path.Join(dir, call.Words[1])
		}
		if len(m.calls) > mostCalls {
			m.purpose = stack.Publishes // It has not been read to its end.
			break
		}
		part := s.meaningOfCall(dir, call.Words, depth)
		if i == 0 || m.purpose == stack.SetsUp && part.purpose != stack.SetsUp {
			m.start = part.start
		}
		if len(calls) == 1 {
			m.scripts, m.inPlace, m.tools = part.scripts, part.inPlace, part.tools
		}
		m.add(part)
	}
	if err == nil && m.purpose <= stack.Unknown && s.forbidsText(dir, script, calls) {
		m.purpose, m.lints, m.unknown = stack.Lints, true, false
	}
	return m
}

// failsOnPurpose matches the ways in which a script turns what a search has found into a failure.
var failsOnPurpose = lazy.Regexp(`(?:^|[\s;&|(])(?:! |exit [1-9]|false\b|(?:test|\[) -z )`)

// forbidsText reports whether a script is a linter made of a search, such as "! grep TODO *.go".
func (s *sorter) forbidsText(dir, script string, calls []proc.Call) bool {
	searches := false
	for _, c := range calls {
		switch call := s.callOf(dir, s.stacks.Launched(c.Words)); {
		case call.Is("find -delete", "find -exec*", "find -ok*"):
			return false
		case call.Is("grep", "[ef]grep", "rg", "git grep", "git ls-files", "find"):
			searches = true
		case !call.Is("cd", "set", "echo", "printf", "cat", "test", "[[]", "exit", "true", "false",
			"wc", "sort", "head"):
			return false
		}
	}
	return searches && failsOnPurpose().MatchString(script)
}

func (s *sorter) callOf(dir string, words []string) stack.Call {
	return stack.Call{Files: s.origin.Files, Dir: dir, Program: path.Base(words[0]), Args: words[1:]}
}

func (s *sorter) meaningOfCall(dir string, words []string, depth int) meaning {
	if at := slices.Index(words, "-exec"); words[0] == "find" && at > 0 && at+1 < len(words) {
		words = words[at+1:]
	}
	words = s.stacks.Launched(words)
	call := s.callOf(dir, words)
	m := meaning{
		purpose: max(s.stacks.PurposeOf(call), commonPurpose(call)),
		calls:   [][2]string{{dir, strings.Join(words, " ")}},
		start:   strings.Join(append([]string{call.Program}, call.Operands()[:min(1, len(call.Operands()))]...), " "),
	}
	if m.purpose != stack.Publishes && words[len(words)-1] == "--version" {
		m.purpose = stack.SetsUp
		return m
	}
	if call.Program == "sudo" && depth > 0 {
		m.purpose = stack.Publishes // Within a script, it could not be left out.
	}
	recipe, isRecipe := s.stacks.RecipeOf(call)
	if !isRecipe {
		recipe, isRecipe = shellRecipe(call, words[0])
	}
	if m.purpose == stack.Publishes || !isRecipe {
		m.lints, m.containers = m.purpose == stack.Lints, call.Is("docker", "docker-compose", "podman")
		if m.purpose == 0 {
			m.purpose, m.unknown = stack.Unknown, true
			if namesPublishing(call) {
				m.purpose = stack.Publishes
			}
		}
		return m
	}
	if depth == deepest {
		m.purpose = stack.Publishes // It has not been read to its end.
		return m
	}
	m.start, m.scripts = call.Program+" "+recipe.Name, recipe.Scripts
	if recipe.RunInPlace {
		m.inPlace, m.tools = append([]stack.Script{}, recipe.Scripts...), recipe.Tools
	}
	for _, script := range recipe.Scripts {
		m.add(s.meaningOf(script.Dir, script.Text, depth+1))
		m.text += script.Text + "\n"
	}
	switch named := purposeByName(recipe.Name); {
	case m.unknown && namesPublishing(call):
		m.purpose = stack.Publishes
	case named == stack.Publishes, named == stack.Builds && m.purpose == stack.Lints && !m.unknown:
		m.purpose = named
	case recipe.Name == "":
	case m.unknown || m.purpose <= stack.SetsUp && named != 0 || strings.HasSuffix(recipe.Name, "fix"):
		m.goByName(named)
	}
	m.purpose = cmp.Or(m.purpose, stack.Unknown)
	m.lints = m.lints || m.purpose == stack.Lints
	return m
}

// namesPublishing reports whether a call's words speak of publishing, as in "node scripts/upload.js". It is for calls
// that are not understood, which the name of a script or a step would otherwise pass as a build or a linter.
func namesPublishing(call stack.Call) bool {
	previous := ""
	for _, word := range append([]string{call.Program}, call.Args...) {
		// "--release" and "-c Release" choose an optimised build.
		isProfile := word == "--release" || strings.EqualFold(word, "release") && strings.HasPrefix(previous, "-")
		if !isProfile && purposeByName(word) == stack.Publishes {
			return true
		}
		previous = word
	}
	return false
}

// shellRecipe follows a call of a shell, or of a shell script in the tree, also one that is sourced.
func shellRecipe(call stack.Call, spelled string) (stack.Recipe, bool) {
	operands := call.Operands()
	if stack.MatchAny(call.Program, "sh", "bash") && len(operands) > 0 {
		if slices.ContainsFunc(call.Args, func(arg string) bool { return stack.MatchAny(arg, "-c", "-[a-z]*c") }) {
			return stack.Recipe{Scripts: []stack.Script{{Dir: call.Dir, Text: operands[len(operands)-1]}}}, true
		}
		spelled = "./" + operands[0]
	}
	if stack.MatchAny(call.Program, "source", ".") && len(operands) > 0 {
		// Most such files only set variables, so their names say nothing.
		text := call.Files.Read(call.Path(operands[0]))
		return stack.Recipe{Scripts: []stack.Script{{Dir: call.Dir, Text: text}}}, text != ""
	}
	if !strings.Contains(spelled, "/") || stack.MatchAny(call.Program, "mvnw", "gradlew") {
		return stack.Recipe{}, false
	}
	text := call.Files.Read(call.Path(spelled))
	first, _, _ := strings.Cut(text, "\n")
	isShell := strings.HasSuffix(spelled, ".sh") || strings.HasPrefix(first, "#!") && strings.Contains(first, "sh")
	recipe := stack.Recipe{Name: path.Base(spelled), Scripts: []stack.Script{{Dir: call.Dir, Text: text}}}
	return recipe, isShell && text != ""
}

// commonPurpose knows the programs that belong to no language.
func commonPurpose(call stack.Call) stack.Purpose {
	switch {
	case call.Is("git push", "git tag", "git commit", "docker push", "docker login", "docker --push", "helm install",
		"helm upgrade", "helm push", "terraform apply", "tofu apply", "kubectl", "aws", "gcloud", "gsutil", "az", "gh",
		"glab", "ssh", "scp", "rsync", "vercel", "netlify", "wrangler", "flyctl", "firebase", "heroku", "*release*",
		"*deploy*", "codecov", "coveralls", "goveralls", "* publish", "* deploy", "* upload", "curl -X", "curl -[dFT]",
		"curl --data*", "curl --upload-file", "curl -XP*", "curl --request*", "curl --form*", "curl --json",
		"wget --post-*", "wget --method*", "pulumi", "surge", "s3cmd", "sentry-cli"):
		return stack.Publishes
	case call.Is("shellcheck", "shfmt", "yamllint", "hadolint", "actionlint", "codespell", "typos", "markdownlint*",
		"clang-format", "terraform fmt", "tofu fmt", "helm lint"):
		return stack.Lints
	case call.Is("cd", "set", "echo", "printf", "mkdir", "cat", "ls", "pwd", "env", "export", "source", ".", "true",
		"rm", "cp", "mv", "ln", "chmod", "touch", "tee", "tar", "unzip", "curl", "wget", "which", "exit", "sudo",
		"test", "[[]*", "grep", "diff", "find", "wc", "sort", "head", "tail", "false", "dirname", "uname", "nproc",
		"apt*", "apk", "brew", "git", "pre-commit", "prek"):
		return stack.SetsUp
	}
	return 0
}

// purposeByName says what a script or a step is for by its name, if that can tell.
func purposeByName(name string) stack.Purpose {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) })
	has := func(patterns ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return stack.MatchAny(word, patterns...) })
	}
	switch {
	case has("publish*", "deploy*", "upload*", "release", "push"):
		return stack.Publishes
	case has("fix", "write", "install*", "setup", "docker", "image*", "watch", "serve", "e", "integration", "update"):
		return 0
	case has("*lint*", "format*", "fmt", "prettier", "style", "type", "types", "typecheck*", "typing", "tsc", "vet"):
		return stack.Lints
	case has("test", "tests"):
		return stack.Tests
	case has("check"):
		return stack.Lints
	case has("build", "compile"):
		return stack.Builds
	}
	return 0
}
