// Package view lays out the results that several packages of commands show: receipts, config changes and scans.
package view

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"temper/internal/app/record"
	"temper/internal/cli/layout"
	"temper/internal/style"
	"temper/internal/task"
)

// ReceiptInFull is Receipt with the agent's last message.
func ReceiptInFull(r record.Receipt) layout.Document {
	doc := Receipt(r)
	if !r.ReadOnly {
		doc.Quote("The agent's last message", "", r.Output)
	}
	return doc
}

// Receipt lays out a task's receipt.
func Receipt(r record.Receipt) layout.Document {
	if r.Change != nil {
		return Change(r)
	}
	d := headline(r)
	d.Add("Goal", task.Headline(r.Prompt, 200))
	d.Add("Why", r.Reason)
	if r.Verified {
		d.Add("Proof", ProofWords(r.Proof))
	}
	AddChecks(&d, r.Evidence)
	d.Add("Changed", task.Some(r.Files, 5))
	if r.Disposition != task.Discarded {
		d.Add("Branch", r.Branch)
	}
	d.Add("Merged into", r.MergedInto)
	d.Add("Pull request", r.PullRequest)
	d.Add("Base", describeBase(r))
	d.Add("Tree", layout.ShortID(cmp.Or(r.MergedTree, r.Tree)))
	worker := strings.TrimSpace(r.Agent + " " + r.Model)
	if r.RunReceipt != nil {
		worker = task.Count(len(r.Tasks)+len(r.Steps), "task")
		addSteps(&d, slices.Concat(r.Tasks, r.Steps))
	}
	d.Add("Agent", fmt.Sprintf("%s, %s in %s", worker, task.Count(r.Iterations, "iteration"),
		task.Lasting(r.DurationMS)))
	d.Add("Part of", r.RunID)
	if r.Review != nil && r.Review.Met {
		d.Add("Review", "a fresh model finds the goal met")
	}
	d.Add("Cost", costWords(r))
	for _, denial := range r.Denied {
		d.Add("Denied", denial.String())
	}
	d.Add("Note", r.Notes...)
	d.Add("Next", NextStep(r))
	if r.ReadOnly {
		d.Quote("Answer", "", r.Output)
	}
	AddFindings(&d, r.Evidence)
	return d
}

// addSteps sums a run up, with a row for each of its tasks.
func addSteps(d *layout.Document, steps []record.Receipt) {
	d.Table = [][]string{{"TASK", "ID", "STATUS", "LANDED", "ITERATIONS", "COST", "TIME", "WHY"}}
	for _, s := range steps {
		landed := "no"
		if s.Landed {
			landed = "yes"
		}
		d.AddRow(
			task.Headline(s.Name, 40), s.TaskID, s.Words(), landed,
			strconv.Itoa(s.Iterations), s.Cost().Short(), task.Lasting(s.DurationMS), task.Headline(s.Reason, 60),
		)
		if s.ReadOnly {
			d.Quote(task.Headline(s.Name, 80), "", s.Output)
		}
	}
}

// ProofWords names a proof, and says what it shows.
func ProofWords(proof task.Proof) string { return string(proof) + ": " + proof.Words() }

// AddChecks adds a field for the result of each check, and of the exam.
func AddChecks(d *layout.Document, e record.Evidence) {
	for _, check := range e.Checks {
		d.Add("Check", task.Headline(check.Command, 80)+": "+check.Words())
	}
	for _, check := range e.Checks {
		d.Add("Failed before", task.Some(check.FailedOnBase, 3))
	}
	if e.Mutants != nil {
		d.Add("Mutants", e.Mutants.String())
	}
	if e.Exam != nil {
		d.Add("Exam", e.Exam.String())
		d.Add("Met", e.Exam.Met...)
	}
}

// AddFindings adds the judge's findings, and the changes to tests.
func AddFindings(d *layout.Document, e record.Evidence) {
	d.Quote("Findings", "", e.Findings)
	if e.Exam != nil {
		d.Quote("The exam's failing tests, which may be wrong", "", e.Exam.Source)
		d.Quote("How they failed", "", e.Exam.Output)
	}
	d.Quote("Changes to tests", "diff", e.TestDiff)
}

func describeBase(r record.Receipt) string {
	if r.Base == "" {
		return "tree " + layout.ShortID(r.BaseTree) + ", with no commit"
	}
	return layout.ShortID(r.Base)
}

func costWords(r record.Receipt) string {
	cost := task.Cost{USD: r.CostUSD, Basis: r.CostBasis, BudgetUSD: r.BudgetUSD}
	words := cost.Words()
	if !cost.Known() {
		return words
	}
	if r.TokensIn() > 0 {
		words += fmt.Sprintf(", %d tokens in and %d out", r.TokensIn(), r.OutputTokens)
	}
	return words + ", paid by " + r.PaidBy
}

// headline returns a document whose title says how a task stands, in the colour that every view gives that.
func headline(r record.Receipt) layout.Document {
	return layout.Document{Title: r.TaskID + " " + r.Words(), Style: style.Bold | style.OfTone(r.Standing().Tone())}
}

// NextStep says what the user can do next with a task, if anything.
func NextStep(r record.Receipt) string {
	id := r.TaskID
	switch {
	case r.Disposition != "":
		return ""
	case r.Status.Held():
		return "temper logs -f " + id
	case r.Behind:
		return "temper update " + id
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

// Merged says where a task's work has gone, after its id.
func Merged(r record.Receipt) string {
	if r.Branch == "" {
		return "is in your files"
	}
	words := "merged: " + r.Branch + " into " + cmp.Or(r.MergedInto, "HEAD")
	if r.MergedTree != r.Tree && r.MergedTree != "" && r.Verified {
		words += ", and verified there"
	} else if r.MergedTree != "" && r.Status == task.Completed && !r.Verified {
		words += "; not verified: " + r.Reason
	}
	return words
}

// List lays out tasks as a table.
func List(receipts []record.Receipt) layout.Document {
	d := layout.Table("ID", "STATUS", "ITERATIONS", "COST", "STARTED", "GOAL")
	for _, r := range receipts {
		goal, iterations := task.Headline(r.Prompt, 50), strconv.Itoa(r.Iterations)
		if r.RunID != "" {
			goal = "└ " + task.Headline(r.Name, 48)
		} else if r.RunReceipt != nil {
			iterations = string(r.Kind)
		}
		d.AddRow(r.TaskID, r.Words(), iterations, r.Cost().Short(),
			r.Timestamp.Local().Format("2006-01-02 15:04"), goal)
	}
	return d.OrElse("No tasks.")
}

// Told says what becomes of guidance.
func Told(r record.Receipt) layout.Document {
	d := layout.Document{Title: r.TaskID + " has been told", Style: style.Bold}
	d.Add("Note", r.Notes[max(len(r.Notes)-1, 0):]...)
	if r.Status.Held() {
		d.Add("Follow", NextStep(r))
	}
	return d
}

// Diff lays out a task's change.
func Diff(diff record.Diff) layout.Document {
	return layout.Document{Raw: layout.Block{Language: "diff", Body: diff.Patch}}
}
