package actions

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rhysd/actionlint"

	"temper/internal/lazy"
	"temper/internal/lint"
	"temper/internal/lint/shape"
	"temper/internal/lint/yml"
)

// newerSyntax checks what GitHub has added since actionlint's last release, and keeps actionlint from refusing it.
type newerSyntax struct {
	file *lint.File
	// lines are what actionlint is to read. Each keeps its number.
	lines []string
	// known holds, by line, words of the faults that are none.
	known map[int][]string
}

var (
	// newerNames matches actionlint's words for the events, activities, runners and properties that it has not met.
	newerNames = lazy.Regexp(` "\$/|unknown Webhook event "(project(_card|_column)?|pull_request_comment)"|` +
		`activity type ("field_(added|removed)" for "issues"|"stacked" for "pull_request(_target)?"|` +
		`"destroyed" for "merge_group")|label "(ubuntu-26\.04(-arm)?|xcode-27(-xlarge)?|windows-11-vs2026-arm)"|` +
		`property "workflow_(file_path|ref|repository|sha)" is not defined|key "types" for "image_version"`)
	parallelLine = lazy.Regexp(`^( *)- +parallel: *(#.*)?$`)
)

const noCommand = "step must run script"

func (n newerSyntax) explains(fault *actionlint.Error) bool {
	return mentions(fault, n.known[fault.Line]...) || newerNames().MatchString(fault.Message)
}

func (n newerSyntax) check(root *yml.Node) {
	n.allow(root, "description")
	n.checkShared(root)
	for _, job := range root.Entries("jobs") {
		n.checkShared(job.Value)
		n.allow(job.Value, "cancel-timeout-minutes")
		for _, service := range job.Value.Entries("services") {
			n.allow(service.Value, "entrypoint")
			n.allow(service.Value, "command")
		}
		n.checkSteps(job.Value.List("steps"), map[string]bool{})
	}
}

// checkShared checks the keys that a workflow and a job both take.
func (n newerSyntax) checkShared(owner *yml.Node) {
	n.allow(owner, "cache-mode", "read", "write", "write-only", "none")
	permissions, concurrency := owner.Get("permissions"), owner.Get("concurrency")
	n.allow(permissions, "code-quality", "read", "write", "none")
	n.allow(permissions, "drives", "read", "write", "none")
	n.allow(permissions, "copilot-requests", "write", "none")
	n.allow(permissions, "vulnerability-alerts", "read", "none")
	n.allow(concurrency, "queue", "single", "max")
	if concurrency.Text("queue") == "max" && concurrency.Text("cancel-in-progress") == "true" {
		n.file.Error(concurrency.At("queue"), "conflict", "queue: max cannot be used with cancel-in-progress: true",
			"keep one of them")
	}
}

// allow lets a mapping have a key with a scalar, which is one of the choices if there are any.
func (n newerSyntax) allow(mapping *yml.Node, key string, choices ...string) {
	for _, pair := range mapping.Entries() {
		if pair.Key != key {
			continue
		}
		n.known[pair.Line] = append(n.known[pair.Line], "key "+strconv.Quote(key), "scope "+strconv.Quote(key))
		switch value := pair.Value.Text(); {
		case choices == nil && !pair.Value.IsScalar():
			n.file.Error(pair.Line, "syntax", key+" takes one value", "write it on the same line")
		case choices != nil && !slices.Contains(choices, value) && !strings.Contains(value, "${{"):
			shape.Invalid(n.file, pair.Value, "valid for "+key, "use "+shape.Either(choices))
		}
	}
}

// checkSteps checks the steps that run side by side. started collects the ids of those in the background.
func (n newerSyntax) checkSteps(steps []*yml.Node, started map[string]bool) {
	for _, step := range steps {
		switch {
		case step.Get("run") != nil, step.Get("uses") != nil:
			n.allow(step, "background", "true", "false")
			if step.Has("background") && step.Text("background") != "false" {
				started[strings.ToLower(step.Text("id"))] = true
			}
		case step.Get("parallel") != nil:
			n.onlyKeys(step, "parallel")
			if len(step.List("parallel")) == 0 {
				n.file.Error(step.Line, "syntax", "parallel takes a list of steps", "add a step")
			}
			n.checkSteps(step.List("parallel"), started)
			for _, inner := range step.List("parallel") {
				started[strings.ToLower(inner.Text("id"))] = true
			}
			n.lift(step.Line)
		default:
			n.checkControl(step, started)
		}
	}
}

// checkControl checks a step that waits for others, or cancels one.
func (n newerSyntax) checkControl(step *yml.Node, started map[string]bool) {
	for _, key := range []string{"wait", "wait-all", "cancel"} {
		if step.Get(key) == nil {
			continue
		}
		n.onlyKeys(step, key, "name", "id", "continue-on-error")
		for _, id := range step.OneOrMore(key) {
			if key != "wait-all" && !started[strings.ToLower(id.Text())] {
				n.file.Error(id.Line, "undefined", fmt.Sprintf("no earlier step in the background has the id %q",
					id.Text()), "give that step an id, and background: true")
			}
		}
		return
	}
}

// onlyKeys takes a step for one that runs nothing itself, of the kind that the first key says.
func (n newerSyntax) onlyKeys(step *yml.Node, keys ...string) {
	n.known[step.Line] = append(n.known[step.Line], noCommand)
	for _, pair := range step.Pairs {
		if !slices.Contains(keys, pair.Key) {
			n.file.Error(pair.Line, "syntax", fmt.Sprintf("a %s step cannot have %q", keys[0], pair.Key), "remove it")
		}
	}
}

// lift puts the steps of the parallel group at a line among the job's own, where actionlint checks them.
func (n newerSyntax) lift(line int) {
	found := parallelLine().FindStringSubmatch(n.lines[min(line, len(n.lines))-1])
	if found == nil {
		return
	}
	outer, shift := len(found[1]), 0
	for i := line; i < len(n.lines); i++ {
		text := strings.TrimLeft(n.lines[i], " ")
		indent := len(n.lines[i]) - len(text)
		if text != "" && text[0] != '#' {
			if indent <= outer || shift == 0 && text[0] != '-' || indent < outer+shift {
				return
			}
			if shift == 0 {
				shift, n.lines[line-1] = indent-outer, ""
			}
		}
		n.lines[i] = n.lines[i][min(indent, shift):]
	}
}

// Steps returns the steps of a job or of a composite action's runs, with those of parallel groups in their places.
func Steps(job *yml.Node) (all []*yml.Node) {
	for _, step := range job.List("steps") {
		all = append(append(all, step), step.List("parallel")...)
	}
	return all
}
