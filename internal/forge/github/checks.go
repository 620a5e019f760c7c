package github

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	api "github.com/google/go-github/v93/github"

	"temper/internal/forge"
)

func toConclusion(conclusion string) forge.Conclusion {
	switch conclusion {
	case "":
		return ""
	case "success":
		return forge.Success
	case "failure", "timed_out":
		return forge.Failure
	case "action_required":
		return forge.NeedsReview
	}
	return forge.Neutral
}

func (r *repo) toCheck(run *api.CheckRun) forge.Check {
	return forge.Check{
		CheckResult: forge.CheckResult{
			Name:       run.GetName(),
			Commit:     run.GetHeadSHA(),
			Conclusion: toConclusion(run.GetConclusion()),
			Title:      run.GetOutput().GetTitle(),
			Summary:    run.GetOutput().GetSummary(),
			ID:         run.GetExternalID(),
		},
		Author:    botLogin(run.GetApp().GetSlug()),
		Completed: run.GetCompletedAt().Time,
		WriteLog: func(ctx context.Context, to io.Writer) error {
			return wrap("read the log of "+run.GetName(), r.writeLog(ctx, run, to))
		},
	}
}

// Checks returns check runs. It does not see commit statuses.
func (r *repo) Checks(ctx context.Context, commit string) ([]forge.Check, error) {
	options := &api.ListCheckRunsOptions{ListOptions: *fullPage()}
	checks, err := collectAs(r.client.Checks.ListCheckRunsForRefIter(ctx, r.Owner, r.Repo, commit, options), r.toCheck)
	return checks, wrap("list the check runs", err)
}

// PostCheck fails with forge.ErrForbidden for a person's token: only Apps and workflows may post a check run.
func (r *repo) PostCheck(ctx context.Context, result forge.CheckResult) error {
	checks, err := r.Checks(ctx, result.Commit)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(checks, func(c forge.Check) bool { return c.Name == result.Name && c.ID == result.ID }) {
		return nil
	}
	_, _, err = r.client.Checks.CreateCheckRun(ctx, r.Owner, r.Repo, api.CreateCheckRunOptions{
		Name:       result.Name,
		HeadSHA:    result.Commit,
		ExternalID: &result.ID,
		Status:     new("completed"),
		Conclusion: new(string(result.Conclusion)),
		Output:     &api.CheckRunOutput{Title: &result.Title, Summary: &result.Summary},
	})
	return wrap("post a check run", err)
}

// writeLog writes a check run's summary and annotations, and its log if it is a job of Actions.
func (r *repo) writeLog(ctx context.Context, run *api.CheckRun, to io.Writer) error {
	output := run.GetOutput()
	fmt.Fprintf(to, "%s\n%s\n%s\n", output.GetTitle(), output.GetSummary(), output.GetText())
	if output.GetAnnotationsCount() > 0 {
		for a, err := range r.client.Checks.ListCheckRunAnnotationsIter(ctx, r.Owner, r.Repo, run.GetID(), fullPage()) {
			if err != nil {
				return err
			}
			fmt.Fprintf(to, "%s:%d: %s: %s\n", a.GetPath(), a.GetStartLine(), a.GetAnnotationLevel(), a.GetMessage())
		}
	}
	if run.GetApp().GetSlug() != "github-actions" {
		return nil
	}
	return r.writeJobLog(ctx, run.GetID(), to)
}

// writeJobLog writes nothing if the log has expired, or may not be read.
func (r *repo) writeJobLog(ctx context.Context, job int64, to io.Writer) error {
	address, response, err := r.client.Actions.GetWorkflowJobLogs(ctx, r.Owner, r.Repo, job, 1)
	if err != nil {
		if response != nil && response.StatusCode < http.StatusInternalServerError {
			return nil
		}
		return err
	}
	ctx, stop := context.WithTimeout(ctx, 5*time.Minute)
	defer stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return err
	}
	log, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer log.Body.Close()
	if log.StatusCode == http.StatusOK {
		_, err = io.Copy(to, log.Body)
	}
	return err
}
