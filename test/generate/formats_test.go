package generate

import (
	"strings"
	"testing"
)

// In each format the first reply has a fault, the linter's finding goes back, and the second mends it.
func TestEachFormatIsMendedFromItsFindings(t *testing.T) {
	for module, c := range map[string]struct{ prompt, path, good, right, wrong string }{
		"github-actions": {"Add caching to the GitHub Actions workflow", ".github/workflows/ci.yml",
			"name: CI\non: push\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps:\n" +
				"      - run: make\n", "runs-on", "run-on"},
		"terraform": {"Create a Terraform config for S3 with versioning", "main.tf",
			"variable \"name\" {}\nresource \"aws_s3_bucket\" \"b\" {\n" +
				"  bucket = var.name\n}\n", "var.name", "var.nmae"},
		"kubernetes": {"Create a Kubernetes deployment for nginx with 3 replicas", "manifests.yaml",
			"apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: web\nspec:\n  replicas: 3\n  selector:\n" +
				"    matchLabels: {app: web}\n  template:\n    metadata:\n" +
				"      labels: {app: web}\n    spec:\n      containers:\n        - name: web\n" +
				"          image: nginx:1.27\n", "replicas", "replica"},
		"helm": {
			"Make a Helm chart for the API", "chart/Chart.yaml", "apiVersion: v2\nname: api\nversion: 0.1.0\n",
			"0.1.0", "first",
		},
		"ansible": {
			"Write an Ansible playbook that installs nginx", "playbook.yml",
			"- name: Web\n  hosts: all\n  tasks:\n    - name: Ping\n      ansible.builtin.ping:\n", "tasks", "taks",
		},
		"docker-compose": {
			"Add an nginx service to docker-compose", "docker-compose.yml", "services:\n" + redis, "image", "imgae",
		},
		"dockerfile": {
			"Create a Dockerfile for a Node.js Express app", "Dockerfile", "FROM node:22\nCOPY . .\nUSER node\n",
			"COPY", "CPOY",
		},
		"nginx": {
			"Set up an nginx reverse proxy", "nginx.conf", "events {}\nhttp {\n  server {\n    listen 80;\n  }\n}\n",
			"listen", "lisen",
		},
		"makefile": {
			"Write a Makefile with a test target", "Makefile", "test:\n\tgo test ./...\n", "\tgo", "    go",
		},
		"gitlab-ci": {
			"Create a GitLab pipeline", ".gitlab-ci.yml", "stages: [check]\nunit:\n  stage: check\n  script: make\n",
			"stage: check", "stage: chekc",
		},
		"prometheus": {
			"Set up monitoring with Prometheus", "prometheus.yml",
			"scrape_configs:\n  - job_name: api\n    scrape_interval: 15s\n", "15s", "often",
		},
		"systemd": {
			"Write a systemd unit for the API", "app.service",
			"[Unit]\nDescription=API\n[Service]\nExecStart=/usr/bin/api\n", "ExecStart", "ExecStrat",
		},
		"action-metadata": {
			"Create a composite action that builds", ".github/actions/setup/action.yml",
			"name: Build\ndescription: Builds\nruns:\n  using: composite\n  steps:\n    - run: make\n" +
				"      shell: bash\n", "      shell: bash\n", "",
		},
		"jenkinsfile": {"Create a Jenkinsfile", "Jenkinsfile",
			"pipeline {\n  agent any\n  stages {\n    stage('Test') {\n      steps {\n        sh 'make'\n      }\n" +
				"    }\n  }\n}\n", "  agent any\n", ""},
	} {
		t.Run(module, func(t *testing.T) {
			u := newUser(t, nil, file(c.path, strings.Replace(c.good, c.right, c.wrong, 1)), c.good)
			r := u.receipt(0, "--yes", c.prompt)
			// Only a provider, which is not here, knows a resource's arguments.
			if r.Verified == (module == "terraform") || r.Iterations != 2 ||
				strings.Join(r.Modules, "") != module || !u.lastRequest().Mentions(c.path+":") {
				t.Errorf("%+v\n%+v", r, r.Change)
			}
			u.has(c.path, c.good)
			u.says(0, args("rollback", r.TaskID))
			u.Sh(`test "$(ls -A)" = .git`)
		})
	}
}

// Whether these are verified depends on which validators are installed.
func TestEachShallowFormatIsWrittenByItsOwnModule(t *testing.T) {
	for module, c := range map[string]struct{ prompt, path, text string }{
		"cloudformation": {
			"Write a CloudFormation template for an S3 bucket", "template.yaml",
			"Resources:\n  Files:\n    Type: AWS::S3::Bucket\n",
		},
		"terragrunt":   {"Create a Terragrunt unit", "terragrunt.hcl", "inputs = {}\n"},
		"azure-devops": {"Set up Azure Pipelines", "azure-pipelines.yml", "steps:\n  - script: make\n"},
		"circleci":     {"Set up CircleCI", ".circleci/config.yml", "version: 2.1\n"},
		"bitbucket-pipelines": {
			"Set up Bitbucket Pipelines", "bitbucket-pipelines.yml",
			"pipelines:\n  default:\n    - step: {script: [make]}\n",
		},
		"dependabot": {"Set up Dependabot", ".github/dependabot.yml", "version: 2\nupdates: []\n"},
		"packer":     {"Create a Packer template", "build.pkr.hcl", "source \"null\" \"a\" {}\n"},
		"otel-collector": {
			"Configure the OpenTelemetry collector", "otel-collector.yaml",
			"receivers: {otlp: }\nexporters: {debug: }\nservice:\n" +
				"  pipelines: {traces: {receivers: [otlp], exporters: [debug]}}\n",
		},
		"shell":     {"Write a shell script that greets", "scripts/greet.sh", "#!/bin/sh\necho hello\n"},
		"kustomize": {"Create a kustomize base", "kustomization.yaml", "namePrefix: a-\nresources: []\n"},
	} {
		t.Run(module, func(t *testing.T) {
			u := newUser(t, nil, file(c.path, c.text))
			if r := u.receipt(0, "--yes", c.prompt); strings.Join(r.Modules, "") != module {
				t.Errorf("%+v\n%+v", r, r.Change)
			}
			u.has(c.path, c.text)
		})
	}
}
