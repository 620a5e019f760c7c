package outside

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/lazy"
	"temper/internal/lint"
	"temper/internal/lint/yml"
	"temper/internal/textfile"
)

// A protection is what a program must be guarded by.
type protection int

const (
	nothing protection = iota
	// trust is for a program that loads plugins or runs templates. The sandbox serves as well.
	trust
	// sandbox is for one that would open ports and files, and look up hosts.
	sandbox
)

// A tool is how one program checks one format.
type tool struct {
	format   string
	programs []string
	needs    protection
	// unit returns the file or folder that the program checks a file as a part of, or "".
	// Without it, that is the folder that the built-in check has named.
	unit func(file string) string
	// neighbours picks the other files that it may read.
	neighbours func(name string) bool
	// anywhere picks those that it may read wherever in the project they are.
	anywhere func(name string) bool
	// installs is a folder within a unit that is linked to, and not copied.
	installs string
	// installed returns the folders of this machine that it may read.
	installed func(*invocation) []string
	// steps, if set, does more than the one call that arguments and read are for.
	steps     func(context.Context, *job) ([]diagnostic, error)
	arguments func(unit string) ([]string, error)
	// read returns the program's remarks, or an error if it could not reach a verdict.
	read func(output string) ([]diagnostic, error)
	// lenient is true if its exit code also tells of what only this machine lacks.
	lenient bool
	// renders is true if templates are what it reads.
	renders bool
	// vouches is true if it checks what the built-in checks leave open.
	vouches bool
}

func tools() []tool {
	return []tool{
		{
			format: "terraform", programs: []string{"terraform", "tofu"}, needs: trust, unit: moduleOf,
			installs: ".terraform", installed: terraformFolders, steps: validateTerraform, vouches: true,
			anywhere:   named(".tf", ".tofu", ".tf.json"),
			neighbours: named(".tf", ".tofu", ".json", ".hcl", ".tpl", ".tftpl", ".sh", ".yaml", ".yml"),
			arguments: func(string) ([]string, error) {
				return []string{"validate", "-json"}, nil
			}, read: readTerraform,
		},
		{
			format: "dockerfile", programs: []string{"hadolint"}, unit: itself,
			arguments: before("--no-fail --format json"), read: readHadolint,
		},
		{
			format: "docker-compose", programs: []string{"docker-compose", "docker"}, needs: sandbox,
			unit: composeProject, neighbours: named(".yml", ".yaml"), steps: checkCompose,
		},
		{
			format: "kubernetes", programs: []string{"kubectl"}, unit: itself,
			arguments: before("annotate --local --overwrite checked=yes --output name --filename"), read: readKubectl,
		},
		{
			format: "helm", programs: []string{"helm"}, needs: trust, renders: true, steps: checkChart, vouches: true,
			neighbours: func(string) bool { return true }, arguments: before("lint --quiet"), read: readHelm,
		},
		{
			format: "ansible", programs: []string{"ansible-playbook"}, needs: trust, unit: playbook,
			neighbours: named(".yml", ".yaml", ".cfg", ".py", ".json"),
			arguments:  before("--syntax-check --inventory localhost,"), read: readAnsible,
		},
		{
			format: "nginx", programs: []string{"nginx"}, needs: sandbox, lenient: true, unit: itself,
			neighbours: named(".conf", ".types", "_params"), arguments: nginxArguments, read: readNginx,
		},
		{
			format: "prometheus", programs: []string{"promtool"}, unit: itself, arguments: promtoolArguments,
			read: readPromtool,
		},
		{
			format: "systemd", programs: []string{"systemd-analyze"}, unit: itself, lenient: true,
			arguments: before("verify --man=no --generators=no"), read: readSystemd,
		},
		{
			format: "cloudformation", programs: []string{"cfn-lint"}, unit: itself, vouches: true,
			arguments: before("--format parseable --"), read: readCfnLint,
		},
		{
			format: "shell", programs: []string{"shellcheck"}, unit: itself, vouches: true, lenient: true,
			arguments: before("--format gcc --severity info --exclude SC2148 --norc"), read: readShellCheck,
		},
		{
			format: "terragrunt", programs: []string{"terragrunt"}, needs: sandbox, vouches: true,
			neighbours: named(".hcl", ".tfvars", ".json", ".yaml", ".yml"),
			arguments:  before("hcl validate --json --no-color --non-interactive --working-dir"), read: readTerragrunt,
		},
		{
			format: "packer", programs: []string{"packer"}, needs: sandbox, unit: moduleOf, vouches: true,
			neighbours: func(string) bool { return true }, arguments: before("validate"), read: readPacker,
		},
		{
			format: "otel-collector", programs: []string{"otelcol-contrib"}, needs: sandbox, unit: itself,
			vouches:   true,
			arguments: before("validate --config"), read: readCollector,
		},
		// This schema asks for more than GitHub does of an action that is not published.
		schemaCheck("action-metadata", "github-actions", lint.Warning),
		schemaCheck("azure-devops", "azure-pipelines --data-transform azure-pipelines --regex-variant nonunicode",
			lint.Error),
		schemaCheck("bitbucket-pipelines", "bitbucket-pipelines", lint.Error),
		// CircleCI's own program sends the file to its service.
		schemaCheck("circleci", "circle-ci", lint.Error),
		schemaCheck("dependabot", "dependabot", lint.Error),
	}
}

// schemaCheck checks a format against one of the schemas that check-jsonschema carries, with any more arguments.
func schemaCheck(format, schema string, severity lint.Severity) tool {
	return tool{
		format: format, programs: []string{"check-jsonschema"}, unit: itself, read: schemaReader(severity),
		vouches:   true,
		arguments: before("--output-format json --verbose --builtin-schema vendor." + schema),
	}
}

func itself(file string) string { return file }

func moduleOf(file string) string {
	if lint.HasSuffix(file, ".tfvars", ".pkrvars.hcl") {
		return ""
	}
	return path.Dir(file)
}

func playbook(file string) string {
	if slices.Contains([]string{"tasks", "handlers", "defaults", "vars"}, path.Base(path.Dir(file))) ||
		strings.Contains(file, "group_vars/") || strings.Contains(file, "host_vars/") ||
		path.Base(path.Dir(file)) == "main" {
		return ""
	}
	return file
}

func named(suffixes ...string) func(string) bool {
	return func(name string) bool { return lint.HasSuffix(name, suffixes...) }
}

func before(arguments string) func(string) ([]string, error) {
	return func(unit string) ([]string, error) { return append(strings.Fields(arguments), unit), nil }
}

func promtoolArguments(file string) ([]string, error) {
	text, err := textfile.Read(file, lint.MaxMegabytes)
	if yml.HasKey(text, "groups") {
		return []string{"check", "rules", "--lint=none", file}, err
	}
	return []string{"check", "config", "--syntax-only", file}, err
}

var nginxMain = lazy.Regexp(`(?m)^\s*(events|http)\s*\{`)

// nginxArguments puts a file that is only a part of a configuration within an http block.
func nginxArguments(file string) ([]string, error) {
	text, err := textfile.Read(file, lint.MaxMegabytes)
	if err == nil && !nginxMain().MatchString(text) {
		part := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(file)
		file += ".whole"
		err = os.WriteFile(file,
			[]byte(`pid nginx.pid; events {} http { access_log off; client_body_temp_path /tmp; proxy_temp_path /tmp; `+
				`fastcgi_temp_path /tmp; uwsgi_temp_path /tmp; scgi_temp_path /tmp; include "`+part+`"; }`), 0o644)
	}
	return []string{"-t", "-e", "stderr", "-p", filepath.Dir(file), "-c", file}, err
}
