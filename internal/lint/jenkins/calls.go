package jenkins

import (
	"fmt"
	"slices"
	"strings"
)

// signature lists the parameters of the calls that every Jenkins has. ! marks one that is required, #
// a number and ? true or false.
func signature(name string) string {
	switch name {
	case "sh", "bat", "powershell", "pwsh":
		return "script! encoding label returnStatus? returnStdout?"
	case "echo", "error", "unstable":
		return "message!"
	case "timeout":
		return "time!# unit activity?"
	case "sleep":
		return "time!# unit"
	case "retry":
		return "count!# conditions"
	case "dir":
		return "path!"
	case "writeFile":
		return "file! text! encoding"
	case "readFile":
		return "file! encoding"
	case "stash":
		return "name! includes excludes allowEmpty? useDefaultExcludes?"
	case "unstash":
		return "name!"
	case "archiveArtifacts":
		return "artifacts! allowEmptyArchive? caseSensitive? defaultExcludes? excludes fingerprint? followSymlinks? " +
			"onlyIfSuccessful?"
	case "git":
		return "url! branch credentialsId changelog? poll?"
	case "buildDiscarder":
		return "strategy!"
	case "logRotator":
		return "numToKeepStr daysToKeepStr artifactNumToKeepStr artifactDaysToKeepStr removeLastBuild?"
	case "string", "text":
		return "name! defaultValue description trim?"
	case "booleanParam":
		return "name! defaultValue? description"
	case "choice":
		return "name! choices description defaultValue"
	case "cron":
		return "spec!"
	case "when branch", "when changeset":
		return "pattern! comparator caseSensitive? compare glob"
	case "when changelog":
		return "pattern!"
	case "when environment":
		return "name! value! ignoreCase? comparator"
	case "when equals":
		return "expected! actual!"
	case "when triggeredBy":
		return "cause! detail"
	default:
		return ""
	}
}

func (c checker) checkCall(s statement, prefix string) {
	named := slices.DeleteFunc(slices.Clone(s.args), func(arg argument) bool { return arg.name == "" })
	for _, arg := range s.args {
		switch {
		case hasBareDollar(arg.value):
			c.Error(s.line, "syntax", "${…} works only within double quotes", "put it in double quotes")
		case s.name == "buildDiscarder" && len(arg.value) > 1:
			c.checkCall(parseStatement(arg.value), "")
		}
	}
	parameters := strings.Fields(signature(prefix + s.name))
	if len(parameters) == 0 {
		return
	}
	names := strings.Fields(strings.NewReplacer("!", "", "#", "", "?", "").Replace(signature(prefix + s.name)))
	required := strings.Count(signature(prefix+s.name), "!")
	switch unnamed := len(s.args) - len(named); {
	case unnamed > 1 && s.name == "logRotator" && len(named) == 0 && unnamed == 4:
	case unnamed > 1, unnamed == 1 && (len(named) > 0 || required > 1 && s.args[0].is(text)):
		c.Error(s.line, "arguments", "the arguments of "+s.name+" must all be named",
			"write "+s.name+"("+names[0]+": …)")
	case unnamed == 1:
		c.checkType(s, parameters[0], s.args[0])
	default:
		for _, arg := range named {
			if i := slices.Index(names, arg.name); i >= 0 {
				c.checkType(s, parameters[i], arg)
			} else {
				c.Error(s.line, "arguments", fmt.Sprintf("%s has no parameter %q", s.name, arg.name),
					c.Suggest(arg.name, slices.Values(names), "it takes "+strings.Join(names, ", ")))
			}
		}
		for _, name := range names[:required] {
			if s.named(name).value == nil &&
				!slices.ContainsFunc(named, func(arg argument) bool {
					return slices.Contains([]string{"compare", "glob"}, arg.name)
				}) {
				c.Error(s.line, "arguments", s.name+" needs its parameter "+name, "add "+name)
			}
		}
	}
}

func (c checker) checkType(s statement, parameter string, arg argument) {
	name := strings.TrimRight(parameter, "!#?")
	value, isText := arg.literal()
	want := ""
	units := []string{"NANOSECONDS", "MICROSECONDS", "MILLISECONDS", "SECONDS", "MINUTES", "HOURS", "DAYS"}
	switch {
	case strings.HasSuffix(parameter, "#") && (arg.isBool() || isText && strings.Trim(value, "0123456789") != ""):
		want = "a number"
	case strings.HasSuffix(parameter, "?") &&
		isText && !slices.Contains([]string{"true", "false"}, strings.ToLower(value)) && value != "":
		want = "true or false"
	case name == "unit" &&
		isText && !slices.Contains(units, value):
		want = "SECONDS, MINUTES, HOURS or DAYS"
	case name == "comparator" &&
		isText && !slices.Contains([]string{"GLOB", "REGEXP", "EQUALS"}, strings.ToUpper(value)):
		want = "GLOB, REGEXP or EQUALS"
	case (strings.HasSuffix(name, "Str") || slices.Contains([]string{"pattern", "spec"}, name)) &&
		(arg.is(number) || arg.isBool()):
		want = "text in quotes"
	}
	if want != "" {
		c.Error(s.line, "wrong-type", fmt.Sprintf("the %s of %s must be %s", name, s.name, want), "give it "+want)
	}
}
