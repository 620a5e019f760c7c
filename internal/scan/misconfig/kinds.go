package misconfig

import (
	"maps"
	"path"
	"slices"
	"strings"

	"temper/internal/lint"
	"temper/internal/lint/yml"
	"temper/internal/task"
)

// unlinted returns the kinds of configuration that the linters do not know.
func unlinted() []lint.Format {
	ending := func(suffixes ...string) func(string) bool {
		return func(name string) bool { return lint.HasSuffix("/"+name, suffixes...) }
	}
	return []lint.Format{
		{
			Name: "template", Extensions: append(yml.Extensions(), ".j2", ".tpl", ".tmpl", ".gotmpl"),
			Recognises: func(f *lint.File) bool {
				return yml.HasKey(f.Text, "apiVersion") && yml.HasKey(f.Text, "kind") && yml.IsTemplate(f.Text) ||
					strings.Contains(path.Base(f.Path), "values") && f.Exists(path.Join(path.Dir(f.Path), "Chart.yaml"))
			},
		},
		{Name: "arm", Extensions: []string{".json"}, Recognises: func(f *lint.File) bool {
			return strings.Contains(f.Text, "eploymentTemplate.json#")
		}},
		{Name: "terraform-json", Named: ending(".tf.json", ".tfvars.json")},
		{Name: "bicep", Named: ending(".bicep")},
		{Name: "program", Named: ending("/Pulumi.yaml", "/cdk.json", "/cdktf.json")},
		{Name: "serverless", Named: ending("/serverless.yml", "/serverless.yaml")},
	}
}

// passedOver counts the files that have no rules here, or are read only in part, by their kind.
func passedOver(files []lint.Linted) []string {
	kinds := map[string]string{
		"helm":     "Helm charts, but for settings that are written out",
		"template": "Kubernetes templates, but for settings that are written out",
		"arm":      "ARM templates", "terraform-json": "Terraform in JSON", "terragrunt": "Terragrunt",
		"bicep":      "Bicep",
		"program":    "Pulumi and CDK programs",
		"serverless": "Serverless", "ansible": "Ansible", "gitlab-ci": "GitLab CI", "jenkinsfile": "Jenkinsfiles",
		"nginx": "nginx", "systemd": "systemd units",
		"prometheus": "Prometheus", "packer": "Packer", "azure-devops": "Azure Pipelines", "circleci": "CircleCI",
		"bitbucket-pipelines": "Bitbucket Pipelines",
	}
	counts := map[string]int{}
	for _, f := range files {
		if kind := kinds[f.Format]; kind != "" {
			counts[kind]++
		} else if strings.HasSuffix(f.Path, ".tfvars") && !isLoaded(f.Path) {
			counts["Terraform variables that need -var-file"]++
		}
	}
	var lines []string
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		lines = append(lines, kind+" ("+task.Count(counts[kind], "file")+")")
	}
	return lines
}
