package stack

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
)

// A Survey is what a repository has, as far as its file names and manifests tell.
type Survey struct {
	// Languages come in order of their number of files.
	Languages      []string `json:"languages"`
	Parts          []Part   `json:"projects"`
	CI             []string `json:"ci"`
	Infrastructure []string `json:"infrastructure"`
	Scripts        []string `json:"scripts"`
}

// A Part is a folder with checks of its own.
type Part struct {
	Dir    string   `json:"dir"`
	Checks []string `json:"checks"`
	Setup  []string `json:"setup,omitempty"`
}

// A Language is one that a survey reports.
type Language struct {
	Name string
	// Extensions and Manifest, an exact name, say which files count for it.
	Extensions []string
	Manifest   string
	// SharesManifestWith names a language beside which the manifest alone is no sign of this one.
	SharesManifestWith string
}

// A sign shows that something is used, by the name of a file or of a folder above it.
type sign struct {
	of    string
	names []string
}

func ciSigns() []sign {
	return []sign{
		{"AWS CodeBuild", []string{"buildspec.yml", "buildspec.yaml"}},
		{"Azure Pipelines", []string{"azure-pipelines.yml", "azure-pipelines.yaml"}},
		{"Bitbucket Pipelines", []string{"bitbucket-pipelines.yml"}},
		{"Buildkite", []string{".buildkite"}},
		{"CircleCI", []string{".circleci"}},
		{"Concourse", []string{".concourse"}},
		{"Drone", []string{".drone.yml"}},
		{"GitLab CI", []string{".gitlab-ci.yml"}},
		{"Jenkins", []string{"Jenkinsfile"}},
		{"TeamCity", []string{".teamcity"}},
		{"Tekton", []string{".tekton"}},
		{"Travis CI", []string{".travis.yml"}},
		{"Woodpecker", []string{".woodpecker.yml", ".woodpecker.yaml", ".woodpecker"}},
	}
}

// infrastructureSigns are also compared with a file's extension.
func infrastructureSigns() []sign {
	return []sign{
		{"ansible", []string{"ansible.cfg", "playbook.yml", "playbook.yaml", "playbooks", "group_vars"}},
		{"cloudformation", []string{"cdk.json", "samconfig.toml"}},
		{"docker-compose", []string{"compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml"}},
		{"dockerfile", []string{"Dockerfile", "Containerfile", ".dockerfile"}},
		{"helm", []string{"Chart.yaml"}},
		{"kubernetes", []string{"kustomization.yaml", "kustomization.yml", "k8s", "kubernetes"}},
		{"nginx", []string{"nginx.conf"}},
		{"prometheus", []string{"prometheus.yml", "prometheus.yaml"}},
		{"pulumi", []string{"Pulumi.yaml"}},
		{"systemd", []string{".service", ".timer"}},
		{"terraform", []string{".tf"}},
	}
}

// shown returns the sorted names of what the signs show, and never nil.
func shown(signs []sign, seen map[string]bool, more ...string) []string {
	found := append([]string{}, more...)
	for _, s := range signs {
		if slices.ContainsFunc(s.names, func(name string) bool { return seen[name] }) {
			found = append(found, s.of)
		}
	}
	slices.Sort(found)
	return found
}

// Survey looks over the paths of all of a repository's files. It leaves Parts to the caller.
func (ss Stacks) Survey(paths []string) Survey {
	own := ss.OwnFiles(paths)
	s := Survey{Languages: ss.languages(own, paths), Parts: []Part{}, Scripts: []string{}}
	names, extensions := map[string]bool{}, map[string]bool{}
	for _, file := range own {
		parts, name := strings.Split(file, "/"), path.Base(file)
		for _, part := range parts {
			names[part] = true
		}
		extensions[path.Ext(name)] = true
		if strings.HasPrefix(name, "Dockerfile.") {
			names["Dockerfile"] = true
		}
		if parts[0] == "scripts" || MatchAny(name, "*.sh", "*.bash", "*.ps1", "Makefile", "justfile", "Taskfile.yml") {
			s.Scripts = append(s.Scripts, file)
		}
	}
	var actions []string
	if slices.ContainsFunc(own, func(file string) bool { return strings.HasPrefix(file, ".github/workflows/") }) {
		actions = []string{"GitHub Actions"}
	}
	s.CI = shown(ciSigns(), names, actions...)
	maps.Copy(names, extensions)
	s.Infrastructure = shown(infrastructureSigns(), names)
	return s
}

// OwnFiles leaves out the files that are other people's code, or only samples.
func (ss Stacks) OwnFiles(paths []string) []string {
	foreign := collect(ss, func(s Stack) []string { return s.Output.Dependencies })
	foreign = append(foreign, "vendor", "third_party", "testdata", "fixtures", "examples")
	isForeign := func(dir string) bool { return MatchAny(dir, foreign...) }
	return slices.DeleteFunc(slices.Clone(paths), func(file string) bool {
		return slices.ContainsFunc(strings.Split(path.Dir(file), "/"), isForeign)
	})
}

// languages returns those of the repository's own files, in order of their number of files, and never nil.
func (ss Stacks) languages(own, all []string) []string {
	known := collect(ss, func(s Stack) []Language { return s.Languages })
	counts := map[string]int{}
	for _, file := range own {
		name, extension := path.Base(file), path.Ext(file)
		if i := slices.IndexFunc(known, func(l Language) bool {
			return name == l.Manifest || slices.Contains(l.Extensions, extension)
		}); i >= 0 {
			counts[known[i].Name]++
		}
	}
	for _, l := range known {
		isSource := func(file string) bool { return slices.Contains(l.Extensions, path.Ext(file)) }
		if counts[l.SharesManifestWith] > 0 && !slices.ContainsFunc(all, isSource) {
			delete(counts, l.Name)
		}
	}
	names := slices.AppendSeq([]string{}, maps.Keys(counts))
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	return names
}
