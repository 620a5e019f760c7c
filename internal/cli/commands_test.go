package cli

import (
	"strings"
	"testing"

	"temper/internal/app/scope"
	"temper/internal/cli/console"
)

func TestEachCommandIsListedByItsName(t *testing.T) {
	in := newInvocation(console.Streams{}, nil, scope.Parts{})
	for _, s := range in.sections() {
		for _, e := range s.entries {
			if commands := in.root(e.name).Commands(); len(commands) != 1 || commands[0].Name() != e.name {
				t.Errorf("%s gives %d commands, the first of which is %s", e.name, len(commands), commands[0].Name())
			}
		}
	}
}

func TestHelpOpensWithWhatANewUserNeeds(t *testing.T) {
	first := strings.Split(Tree().UsageString(), "\n\n")[1]
	var words []string
	for line := range strings.Lines(first) {
		words = append(words, strings.Fields(line)[0])
	}
	if got := strings.Join(words, " "); got != "Start demo doctor run show diff merge solve generate" {
		t.Errorf("the help opens with:\n%s", first)
	}
}
