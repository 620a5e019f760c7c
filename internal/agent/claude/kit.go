package claude

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"temper/internal/agent"
	"temper/internal/agent/skills"
)

// pluginName is what Claude Code puts before the names of the project's skills and subagents.
const pluginName = "project"

// A kit is the skills, commands and subagents that come along.
type kit struct {
	// users and projects go by the name of their folder.
	users, projects map[string]*skills.Set
	// readable are the folders of the user's skills.
	readable                       []string
	hasSkills, hasAgents, inPlugin bool
}

// findKit finds the user's, in their folder home, and the project's.
func (a *Agent) findKit(home string, own settings) {
	k, users, project := &a.kit, os.DirFS(home), a.Own.Files
	k.users = map[string]*skills.Set{
		"skills":   skills.Linked(filepath.Join(home, "skills")),
		"commands": skills.Documents(users, "commands"), "agents": skills.Documents(users, "agents"),
	}
	k.projects = map[string]*skills.Set{
		"skills":   skills.Copied(project, a.Own.In(".claude/skills")...),
		"commands": skills.Documents(project, a.Own.In(".claude/commands")...),
		"agents":   skills.Documents(project, a.Own.In(".claude/agents")...),
	}
	if links := k.users["skills"].Links; len(links) > 0 {
		// A skill may also name its files by their usual path.
		k.readable = append([]string{filepath.Join(home, "skills")}, slices.Sorted(maps.Values(links))...)
		a.Needs.Read = append(a.Needs.Read, k.readable[0])
	}
	k.hasSkills = a.Bring(k.users["skills"], k.users["commands"], k.projects["skills"], k.projects["commands"])
	k.hasAgents = a.Bring(k.users["agents"], k.projects["agents"])
	for _, set := range k.projects {
		k.inPlugin = k.inPlugin || len(set.Names) > 0
	}

	maps.DeleteFunc(own.EnabledPlugins, func(_ string, enabled bool) bool { return !enabled })
	plugins := slices.Sorted(maps.Keys(own.EnabledPlugins))
	if a.Confined() {
		a.LeaveOut("plugin", plugins, ", as a sandbox has no plugins")
	} else if len(plugins) > 0 {
		k.hasSkills, k.hasAgents = true, true
		k.readable = append(k.readable, filepath.Join(home, "plugins"))
		a.LeaveOut("plugin", plugins, ", but for skills, subagents and hooks")
	}
}

// tools are those that the kit is used with.
func (k *kit) tools() (tools []string) {
	if k.hasSkills {
		tools = append(tools, "Skill")
	}
	if k.hasAgents {
		tools = append(tools, "Agent")
	}
	return tools
}

// rules allow the kit's tools, and reading its files.
func (k *kit) rules(plugin string) []string {
	rules := k.tools()
	for _, dir := range append([]string{plugin}, k.readable...) {
		if dir != "" {
			rules = append(rules, agent.Rule("Read", "/"+dir+"/**"))
		}
	}
	return rules
}

// layOutKit puts the user's part where a sandboxed Claude Code looks for it, and makes a plugin of the project's.
// It returns that plugin's folder, if there is one, which the caller removes.
func (a *Agent) layOutKit(shell agent.Shell) (plugin string, err error) {
	if box := agent.SandboxOf(shell); box != nil {
		for folder, set := range a.kit.users {
			err = errors.Join(err, skills.Put(box.Own(), folder, set))
		}
	}
	if err != nil || !a.kit.inPlugin {
		return "", err
	}
	dir, err := a.KitFolder(shell)
	if err != nil {
		return "", err
	}
	manifest := &skills.Set{Files: map[string]string{".claude-plugin/plugin.json": `{"name":"` + pluginName + `"}`}}
	err = skills.Put(dir, pluginName, manifest)
	for folder, set := range a.kit.projects {
		err = errors.Join(err, skills.Put(dir, pluginName+"/"+folder, set))
	}
	return filepath.Join(dir, pluginName), err
}
