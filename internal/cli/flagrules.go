package cli

import (
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"temper/internal/task"
)

// A flag that would have no effect is refused. Where that depends on other flags, the rule is an annotation of the
// flag, which checkFlags applies before any command runs. Where it depends on more, the command calls refuseFlags.
const (
	needsAnnotation    = "needs"
	excludesAnnotation = "excludes"
)

// needs declares that each of the named flags has an effect only with one of the others.
func needs(flags *pflag.FlagSet, names []string, oneOf ...string) {
	for _, name := range names {
		annotate(flags.Lookup(name), needsAnnotation, oneOf)
	}
}

// excludes declares that a flag leaves each of the others without effect, or contradicts it.
func excludes(flags *pflag.FlagSet, name string, others ...string) {
	annotate(flags.Lookup(name), excludesAnnotation, others)
}

// exclusive declares that at most one of the flags may be given.
func exclusive(flags *pflag.FlagSet, names ...string) {
	for i, name := range names {
		excludes(flags, name, names[i+1:]...)
	}
}

func annotate(flag *pflag.Flag, rule string, names []string) {
	if flag.Annotations == nil {
		flag.Annotations = map[string][]string{}
	}
	flag.Annotations[rule] = append(flag.Annotations[rule], names...)
}

// flagsBut returns the names of the flags that a set has so far, without some.
func flagsBut(flags *pflag.FlagSet, without ...string) (names []string) {
	flags.VisitAll(func(flag *pflag.Flag) {
		if !slices.Contains(without, flag.Name) {
			names = append(names, flag.Name)
		}
	})
	return names
}

// given reports whether the command line has a flag, other than to turn it off.
func given(flags *pflag.FlagSet, name string) bool {
	flag := flags.Lookup(name)
	return flag != nil && flag.Changed && (flag.Value.Type() != "bool" || flag.Value.String() != "false")
}

// checkFlags fails if the command line breaks a rule of needs or excludes.
func checkFlags(flags *pflag.FlagSet) error {
	isGiven := func(name string) bool { return given(flags, name) }
	for _, name := range flagsBut(flags) {
		if !isGiven(name) {
			continue
		}
		rules := flags.Lookup(name).Annotations
		if oneOf := rules[needsAnnotation]; len(oneOf) > 0 && !slices.ContainsFunc(oneOf, isGiven) {
			needed := "--" + strings.Join(oneOf, " or --")
			return task.Invalid("--"+name+" has no effect without "+needed, "add that, or leave --"+name+" out")
		}
		if err := refuseFlags(flags, "cannot go with --"+name, rules[excludesAnnotation]...); err != nil {
			return err
		}
	}
	return nil
}

// refuseFlags fails if any of the named flags is given. The reason continues a sentence that begins with the flag.
func refuseFlags(flags *pflag.FlagSet, reason string, names ...string) error {
	for _, name := range names {
		if given(flags, name) {
			return task.Invalid("--"+name+" "+reason, "leave --"+name+" out")
		}
	}
	return nil
}
