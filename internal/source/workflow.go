package source

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/textfile"
)

// Limits of a workflow.
const (
	maxWorkflowMB = 32
	maxSteps      = 100_000
)

// workflowWorkers is the number of a workflow's steps that run at once, unless it says.
const workflowWorkers = 4

// ReadWorkflow reads a workflow from a file, with the specs that it names.
func ReadWorkflow(file string) (Plan, error) {
	text, err := textfile.Read(file, maxWorkflowMB)
	if err != nil {
		return Plan{}, err
	}
	root, err := parseYAML(file, text)
	if err != nil {
		return Plan{}, err
	}
	plan, defaults := Plan{Workers: workflowWorkers}, Item{}
	var steps []node
	err = root.mapping(keys{
		"name": textInto(&plan.Name), "description": textInto(new(string)),
		"global": func(n node) error {
			return n.mapping(keys{
				"default_model": modelInto(&defaults.Model), "max_parallel_workers": countInto(&plan.Workers),
				"budget_usd":         parsed(&plan.BudgetUSD, parseAmount),
				"completion_promise": parsed(&defaults.Promise, parsePromise),
			})
		},
		"steps": each(func(n node) error {
			steps = append(steps, n)
			return nil
		}),
	})
	switch {
	case err != nil:
		return Plan{}, err
	case plan.Name == "" || len(steps) == 0:
		return Plan{}, root.fault(errors.New("a workflow needs a name and at least one step"))
	case len(steps) > maxSteps:
		return Plan{}, root.fault(fmt.Errorf("a workflow may have at most %d steps", maxSteps))
	}
	for _, step := range steps {
		if err := plan.readStep(step, defaults); err != nil {
			return Plan{}, err
		}
	}
	return plan, nil
}

func (p *Plan) readStep(n node, defaults Item) error {
	var item Item
	var spec Spec
	err := n.mapping(keys{
		"name": textInto(&item.Name), "prompt": textInto(&item.Goal), "model": modelInto(&item.Model),
		"agent": textInto(&item.Agent), "agent_command": textInto(&item.Command),
		"checks": listInto(&item.Checks), "depends_on": listInto(&item.Needs),
		"max_iterations": countInto(&item.MaxIterations), "budget_usd": parsed(&item.BudgetUSD, parseAmount),
		"parallel_group": parsed(&item.Group, func(text string) (*int, error) {
			group, err := parseCount(text, 0)
			return &group, err
		}),
		"spec": parsed(new(string), func(file string) (_ string, err error) {
			spec, err = ReadSpec(resolvePath(n.file, file))
			return file, err
		}),
	})
	item.Where = n.position().String()
	if err != nil {
		return err
	}
	if item.Name == "" {
		return n.fault(errors.New("this step has no name"))
	}
	from := spec.Whole
	item.Goal = paragraphs(item.Goal, from.Goal)
	if item.Goal == "" {
		item.Goal, p.Warnings = item.Name, append(p.Warnings,
			item.Where+": "+item.Name+" has neither prompt nor spec, so its name is its goal")
	}
	item.Agent, item.Requirements, item.Checks = strings.ToLower(item.Agent), from.Requirements, slices.Concat(
		item.Checks, from.Checks)
	item.Model, item.Promise = cmp.Or(item.Model, from.Model, defaults.Model), cmp.Or(from.Promise, defaults.Promise)
	item.MaxIterations, item.BudgetUSD = cmp.Or(item.MaxIterations, from.MaxIterations), cmp.Or(item.BudgetUSD,
		from.BudgetUSD)
	p.Items, p.Warnings = append(p.Items, item), append(p.Warnings, spec.Warnings...)
	return nil
}

// resolvePath finds a file that a workflow names: next to the workflow, or else from the current folder.
func resolvePath(workflow, name string) string {
	near := filepath.Join(filepath.Dir(workflow), name)
	if _, err := os.Stat(near); err == nil && !filepath.IsAbs(name) {
		return near
	}
	return name
}
