package source

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"temper/internal/task"
)

// The titles of the sections that mean something to Temper, as a prompt has them.
const (
	objective    = "Objective"
	requirements = "Requirements"
	constraints  = "Constraints"
	criteria     = "Completion Criteria"
	checks       = "Checks"
	model        = "Model"
	iterations   = "Max Iterations"
	promise      = "Completion Promise"
	budget       = "Budget"
	priority     = "Priority"
	dependsOn    = "Depends On"
	workers      = "Max Parallel Workers"
	settings     = "Global Settings"
	tasks        = "Tasks"
)

// fieldNames maps each key that a spec may use, as a heading or before a colon, to its title.
var fieldNames = sync.OnceValue(func() map[string]string {
	return map[string]string{
		"objective": objective, "description": objective, "requirements": requirements, "constraints": constraints,
		"completion_criteria": criteria, "checks": checks, "model": model, "default_model": model,
		"max_iterations":     iterations,
		"completion_promise": promise, "budget": budget, "budget_usd": budget, "max_total_usd": budget,
		"priority":   priority,
		"depends_on": dependsOn, "dependencies": dependsOn, "max_parallel_workers": workers,
		"global_settings": settings, "tasks": tasks,
	}
})

func keyOf(title string) string {
	return strings.NewReplacer(" ", "_", "-", "_").Replace(strings.ToLower(strings.Trim(title, "*`: ")))
}

// field returns the known title that this one means, or "".
func field(title string) string { return fieldNames()[keyOf(title)] }

// misspelt returns an error if the title is not known, but is a slip away from one that is.
func misspelt(title string) error {
	key, known := keyOf(title), slices.Collect(maps.Keys(fieldNames()))
	if nearest := task.Nearest(key, slices.Values(known)); key != nearest && task.IsSlip(key, nearest) {
		return unknownKey(key, known)
	}
	return nil
}

// set gives the item one field's value, and returns the value as a prompt has it.
func (item *Item) set(title, value string) (_ string, err error) {
	switch plain := scalar(value); title {
	case requirements, constraints, criteria, checks:
		l := parseList(value)
		switch title {
		case requirements:
			item.Requirements = slices.Concat(item.Requirements, l.entries())
		case checks:
			item.Checks = slices.Concat(item.Checks, l.commands())
		}
		value = l.plain
	case model:
		item.Model, value = task.ModelName(plain), task.ModelName(plain)
		if strings.Contains(item.Model, " ") {
			err = fmt.Errorf("%q is not a model's name", plain)
		}
	case iterations:
		item.MaxIterations, err = parseCount(plain, 1)
		value = strconv.Itoa(item.MaxIterations)
	case budget:
		item.BudgetUSD, err = parseAmount(scalar(plain[strings.IndexByte(plain, ':')+1:]))
		value = task.Dollars(item.BudgetUSD)
	case promise:
		item.Promise, err = parsePromise(plain)
		value = item.Promise.Marker()
	case priority:
		item.Priority, err = parseCount(plain, math.MinInt)
		if err != nil {
			err = errors.New("a priority is a whole number")
		}
	case dependsOn:
		for _, entry := range parseList(value).entries() {
			for name := range strings.SplitSeq(strings.Trim(scalar(entry), "[]"), ",") {
				name = scalar(name)
				if !slices.Contains([]string{"", "none", "-"}, strings.ToLower(name)) {
					item.Needs = append(item.Needs, name)
				}
			}
		}
	}
	return value, err
}
