package outside

import (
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
	unit func(file string) string
	// neighbours picks the other files that it may read.
	neighbours func(name string) bool
	// installs is a folder within a unit that is linked to, and not copied.
	installs  string
	arguments func(unit string) ([]string, error)
	// read returns the program's remarks, or an error if it could not reach a verdict.
	read func(output string) ([]diagnostic, error)
	// lenient is true if its exit code also tells of what only this machine lacks.
	lenient bool
	// renders is true if templates are what it reads.
	renders bool
}

func tools() []tool {
	return []tool{
		{
			format: "terraform", programs: []string{"terraform", "tofu"}, needs: trust, unit: moduleOf,
			installs:   ".terraform",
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
			format: "kubernetes", programs: []string{"kubectl"}, unit: itself,
			arguments: before("annotate --local --overwrite checked=yes --output name --filename"), read: readKubectl,
		},
		{
			format: "helm", programs: []string{"helm"}, needs: trust, renders: true, unit: chartOf,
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
	}
}

func itself(file string) string { return file }

func moduleOf(file string) string {
	if strings.HasSuffix(file, ".tfvars") {
		return ""
	}
	return path.Dir(file)
}

func chartOf(file string) string {
	for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
		if exists(path.Join("/", dir, "Chart.yaml")) {
			return dir
		}
	}
	return ""
}

func playbook(file string) string {
	if slices.Contains([]string{"tasks", "handlers"}, path.Base(path.Dir(file))) {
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
