package cli

import "testing"

func TestEachCommandIsListedByItsName(t *testing.T) {
	c := &cli{}
	for _, s := range c.sections() {
		for _, e := range s.entries {
			if commands := c.root(e.name).Commands(); len(commands) != 1 || commands[0].Name() != e.name {
				t.Errorf("%s gives %d commands, the first of which is %s", e.name, len(commands), commands[0].Name())
			}
		}
	}
}
