package outside

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"temper/internal/lazy"
	"temper/internal/lint"
	"temper/internal/task"
)

// A diagnostic is what a program says of a file, which it names from the folder that it runs in, or not at all.
type diagnostic struct {
	file     string
	line     int
	severity lint.Severity
	message  string
}

var (
	terraformLacks = lazy.Regexp(
		`(?i)missing required provider|not installed|no package for|lock file|module source has changed|no file ` +
			`exists|failed to load plugin|unsupported \w+ core version|provider configuration not present`)
	ansibleLacks = lazy.Regexp(
		`(?i)couldn't resolve module|role '.*' was not found|could not find or access|unable to retrieve file|vault`)
	helmLacks  = lazy.Regexp(`missing these dependencies|chart metadata is missing these|missing in charts`)
	nginxLacks = lazy.Regexp(
		`host not found|cannot load cert|\(\) .*failed|failed \(\d+:|unknown directive|requires ngx_|unknown ".*" ` +
			`variable|unknown log format|zero size shared|zone ".*" is unknown|\.whole|directive is not allowed here|` +
			`get(pw|gr)nam\(`)
	// The built-in checks know the newest fields, and have said what they make of the types of metadata.
	promtoolLacks = lazy.Regexp(`field \w+_sd_configs not found|field \w+ not found in type config\.`)
	kubectlLacks  = lazy.Regexp(`cannot unmarshal \w+ into Go struct field \S*(annotations|labels)`)
	systemdLacks  = lazy.Regexp(
		`is not executable|not found|No such file|Unit .* is masked|Special user|deprecated|legacy ` +
			`directory|Unknown key|obsolete`)

	ansibleError = lazy.Regexp(
		`(?s)(?:\[ERROR\]:|ERROR!) (?P<message>.*?)(?:\n\n|\nOrigin: (?P<file>\S+?):(?P<line>\d+)|$)`)
	helmError = lazy.Regexp(
		`(?m)^\[ERROR\] (?P<message>(?:.*?(?P<file>templates/[^\s:"]+|` +
			`Chart\.yaml|values\.yaml)(?::(?P<line>\d+))?)?.*(?:\n(?:[ \t]|template: ).*)*)`)
	nginxError    = lazy.Regexp(`(?m)\[emerg\] (?:\d+#\d+: )?(?P<message>.*?)(?: in (?P<file>\S+):(?P<line>\d+))?$`)
	promtoolError = lazy.Regexp(`(?s)FAILED:\s*(?P<message>(?:.*?(?:line |ya?ml: )(?P<line>\d+):)?.*)`)
	kubectlError  = lazy.Regexp(`(?m)^error: (?P<message>.*)`)
	systemdError  = lazy.Regexp(`(?m)^(?P<file>\S+?\.[a-z]+)(?::(?P<line>\d+))?: (?P<message>.*)`)
)

// parseDiagnostics returns the errors that a pattern finds in output.
// If one is of something that only the copy lacks, there is no verdict.
func parseDiagnostics(
	output string, pattern *regexp.Regexp, lacks func() *regexp.Regexp,
) (all []diagnostic, err error) {
	for _, found := range pattern.FindAllStringSubmatch(output, -1) {
		part := func(name string) string {
			if i := pattern.SubexpIndex(name); i >= 0 {
				return found[i]
			}
			return ""
		}
		if lacks != nil && lacks().MatchString(found[0]) {
			err = errors.New(part("message"))
		} else {
			all = append(all, diagnostic{part("file"), number(part("line")), lint.Error, part("message")})
		}
	}
	return all, err
}

// number returns 0 for text that is none.
func number(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

func readAnsible(output string) ([]diagnostic, error) {
	return parseDiagnostics(output, ansibleError(), ansibleLacks)
}

func readHelm(output string) ([]diagnostic, error) {
	if helmLacks().MatchString(output) {
		return nil, errDependencies
	}
	all, err := parseDiagnostics(output, helmError(), nil)
	for i, remark := range all {
		if helmWants().MatchString(remark.message) {
			all[i].severity = brokenHere
		}
	}
	return all, err
}

func readNginx(output string) ([]diagnostic, error) {
	// After this, nginx goes on to open the ports and files that the configuration names.
	if strings.Contains(output, "syntax is ok") {
		return nil, nil
	}
	// A whole configuration has all its variables, unless a module that is not here would add one.
	if all, _ := parseDiagnostics(output, nginxError(), nil); len(all) > 0 && !strings.Contains(output, ".whole") &&
		strings.HasSuffix(all[0].message, `" variable`) {
		all[0].severity = brokenHere
		return all[:1], nil
	}
	all, err := parseDiagnostics(output, nginxError(), nginxLacks)
	if err == nil && len(all) == 0 {
		err = errors.New("it failed: " + strings.TrimSpace(output))
	}
	return all, err
}

func readPromtool(output string) ([]diagnostic, error) {
	return parseDiagnostics(output, promtoolError(), promtoolLacks)
}

func readKubectl(output string) ([]diagnostic, error) {
	return parseDiagnostics(output, kubectlError(), kubectlLacks)
}

func readSystemd(output string) ([]diagnostic, error) {
	all, _ := parseDiagnostics(output, systemdError(), systemdLacks)
	// It also loads the machine's own units, and only advises where it neither ignores nor refuses something.
	var own []diagnostic
	for _, r := range all {
		if !strings.HasPrefix(r.file, "/lib/") && !strings.HasPrefix(r.file, "/usr/lib/") {
			if lower := strings.ToLower(r.message); !strings.Contains(lower, "ignoring") &&
				!strings.Contains(lower, "refusing") {
				r.severity = lint.Warning
			}
			own = append(own, r)
		}
	}
	return own, nil
}

var errUninitialised = errors.New("the module's providers or modules are not there; run init in its folder")

// An hclDiagnostic is how Terraform and Terragrunt give a fault in JSON.
type hclDiagnostic struct {
	Severity        lint.Severity
	Summary, Detail string
	Range           struct {
		Filename string
		Start    struct{ Line int }
	}
}

func readTerraform(output string) (all []diagnostic, err error) {
	var report struct{ Diagnostics []hclDiagnostic }
	if err := json.NewDecoder(strings.NewReader(output[max(strings.Index(output, "{"), 0):])).
		Decode(&report); err != nil {
		return nil, errors.New("it failed: " + strings.TrimSpace(output))
	}
	for _, d := range report.Diagnostics {
		if message := d.Summary + ". " + d.Detail; terraformLacks().MatchString(message) {
			err = fmt.Errorf("%w: %s", errUninitialised, strings.TrimRight(task.Headline(d.Summary, 100), ":…"))
		} else {
			all = append(all, diagnostic{d.Range.Filename, d.Range.Start.Line, d.Severity, message})
		}
	}
	return all, err
}

func readHadolint(output string) (all []diagnostic, err error) {
	var report []struct {
		Code, Message string
		Line          int
	}
	if err := json.Unmarshal([]byte(output), &report); err != nil {
		return nil, errors.New("it failed: " + strings.TrimSpace(output))
	}
	for _, found := range report {
		// BuildKit's own parser has accepted the file, so all of this is advice.
		all = append(all, diagnostic{"", found.Line, lint.Warning, found.Code + ": " + found.Message})
	}
	return all, nil
}
