package record

import (
	"fmt"
	"slices"
	"strings"

	"temper/internal/markdown"
	"temper/internal/task"
)

// Markdown returns the receipt for a pull request.
// No text in it can notify anyone or close an issue, and it is under 50 KB.
func (r Receipt) Markdown() string {
	parts := []string{VerdictLine(r.Standing(), r.Proof, r.Reason)}
	if r.Output != "" {
		parts = append(parts,
			markdown.Folded("What the agent says, unchecked", markdown.Prose(task.Clip(r.Output, 4000))))
	}
	worker := strings.TrimSpace(r.Agent + " " + r.Model)
	if r.RunReceipt != nil {
		const most = 100
		steps, rows := slices.Concat(r.Tasks, r.Steps), []string{"| Task | Result |", "|---|---|"}
		for _, step := range steps[:min(len(steps), most)] {
			rows = append(rows, fmt.Sprintf("| %s | %s |", cell(task.Headline(step.Name, 60)),
				cell(strings.TrimSuffix(step.Words()+": "+task.Headline(step.Reason, 80), ": "))))
		}
		parts, worker = append(parts, strings.Join(rows, "\n")), task.Count(len(steps), "task")
	}
	facts := fmt.Sprintf("Task `%s` · tree `%.12s` · %s · %s in %s · %s",
		r.TaskID, r.Tree, markdown.Line(worker), task.Count(r.Iterations, "iteration"), task.Lasting(r.DurationMS),
		"cost "+r.Cost().Short())
	return strings.Join(append(append(parts, r.EvidenceParts()...), "<sub>"+facts+"</sub>"), "\n\n")
}

// VerdictLine returns the line of Markdown that says whether work is verified, and if not, why.
func VerdictLine(s task.Standing, proof task.Proof, reason string) string {
	if s.Verified {
		return "**Verified by Temper.** Proof: " + proof.Words() + "."
	}
	// The line is about the checks alone, whatever was done with the work afterwards.
	s = task.Standing{Status: s.Status}
	if s.Status.Done() {
		s.Status = task.Completed
	}
	label := s.Label()
	return "**" + strings.ToUpper(label[:1]) + label[1:] + ":** " + markdown.Prose(task.Clip(reason, 1000))
}

// EvidenceParts returns the paragraphs of Markdown on the checks and what the judge has found.
func (e Evidence) EvidenceParts() (parts []string) {
	const most = 20
	rows := []string{"| Check | Result |", "|---|---|"}
	for _, check := range e.Checks[:min(len(e.Checks), most)] {
		rows = append(rows, fmt.Sprintf("| %s | %s |",
			strings.ReplaceAll(markdown.Code(task.Headline(check.Command, 80)), "|", `\|`), check.Words()))
	}
	if len(e.Checks) > 0 {
		parts = append(parts, strings.Join(rows, "\n"))
	}
	if e.Mutants != nil {
		parts = append(parts, "Mutants: "+e.Mutants.String()+".")
	}
	parts = append(parts, examParts(e.Exam)...)
	for _, note := range e.Notes[:min(len(e.Notes), most)] {
		parts = append(parts, "- "+markdown.Line(task.Clip(note, 300)))
	}
	if e.Findings != "" {
		parts = append(parts, markdown.Folded("Findings", markdown.Fence("", e.Findings)))
	}
	if e.TestDiff != "" {
		parts = append(parts, markdown.Folded("Changes to tests", markdown.Fence("diff", e.TestDiff)))
	}
	return parts
}

// examParts returns the paragraphs on an exam. There may be none.
func examParts(exam *task.ExamResult) []string {
	if exam == nil {
		return nil
	}
	parts := []string{"**Exam:** " + markdown.Line(exam.String())}
	if len(exam.Met) > 0 {
		parts = append(parts, markdown.Folded("Requirements that are met", markdown.Fence("", task.Bullets(exam.Met))))
	}
	if exam.Source != "" {
		parts = append(parts, markdown.Folded("The exam's failing tests, which may be wrong",
			markdown.Fence("", exam.Source)+"\n\n"+markdown.Fence("", exam.Output)))
	}
	return parts
}

// cell is text in a table, where a bar ends even a span of code.
func cell(text string) string { return markdown.Line(strings.ReplaceAll(text, "|", "¦")) }
