package ansible

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"sync"

	"temper/internal/lint"
	"temper/internal/lint/shape"
	"temper/internal/lint/yml"
)

//go:generate go run ../shape/derive
//go:embed arguments.txt
var argumentTable string

// builtIn has the arguments of each module of ansible.builtin. Its states are among them, as state=NAME.
var builtIn = sync.OnceValue(func() map[string][]string {
	all := map[string][]string{}
	for line := range strings.Lines(argumentTable) {
		if fields := strings.Fields(line); fields[0] != "#" {
			all[fields[0]] = fields[1:]
		}
	}
	// Ansible redirects this to its successor.
	all["yum"] = all["dnf"]
	return all
})

// checkArguments only warns, since Ansible fails no sooner than the task runs, and its releases differ.
func checkArguments(f *lint.File, module string, action yml.Pair) {
	known, isBuiltIn := builtIn()[module]
	if !isBuiltIn {
		f.MarkGap(action.Line, action.Key+action.Value.Digest(), "")
		return
	}
	// These take any argument, or pass it on to another module.
	if slices.Contains([]string{"add_host", "gather_facts", "package", "set_fact", "set_stats", "yum"}, module) {
		return
	}
	var states []string
	for _, word := range known {
		if state, is := strings.CutPrefix(word, "state="); is {
			states = append(states, state)
		}
	}
	for _, pair := range action.Value.Entries() {
		switch value := pair.Value.Value; {
		case !slices.Contains(known, pair.Key) &&
			(module != "service" || !slices.Contains(builtIn()["systemd"], pair.Key)):
			f.WarnBroken(pair.Line, "unknown-field", fmt.Sprintf("%s has no argument %q", module, pair.Key),
				f.Suggest(pair.Key, slices.Values(known), "remove it, or check its indentation"))
		case pair.Key == "state" && states != nil && !slices.Contains(states, value) && !strings.Contains(value, "{"):
			f.WarnBroken(pair.Line, "invalid-value", fmt.Sprintf("%s has no state %q", module, value),
				"use "+shape.Either(states))
		}
	}
}
