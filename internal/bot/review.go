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
	"temper/internal/bot/diff"
	"temper/internal/bot/prompt"
	"temper/internal/forge"
	"temper/internal/markdown"
	"temper/internal/task"
)

// maxFindings bounds what one review says.
const maxFindings = 40

// readAllFact marks a review that had room for the whole diff. The next review can start from its commit.
const readAllFact = "read=all"

// A reviewer makes one review of a pull request.
type reviewer struct {
	job      *commandJob
	findings []prompt.Finding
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
	whole, err := j.choosePullCommit(ctx, pull)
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
		changes, err = diff.Between(ctx, j.clone.Repo, r.since, j.Start)
		if err != nil {
			return Outcome{}, err
		}
	}
	changes = changes.Within(whole)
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
	posted, err := r.post(ctx, whole.Lines())
	// The forge does not say which line it has rejected, so all findings then go into the body.
	if errors.Is(err, forge.ErrRejected) {
		posted, err = r.post(ctx, nil)
	}
	summary := "Posted a review with " + task.Count(len(r.findings), "finding") + ":"
	return Outcome{Result: Done, Summary: summary, URL: posted.URL}, err
}

// choosePullCommit chooses what to read: the commit that was asked for, unless it has been pushed over.
// It returns the pull request's whole diff.
func (j *commandJob) choosePullCommit(ctx context.Context, pull forge.Pull) (diff.Diff, error) {
	if j.Start == "" {
		head, err := j.clone.FetchHead(ctx, pull)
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
	base, err := j.clone.Fetch(ctx, "heads/"+pull.Base)
	if err == nil {
		base, err = j.clone.Run(ctx, "merge-base", base, j.Start)
	}
	if err != nil {
		return nil, err
	}
	return diff.Between(ctx, j.clone.Repo, base, j.Start)
}

// findAndConfirm has one agent find faults, and a fresh one confirm each.
// It returns an outcome only if one of them gave no answer.
func (r *reviewer) findAndConfirm(ctx context.Context, changes diff.Diff) (Outcome, error) {
	t := r.job.promptData()
	t.Diff, r.skipped = changes.Numbered()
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
func ask[T []prompt.Finding | []int](
	ctx context.Context, r *reviewer, name string, t prompt.Data, into *T,
) (Outcome, error) {
	request := r.job.readOnly(prompt.Render(name, t))
	request.SpentUSD = r.costUSD
	receipt, err := r.job.runTask(ctx, name, request)
	r.costUSD += receipt.CostUSD
	if err != nil {
		return Outcome{}, err
	}
	if receipt.Status != task.Completed {
		return r.job.stuck(receipt), nil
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
func (r *reviewer) lint(ctx context.Context, changes diff.Diff) error {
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
	added := changes.Lines()
	for _, f := range report.Findings {
		if added[diff.Place{Path: f.Path, Line: f.Line}] && len(r.findings) < 2*maxFindings {
			body := fmt.Sprintf("Lint %s `%s`: %s\n\n%s", f.Severity, f.Rule, f.Message, f.Hint)
			r.findings = append(r.findings, prompt.Finding{Path: f.Path, Line: f.Line, Body: strings.TrimSpace(body)})
		}
	}
	return err
}

// post puts each finding on its line, or where the diff does not show that, into the body.
func (r *reviewer) post(ctx context.Context, shown map[diff.Place]bool) (forge.Review, error) {
	j := r.job
	what := "Reviewed " + j.Start
	if r.since != "" {
		what += ", for what is new since " + r.since
	}
	parts := []string{fmt.Sprintf("%s: %s. This is not an approval.", what, task.Count(len(r.findings), "finding"))}
	var notes []forge.LineComment
	for _, f := range r.findings {
		body := markdown.Rich(task.Clip(f.Body, 700+forge.MaxBody/4/len(r.findings)))
		if _, anchored := shown[diff.Place{Path: f.Path, Line: f.Line}]; anchored {
			// One in which anything had to be changed would be committed wrong.
			text := f.Suggestion
			if text != "" && len(text) < 2000 && markdown.StripInvisible(j.user.Mask(text)) == text {
				body += "\n\n" + markdown.Fence("suggestion", text)
			}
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
	if slices.ContainsFunc(r.skipped, func(file string) bool { return strings.HasSuffix(file, diff.TooLarge) }) {
		fact = "read=part"
	}
	return j.repo.AddReview(ctx, j.Number, j.Start, j.withMarker(strings.Join(parts, "\n\n"), fact), notes)
}
