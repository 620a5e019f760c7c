// Package dockerfile lints Dockerfiles with BuildKit's own parser and linter.
package dockerfile

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"strconv"
	"strings"

	"github.com/moby/buildkit/frontend/dockerfile/instructions"
	"github.com/moby/buildkit/frontend/dockerfile/linter"
	"github.com/moby/buildkit/frontend/dockerfile/parser"
	"github.com/moby/buildkit/frontend/dockerfile/shell"

	"temper/internal/lazy"
	"temper/internal/lint"
)

var (
	fileName = lazy.Regexp(`^(Dockerfile|Containerfile)([.-].+)?$|\.[dD]ockerfile$|^dockerfile$`)
	// otherKind matches the templates, documents and code that are named after a Dockerfile.
	otherKind = lazy.Regexp(
		`\.(dockerignore|j2|jinja2?|tm?pl|template|erb|in|m4|md|txt|json|ya?ml|go|py|` +
			`rb|[jt]s|sh|html|svg|png|patch|bak|orig|snap|vim|gz)$`)
	image = lazy.Regexp(
		`^([\w.-]+(:\d+)?/)?[a-z0-9]+([._/-]+[a-z0-9]+)*(:\w[\w.-]{0,127})?(@\w+:[0-9a-fA-F]{32,})?$`)
	port   = lazy.Regexp(`^(.*:)?(\d+)(-\d+)?(/(?i:tcp|udp|sctp)?)?$`)
	quoted = lazy.Regexp(`^\[\s*'`)
)

// Format returns the format of Dockerfiles.
func Format() lint.Format {
	return lint.Format{
		Name: "dockerfile",
		Named: func(name string) bool {
			base := path.Base(name)
			return strings.Contains(base, "erfile") && fileName().MatchString(base) && !otherKind().MatchString(base)
		},
		Check: check,
	}
}

func check(f *lint.File) {
	// Another front end has a language of its own.
	if frontEnd, _, _, ok := parser.DetectSyntax([]byte(f.Text)); ok &&
		!strings.Contains(frontEnd, "docker/dockerfile") || f.TooDeep(1, f.Text) {
		return
	}
	parsed, err := parser.Parse(strings.NewReader(f.Text))
	if err != nil {
		reportError(f, 1, err)
		return
	}
	stages, arguments, err := instructions.Parse(parsed.AST, linter.New(&linter.Config{
		Warn: func(rule, description, _, message string, at []parser.Range) {
			f.Warn(lineOf(at), rule, message, description)
		},
	}))
	if err != nil {
		reportError(f, 1, err)
		return
	}
	if len(stages) == 0 {
		f.Error(1, "missing-field", "the file has no FROM", "start a stage with FROM")
	}
	b := build{file: f, words: shell.NewLex(parsed.EscapeToken), stages: map[string]int{}}
	var declared []string
	for _, argument := range arguments {
		for _, pair := range argument.Args {
			// Every declared argument may be given on the command line.
			declared = append(declared, pair.Key+"=x")
		}
	}
	b.arguments = shell.EnvsFromSlice(declared)
	for i, stage := range stages {
		b.stages[stage.Name], b.stages[strconv.Itoa(i)] = i, i
	}
	for i, stage := range stages {
		b.checkBase(stage)
		for _, command := range stage.Commands {
			b.checkCommand(i, command)
		}
	}
	checkSources(f, sourcesOf(stages))
	checkScripts(f, stages)
}

func lineOf(at []parser.Range) int {
	if len(at) == 0 {
		return 1
	}
	return at[0].Start.Line
}

func reportError(f *lint.File, line int, err error) {
	if located, ok := errors.AsType[*parser.LocationError](err); ok && len(located.Locations) > 0 {
		line = lineOf(located.Locations[0])
	}
	message := strings.TrimPrefix(err.Error(), fmt.Sprintf("dockerfile parse error on line %d: ", line))
	f.Error(line, "syntax", message, "check the instruction, and that a line which goes on ends in a backslash")
}

type build struct {
	file      *lint.File
	words     *shell.Lex
	arguments shell.EnvGetter
	// stages holds each stage's place, by name and by number.
	stages map[string]int
}

func (b build) checkBase(stage instructions.Stage) {
	line := lineOf(stage.Location)
	name, _, err := b.words.ProcessWord(stage.BaseName, b.arguments)
	_, isStage := b.stages[strings.ToLower(name)]
	switch {
	case err != nil:
		reportError(b.file, line, err)
	case strings.Contains(stage.BaseName, "$"):
		if (name == "" || strings.HasSuffix(name, ":")) &&
			!strings.Contains(stage.BaseName, "TARGET") && !strings.Contains(stage.BaseName, "BUILD") {
			b.file.Error(line, "undefined", stage.BaseName+" uses an argument that is not declared",
				"declare it with ARG before the first FROM")
		}
	case isStage, name == "scratch":
	case !image().MatchString(name):
		b.file.Error(line, "invalid-value", fmt.Sprintf("%q is not an image's name", name),
			"write it in lower case, like node:22-slim")
	case !strings.ContainsAny(name, ":/") && len(name) > 4 && b.file.Suggest(name, maps.Keys(b.stages), "") != "":
		b.file.Dangling(line, true, fmt.Sprintf("%q is no stage, so it is taken for an image", name),
			b.file.Suggest(name, maps.Keys(b.stages), ""))
	case !strings.Contains(path.Base(name), ":") || strings.HasSuffix(name, ":latest"):
		b.file.Warn(line, "latest-tag", name+" may change between one build and the next", "name a version")
	}
}

func (b build) checkCommand(stage int, command instructions.Command) {
	line := lineOf(command.Location())
	switch command := command.(type) {
	case *instructions.CopyCommand:
		from, known := b.stages[strings.ToLower(command.From)]
		switch {
		case command.From == "":
		case known && from >= stage:
			b.file.Error(line, "undefined", fmt.Sprintf("the stage %q does not come before this one", command.From),
				"move that stage up")
		case !known && !strings.ContainsAny(command.From, ":/@$"):
			b.file.Dangling(line, true, fmt.Sprintf("%q is no stage, so it is taken for an image", command.From),
				b.file.Suggest(command.From, maps.Keys(b.stages), "name a stage with FROM … AS "+command.From))
		}
	case *instructions.ExposeCommand:
		for _, text := range command.Ports {
			found := port().FindStringSubmatch(strings.Trim(text, `"'`))
			if found != nil {
				if _, err := strconv.ParseUint(found[2], 10, 16); err == nil {
					continue
				}
			}
			if !strings.Contains(text, "$") {
				b.file.Error(line, "invalid-value", fmt.Sprintf("%q is not a port", text),
					"give a number up to 65535, and put a comment on a line of its own")
			}
		}
	case *instructions.CmdCommand:
		b.checkExec(line, command.ShellDependantCmdLine)
	case *instructions.EntrypointCommand:
		b.checkExec(line, command.ShellDependantCmdLine)
	}
}

func (b build) checkExec(line int, command instructions.ShellDependantCmdLine) {
	if text := strings.Join(command.CmdLine, " "); command.PrependShell &&
		(quoted().MatchString(text) || strings.HasPrefix(text, `["`)) {
		b.file.WarnBroken(line, "not-json", "this is not a JSON list, so a shell gets it as it is",
			"use double quotes, with commas between")
	}
}
