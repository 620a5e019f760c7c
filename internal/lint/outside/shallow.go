package outside

// This file reads the validators of the formats of which Temper knows only the syntax.

import (
	"encoding/json"
	"errors"
	"strings"

	"temper/internal/lazy"
	"temper/internal/lint"
	"temper/internal/task"
)

var (
	// terragruntLacks matches a function that wants a variable, a file, a program or the cloud.
	terragruntLacks = lazy.Regexp(`Error in function call|Invalid function argument`)
	packerLacks     = lazy.Regexp(`(?i)missing plugins|unset variable|unknown [\w -]+ type|no such file|` +
		`error in function call|invalid function argument|unsupported packer core|not found in \$PATH`)
	collectorLacks = lazy.Regexp(`unknown type: |no such file|permission denied`)

	otherForm     = lazy.Regexp(`is not of type |is not valid under any`)
	cfnLintRemark = lazy.Regexp(`(?m)^.*?:(\d+):\d+:\d+:\d+:([EW]\d+):(.*)`)
	shellRemark   = lazy.Regexp(`(?m)^.*?:(\d+):\d+: (error|warning): (.*) \[(SC\d+)\]$`)
	packerError   = lazy.Regexp(
		`(?s)^Error: (?P<message>.*?(?:\n\n  on (?P<file>\S+) line (?P<line>\d+).*|$))`)
	collectorError = lazy.Regexp(`(?s)Error: (?P<message>.*?)(?:\n\d{4}/\d\d/\d\d |$)`)
)

func readCfnLint(output string) (all []diagnostic, _ error) {
	for _, found := range cfnLintRemark().FindAllStringSubmatch(output, -1) {
		severity := map[byte]lint.Severity{'E': lint.Error, 'W': lint.Warning}[found[2][0]]
		all = append(all, diagnostic{"", number(found[1]), severity, found[2] + ": " + found[3]})
	}
	return all, nil
}

// readShellCheck keeps its errors, what sh lacks, and in a script that stands alone the variables that nothing sets.
// The built-in check has found no fault at which a shell stops, so none of these is an error.
func readShellCheck(output string) (all []diagnostic, _ error) {
	if output != "" && !strings.Contains(output, "[SC") {
		return nil, errors.New("it failed: " + strings.TrimSpace(output))
	}
	isWhole := !strings.Contains(output, "[SC109")
	for _, found := range shellRemark().FindAllStringSubmatch(output, -1) {
		// Every sh has local, though POSIX does not.
		isBashism := strings.HasPrefix(found[4], "SC3") && found[4] != "SC3043"
		if found[2] == "error" || isBashism || found[4] == "SC2154" && isWhole {
			all = append(all, diagnostic{"", number(found[1]), brokenHere, found[4] + ": " + found[3]})
		}
	}
	return all, nil
}

func readTerragrunt(output string) (all []diagnostic, _ error) {
	var report []hclDiagnostic
	if start := strings.Index(output, `[{"`); start >= 0 &&
		json.NewDecoder(strings.NewReader(output[start:])).Decode(&report) != nil {
		return nil, errors.New("it failed: " + strings.TrimSpace(output))
	}
	for _, d := range report {
		if terragruntLacks().MatchString(d.Summary) {
			// What follows from the value that is missing would pass for more faults.
			return nil, errors.New(d.Detail)
		}
		all = append(all, diagnostic{d.Range.Filename, d.Range.Start.Line, d.Severity, d.Summary + ". " + d.Detail})
	}
	return all, nil
}

func readPacker(output string) (all []diagnostic, _ error) {
	output = strings.NewReplacer("\nError: ", "\x00Error: ", "\nWarning: ", "\x00", "(source code not available)", "").
		Replace(output)
	for part := range strings.SplitSeq(output, "\x00") {
		found, err := parseDiagnostics(part, packerError(), packerLacks)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

func readCollector(output string) ([]diagnostic, error) {
	return parseDiagnostics(output, collectorError(), collectorLacks)
}

// schemaReader returns a reader of check-jsonschema's report, whose faults have a severity.
func schemaReader(severity lint.Severity) func(string) ([]diagnostic, error) {
	return func(output string) (all []diagnostic, _ error) {
		var report struct {
			Errors []schemaFault
			Unread []schemaFault `json:"parse_errors"`
		}
		if err := json.Unmarshal([]byte(output), &report); err != nil || len(report.Unread) > 0 {
			return nil, errors.New("it failed: " + strings.TrimSpace(output))
		}
		for _, fault := range report.Errors {
			all = append(all, diagnostic{"", 0, severity, fault.String()})
		}
		return all, nil
	}
}

// A schemaFault is a value that does not fit. If it could have had several forms, Reasons say why it has none.
type schemaFault struct {
	Path, Message string
	Reasons       []schemaFault `json:"sub_errors"`
}

// String gives the deepest reasons, less those that only say that the value is of another form altogether.
func (f schemaFault) String() string {
	path, messages := "", []string{}
	for _, reason := range f.Reasons {
		switch {
		case otherForm().MatchString(reason.Message) && reason.Path == f.Path, len(reason.Path) < len(path):
		case reason.Path == path:
			messages = append(messages, reason.Message)
		default:
			path, messages = reason.Path, []string{reason.Message}
		}
	}
	if path == "" {
		return f.Path + ": " + f.Message
	}
	return path + ": " + task.Some(task.Union(messages), 3)
}
