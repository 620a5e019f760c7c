// Package cmdflag has the flags that several commands share, and the rules that refuse a flag without effect.
package cmdflag

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"temper/internal/task"
)

// Group returns a command that only holds others.
func Group(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: name, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
			return cmd.Help()
		},
	}
	cmd.AddCommand(commands...)
	return cmd
}

// A flag that would have no effect is refused. Where that depends on other flags, the rule is an annotation of the
// flag, which Check applies before any command runs. Where it depends on more, the command calls Refuse.
const (
	needsAnnotation    = "needs"
	excludesAnnotation = "excludes"
)

// Needs declares that each of the named flags has an effect only with one of the others.
func Needs(flags *pflag.FlagSet, names []string, oneOf ...string) {
	for _, name := range names {
		annotate(flags.Lookup(name), needsAnnotation, oneOf)
	}
}

// Excludes declares that a flag leaves each of the others without effect, or contradicts it.
func Excludes(flags *pflag.FlagSet, name string, others ...string) {
	annotate(flags.Lookup(name), excludesAnnotation, others)
}

// Exclusive declares that at most one of the flags may be given.
func Exclusive(flags *pflag.FlagSet, names ...string) {
	for i, name := range names {
		Excludes(flags, name, names[i+1:]...)
	}
}

func annotate(flag *pflag.Flag, rule string, names []string) {
	if flag.Annotations == nil {
		flag.Annotations = map[string][]string{}
	}
	flag.Annotations[rule] = append(flag.Annotations[rule], names...)
}

// NamesBut returns the names of the flags that a set has so far, without some.
func NamesBut(flags *pflag.FlagSet, without ...string) (names []string) {
	flags.VisitAll(func(flag *pflag.Flag) {
		if !slices.Contains(without, flag.Name) {
			names = append(names, flag.Name)
		}
	})
	return names
}

// Given reports whether the command line has a flag, other than to turn it off.
func Given(flags *pflag.FlagSet, name string) bool {
	flag := flags.Lookup(name)
	return flag != nil && flag.Changed && (flag.Value.Type() != "bool" || flag.Value.String() != "false")
}

// Check fails if the command line breaks a rule of Needs or Excludes.
func Check(flags *pflag.FlagSet) error {
	isGiven := func(name string) bool { return Given(flags, name) }
	for _, name := range NamesBut(flags) {
		if !isGiven(name) {
			continue
		}
		rules := flags.Lookup(name).Annotations
		if oneOf := rules[needsAnnotation]; len(oneOf) > 0 && !slices.ContainsFunc(oneOf, isGiven) {
			needed := "--" + strings.Join(oneOf, " or --")
			return task.Invalid("--"+name+" has no effect without "+needed, "add that, or leave --"+name+" out")
		}
		if err := Refuse(flags, "cannot go with --"+name, rules[excludesAnnotation]...); err != nil {
			return err
		}
	}
	return nil
}

// Refuse fails if any of the named flags is given. The reason continues a sentence that begins with the flag.
func Refuse(flags *pflag.FlagSet, reason string, names ...string) error {
	for _, name := range names {
		if Given(flags, name) {
			return task.Invalid("--"+name+" "+reason, "leave --"+name+" out")
		}
	}
	return nil
}
