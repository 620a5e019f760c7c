// Package ansible lints playbooks and task files as ansible-playbook --syntax-check would, without loading a plugin.
package ansible

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"temper/internal/lazy"
	"temper/internal/lint"
	"temper/internal/lint/shape"
	"temper/internal/lint/yml"
)

func sharedKeywords() []string {
	return []string{
		"name", "any_errors_fatal", "become", "become_exe", "become_flags", "become_method", "become_user",
		"check_mode", "collections", "connection", "debugger", "diff", "environment", "ignore_errors",
		"ignore_unreachable", "module_defaults", "no_log", "port", "remote_user", "run_once", "tags", "throttle",
		"timeout", "vars",
	}
}

func blockKeywords() []string {
	return append(sharedKeywords(), "delegate_facts", "delegate_to", "notify", "when")
}

func taskKeywords() []string {
	return append(blockKeywords(), "args", "async", "async_val", "changed_when", "delay", "failed_when", "listen",
		"loop", "loop_control", "loop_with", "poll", "register", "retries", "until")
}

func playKeywords() []string {
	return append(sharedKeywords(), "hosts", "fact_path", "force_handlers", "gather_facts", "gather_subset",
		"gather_timeout", "handlers", "max_fail_percentage", "order", "post_tasks", "pre_tasks", "roles", "serial",
		"strategy", "tasks", "user", "validate_argspec", "vars_files", "vars_prompt")
}

var (
	playLine = lazy.Regexp(`(?m)^(-|\s)\s{1,3}(hosts:|(ansible\.builtin\.)?import_playbook:|(pre_|post_)?tasks:\s*$)`)
	// playOnly matches what marks a play whose tasks are misspelt or missing.
	playOnly = lazy.Regexp(`(?m)^[- ] ((become|gather_facts):|(task|taks|takss|tsaks|taskss|Tasks):\s*\n\s*- [\w.]+:)`)
	listLine = lazy.Regexp(`\A(\s*(#.*|---.*)?\n)*\s*- `)
	variable = lazy.Regexp(`^[A-Za-z_]\w*$|\{\{`)
	schema   = sync.OnceValue(func() *shape.Schema {
		return shape.New(shape.Dialect{NullIsAbsent: true}, `
Items = [{*: any}]
Play = { tasks: Items  pre_tasks: Items  post_tasks: Items  handlers: Items  roles: [text | {*: any}]  vars: {*: `+
			`any}  hosts: text | [text]  *: any }
Task = { block: Items  rescue: Items  always: Items  vars: {*: any}  loop_control: Loop  *: any }
Loop = { loop_var: any  index_var: any  label: any  pause: any  extended: any  extended_allitems: any  break_when: any }
`)
	})
)

// Format returns the format of playbooks and task files.
func Format() lint.Format {
	return lint.Format{
		Name:       "ansible",
		Extensions: yml.Extensions(),
		Recognises: func(f *lint.File) bool {
			if isVariables(f) && !yml.IsTemplate(f.Text) && !listLine().MatchString(f.Text) {
				return true
			}
			return (isTaskFile(f) || strings.Contains(path.Base(f.Path), "playbook") ||
				strings.Contains(f.Text, "hosts:") || strings.Contains(f.Text, "import_playbook:")) &&
				listLine().MatchString(f.Text) && (isTaskFile(f) || isPlaybook(f))
		},
		Check: check,
	}
}

func isPlaybook(f *lint.File) bool {
	return playLine().MatchString(f.Text) &&
		(strings.Contains(f.Text, "tasks:") ||
			strings.Contains(f.Text, "roles:") || strings.Contains(f.Text, "playbook:") ||
			strings.Contains(f.Tail(), "playbook") || playOnly().MatchString(f.Text))
}

func isTaskFile(f *lint.File) bool {
	dir := path.Dir(f.Path)
	return slices.Contains([]string{"tasks", "handlers"}, path.Base(dir)) && !playLine().MatchString(f.Text) &&
		(path.Base(path.Join(dir, "../..")) == "roles" || strings.Contains(f.Text, "ansible.") ||
			f.Exists(path.Join(dir, "../meta/main.yml")) || f.Exists(path.Join(dir, "../defaults/main.yml")))
}

func check(f *lint.File) {
	documents, _ := yml.Parse(f, lint.Warning)
	if len(documents) == 0 {
		return
	} else if len(documents) > 1 {
		f.Error(documents[1].Line, "syntax", "Ansible reads only a file with one document", "remove the second ---")
	}
	if isVariables(f) && !documents[0].Is(yml.List) {
		return
	}
	schema().Check(f, documents[0], "Items", "the file")
	if isTaskFile(f) {
		checkTasks(f, documents[0])
		checkHandlers(f, documents[0], nil, false)
		return
	}
	for _, play := range documents[0].Items {
		if play.Is(yml.Map) &&
			len(play.Given("import_playbook ansible.builtin.import_playbook ansible.legacy.import_playbook")) == 0 {
			checkPlay(f, play)
		}
	}
}

func checkKeywords(f *lint.File, n *yml.Node, what string, keywords []string) {
	for _, pair := range n.Pairs {
		if !slices.Contains(keywords, pair.Key) {
			f.Error(pair.Line, "unknown-field", fmt.Sprintf("%s has no keyword %q", what, pair.Key),
				f.Suggest(pair.Key, slices.Values(keywords), "remove it, or check its indentation"))
		}
	}
}

func checkVariables(f *lint.File, n *yml.Node) {
	for _, pair := range n.Entries("vars") {
		if !variable().MatchString(pair.Key) {
			f.Error(pair.Line, "invalid-value", fmt.Sprintf("%q is not a variable's name", pair.Key),
				"use letters, digits and underscores")
		}
	}
	shape.Matching(variable, "a variable's name", "use letters, digits and underscores")(f, n.Get("register"))
}

func checkPlay(f *lint.File, play *yml.Node) {
	schema().Check(f, play, "Play", "a play")
	checkKeywords(f, play, "a play", playKeywords())
	shape.Require(f, play, "a play", "hosts")
	checkVariables(f, play)
	for _, section := range []string{"pre_tasks", "tasks", "post_tasks", "handlers"} {
		checkTasks(f, play.Get(section))
	}
	alone := !play.Has("roles") && !strings.Contains(f.Text, "import_") && !strings.Contains(f.Text, "include_")
	checkHandlers(f, play, play.Get("handlers"), alone)
}

func checkTasks(f *lint.File, tasks *yml.Node) {
	for _, task := range tasks.List() {
		if !task.Is(yml.Map) {
			continue
		}
		schema().Check(f, task, "Task", "a task")
		checkVariables(f, task)
		if task.Get("block") == nil && task.Get("rescue") == nil && task.Get("always") == nil {
			checkAction(f, task)
			continue
		}
		checkKeywords(f, task, "a block", append(blockKeywords(), "block", "rescue", "always"))
		for _, section := range []string{"block", "rescue", "always"} {
			checkTasks(f, task.Get(section))
		}
	}
}

func checkAction(f *lint.File, task *yml.Node) {
	keywords := taskKeywords()
	actions := slices.DeleteFunc(slices.Clone(task.Pairs), func(p yml.Pair) bool {
		return slices.Contains(keywords, p.Key) || strings.HasPrefix(p.Key, "with_")
	})
	if len(actions) == 0 {
		shape.Missing(f, task, "a task", "a module")
		return
	}
	action := actions[0]
	short, qualified := strings.CutPrefix(action.Key, "ansible.builtin.")
	redirected := []string{"at", "acl", "npm", "gem", "ufw", "apk", "zfs", "xml", "mail", "make", "mount"}
	_, isBuiltIn := builtIn()[short]
	hint := ""
	if !isBuiltIn {
		hint = f.Suggest(short, slices.Values(slices.Sorted(maps.Keys(builtIn()))), "")
	}
	checkArguments(f, short, action)
	checkFiles(f, short, action.Value)
	switch {
	case len(actions) > 1:
		f.Error(actions[1].Line, "conflict",
			fmt.Sprintf("a task runs one module, but %q and %q are both taken for one", action.Key, actions[1].Key),
			f.Suggest(actions[1].Key, slices.Values(keywords), "indent a module's arguments under it"))
	case short == "include":
		f.Error(action.Line, "removed", "include was removed in ansible-core 2.16", "use include_tasks or import_tasks")
	case action.Value.Is(yml.List):
		f.Error(action.Line, "wrong-type", "the arguments of "+action.Key+" must be a mapping, not a list",
			"remove the dashes")
	case hint == "":
	case qualified && !slices.Contains(redirected, short):
		f.Error(action.Line, "undefined", fmt.Sprintf("ansible.builtin has no module %q", short), hint)
	case len(short) > len("mount"):
		f.WarnBroken(action.Line, "undefined", fmt.Sprintf("%q is not one of Ansible's own modules", short), hint)
	}
}
