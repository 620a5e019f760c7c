// Package formats lists the config formats. Only the program imports it, since their parsers are slow to link.
package formats

import (
	"temper/internal/lint"
	"temper/internal/lint/actions"
	"temper/internal/lint/ansible"
	"temper/internal/lint/cloudformation"
	"temper/internal/lint/compose"
	"temper/internal/lint/dockerfile"
	"temper/internal/lint/gitlab"
	"temper/internal/lint/helm"
	"temper/internal/lint/hosted"
	"temper/internal/lint/jenkins"
	"temper/internal/lint/kubernetes"
	"temper/internal/lint/makefile"
	"temper/internal/lint/nginx"
	"temper/internal/lint/otel"
	"temper/internal/lint/prometheus"
	"temper/internal/lint/shell"
	"temper/internal/lint/systemd"
	"temper/internal/lint/terraform"
)

// All returns every format, in the order in which they are offered a file.
func All() []lint.Format {
	return []lint.Format{
		helm.Format(), kubernetes.Kustomizations(), kubernetes.Format(),
		actions.Format(), gitlab.Format(), compose.Format(), prometheus.Format(),
		ansible.Format(),
		terraform.Format(), dockerfile.Format(), nginx.Format(), makefile.Format(), systemd.Format(), jenkins.Format(),
		actions.MetadataFormat(), cloudformation.Format(), otel.Format(), shell.Format(),
		terraform.TerragruntFormat(), terraform.PackerFormat(),
		hosted.AzurePipelines(), hosted.CircleCI(), hosted.Bitbucket(), hosted.Dependabot(),
	}
}
