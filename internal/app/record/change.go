package record

import (
	"context"
	"maps"
	"slices"

	"temper/internal/app/catalog"
	"temper/internal/devops"
	"temper/internal/devops/impact"
	"temper/internal/devops/module"
	"temper/internal/task"
)

// A Change is what the receipt of config files has beyond a task's.
type Change struct {
	Provider string   `json:"provider"`
	Modules  []string `json:"modules"`
	Risk     string   `json:"risk"`
	// RiskReasons say why it is high.
	RiskReasons []string `json:"risk_reasons,omitempty"`
	Removes     []string `json:"removes,omitempty"`
	// Digest is what an approval is for.
	Digest string            `json:"digest"`
	Diff   string            `json:"diff"`
	Pins   map[string]string `json:"context"`

	Proposed devops.Files `json:"-"`
	// Wording has the goals of a plan's tasks.
	Wording []string `json:"-"`
}

// Change returns what a task for config files proposes.
func (f Found) Change(ctx context.Context) (Change, error) {
	u, spec := f.Scope, f.Spec.Config
	c := Change{Provider: f.Spec.Agent.Provider, Pins: map[string]string{}, Wording: slices.Clone(spec.Wording)}
	maps.Copy(c.Pins, spec.Pins)
	steps, err := f.Steps(ctx)
	if err != nil {
		return c, err
	}
	base, err := devops.Load(ctx, u.Store, f.Origin.Base)
	if err != nil {
		return c, err
	}
	c.Proposed, err = devops.Load(ctx, u.Store, f.Work)
	if err != nil {
		return c, err
	}
	c.Proposed = c.Proposed.Since(base)
	updates, err := c.Proposed.Updates(ctx, u.Store, base)
	for _, step := range steps {
		c.Wording = append(c.Wording, step.Spec.Goal)
	}
	// A module that cannot be read counts as one that is not known, which is a medium risk.
	lib, _ := catalog.ModuleLibrary(u)
	var modules []module.Module
	for _, name := range c.Proposed.Paths() {
		c.Modules, modules = task.Union(c.Modules, []string{c.Proposed[name].Module}), append(modules,
			lib.ByName[c.Proposed[name].Module])
	}
	var words []string
	if spec.Planned {
		words = append([]string{f.Spec.Goal}, c.Wording...)
	}
	c.Risk, c.RiskReasons = devops.Risk(updates, impact.Hazards(updates), modules, words)
	c.Removes, c.Diff, c.Digest = devops.Removed(updates), devops.Diff(updates, u.Masker()), devops.Digest(f.Spec.Goal,
		c.Wording, c.Proposed)
	return c, err
}
