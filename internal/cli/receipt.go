package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"temper/internal/app/record"
	"temper/internal/task"
)

func receiptDocument(r record.Receipt) document {
	if r.Change != nil {
		return changeDocument(r)
	}
	d := document{title: r.TaskID + " " + r.Words(), colour: yellow}
	if r.Verified {
		d.colour = green
	} else if r.Status == task.Errored {
		d.colour = red
	}
	d.add("Goal", task.Headline(r.Prompt, 200))
	d.add("Why", r.Reason)
	if r.Verified {
		d.add("Proof", proofWords(r.Proof))
	}
	addChecks(&d, r.Evidence)
	d.add("Changed", task.Some(r.Files, 5))
	if r.Disposition != task.Discarded {
		d.add("Branch", r.Branch)
	}
	d.add("Pull request", r.PullRequest)
	d.add("Base", describeBase(r))
	d.add("Tree", short(r.Tree))
	worker := strings.TrimSpace(r.Agent + " " + r.Model)
	if r.RunReceipt != nil {
		worker = task.Count(len(r.Tasks)+len(r.Steps), "task")
		addSteps(&d, slices.Concat(r.Tasks, r.Steps))
	}
	d.add("Agent", fmt.Sprintf("%s, %s in %s", worker, task.Count(r.Iterations, "iteration"), task.Lasting(r.DurationMS)))
	if d.add("Part of", r.RunID); r.Review != nil && r.Review.Met {
		d.add("Review", "a fresh model finds the goal met")
	}
	d.add("Cost", costWords(r))
	for _, denial := range r.Denied {
		d.add("Denied", denial.String())
	}
	d.add("Note", r.Notes...)
	d.add("Next", nextStep(r))
	if r.ReadOnly {
		d.quote("Answer", "", r.Output)
	}
	addFindings(&d, r.Evidence)
	return d
}

// addSteps sums a run up, with a row for each of its tasks.
func addSteps(d *document, steps []record.Receipt) {
	d.table = [][]string{{"TASK", "ID", "STATUS", "LANDED", "ITERATIONS", "COST", "TIME", "WHY"}}
	for _, s := range steps {
		d.table = append(d.table, []string{
			task.Headline(s.Name, 40), s.TaskID, s.Words(), map[bool]string{true: "yes", false: "no"}[s.Landed],
			strconv.Itoa(s.Iterations), s.Cost().Short(), task.Lasting(s.DurationMS), task.Headline(s.Reason, 60),
		})
		if s.ReadOnly {
			d.quote(task.Headline(s.Name, 80), "", s.Output)
		}
	}
}

func proofWords(proof task.Proof) string { return string(proof) + ": " + proof.Words() }

func addChecks(d *document, e record.Evidence) {
	for _, check := range e.Checks {
		d.add("Check", task.Headline(check.Command, 80)+": "+check.Words())
	}
	for _, check := range e.Checks {
		d.add("Failed before", task.Some(check.FailedOnBase, 3))
	}
}

func addFindings(d *document, e record.Evidence) {
	d.quote("Findings", "", e.Findings)
	d.quote("Changes to tests", "diff", e.TestDiff)
}

func describeBase(r record.Receipt) string {
	if r.Base == "" {
		return "tree " + short(r.BaseTree) + ", with no commit"
	}
	return short(r.Base)
}

func costWords(r record.Receipt) string {
	if r.CostBasis == "unreported" {
		return "not reported by the agent"
	}
	words := task.Dollars(r.CostUSD)
	if r.CostBasis == "estimate" {
		words += " (an estimate at API prices)"
	}
	if r.BudgetUSD > 0 {
		words += " of " + task.Dollars(r.BudgetUSD)
	}
	if tokens := r.InputTokens + r.CacheReadTokens + r.CacheWriteTokens; tokens > 0 {
		words += fmt.Sprintf(", %d tokens in and %d out", tokens, r.OutputTokens)
	}
	return words + ", paid by " + r.PaidBy
}

func nextStep(r record.Receipt) string {
	id := r.TaskID
	switch {
	case r.Disposition != "":
		return ""
	case r.Status.Held():
		return "temper logs -f " + id
	case r.Status == task.NeedsReview:
		return fmt.Sprintf("temper diff %[1]s, then temper approve %[1]s or temper discard %[1]s", id)
	case r.Status == task.Blocked:
		return "temper tell " + id + ` "your answer"`
	case !r.Status.Done() || r.Error != "":
		return cmp.Or(r.Try, "temper resume "+id)
	case !r.Changed || r.PullRequest != "":
		return ""
	case r.InPlace:
		return "the change is in your files; temper discard " + id + " undoes it"
	default:
		return "temper merge " + id
	}
}

func listDocument(receipts []record.Receipt) document {
	d := document{table: [][]string{{"ID", "STATUS", "ITERATIONS", "COST", "STARTED", "GOAL"}}}
	for _, r := range receipts {
		goal, iterations := task.Headline(r.Prompt, 50), strconv.Itoa(r.Iterations)
		if r.RunID != "" {
			goal = "└ " + task.Headline(r.Name, 48)
		} else if r.RunReceipt != nil {
			iterations = string(r.Kind)
		}
		d.table = append(d.table, []string{r.TaskID, r.Words(), iterations, r.Cost().Short(), r.Timestamp.Local().Format("2006-01-02 15:04"), goal})
	}
	return d.orElse("No tasks.")
}

func short(id string) string { return id[:min(len(id), 12)] }
