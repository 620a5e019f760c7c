package advise

import (
	"context"

	"temper/internal/app/record"
	"temper/internal/app/scope"
	"temper/internal/scan"
	"temper/internal/task"
)

// FixFinding has the model mend one finding, however slight. The change awaits approval.
func FixFinding(ctx context.Context, p *scope.Project, f scan.Finding, budgetUSD float64) (record.Receipt, error) {
	f.Severity = scan.High // Severity only decides which findings are taken on.
	result, _, err := fixFindings(ctx, p, asRemarks([]scan.Finding{f}), FixOptions{BudgetUSD: budgetUSD, DryRun: true})
	switch {
	case result.Change != nil:
		return *result.Change, err
	case err != nil:
		return record.Receipt{}, err
	}
	return record.Receipt{}, task.Invalid("a model cannot fix "+f.File+": "+result.Skipped[0].Reason, "")
}
