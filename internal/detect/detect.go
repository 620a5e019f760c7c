// Package detect finds a repository's checks: the tests of each of its projects, and the steps of its CI that only
// look at the code. It reads one tree, and runs nothing.
//
// No step is taken that publishes, deploys or uses a secret, however it is reached. Each step that is neither taken
// nor part of CI's own set-up is named, with the reason.
package detect

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/proc"
	"temper/internal/stack"
	"temper/internal/task"
)

// A check is a command that runs in a folder of the tree.
type check struct {
	command string
	task.DetectedCheck
}

// Checks returns a spec with the checks of the whole tree. Their commands are to be run in the folder of origin,
// whose Files must know all their paths.
func Checks(stacks stack.Stacks, origin stack.Project) task.VerifySpec {
	projects := findProjects(stacks, origin)
	var checks []check
	for _, p := range projects {
		if p.test != "" {
			checks = append(checks, check{p.test, p.describe(task.TestCheck, p.manifest)})
		}
	}
	sorter := newSorter(stacks, origin, projects, checks)
	for _, s := range slices.Concat(githubSteps(stacks, origin), gitlabSteps(origin), hookSteps(stacks, origin)) {
		sorter.sort(s)
	}
	checks = sorter.checks
	order := []task.CheckKind{task.BuildCheck, task.TestCheck, task.LintCheck}
	slices.SortStableFunc(checks, func(a, b check) int {
		return cmp.Compare(slices.Index(order, a.Kind), slices.Index(order, b.Kind))
	})
	spec := task.VerifySpec{Detection: task.Detection{
		Detected: map[string]task.DetectedCheck{}, NotRun: sorter.skipped, Tools: sorter.tools,
	}}
	for _, c := range checks {
		command := within(origin.Dir, c.Dir, c.command)
		if slices.Contains(spec.Checks, command) {
			continue
		}
		part := c.DetectedCheck
		part.Later = nil
		for i, later := range c.Later {
			c.Later[i] = within(origin.Dir, c.Dir, later)
			if _, known := spec.Detected[c.Later[i]]; !known {
				spec.Detected[c.Later[i]] = part
			}
		}
		spec.Checks, spec.Detected[command] = append(spec.Checks, command), c.DetectedCheck
	}
	return spec
}

// within returns a command that runs in dir, as it is to be started in another folder.
func within(from, dir, command string) string {
	way, err := filepath.Rel(from, dir)
	if err != nil || way == "." {
		return command
	}
	return "cd " + proc.Quote(way) + " && " + command
}

// Survey returns what a repository is made of, with its checks as they are run from its top.
func Survey(stacks stack.Stacks, top stack.Project) (stack.Survey, task.VerifySpec) {
	survey, spec := stacks.Survey(top.Files.Paths()), Checks(stacks, top)
	for _, command := range spec.Checks {
		project := top
		project.Dir = spec.Detected[command].Dir
		at := slices.IndexFunc(survey.Parts, func(part stack.Part) bool { return part.Dir == project.Dir })
		if at < 0 {
			at, survey.Parts = len(survey.Parts), append(survey.Parts, stack.Part{Dir: project.Dir})
			for _, step := range stacks.Install(project) {
				survey.Parts[at].Setup = append(survey.Parts[at].Setup, within(".", step.Dir, step.Script))
			}
		}
		own := strings.TrimPrefix(command, within(".", project.Dir, ""))
		survey.Parts[at].Checks = append(survey.Parts[at].Checks, own)
	}
	return survey, spec
}
