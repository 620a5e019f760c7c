package bot

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"temper/internal/app/coding"
	"temper/internal/forge"
	"temper/internal/markdown"
	"temper/internal/task"
)

// maxFindings bounds what one review says.
const maxFindings = 40

// readAllFact marks a review that had room for the whole diff. The next review can start from its commit.
const readAllFact = "read=all"

// A finding is something wrong with a pull request.
type finding struct {
	Path string `json:"path"`
	Line int    `json:"line"`
	Body string `json:"body"`
}

// A reviewer makes one review of a pull request.
type reviewer struct {
	job      *commandJob
	findings []finding
	// since is the commit that was reviewed before, if only what is new has been read.
	since string
	// unconfirmed counts the findings that the second agent did not confirm.
	unconfirmed int
	// skipped names the files that were not read.
	skipped []string
	costUSD float64
}

// review reads a pull request at one commit, and posts what two agents agree on.
func (r *reviewer) review(ctx context.Context) (Outcome, error) {
	j := r.job
	pull, err := j.loadPull(ctx)
	if err != nil || !pull.IsOpen() {
		return pullClosed(), err
	}
	whole, err := r.chooseCommit(ctx, pull)
	if err != nil {
		return Outcome{}, err
	}
	reviews, err := j.repo.Reviews(ctx, j.Number)
	if err != nil {
		return Outcome{}, err
	}
	for _, earlier := range reviews {
		login := earlier.Author
		if j.isOwnPost(login, earlier.Body) {
			return Outcome{Result: Done, Summary: "Posted a review:", URL: earlier.URL}, nil
		}
		if slices.Contains(j.markerFacts(login, earlier.Body), readAllFact) && j.Text == "" {
			r.since = earlier.Commit
		}
	}
	changes := whole
	if continues, _ := j.clone.IsAncestor(ctx, cmp.Or(r.since, "none"), j.Start); !continues {
		r.since = ""
	} else {
		changes, err = j.clone.diff(ctx, r.since, j.Start)
		if err != nil {
			return Outcome{}, err
		}
	}
	changes = changes.within(whole)
	if len(changes) == 0 && r.since != "" {
		return Outcome{Result: Nothing, Summary: "Nothing has changed since the last review."}, nil
	}
	if len(changes) == 0 {
		return Outcome{Result: Nothing, Summary: "Nothing has changed."}, nil
	}
	if failure, err := r.findAndConfirm(ctx, changes); err != nil || failure.Result != "" {
		return failure, err
	}
	if err := r.lint(ctx, changes); err != nil {
		return Outcome{}, err
	}
	posted, err := r.post(ctx, whole.lines())
	// The forge does not say which line it has rejected, so all findings then go into the body.
	if errors.Is(err, forge.ErrRejected) {
		posted, err = r.post(ctx, nil)
	}
	summary := "Posted a review with " + task.Count(len(r.findings), "finding") + ":"
	return Outcome{Result: Done, Summary: summary, URL: posted.URL}, err
}

// chooseCommit chooses what to review: the commit that was asked for, unless it has been pushed over.
// It returns the pull request's whole diff.
func (r *reviewer) chooseCommit(ctx context.Context, pull forge.Pull) (diff, error) {
	j := r.job
	if j.Start == "" {
		head, err := j.clone.fetchHead(ctx, pull)
		if err != nil {
			return nil, err
		}
		if kept, _ := j.clone.IsAncestor(ctx, cmp.Or(j.Head, head), head); kept {
			head = cmp.Or(j.Head, head)
		}
		j.Start = head
		if err := j.save(); err != nil {
			return nil, err
		}
	}
	base, err := j.clone.fetch(ctx, "heads/"+pull.Base)
	if err == nil {
		base, err = j.clone.Run(ctx, "merge-base", base, j.Start)
	}
	if err != nil {
		return nil, err
	}
	return j.clone.diff(ctx, base, j.Start)
}

// findAndConfirm has one agent find faults, and a fresh one confirm each.
// It returns an outcome only if one of them gave no answer.
func (r *reviewer) findAndConfirm(ctx context.Context, changes diff) (Outcome, error) {
	t := promptData{Command: r.job.Command}
	t.Title, t.Body = markdown.StripInvisible(t.Title), markdown.Visible(t.Body)
	t.Diff, r.skipped = changes.numbered()
	if t.Diff == "" {
		return Outcome{}, nil
	}
	t.Diff = markdown.Fence("", t.Diff)
	failure, err := ask(ctx, r, "findings", t, &t.Findings)
	if err != nil || failure.Result != "" || len(t.Findings) == 0 {
		return failure, err
	}
	t.Findings = t.Findings[:min(len(t.Findings), maxFindings)]
	var confirmed []int
	failure, err = ask(ctx, r, "confirmed", t, &confirmed)
	for i, one := range t.Findings {
		if slices.Contains(confirmed, i+1) {
			r.findings = append(r.findings, one)
		}
	}
	r.unconfirmed = len(t.Findings) - len(r.findings)
	return failure, err
}

// ask has a read-only agent answer the prompt of this name, with JSON between tags of the same name.
func ask[T []finding | []int](ctx context.Context, r *reviewer, name string, t promptData, into *T) (Outcome, error) {
	j := r.job
	w := j.work
	receipt, err := j.runTask(ctx, name, coding.Request{
		Sources: coding.Sources{Goal: render(name, t)}, ReadOnly: true, SpentUSD: r.costUSD,
		Caps: w.Caps, CheckOptions: coding.CheckOptions{SandboxOptions: w.SandboxOptions},
		Model: w.Model, Agent: w.Agent, Command: w.Command,
		Instructions: w.Instructions, NoInstructions: w.NoInstructions,
	})
	r.costUSD += receipt.CostUSD
	if err != nil {
		return Outcome{}, err
	}
	if receipt.Status != task.Completed {
		return stuck(receipt), nil
	}
	parts := strings.Split(receipt.Output, "<"+name+">")
	answer, _, _ := strings.Cut(parts[len(parts)-1], "</"+name+">")
	start := strings.Index(answer, "[")
	if len(parts) == 1 || start < 0 || json.NewDecoder(strings.NewReader(answer[start:])).Decode(into) != nil {
		const summary = "The agent's answer could not be read, so nothing is known of the change."
		return Outcome{Result: Stuck, Summary: summary, Details: receipt.Markdown(), Task: &receipt}, nil
	}
	return Outcome{}, nil
}

// lint adds what the linters find on the lines that were added.
func (r *reviewer) lint(ctx context.Context, changes diff) error {
	j := r.job
	at, err := j.openAt(ctx, j.Start)
	if err != nil {
		return err
	}
	var paths []string
	for _, file := range changes {
		if !file.IsDelete {
			paths = append(paths, file.NewName)
		}
	}
	report, err := coding.LintFiles(ctx, at, paths)
	added := changes.lines()
	for _, f := range report.Findings {
		if added[place{f.Path, f.Line}] && len(r.findings) < 2*maxFindings {
			body := fmt.Sprintf("Lint %s `%s`: %s\n\n%s", f.Severity, f.Rule, f.Message, f.Hint)
			r.findings = append(r.findings, finding{f.Path, f.Line, strings.TrimSpace(body)})
		}
	}
	return err
}

// post puts each finding on its line, or where the diff does not show that, into the body.
func (r *reviewer) post(ctx context.Context, shown map[place]bool) (forge.Review, error) {
	j := r.job
	what := "Reviewed " + j.Start
	if r.since != "" {
		what += ", for what is new since " + r.since
	}
	parts := []string{fmt.Sprintf("%s: %s. This is not an approval.", what, task.Count(len(r.findings), "finding"))}
	var notes []forge.LineComment
	for _, f := range r.findings {
		body := markdown.Prose(task.Clip(f.Body, 700+forge.MaxBody/4/len(r.findings)))
		if _, anchored := shown[place{f.Path, f.Line}]; anchored {
			notes = append(notes, forge.LineComment{Path: f.Path, Line: f.Line, Body: j.withMarker(body)})
		} else {
			parts = append(parts, markdown.Code(task.Position(task.Headline(f.Path, 200), f.Line))+"\n"+body)
		}
	}
	if len(r.skipped) > 0 {
		parts = append(parts, "Not reviewed: "+task.Count(len(r.skipped), "file")+".",
			markdown.Fence("", task.Clip(strings.Join(r.skipped, "\n"), 8000)))
	}
	if r.unconfirmed > 0 {
		count := task.Count(r.unconfirmed, "finding")
		parts = append(parts, "<sub>Left out, as a second look did not confirm them: "+count+".</sub>")
	}
	fact := readAllFact
	if slices.ContainsFunc(r.skipped, func(file string) bool { return strings.HasSuffix(file, tooLarge) }) {
		fact = "read=part"
	}
	return j.repo.AddReview(ctx, j.Number, j.Start, j.withMarker(strings.Join(parts, "\n\n"), fact), notes)
}
