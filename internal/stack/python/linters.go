package python

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"temper/internal/lazy"
	"temper/internal/stack"
)

func linters() []string {
	return []string{
		"ruff", "flake8", "pyflakes", "pycodestyle", "pydocstyle", "pylint", "black", "isort", "mypy", "pyright",
		"basedpyright", "ty", "pyrefly", "bandit", "codespell", "yamllint",
	}
}

// installedLinters returns the linters among what pip is told to install, with their plugins.
func installedLinters(call stack.Call) []string {
	words := append([]string{call.Program}, call.Args...)
	at := slices.Index(words, "install")
	if at < 1 || !stack.MatchAny(words[at-1], "pip*", "tool") {
		return nil
	}
	var requirements []string
	for i := at + 1; i < len(words); i++ {
		requirement := words[i]
		if stack.MatchAny(requirement, "-r", "--requirement", "--group") && i+1 < len(words) {
			i++
			requirement += " " + words[i]
		}
		requirements = append(requirements, requirement)
	}
	return lintersAmong(call, requirements)
}

var (
	requirementsFile = lazy.Regexp(`^(?:--requirement[ =]|-r) *(\S+)`)
	// ownList matches extras of the project itself, or one of its dependency groups.
	ownList = lazy.Regexp(`^\./?\[(.+)\]|^--group[ =](\S+)`)
)

// lintersAmong returns the linters and their plugins among lines of a requirements file, and in the files, extras and
// groups that those name.
func lintersAmong(call stack.Call, requirements []string) (found []string) {
	type line struct{ dir, text string }
	var waiting []line
	add := func(dir string, texts []string) {
		for _, text := range texts {
			text, _, _ = strings.Cut(text, "#")
			waiting = append(waiting, line{dir, strings.Trim(text, " \t\r\\\ufeff")})
		}
	}
	add(call.Dir, requirements)
	for seen := map[line]bool{}; len(waiting) > 0; waiting = waiting[1:] {
		next := waiting[0]
		if seen[next] {
			continue
		}
		seen[next] = true
		name := next.text[:strings.IndexAny(next.text+"=", "=<>~![; ")]
		if file := requirementsFile().FindStringSubmatch(next.text); file != nil {
			list := path.Join(next.dir, file[1])
			add(path.Dir(list), strings.Split(call.Files.Read(list), "\n"))
		} else if own := ownList().FindStringSubmatch(next.text); own != nil {
			add(next.dir, ownRequirements(stack.Project{Files: call.Files, Dir: call.Dir}, own[1], own[2]))
		} else if stack.MatchAny(name, append(linters(), "flake8-*", "types-*")...) {
			found = append(found, next.text)
		}
	}
	return found
}

// ownRequirements returns those of the project's extras, which commas part, and of a dependency group.
func ownRequirements(p stack.Project, extras, group string) (requirements []string) {
	manifest := readPyproject(p)
	for extra := range strings.SplitSeq(extras, ",") {
		requirements = append(requirements, textsIn(manifest.Project.Extras, strings.TrimSpace(extra))...)
	}
	return append(requirements, textsIn(manifest.Groups, group)...)
}

// textsIn returns the strings of one of the lists. A group that a list includes is given as pip's option for it.
func textsIn(lists namedLists, name string) (texts []string) {
	encoded, _ := json.Marshal(lists[name]) // What cannot be encoded lists nothing.
	for _, item := range gjson.ParseBytes(encoded).Array() {
		if item.IsObject() {
			texts = append(texts, "--group "+item.Get("include-group").String())
		} else {
			texts = append(texts, item.String())
		}
	}
	return texts
}
