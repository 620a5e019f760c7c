package view

import (
	"fmt"

	"temper/internal/app/record"
	"temper/internal/cli/layout"
	"temper/internal/task"
)

// Change lays out the receipt of a change to config files.
func Change(r record.Receipt) layout.Document {
	d := headline(r)
	switch {
	case r.Status == task.AwaitingApproval:
		d.Title, r.Reason = r.TaskID+" awaits approval, and nothing is written", ""
		if why := r.Reservation(); why != "" {
			r.Reason = "not verified: " + why
		}
		if r.Disposition != "" {
			d.Title += "; " + string(r.Disposition)
		}
	case !r.Status.Done():
		d.Title += ", and nothing is written"
	}
	d.Add("Goal", task.Headline(r.Prompt, 200))
	d.Add("Why", r.Reason)
	d.Add("Files", r.Files...)
	d.Add("Removes", r.Removes...)
	for _, check := range r.Checks {
		result := "failed"
		if check.Passed {
			result = "passed"
		}
		d.Add("Check", check.Command+": "+result)
	}
	if r.Changed {
		d.Add("Risk", append([]string{r.Risk}, r.RiskReasons...)...)
		d.Add("Digest", r.Digest)
	}
	d.Add("Model", fmt.Sprintf("%s (%s), %s in %s", r.Provider, r.Model, task.Count(r.Iterations, "round"),
		task.Lasting(r.DurationMS)))
	d.Add("Cost", costWords(r))
	d.Add("Note", r.Notes...)
	switch id := r.TaskID; {
	case r.Disposition == task.Applied:
		d.Add("Undo", "temper rollback "+id)
	case r.Status == task.AwaitingApproval && (r.Risk == "HIGH" || len(r.Warnings) > 0):
		d.Add("Next", "temper apply "+id+" --approve "+layout.ShortID(r.Digest))
	case r.Status == task.AwaitingApproval:
		d.Add("Next", "temper apply "+id+" --yes")
	case r.Status == task.Errored && r.Try != "":
		d.Add("Next", r.Try)
	case !r.Status.Done():
		d.Add("Next", "temper apply --resume "+id)
	}
	if r.RunReceipt != nil {
		addSteps(&d, r.Tasks)
	}
	d.Quote("Findings", "", r.Findings)
	d.Quote("The change", "diff", r.Diff)
	return d
}
