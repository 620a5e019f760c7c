package task

import (
	"errors"
	"slices"
	"strings"
)

// An Effort is how hard a model is to think. The empty one leaves that to the agent or the model.
type Effort string

// The efforts.
const (
	EffortLow    Effort = "low"
	EffortMedium Effort = "medium"
	EffortHigh   Effort = "high"
	EffortXHigh  Effort = "xhigh"
	EffortMax    Effort = "max"
)

// Efforts returns them all, the lowest first.
func Efforts() []Effort { return []Effort{EffortLow, EffortMedium, EffortHigh, EffortXHigh, EffortMax} }

// Set reads an effort from a flag.
func (e *Effort) Set(text string) error {
	*e = Effort(strings.ToLower(text))
	if !slices.Contains(Efforts(), *e) {
		return errors.New("it must be low, medium, high, xhigh or max")
	}
	return nil
}

// Among returns the highest of a model's efforts that is not above this one, or else its lowest.
// They are given lowest first. With none, or for no effort, it returns none.
func (e Effort) Among(offered []Effort) Effort {
	if e == "" || len(offered) == 0 {
		return ""
	}
	nearest := offered[0]
	for _, one := range offered {
		if slices.Index(Efforts(), one) <= slices.Index(Efforts(), e) {
			nearest = one
		}
	}
	return nearest
}
