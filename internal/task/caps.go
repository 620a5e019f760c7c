package task

import (
	"cmp"
	"time"
)

// Caps are limits that replace a task's own where they are not zero.
type Caps struct {
	BudgetUSD     float64
	MaxIterations int
	Timeout       time.Duration
}

// ApplyTo replaces the limits.
func (c Caps) ApplyTo(limits *Limits) {
	limits.Iterations, limits.Timeout = cmp.Or(c.MaxIterations, limits.Iterations), cmp.Or(c.Timeout, limits.Timeout)
	if c.BudgetUSD != 0 {
		limits.BudgetUSD, limits.BudgetSet = c.BudgetUSD, true
	}
}
