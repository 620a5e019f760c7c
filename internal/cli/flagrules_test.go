package cli

import (
	"slices"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// A rule that names a misspelt flag would never apply.
func TestRulesNameFlagsThatExist(t *testing.T) {
	var known, named []string
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			known = append(known, flag.Name)
			named = slices.Concat(named, flag.Annotations["needs"], flag.Annotations["excludes"])
		})
		for _, inner := range cmd.Commands() {
			visit(inner)
		}
	}
	visit(Tree())
	for _, name := range named {
		if !slices.Contains(known, name) {
			t.Errorf("no command has --%s", name)
		}
	}
}
