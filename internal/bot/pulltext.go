package bot

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"temper/internal/app/record"
	"temper/internal/bot/command"
	"temper/internal/bot/pulltext"
	"temper/internal/forge"
	"temper/internal/markdown"
	"temper/internal/task"
)

// harmless returns a text, for a title or a commit, that closes no issue and notifies nobody.
func (j *commandJob) harmless(text string) string {
	return pulltext.Harmless(j.user.Mask(markdown.StripInvisible(text)))
}

func (j *commandJob) safeTitle(title string) string { return task.Headline(j.harmless(title), 200) }

// agentsWords are what an agent has written about its work. Each may be empty.
type agentsWords struct {
	// commit is a harmless message, and description is as the agent gave it.
	commit, description string
}

func (j *commandJob) wordsOf(ctx context.Context, r record.Receipt) (words agentsWords) {
	t, err := j.user.Store.Task(ctx, r.TaskID)
	if err != nil {
		return words
	}
	words.commit = j.harmless(t.CommitMessage)
	for _, iteration := range t.Iterations {
		words.description = cmp.Or(pulltext.Description(iteration.Message), words.description)
	}
	return words
}

// pullTemplate returns the repository's template for pull requests, or "".
func (j *commandJob) pullTemplate(ctx context.Context) string {
	files := j.clone.Files(ctx, j.Settings)
	for _, folder := range []string{".github/", ".gitea/", ".forgejo/", "", "docs/"} {
		for _, name := range []string{"pull_request_template.md", "PULL_REQUEST_TEMPLATE.md"} {
			if files.Stat(folder + name).IsFile() {
				return strings.TrimSpace(files.Read(folder + name))
			}
		}
	}
	return ""
}

// describe returns the title and the opening of the pull request for a task's work.
func (j *commandJob) describe(ctx context.Context, r record.Receipt) (title, opening string) {
	words := j.wordsOf(ctx, r)
	subject, reason, _ := strings.Cut(words.commit, "\n")
	opening = cmp.Or(words.description, strings.TrimSpace(reason), r.Output)
	if r.RunReceipt != nil {
		var parts []string
		for _, step := range r.Tasks {
			if said, _, _ := strings.Cut(j.wordsOf(ctx, step).commit, "\n"); step.Landed && step.Changed {
				parts = append(parts, "- "+cmp.Or(said, step.Name))
			}
		}
		opening = strings.Join(parts, "\n")
	}
	opening = pulltext.Opening(opening)
	if template := j.pullTemplate(ctx); words.description == "" && template != "" {
		opening += "\n\n" + markdown.Rich(task.Clip(markdown.WithoutComments(template), 6000))
	}
	return j.safeTitle(cmp.Or(subject, j.Title)), strings.TrimSpace(opening)
}

// closedBy returns the issues that one of the bot's own pull requests closes.
func (b *Bot) closedBy(pull forge.Pull) []int {
	if !b.isOwn(pull) {
		return nil
	}
	return pulltext.Closes(pull.Body)
}

// updateOwnPull puts the job's verdict into the bot's own pull request. Work that awaits a person makes that a draft,
// and it is ready again once it is verified. A verdict that only the base has changed leaves that to the check.
func (j *commandJob) updateOwnPull(ctx context.Context, number int) error {
	pull, err := j.repo.Pull(ctx, number)
	if err != nil || !j.isOwn(pull) || j.Check.Conclusion == "" {
		return err
	}
	var wasVerified bool
	pull.Body, wasVerified = pulltext.WithEvidence(pull.Body, j.user.Mask(pulltext.Evidence(*j.Check)))
	var drafting error
	isPartial := strings.HasSuffix(pull.Title, pulltext.Partial)
	switch conclusion := j.Check.Conclusion; {
	case conclusion == forge.Success && pull.Draft && !wasVerified && !isPartial,
		conclusion == forge.NeedsReview && !pull.Draft,
		conclusion == forge.Failure && !pull.Draft && j.Verb != command.Verify:
		drafting = j.repo.SetDraft(ctx, pull, !pull.Draft)
		pull.Draft = !pull.Draft
	}
	// Some plans have no drafts. The text and the check still say it.
	if errors.Is(drafting, forge.ErrTemporary) {
		return drafting
	}
	return j.repo.EditPull(ctx, pull)
}
