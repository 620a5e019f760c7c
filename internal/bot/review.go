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

// mostFindings bounds what one review says.
const mostFindings = 40

// wholly is the fact of a review that has left out nothing for want of room. The next can start from its commit.
const wholly = "read=all"

// A finding is something wrong with a pull request.
type finding struct {
	Path string `json:"path"`
	Line int    `json:"line"`
	Body string `json:"body"`
}

// A reading is all that a review comes to.
type reading struct {
	findings []finding
	// since is the commit that was reviewed before, if only what is new has been read.
	since string
	// doubted counts the findings that a second look did not confirm, and left names the files that were not read.
	doubted int
	left    []string
	costUSD float64
}

// review reads a pull request at one commit, and posts what two looks agree on.
func (j *job) review(ctx context.Context) (Outcome, error) {
	pull, err := j.openPull(ctx)
	if err != nil || !pull.IsOpen() {
		return closed(), err
	}
	whole, err := j.pin(ctx, pull)
	if err != nil {
		return Outcome{}, err
	}
	reviews, err := j.repo.Reviews(ctx, j.Number)
	if err != nil {
		return Outcome{}, err
	}
	var r reading
	for _, earlier := range reviews {
		login := earlier.Author
		if j.wrote(login, earlier.Body) {
			return Outcome{Result: Done, Summary: "Posted a review:", URL: earlier.URL}, nil
		} else if slices.Contains(j.facts(login, earlier.Body), wholly) && j.Text == "" {
			r.since = earlier.Commit
		}
	}
	changes := whole
	if continues, _ := j.clone.IsAncestor(ctx, cmp.Or(r.since, "none"), j.Start); !continues {
		r.since = ""
	} else if changes, err = j.clone.diff(ctx, r.since, j.Start); err != nil {
		return Outcome{}, err
	}
	if changes = changes.within(whole); len(changes) == 0 {
		return Outcome{Result: Nothing, Summary: "Nothing has changed" + map[bool]string{true: " since the last review"}[r.since != ""] + "."}, nil
	}
	if failure, err := j.look(ctx, changes, &r); err != nil || failure.Result != "" {
		return failure, err
	}
	if err := j.lint(ctx, changes, &r); err != nil {
		return Outcome{}, err
	}
	posted, err := j.postReview(ctx, r, whole.lines())
	// GitHub does not say which line it will not take.
	if errors.Is(err, forge.ErrRejected) {
		posted, err = j.postReview(ctx, r, nil)
	}
	return Outcome{Result: Done, Summary: "Posted a review with " + task.Count(len(r.findings), "finding") + ":", URL: posted.URL}, err
}

// pin fixes the commit to review: the one that was asked for, unless it has been pushed over. It returns the pull request's whole diff.
func (j *job) pin(ctx context.Context, pull forge.Pull) (diff, error) {
	if j.Start == "" {
		head, err := j.headOf(ctx, pull)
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

// look has one agent find faults, and a fresh one confirm each. It returns an outcome only if one of them gave no answer.
func (j *job) look(ctx context.Context, changes diff, r *reading) (Outcome, error) {
	t := text{Order: j.Order}
	t.Title, t.Body = markdown.Shown(t.Title), markdown.Visible(t.Body)
	if t.Diff, r.left = changes.numbered(); t.Diff == "" {
		return Outcome{}, nil
	}
	t.Diff = markdown.Fence("", t.Diff)
	if failure, err := ask(ctx, j, "findings", t, r, &t.Findings); err != nil || failure.Result != "" || len(t.Findings) == 0 {
		return failure, err
	}
	t.Findings = t.Findings[:min(len(t.Findings), mostFindings)]
	var confirmed []int
	failure, err := ask(ctx, j, "confirmed", t, r, &confirmed)
	for i, one := range t.Findings {
		if slices.Contains(confirmed, i+1) {
			r.findings = append(r.findings, one)
		}
	}
	r.doubted = len(t.Findings) - len(r.findings)
	return failure, err
}

// ask has a read-only agent answer the prompt of this name, with JSON between tags of the same name.
func ask[T []finding | []int](ctx context.Context, j *job, name string, t text, r *reading, into *T) (Outcome, error) {
	w := j.work
	receipt, err := j.pursue(ctx, name, coding.Request{
		Sources: coding.Sources{Goal: render(name, t)}, ReadOnly: true, SpentUSD: r.costUSD,
		Caps: w.Caps, CheckOptions: coding.CheckOptions{SandboxOptions: w.SandboxOptions}, Model: w.Model, Agent: w.Agent, Command: w.Command, Instructions: w.Instructions, NoInstructions: w.NoInstructions,
	})
	if r.costUSD += receipt.CostUSD; err != nil {
		return Outcome{}, err
	} else if receipt.Status != task.Completed {
		return stuck(receipt), nil
	}
	parts := strings.Split(receipt.Output, "<"+name+">")
	answer, _, _ := strings.Cut(parts[len(parts)-1], "</"+name+">")
	if start := strings.Index(answer, "["); len(parts) == 1 || start < 0 || json.NewDecoder(strings.NewReader(answer[start:])).Decode(into) != nil {
		return Outcome{Result: Stuck, Summary: "The agent's answer could not be read, so nothing is known of the change.", Details: receipt.Markdown(), Task: &receipt}, nil
	}
	return Outcome{}, nil
}

// lint adds what the linters find on the lines that were added.
func (j *job) lint(ctx context.Context, changes diff, r *reading) error {
	at, err := j.at(ctx, j.Start)
	if err != nil {
		return err
	}
	var paths []string
	for _, file := range changes {
		if !file.IsDelete {
			paths = append(paths, file.NewName)
		}
	}
	report, err := at.LintFiles(ctx, paths)
	added := changes.lines()
	for _, f := range report.Findings {
		if added[place{f.Path, f.Line}] && len(r.findings) < 2*mostFindings {
			r.findings = append(r.findings, finding{f.Path, f.Line, strings.TrimSpace(fmt.Sprintf("Lint %s `%s`: %s\n\n%s", f.Severity, f.Rule, f.Message, f.Hint))})
		}
	}
	return err
}

// postReview puts each finding on its line, or where the diff does not show that, into the body.
func (j *job) postReview(ctx context.Context, r reading, shown map[place]bool) (forge.Review, error) {
	what := "Reviewed " + j.Start
	if r.since != "" {
		what += ", for what is new since " + r.since
	}
	parts := []string{fmt.Sprintf("%s: %s. This is not an approval.", what, task.Count(len(r.findings), "finding"))}
	var notes []forge.LineComment
	for _, f := range r.findings {
		body := markdown.Prose(task.Clip(f.Body, 700+forge.MaxBody/4/len(r.findings)))
		if _, anchored := shown[place{f.Path, f.Line}]; anchored {
			notes = append(notes, forge.LineComment{Path: f.Path, Line: f.Line, Body: j.marked(body)})
		} else {
			parts = append(parts, markdown.Code(task.Position(task.Headline(f.Path, 200), f.Line))+"\n"+body)
		}
	}
	if len(r.left) > 0 {
		parts = append(parts, "Not reviewed: "+task.Count(len(r.left), "file")+".", markdown.Fence("", task.Clip(strings.Join(r.left, "\n"), 8000)))
	}
	if r.doubted > 0 {
		parts = append(parts, "<sub>Left out, as a second look did not confirm them: "+task.Count(r.doubted, "finding")+".</sub>")
	}
	fact := wholly
	if slices.ContainsFunc(r.left, func(file string) bool { return strings.HasSuffix(file, noRoom) }) {
		fact = "read=part"
	}
	return j.repo.AddReview(ctx, j.Number, j.Start, j.marked(strings.Join(parts, "\n\n"), fact), notes)
}
