// Package toolchain installs pinned versions of other makers' programs into a folder of Temper's.
//
// A download counts only if it has the checksum that its maker publishes, and a program is either
// wholly there or not at all.
package toolchain

import (
	"cmp"
	"path"
	"runtime"
	"strings"
)

// A Tool is a program that can be installed.
type Tool struct {
	Name, Version string
	// Programs are what it puts on the PATH.
	Programs []string
	// address is the download, and sums the file beside it that has its checksum. In both, {v}, {os} and
	// {arch} are filled in, and {file} is the download's name. A tool with no address is a Python package.
	address, sums string
	// words are the maker's own for a system or an architecture, where they are not Go's.
	words map[string]string
}

// Tools returns all that can be installed, by name.
func Tools() []Tool {
	release := func(repository, file string) string {
		return "https://github.com/" + repository + "/releases/download/v{v}/" + file
	}
	one := func(name, version, address, sums string, words map[string]string) Tool {
		return Tool{Name: name, Version: version, Programs: []string{name}, address: address, sums: sums, words: words}
	}
	python := func(name, version string) Tool { return Tool{Name: name, Version: version, Programs: []string{name}} }
	return []Tool{
		one("actionlint", "1.7.12", release("rhysd/actionlint", "actionlint_{v}_{os}_{arch}.tar.gz"),
			"actionlint_{v}_checksums.txt", nil),
		{Name: "ansible", Version: "11.1.0", Programs: []string{"ansible", "ansible-playbook"}},
		python("ansible-lint", "26.10.1"),
		python("cfn-lint", "1.58.0"),
		python("check-jsonschema", "0.40.0"),
		one("circleci", "0.1.34770", release("CircleCI-Public/circleci-cli", "circleci-cli_{v}_{os}_{arch}.tar.gz"),
			"circleci-cli_{v}_checksums.txt", nil),
		one("gh", "2.87.3", release("cli/cli", "gh_{v}_{os}_{arch}.tar.gz"), "gh_{v}_checksums.txt", map[string]string{
			"darwin": "macOS", "macOS.tar.gz": ".zip",
		}),
		one("gitleaks", "8.30.0", release("gitleaks/gitleaks", "gitleaks_{v}_{os}_{arch}.tar.gz"),
			"gitleaks_{v}_checksums.txt", map[string]string{"amd64": "x64"}),
		one("hadolint", "2.14.0", release("hadolint/hadolint", "hadolint-{os}-{arch}"), "{file}.sha256",
			map[string]string{"darwin": "macos", "amd64": "x86_64"}),
		one("helm", "4.1.1", "https://get.helm.sh/helm-v{v}-{os}-{arch}.tar.gz", "{file}.sha256sum", nil),
		one("kubectl", "1.35.2", "https://dl.k8s.io/release/v{v}/bin/{os}/{arch}/kubectl", "{file}.sha256", nil),
		one("packer", "1.15.1", "https://releases.hashicorp.com/packer/{v}/packer_{v}_{os}_{arch}.zip",
			"packer_{v}_SHA256SUMS", nil),
		one("promtool", "3.10.0", release("prometheus/prometheus", "prometheus-{v}.{os}-{arch}.tar.gz"),
			"sha256sums.txt", nil),
		// ShellCheck publishes no file of checksums, but its release lists them.
		one("shellcheck", "0.11.0", release("koalaman/shellcheck", "shellcheck-v{v}.{os}.{arch}.tar.gz"),
			"https://api.github.com/repos/koalaman/shellcheck/releases/tags/v{v}", map[string]string{
				"amd64": "x86_64", "arm64": "aarch64",
			}),
		one("terraform", "1.14.6", "https://releases.hashicorp.com/terraform/{v}/terraform_{v}_{os}_{arch}.zip",
			"terraform_{v}_SHA256SUMS", nil),
		one("terragrunt", "1.0.6", release("gruntwork-io/terragrunt", "terragrunt_{os}_{arch}"), "SHA256SUMS", nil),
		one("tflint", "0.62.1", release("terraform-linters/tflint", "tflint_{os}_{arch}.zip"), "checksums.txt", nil),
		one("trivy", "0.69.3", release("aquasecurity/trivy", "trivy_{v}_{os}-{arch}.tar.gz"), "trivy_{v}_checksums.txt",
			map[string]string{"linux": "Linux", "darwin": "macOS", "amd64": "64bit", "arm64": "ARM64"}),
		python("zizmor", "1.32.0"),
	}
}

// Addresses returns where the tool for this machine is, and where its checksum is. Both are empty for a Python package.
func (t Tool) Addresses() (download, sums string) {
	system := cmp.Or(t.words[runtime.GOOS], runtime.GOOS)
	fill := strings.NewReplacer("{v}", t.Version, "{os}", system, "{arch}",
		cmp.Or(t.words[runtime.GOARCH], runtime.GOARCH)).Replace
	download = fill(t.address)
	if ending, differs := t.words[system+".tar.gz"]; differs {
		download = strings.TrimSuffix(download, ".tar.gz") + ending
	}
	folder, file := path.Split(download)
	sums = strings.ReplaceAll(fill(t.sums), "{file}", file)
	if !strings.HasPrefix(sums, "https://") {
		sums = folder + sums
	}
	return download, sums
}
