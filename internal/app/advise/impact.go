package advise

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"temper/internal/app/ask"
	"temper/internal/app/scope"
	"temper/internal/devops"
	"temper/internal/devops/impact"
	"temper/internal/llm"
	"temper/internal/markdown"
	"temper/internal/task"
)

// MaxDiffMegabytes bounds a plan or a diff, and maxDigest what the model is shown of it.
const (
	MaxDiffMegabytes = 64
	maxDigest        = 60 << 10
)

// An AnalysisRequest has a plan or a diff, or a file as it is before and after, or both.
type AnalysisRequest struct {
	Diff   string `json:"diff"`
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	// NoModel asks only for what the code finds.
	NoModel bool `json:"-"`
}

// An Analysis is what the code counts in a change, and what a model makes of it. Its names in JSON are DojOps'.
type Analysis struct {
	Summary string `json:"summary"`
	impact.Impact
	// Floor is the risk that the code found, which the model may raise and cannot lower.
	Floor           impact.Risk `json:"riskFloor"`
	Cost            CostImpact  `json:"costImpact"`
	Security        []string    `json:"securityImpact"`
	Rollback        string      `json:"rollbackComplexity,omitempty"`
	Recommendations []string    `json:"recommendations"`
	Confidence      float64     `json:"confidence"`
	// ModelError says why there is only the count.
	ModelError string `json:"modelError,omitempty"`
}

// A CostImpact is a model's guess at what a change does to the bill.
type CostImpact struct {
	Direction string `json:"direction"`
	Details   string `json:"details"`
}

// AnalyzeDiff counts what a plan or a diff would do, and has the model explain that.
func AnalyzeDiff(ctx context.Context, p *scope.Project, r AnalysisRequest) (Analysis, error) {
	switch {
	case len(r.Diff)+len(r.Before)+len(r.After) > MaxDiffMegabytes<<20:
		return Analysis{}, task.Invalid(fmt.Sprintf("the diff is larger than the limit of %d MB", MaxDiffMegabytes), "")
	case strings.Contains(r.Diff+r.Before+r.After, "\x00"):
		return Analysis{}, task.Invalid("this is not text",
			"for a saved plan, terraform show -json FILE | temper analyze diff")
	}
	p.ReportNotices()
	found, err := assess(r)
	if err != nil {
		return Analysis{}, err
	}
	analysis := Analysis{
		Summary: found.Counts.String(), Cost: CostImpact{Direction: "unknown"}, Security: []string{},
		Recommendations: []string{},
	}
	switch counted := found.Format != impact.Unknown; {
	case !counted && r.NoModel:
		return Analysis{}, task.Invalid(
			"this is no Terraform plan, Kubernetes diff or unified diff, so nothing in it can be counted",
			"leave out --no-model")
	case counted && len(found.Changes) == 0 && found.Counts == (impact.Counts{}):
		analysis.Summary, analysis.Cost.Direction, analysis.Rollback, analysis.Confidence = "No resource changes.",
			"unchanged", "trivial", 1
	case !r.NoModel:
		explained, err := explainImpact(ctx, p, found)
		switch {
		case err == nil:
			analysis = explained
		case !counted || ctx.Err() != nil:
			return Analysis{}, err
		default:
			analysis.ModelError = p.Mask(task.Explain(err).Cause)
		}
	}
	analysis.applyCounts(found)
	for i, c := range analysis.Changes {
		analysis.Changes[i].Resource = p.Mask(c.Resource)
	}
	analysis.Factors = p.MaskAll(analysis.Factors)
	return analysis, nil
}

// assess counts the diff, or else the two versions, which show whole resources. Of both, the riskier count stands.
func assess(r AnalysisRequest) (impact.Impact, error) {
	found, err := impact.Assess(r.Diff)
	if err != nil || r.Before == r.After {
		return found, err
	}
	whole, err := devops.Update{Path: "the file", Before: r.Before, After: r.After}.Whole()
	if err != nil {
		return found, err
	}
	compared, err := impact.Assess(whole)
	if found.Format == impact.Unknown || strings.TrimSpace(r.Diff) == "" || compared.Risk.Rank() > found.Risk.Rank() {
		return compared, err
	}
	return found, err
}

func explainImpact(ctx context.Context, p *scope.Project, found impact.Impact) (Analysis, error) {
	digest := found.Digest(maxDigest, p.Masker())
	counted := "The program could count nothing in this."
	if found.Format != impact.Unknown {
		counted = fmt.Sprintf("The program counts %s, and rates the risk %s.\n%s", found.Counts, found.Risk,
			strings.Join(found.Factors, "\n"))
	}
	analysis, err := ask.Answer[Analysis](ctx, p, ask.Question{
		Brief: "impact", Material: counted + "\n\n" + markdown.Fence("", digest) + "\n", Schema: llm.Object(
			"summary", llm.Text,
			"changes", llm.List(llm.Object("resource", llm.Text, "action",
				llm.OneOf("create", "update", "replace", "delete", "no-op"))),
			"riskFactors", llm.Texts, "riskLevel", llm.OneOf("low", "medium", "high", "critical"),
			"costImpact", llm.Object("direction", llm.OneOf("increase", "decrease", "unchanged", "unknown"),
				"details", llm.Text),
			"securityImpact", llm.Texts, "rollbackComplexity", llm.OneOf(rollbacks()...), "recommendations", llm.Texts,
			"confidence", llm.Number),
	})
	analysis.Confidence = ask.Likelihood(analysis.Confidence)
	return analysis, err
}

func rollbacks() []string { return []string{"trivial", "simple", "moderate", "complex", "impossible"} }

// applyCounts puts what the code found in the place of whatever the model has said of the same.
func (an *Analysis) applyCounts(found impact.Impact) {
	if found.Format != impact.Unknown {
		an.Changes = found.Changes
	}
	an.Format, an.Counts, an.Floor, an.Factors = found.Format, found.Counts, found.Risk, task.Union(found.Factors,
		an.Factors)
	if an.Risk.Rank() < found.Risk.Rank() {
		an.Risk = found.Risk
	}
	least := map[impact.Risk]string{impact.Critical: "complex"}[found.Risk]
	if slices.Index(rollbacks(), an.Rollback) < slices.Index(rollbacks(), least) {
		an.Rollback = least
	}
}
