package devops

import (
	"fmt"
	"path"
	"path/filepath"
	"strings"
	"unicode"

	"temper/internal/config"
	"temper/internal/devops/module"
	"temper/internal/task"
)

// A Policy says what may be written. It is asked when a file is proposed, and again before any is written.
type Policy struct {
	config.Policy
	// AnyPath leaves out the list of DevOps files, and nothing else.
	AnyPath bool
	// From is the folder that the user is in.
	From string
}

// devopsFiles are the patterns of what a model may write unasked.
func devopsFiles() []string {
	const folders = "helm,chart,charts,k8s,kubernetes,manifests,deploy,terraform,ansible,playbooks," +
		"roles,inventory,group_vars,host_vars,nginx,prometheus,alertmanager,systemd"
	const endings = "yml,yaml,json,tpl,txt,j2,conf,cfg,ini,types,helmignore"
	return []string{
		".github/{workflows,actions}/**/*.{yml,yaml}", ".gitlab/**/*.{yml,yaml}", "{vars,jenkins}/**/*.{groovy,txt}",
		"**/{" + folders + "}/**/*.{" + endings + "}", "**/inventory/hosts", "**/nginx/sites-*/*",
		"**/templates/{*.yaml,*.tpl,NOTES.txt}",
		"**/{.gitlab-ci.yml,Jenkinsfile,Jenkinsfile.*,Dockerfile,Dockerfile.*,.dockerignore,.helmignore}",
		"**/{nginx*.conf,Makefile,makefile,GNUmakefile,Chart.yaml}",
		"**/{docker-compose*,compose*,playbook*,site,inventory*,manifests,values*}.{yml,yaml}",
		"**/{prometheus*,alertmanager*,*rules}.{yml,yaml}",
		"**/{*deployment,*service,*ingress,*configmap,*statefulset,*cronjob,*hpa,kustomization}.{yml,yaml}",
		"**/*.{tf,tfvars,service,timer,socket,pkr.hcl,pkrvars.hcl,sh,bash}", "**/{terragrunt,root}.hcl",
		"{.circleci/config,.github/dependabot}.{yml,yaml}",
		"**/{action,azure-pipelines*,bitbucket-pipelines,otel*,template}.{yml,yaml}",
	}
}

// IsUnlinted reports whether a file's name shows it to be a DevOps file of a kind that no linter knows.
func IsUnlinted(name string) bool {
	return module.MatchAny([]string{
		"{.circleci,.buildkite,.tekton,.woodpecker,.concourse}/**/*.{yml,yaml}",
		"**/{buildspec,.drone,.travis,.woodpecker,cloudbuild,serverless,skaffold}.{yml,yaml}",
		"**/{.dockerignore,*.bicep}",
	}, ".", name)
}

// Check fails unless a file of this size may be written.
// A file that the linters know for config is a DevOps file, whatever its name.
func (p Policy) Check(name string, size int, m module.Module, isConfig bool) error {
	var why, try string
	switch fits := func(patterns []string) bool { return module.MatchAny(patterns, ".", name) }; {
	case !filepath.IsLocal(name) || name != path.Clean(name) ||
		name == "." || strings.ContainsFunc(name, func(r rune) bool { return unicode.IsControl(r) || r == '\\' }):
		why = "it is not a plain path within the project"
	case IsPrivate(name),
		module.MatchAny([]string{
			"**/{.git,.temper,.dojops,.doodoori}/**", "**/{.git,temper.toml,doodoori.toml,.doobee.json}",
		}, ".", strings.ToLower(name)):
		why = "it is state, a key, or a setting of git's or Temper's"
	case fits(p.Deny):
		why = "deny_paths has it"
	case m.Scope != nil && !module.MatchAny(m.Scope, p.From, name):
		why = "the module " + m.Name + " may write only " + strings.Join(m.Scope, ", ")
	case !p.AnyPath && !isConfig && !fits(devopsFiles()) && !fits(p.Allow):
		why, try = "it is not a DevOps file", "--allow-all-paths, or allow_paths under [policy]"
	case size > p.MaxBytes:
		why = fmt.Sprintf("it is larger than the limit of %d bytes", p.MaxBytes)
	default:
		return nil
	}
	return task.Invalid(fmt.Sprintf("%s may not be written: %s", task.Printable(name), why), try)
}
