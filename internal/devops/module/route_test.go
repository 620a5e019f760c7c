package module

import (
	"strings"
	"testing"
)

func routed(lib Library, prompt string) string {
	var names []string
	for _, m := range lib.Route(prompt) {
		names = append(names, m.Name)
	}
	return strings.Join(names, " ")
}

func TestARequestGoesToItsOwnFormatOrToNone(t *testing.T) {
	lib := NewLibrary()
	for prompt, want := range map[string]string{
		"write a CloudFormation template for an S3 bucket":             "cloudformation",
		"add an Azure Pipelines pipeline that builds the Docker image": "azure-devops",
		"create a CircleCI config that deploys to Kubernetes":          "circleci",
		"a Bitbucket pipeline that applies Terraform":                  "bitbucket-pipelines",
		"set up Dependabot to update GitHub Actions":                   "dependabot",
		"a Terragrunt unit for the Terraform VPC module":               "terragrunt",
		"a Packer template that runs the Ansible playbook on AWS":      "packer",
		"add a Prometheus exporter to the OpenTelemetry collector":     "otel-collector",
		"create a composite GitHub action that sets up Go":             "action-metadata",
		"write a bash script that backs up the S3 bucket":              "shell",
		"add a kustomize overlay with 3 replicas":                      "kustomize",
		"create an Argo CD application for the Helm chart":             "kubernetes",
		"a Crossplane composition for an S3 bucket on AWS":             "kubernetes",
		"add a step that runs the shell script to the workflow":        "github-actions",
		"add a CI workflow that runs the Python script":                "github-actions",
		"use the bash shell in the workflow":                           "github-actions",
		"create a Makefile with a cdk target":                          "makefile",
		"add a Vault policy in Terraform":                              "terraform",
		"add an nginx service that serves files to docker-compose":     "docker-compose",
		"update the Dockerfile to use nginx":                           "dockerfile",
		"add nginx to the deployment":                                  "nginx kubernetes",
		"add renovate to the workflow":                                 "github-actions",
		"create an S3 bucket with the AWS CDK":                         "",
		"write a Pulumi Kubernetes deployment":                         "",
		"write a Python script that lists EC2 instances":               "",
		"write a Bicep file for an Azure storage account":              "",
		"add a Buildkite pipeline that builds the Docker image":        "",
		"a Grafana dashboard for Prometheus":                           "",
	} {
		if got := routed(lib, prompt); got != want {
			t.Errorf("%q goes to %q, want %q", prompt, got, want)
		}
	}
	lib.ByName["aws-cdk"] = Module{Name: "aws-cdk", Origin: "user", Keywords: []string{"cdk"}}
	if got := routed(lib, "create an S3 bucket with the AWS CDK"); got != "aws-cdk" {
		t.Errorf("with a module of the user's, it goes to %q", got)
	}
}
