package config

import (
	"cmp"
	"path/filepath"
	"strings"

	"temper/internal/proc"
)

// The files that people bring from other tools.
const (
	doodooriFile = "doodoori.toml"
	dojopsFile   = ".dojops/config.json"
	doobeeFile   = ".doobee.json"
)

// InstructionFiles returns the names of the files of standing guidance that reach the agent.
func InstructionFiles() []string { return []string{"CLAUDE.md", "AGENTS.md", "doodoori.md"} }

// variables has, for each setting that the environment can give, its variables: Temper's own, and then DojOps'.
func variables() map[string][]string {
	return map[string][]string{
		"provider.name":        {"TEMPER_PROVIDER", "DOJOPS_PROVIDER"},
		"provider.model":       {"TEMPER_PROVIDER_MODEL", "DOJOPS_MODEL"},
		"provider.temperature": {"TEMPER_TEMPERATURE", "DOJOPS_TEMPERATURE"},
	}
}

// ScanPolicies returns where a project may keep its scan policy, the strongest first.
func ScanPolicies() []string { return []string{".temper/scan-policy.yaml", ".dojops/scan-policy.yaml"} }

// otherToolFolders returns where other tools keep one kind of thing, from a home or a project's top.
func otherToolFolders(top, kind string) (folders []string) {
	for _, name := range map[string][]string{
		"templates": {".doodoori/templates"}, "agents": {".dojops/agents", ".temper/agents"},
		"modules": {".dojops/plugins", ".dojops/tools", ".dojops/modules"},
	}[kind] {
		folders = append(folders, filepath.Join(top, name))
	}
	return folders
}

// UserFolders returns the user's folders for one kind of thing, such as templates, the strongest last.
func (p Paths) UserFolders(kind string) []string {
	if !filepath.IsAbs(p.home) {
		return []string{filepath.Join(p.Config, kind)}
	}
	return append(otherToolFolders(p.home, kind), filepath.Join(p.home, ".config", "doodoori", kind),
		filepath.Join(p.Config, kind))
}

// ProjectFolders is UserFolders for the project in root.
func ProjectFolders(root, kind string) []string {
	return append(otherToolFolders(root, kind), filepath.Join(root, ".temper", kind))
}

// ProjectNotes is the file in which DojOps keeps what it knows of a project.
const ProjectNotes = "DOJOPS.md"

// ModulePolicy is where a project may list the custom modules that it allows and blocks.
const ModulePolicy = ".dojops/policy.yaml"

// Variable returns the value of one of Temper's variables, such as HUB_URL, or else of DojOps' for the same.
func Variable(env proc.Env, name string) string {
	return cmp.Or(env["TEMPER_"+name], env["DOJOPS_"+name])
}

// WithLegacyNames returns Temper's variables for a hook, each also under Doodoori's name for it.
func WithLegacyNames(own proc.Env) proc.Env {
	twins := proc.Env{}
	for name, value := range own {
		twins["DOODOORI_"+strings.TrimPrefix(name, "TEMPER_")] = value
	}
	return own.With(twins)
}

// unusedKeys are the keys of doodoori.toml that are accepted, and named as having no effect.
func unusedKeys() []string { return []string{"parallel.isolate_workspaces"} }

// doobeeKeys returns the keys of .doobee.json, each with the setting that it gives.
func doobeeKeys() map[string]string {
	return map[string]string{
		"commands.setup": "workspace.setup", "commands.verify": "verify.checks",
		"maxRetries": "max_iterations", "timeout": "agent.iteration_timeout",
		"model": "default_model", "promptContext": "agent.instructions",
		"commands.start": "services.start", "commands.stop": "services.stop", "ports": "services.ports",
		"baseBranch": "github.base_branch", "commands.fix": "verify.fix",
	}
}
