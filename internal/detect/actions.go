package detect

import (
	"cmp"
	"path"
	"strings"

	"temper/internal/stack"
)

type compositeAction struct {
	Inputs map[string]struct{ Default string }
	Runs   struct{ Steps []workflowStep }
}

// withOwnActions returns steps with those of the repository's own composite actions in the place of their uses.
func withOwnActions(origin stack.Project, steps []workflowStep, depth int) (all []workflowStep) {
	const mostNested = 3
	for _, outer := range steps {
		var action compositeAction
		if strings.HasPrefix(outer.Uses, "./") && depth < mostNested {
			read := func(name string) string { return origin.Files.Read(path.Join(outer.Uses, name)) }
			decode(cmp.Or(read("action.yml"), read("action.yaml")), &action)
		}
		if len(action.Runs.Steps) == 0 {
			all = append(all, outer)
		}
		all = append(all, withOwnActions(origin, action.stepsFor(outer), depth+1)...)
	}
	return all
}

// stepsFor returns the action's steps with the inputs, the variables and the conditions of the step that uses it.
func (a compositeAction) stepsFor(outer workflowStep) (steps []workflowStep) {
	fill := func(text string) string {
		return expression().ReplaceAllStringFunc(text, func(whole string) string {
			name, isInput := strings.CutPrefix(expression().FindStringSubmatch(whole)[1], "inputs.")
			if !isInput || strings.ContainsAny(name, " |&=") {
				return whole
			}
			return cmp.Or(outer.With[name], a.Inputs[name].Default)
		})
	}
	for _, s := range a.Runs.Steps {
		s.Run, s.Dir, s.Env, s.With = fill(s.Run), fill(s.Dir), outer.Env.with(s.Env), s.With.with(nil)
		for _, values := range []variables{s.Env, s.With} {
			for name, value := range values {
				values[name] = fill(value)
			}
		}
		s.MayFail = cmp.Or(outer.MayFail, s.MayFail)
		if isElsewhere(outer.If) {
			s.If = outer.If
		}
		steps = append(steps, s)
	}
	return steps
}
